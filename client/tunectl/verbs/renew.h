/* retune's part for ordinary kernels, which can be tuned again only from a kept recording. */
#pragma once

#include "client/tunectl/options/arguments.h"

/* `kernels` are the KernelResults to renew. Adds to `outcome` their new results as `kernels`, and
 * as `unrenewed` the {name, outcome, message} of each that is planned, deferred, unrecorded, busy
 * or failed. The budget counts from `start_ns`. */
int kernels_renew(const Arguments *arguments, const json_t *kernels, uint64_t start_ns,
                  json_t *outcome);

void renewal_print(const json_t *outcome);
