/* Finds the LT_*KERNEL declarations in OpenCL C, without preprocessing or compiling it. */
#pragma once

#include "schema/workload/workload.h"

/* Fills in the kernels, arrays and scalars that workload->source declares. Errors start with
 * "file:line: ". */
int source_scan(Workload *workload);
