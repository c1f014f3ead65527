/* Helper functions that take arrays. Each is compiled once for every choice of arrays that a kernel
 * calls it with. */
#pragma once

#include "schema/workload/tokens.h"
#include "schema/workload/workload.h"

/* Adds the declaration whose parameter list starts at `open` in the blanked `code`, if it takes an
 * array. `begin` is the declaration's start. */
int helper_scan(Workload *workload, const char *code, const char *begin, const char *open);

/* Follows the calls from each kernel's body in the preprocessed `code`. */
int helpers_find_uses(Workload *workload, TokenRange code);

/* The array that a name stands for in a use of a helper, or with NULL in a kernel; or -1. */
int array_in_scope(const Workload *workload, const HelperUse *use, TokenRange name);
