/* Compiles a workload's kernels and keeps them for later problems: side by side in child processes
 * where the device is large and the host idle, else many to a program. */
#pragma once

#include "schema/plan/plan.h"
#include "tuner/worker/session.h"

typedef struct Programs Programs;

int programs_new(Programs **ret);
void programs_free(Programs *programs);

/* Starts a few more child processes, if they are worth their memory. They load the driver while
 * the caller opens its session. A budget of 0 is none. */
void programs_recruit(Programs *programs, unsigned device_index, uint64_t memory_budget_bytes);

/* Precedes the calls below, for each tune. The session is always the same one. */
void programs_begin(Programs *programs, const Session *session);

/* Starts compiling what these plans need. Unless the device runs on the host, that goes on beside
 * the caller's work, and their workload must last until programs_end().
 * A guess is left to children that have nothing else to do. */
int programs_prepare(Programs *programs, const Plan *plans, size_t n, bool guess);

/* The first of these prepared plans whose kernels are not waiting for a compiler beside the caller,
 * or n if `wait_ns` pass first. */
size_t programs_next_compiled(Programs *programs, const Plan *plans, size_t n, uint64_t wait_ns);

/* Borrowed until programs_end(). A kernel that was not prepared, or whose program failed, is
 * compiled alone, so that a failure is its own. */
int programs_get(Programs *programs, const Plan *plan, unsigned kernel, cl_kernel *ret);

/* Waits for what is being compiled. Drops what was not begun, and everything if there is much. */
void programs_end(Programs *programs);
