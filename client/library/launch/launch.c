#include "client/library/launch/launch.h"

#include <string.h>

/* ROCm refuses a larger grid. */
#define MAX_GRID_ITEMS UINT32_MAX

int scalars_from_manifest(const Workload *workload, ScalarValue ret[MAX_SCALARS]) {
    TRY(workload_check_scalars(workload));
    for (unsigned i = 0; i < workload->n_scalars; i++)
        TRY(scalar_start(&workload->scalars[i], &ret[i]));
    return 0;
}

static const void *argument_value(const CallArgument *argument, ltune_array *const *arrays,
                                  const ScalarValue *scalars) {
    switch (argument->kind) {
    case CALL_INDEXES:
        return &argument->indexes;
    case CALL_BUFFER:
        return &arrays[argument->index]->buffer;
    case CALL_IMAGE:
        return &arrays[argument->index]->image;
    case CALL_SCALAR:
        return &scalars[argument->index];
    default:
        return NULL;
    }
}

/* Equal handles prove nothing, since a driver reuses those of freed memory. */
static bool argument_is_held(const CallArgument *argument, const CallArgument *held) {
    return argument->size == held->size &&
           (argument->kind == CALL_LOCAL ||
            (argument->kind == CALL_INDEXES &&
             memcmp(&argument->indexes, &held->indexes, argument->size) == 0));
}

int launch_set_arguments(cl_kernel compiled, const KernelCall *call, const KernelCall *held,
                         ltune_array *const *arrays, const ScalarValue *scalars) {
    for (unsigned i = 0; i < call->n_arguments; i++) {
        const CallArgument *argument = &call->arguments[i];

        if (argument->kind == CALL_SCALAR
                ? !scalars
                : held == call || (held && argument_is_held(argument, &held->arguments[i])))
            continue;
        TRY(opencl_check(
            clSetKernelArg(compiled, i, argument->size, argument_value(argument, arrays, scalars)),
            "setting a kernel's argument"));
    }
    return 0;
}

static int check_work_group(const KernelCall *call, size_t most) {
    if (call->local[0] * call->local[1] * call->local[2] > most)
        return fail(E2BIG, "this kernel allows a work-group of at most %zu items", most);
    return 0;
}

static int check_launch(const Plan *plan, unsigned index, size_t most, const Limits *limits) {
    KernelCall call;

    kernel_call_make(plan, index, &call);
    if (plan_local_bytes(plan, index) > limits->local_memory_bytes)
        return fail(E2BIG, "its tile or sums need more local memory than the device has");
    return check_work_group(&call, most);
}

int launch_fit(cl_command_queue queue, cl_kernel compiled, const Limits *limits, Plan *plan,
               unsigned index) {
    const Kernel *kernel = &plan->workload->kernels[index];
    size_t most;
    int result;

    TRY(kernel_group_limit(queue, compiled, &most));
    do
        result = check_launch(plan, index, most, limits);
    while (result < 0 && kernel_recipe_halve(kernel, &plan->recipe.kernels[index]));
    return fail_within("kernel", kernel->name, result);
}

static int total_fill(cl_command_queue queue, const ltune_array *total, Reduction reduction,
                      Span *span) {
    const Layout *layout = &total->public.layout;
    const cl_ulong wide = reduction_identity(reduction, layout->format.type);
    const cl_uint narrow = (cl_uint)wide;
    const size_t size = type_bytes(layout->format.type);
    cl_event event;

    TRY(opencl_check(clEnqueueFillBuffer(
                         queue, total->buffer, size == sizeof wide ? (const void *)&wide : &narrow,
                         size, layout->offset_bytes, layout->size_bytes, AFTER(span), &event),
                     "filling a total"));
    span_add(span, event);
    return 0;
}

static ltune_array array_on(cl_command_queue queue, const ltune_array *array) {
    ltune_array moved = *array;

    moved.on.queue = queue;
    return moved;
}

/* What is copied to an image afterwards must hold the pixels outside a region too. */
static int prepare_outputs(cl_command_queue queue, const Plan *plan, const Kernel *kernel,
                           ltune_array *const *arrays, Span *span) {
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (!parameter_is_written(parameter))
            continue;
        const ltune_array *array = arrays[parameter->index];
        if (parameter->kind == PARAMETER_SUM) {
            TRY(total_fill(queue, array, plan->workload->arrays[parameter->index].reduction, span));
        } else if (plan->region.used && array->public.layout.recipe.handoff == HANDOFF_COPY) {
            ltune_array here = array_on(queue, array);

            TRY(array_image_to_buffer(&here, here.buffer, span));
        }
    }
    return 0;
}

static int copy_to_images(cl_command_queue queue, const Kernel *kernel, ltune_array *const *arrays,
                          Span *span) {
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        if (!parameter_is_written(&kernel->parameters[i]))
            continue;
        const ltune_array *array = arrays[kernel->parameters[i].index];
        if (array->public.layout.recipe.handoff == HANDOFF_COPY) {
            ltune_array here = array_on(queue, array);

            TRY(array_buffer_to_image(here.buffer, &here, span));
        }
    }
    return 0;
}

/* Halves the grid's longest axis, in whole groups, until each part has at most `most_items`. */
static int enqueue_parts(cl_command_queue queue, cl_kernel compiled, const KernelCall *grid,
                         uint64_t most_items, Span *span) {
    size_t part[3], offset[3] = {0}, size[3];

    memcpy(part, grid->global, sizeof part);
    while ((double)part[0] * (double)part[1] * (double)part[2] > (double)most_items) {
        unsigned longest = 0;

        for (unsigned axis = 1; axis < 3; axis++)
            if (part[axis] / grid->local[axis] > part[longest] / grid->local[longest])
                longest = axis;
        if (part[longest] == grid->local[longest])
            break;
        part[longest] = round_up(divide_up(part[longest], 2), grid->local[longest]);
    }
    for (unsigned carry = 0; carry < 3;) {
        cl_event event;

        for (unsigned axis = 0; axis < 3; axis++)
            size[axis] = MIN(part[axis], grid->global[axis] - offset[axis]);
        TRY(opencl_check(clEnqueueNDRangeKernel(queue, compiled, 3, offset, size, grid->local,
                                                AFTER(span), span ? &event : NULL),
                         "launching the kernel"));
        if (span)
            span_add(span, event);
        for (carry = 0; carry < 3 && (offset[carry] += part[carry]) >= grid->global[carry]; carry++)
            offset[carry] = 0;
    }
    return 0;
}

static bool plan_region_is_empty(const Plan *plan) {
    const uint64_t *extent = plan->region.extent;

    return plan->region.used && !(extent[0] && extent[1] && extent[2] && extent[3]);
}

static int enqueue_all(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
                       const KernelCall *call, ltune_array *const *arrays, uint64_t most_items,
                       Span *span) {
    const Kernel *kernel = &plan->workload->kernels[index];

    TRY(prepare_outputs(queue, plan, kernel, arrays, span));
    if (!plan_region_is_empty(plan))
        TRY(enqueue_parts(queue, compiled, call, most_items, span));
    return copy_to_images(queue, kernel, arrays, span);
}

int launch_enqueue(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
                   const KernelCall *call, ltune_array *const *arrays, Span *span) {
    return enqueue_all(queue, compiled, plan, index, call, arrays, MAX_GRID_ITEMS, span);
}

int launch_in_parts(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
                    ltune_array *const *arrays, const ScalarValue *scalars, uint64_t most_items,
                    Span *span) {
    KernelCall call;
    size_t most;

    kernel_call_make(plan, index, &call);
    TRY(kernel_group_limit(queue, compiled, &most));
    TRY(check_work_group(&call, most));
    TRY(launch_set_arguments(compiled, &call, NULL, arrays, scalars));
    return enqueue_all(queue, compiled, plan, index, &call, arrays, most_items, span);
}

int launch(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
           ltune_array *const *arrays, const ScalarValue *scalars, Span *span) {
    return launch_in_parts(queue, compiled, plan, index, arrays, scalars, MAX_GRID_ITEMS, span);
}
