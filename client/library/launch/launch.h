/* Sets a compiled kernel's arguments and enqueues it. */
#pragma once

#include "client/generate/call.h"
#include "client/library/array/array.h"

/* The manifest's values. Fails, naming the scalar, if one has none. */
int scalars_from_manifest(const Workload *workload, ScalarValue ret[MAX_SCALARS]);

/* Shrinks a kernel's tile and work-group until the compiled kernel and the device take them. A
 * recipe that was not measured with this very kernel can ask for more. */
int launch_fit(cl_command_queue queue, cl_kernel compiled, const Limits *limits, Plan *plan,
               unsigned index);

/* Enqueues kernel number `index` of the plan, with the filling of its totals before it and the
 * copies of HANDOFF_COPY after it. Arrays and scalars stand in the workload's order.
 * A work-group beyond the compiled kernel's own limit is -E2BIG, before anything is enqueued. */
int launch(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
           ltune_array *const *arrays, const ScalarValue *scalars, Span *span);

/* The same, with a grid of more than `most_items` work-items enqueued as several smaller ones. */
int launch_in_parts(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
                    ltune_array *const *arrays, const ScalarValue *scalars, uint64_t most_items,
                    Span *span);

/* The two halves of a launch, for a caller that repeats one. */

/* Skips what the kernel has from `held`, its latest call, unless that is NULL. If `held` is `call`,
 * the arrays are the same too. NULL `scalars` stay as they are. */
int launch_set_arguments(cl_kernel compiled, const KernelCall *call, const KernelCall *held,
                         ltune_array *const *arrays, const ScalarValue *scalars);
int launch_enqueue(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
                   const KernelCall *call, ltune_array *const *arrays, Span *span);
