/* The public launches. */
#include "client/library/launch/kernel.h"

#include <string.h>

/* The kernels from `first` to before `end`, and where a caller's arrays stand in the workload. */
typedef struct {
    unsigned first, end, n_arrays;
    unsigned places[MAX_ARRAYS];
} Pass;

static int pass_find(const Workload *workload, const char *name, unsigned n_arrays, Pass *ret) {
    unsigned k = 0;

    while (name && strcmp(workload->kernels[k].name, name) != 0)
        if (++k == workload->n_kernels)
            return fail(ENOENT, "%s has no kernel named %s", workload->name, name);
    *ret = (Pass){.first = k, .end = name ? k + 1 : workload->n_kernels};
    for (unsigned i = 0; !name && i < workload->n_arrays; i++)
        ret->places[ret->n_arrays++] = i;
    for (unsigned i = 0; name && i < workload->kernels[k].n_parameters; i++)
        if (parameter_is_array(&workload->kernels[k].parameters[i]))
            ret->places[ret->n_arrays++] = workload->kernels[k].parameters[i].index;
    if (n_arrays != ret->n_arrays)
        return fail(EINVAL, "%s takes %u arrays, not %u", name ? name : workload->name,
                    ret->n_arrays, n_arrays);
    return 0;
}

int ltune_kernel_arrays(const ltune_kernel *kernel, const char *name, unsigned n_arrays,
                        ltune_type *ret_types, int *ret_written) {
    bool written[MAX_ARRAYS] = {0};
    Pass pass;

    if (!kernel || !ret_types || !ret_written)
        return fail(EINVAL, "asking about arrays needs a kernel and places for the answers");
    TRY(pass_find(kernel->workload, name, n_arrays, &pass));
    for (unsigned k = pass.first; k < pass.end; k++)
        for (unsigned i = 0; i < kernel->workload->kernels[k].n_parameters; i++)
            if (parameter_is_written(&kernel->workload->kernels[k].parameters[i]))
                written[kernel->workload->kernels[k].parameters[i].index] = true;
    for (unsigned i = 0; i < n_arrays; i++) {
        ret_types[i] = (ltune_type)kernel->bindings.plan.layouts[pass.places[i]].format.type;
        ret_written[i] = written[pass.places[i]];
    }
    return 0;
}

static int check_scalars_are_set(const Workload *workload, const Kernel *kernel, unsigned unset) {
    for (unsigned i = 0; unset && i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter->kind == PARAMETER_SCALAR && unset >> parameter->index & 1)
            return fail(EINVAL, "%s has no value yet: set it before the launch",
                        workload->scalars[parameter->index].name);
    }
    return 0;
}

/* Whatever can be refused is, before the first kernel is enqueued. */
static int pass_enqueue(ltune_kernel *kernel, const QueueInfo *queue, const ltune_launch *call,
                        const Scalars *scalars, Span *span) {
    const Workload *workload = kernel->workload;
    ltune_array *arrays[MAX_ARRAYS] = {0};
    const Binding *bindings[MAX_KERNELS];
    Pass pass;

    TRY(pass_find(workload, call->name, call->n_arrays, &pass));
    for (unsigned i = 0; i < pass.n_arrays; i++)
        arrays[pass.places[i]] = call->arrays[i];
    for (unsigned k = pass.first; k < pass.end; k++) {
        TRY(check_scalars_are_set(workload, &workload->kernels[k], scalars->unset));
        TRY(bindings_find(&kernel->bindings, queue, k, arrays, call, &bindings[k]));
    }
    for (unsigned k = pass.first; k < pass.end; k++)
        TRY(binding_enqueue(bindings[k], queue->queue, k, arrays, scalars->values, scalars->version,
                            span));
    return 0;
}

static int pass_enqueue_with_scalars(ltune_kernel *kernel, const QueueInfo *queue,
                                     const ltune_launch *call, Span *span) {
    if (call->n_scalars == 0)
        return pass_enqueue(kernel, queue, call, &kernel->scalars, span);

    /* Most of its room is for matrices, and not worth copying. */
    Scalars scalars;
    scalars.unset = kernel->scalars.unset;
    for (unsigned i = 0; i < kernel->workload->n_scalars; i++)
        memcpy(&scalars.values[i], &kernel->scalars.values[i],
               scalar_bytes(&kernel->workload->scalars[i]));
    for (unsigned i = 0; i < call->n_scalars; i++)
        TRY(kernel_put_scalar(kernel, &call->scalars[i], &scalars));
    return pass_enqueue(kernel, queue, call, &scalars, span);
}

static int kernel_find_queue(ltune_kernel *kernel, cl_command_queue queue, const QueueInfo **ret) {
    QueueInfo other;

    *ret = !queue || queue == kernel->on.queue ? &kernel->on : &kernel->other;
    if (!queue || queue == (*ret)->queue)
        return 0;
    TRY(queue_info(queue, kernel->on.context, &other));
    TRY(opencl_check(clRetainCommandQueue(queue), "keeping the queue"));
    if (kernel->other.queue)
        clReleaseCommandQueue(kernel->other.queue);
    kernel->other = other;
    return 0;
}

static int enqueue_locked(cl_command_queue id, ltune_kernel *kernel, const ltune_launch *call,
                          unsigned n_waits, const cl_event *waits, cl_event *ret_event) {
    const QueueInfo *queue;
    Span span;

    TRY(kernel_find_queue(kernel, id, &queue));
    if (n_waits == 0 && !ret_event && !queue->out_of_order)
        return pass_enqueue_with_scalars(kernel, queue, call, NULL);
    TRY(command_begin(queue, n_waits, waits, &span));
    return command_end(queue, &span, pass_enqueue_with_scalars(kernel, queue, call, &span),
                       ret_event);
}

int ltune_enqueue_kernel(cl_command_queue queue, ltune_kernel *kernel, const ltune_launch *launch,
                         unsigned n_waits, const cl_event *waits, cl_event *ret_event) {
    if (!kernel || !launch || !launch->arrays || (!launch->scalars && launch->n_scalars > 0))
        return fail(EINVAL, "a launch needs a kernel and its arrays");
    pthread_mutex_lock(&kernel->lock);
    int result = enqueue_locked(queue, kernel, launch, n_waits, waits, ret_event);
    pthread_mutex_unlock(&kernel->lock);
    return result;
}

/* The launch itself refuses an array that is missing or another context's. */
static bool is_on_another_queue(const ltune_array *array, const ltune_kernel *kernel) {
    return array && array->on.queue != kernel->on.queue && array->on.context == kernel->on.context;
}

/* Keeps its place on the kernel's queue and on those of the arrays. */
static int launch_in_order(ltune_kernel *kernel, const ltune_launch *call, cl_event *ret_event) {
    CLEANUP(clReleaseEvent) cl_event event = NULL;

    if (!kernel || !call->arrays)
        return fail(EINVAL, "a launch needs a kernel and its arrays");
    TRY(queue_keep_order(&kernel->on));
    for (unsigned i = 0; i < call->n_arrays; i++)
        if (is_on_another_queue(call->arrays[i], kernel))
            TRY(queue_follow(kernel->on.queue, call->arrays[i]->on.queue));
    TRY(ltune_enqueue_kernel(NULL, kernel, call, 0, NULL, ret_event ? &event : NULL));
    for (unsigned i = 0; i < call->n_arrays; i++)
        if (is_on_another_queue(call->arrays[i], kernel))
            TRY(queue_follow(call->arrays[i]->on.queue, kernel->on.queue));
    TRY(queue_keep_order(&kernel->on));
    if (ret_event)
        *ret_event = TAKE(event);
    return 0;
}

int ltune_kernel_launch(ltune_kernel *kernel, ltune_array *const *arrays, unsigned n_arrays,
                        cl_event *ret_event) {
    return launch_in_order(kernel, &(ltune_launch){.arrays = arrays, .n_arrays = n_arrays},
                           ret_event);
}

int ltune_kernel_launch_one(ltune_kernel *kernel, const char *name, ltune_array *const *arrays,
                            unsigned n_arrays, cl_event *ret_event) {
    if (!name)
        return fail(EINVAL, "a launch needs a kernel, a name and its arrays");
    return launch_in_order(
        kernel, &(ltune_launch){.name = name, .arrays = arrays, .n_arrays = n_arrays}, ret_event);
}
