/* Reads kernels' bodies for what can make their results wrong. */
#pragma once

#include "schema/workload/workload.h"

/* Fills in `findings`, `values_may_steer` and each kernel's `reads_at`, after the manifest is read.
 * It fails only for lack of memory: a stored workload must open, whatever it does. */
int findings_collect(Workload *workload);
