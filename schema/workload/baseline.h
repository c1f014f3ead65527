/* The user's original kernel, which a tune checks its results against and measures its gain over.
 * It goes with one call of Tune and is no part of the workload, so applications need not have it.
 */
#pragma once

#include "schema/base/base.h"

/* For a client. `given` is a description as JSON text or in a .json file, or else the path of a
 * source or a recording, with ":KERNEL" after it if you like. `options` are as for workload_read(),
 * and serve if the description has none. Gives the Varlink type Baseline. */
int baseline_read(const char *given, const char *const *options, json_t **ret);

/* Checks that type, but for the launches, which only the compiled kernels give a meaning. */
int baseline_check(const json_t *baseline);
