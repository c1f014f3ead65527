/* Compiles a workload's kernels, many to a program, and keeps them for later problems. */
#pragma once

#include "schema/plan.h"
#include "tuner/session.h"

typedef struct Programs Programs;

int programs_new(const Session *session, Programs **ret);
void programs_free(Programs *programs);

/* Starts compiling what these plans need. Unless the device runs on the host, that goes on beside
 * the caller's work, and their workload and `file` must last until programs_wait(). */
int programs_prepare(Programs *programs, const Plan *plans, size_t n, const char *file);
void programs_wait(Programs *programs);

/* Borrowed until the next call. A kernel that was not prepared, or whose program failed, is
 * compiled alone, so that a failure is its own. */
int programs_get(Programs *programs, const Plan *plan, unsigned kernel, const char *file,
                 cl_kernel *ret);

/* Waits, and forgets every kernel if there are many. */
void programs_trim(Programs *programs);
