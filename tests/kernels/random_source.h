/* Seeded random workloads that the macro header can run too. */
#pragma once

#include "schema/workload/workload.h"

#define RANDOM_FORMS 9

/* Its arrays are src, other and dst, and for a sum total. `form` is below RANDOM_FORMS. */
Workload *random_workload(unsigned form, unsigned *seed);
