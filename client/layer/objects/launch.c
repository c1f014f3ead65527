/* Describes a launch from the arguments that its kernel holds. */
#include "client/layer/objects/kernel.h"

#include <string.h>

#define MAX_GRID_SIZE (UINT64_C(1) << 48)

cl_int launch_call_pass(const LaunchCall *call, cl_event *ret_event) {
    const CommandEvents *events = &call->events;

    if (call->task)
        return NEXT(clEnqueueTask, call->queue, call->kernel, events->wait_count, events->wait_list,
                    ret_event);
    return NEXT(clEnqueueNDRangeKernel, call->queue, call->kernel, call->dimensions, call->offset,
                call->global, call->local, events->wait_count, events->wait_list, ret_event);
}

/* Drivers need not tell. */
static ParameterKind parameter_kind(Kernel *kernel, cl_uint index) {
    KernelArgument *argument = &kernel->arguments[index];
    cl_kernel_arg_address_qualifier space;
    ParameterKind kind = argument->parameter;

    if (kind != PARAMETER_UNASKED)
        return kind;
    if (!next_table(kernel->handle)->clGetKernelArgInfo ||
        clGetKernelArgInfo(kernel->handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                           &space, NULL) != CL_SUCCESS)
        kind = PARAMETER_UNTOLD;
    else
        kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? PARAMETER_VALUE
               : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? PARAMETER_LOCAL
                                                      : PARAMETER_MEMORY;
    argument->parameter = kind;
    return kind;
}

static const char *memory_describe(Launch *launch, unsigned index) {
    LaunchArgument *arguments = launch->description.arguments, *own = &arguments[index];
    const Memory *memory = launch->uses[index].memory;

    *own = memory->description;
    own->same_as = index;
    for (unsigned i = index; i-- > 0;) {
        const Memory *other = launch->uses[i].memory;

        if (other == memory)
            own->same_as = i;
        else if (other && memories_overlap(memory, other))
            own->overlaps = arguments[i].overlaps = true;
    }
    return memory->context == launch->queue->context ? NULL : "its memory is of another context";
}

/* Returns the obstacle, if there is one. */
static const char *argument_describe(Launch *launch, unsigned index) {
    const KernelArgument *argument = &launch->kernel->arguments[index];
    LaunchArgument *ret = &launch->description.arguments[index];
    void *handle = launch->handles[index] = argument_as_handle(argument);
    const Sampler *sampler;

    if (launch->uses[index].memory)
        return memory_describe(launch, index);
    if (handle && (sampler = object_peek(OBJECT_SAMPLER, handle))) {
        *ret = (LaunchArgument){.kind = ARGUMENT_SAMPLER, .sampler = sampler->description};
        return NULL;
    }
    if (argument->setting == SET_NOT)
        return "one of its arguments was not set";
    if (argument->setting == SET_SHARED_POINTER)
        return "it uses shared virtual memory";
    if (argument->size_bytes == sizeof handle &&
        parameter_kind(launch->kernel, index) == PARAMETER_MEMORY) {
        *ret = (LaunchArgument){.kind = ARGUMENT_NULL};
        return handle ? "it uses a pipe, or memory that it shares with another API" : NULL;
    }
    *ret =
        (LaunchArgument){.kind = argument->setting == SET_NULL ? ARGUMENT_LOCAL : ARGUMENT_SCALAR,
                         .size_bytes = argument->size_bytes};
    if (ret->size_bytes == 0)
        return "one of its arguments is empty";
    if (ret->kind == ARGUMENT_SCALAR && ret->size_bytes > LAUNCH_MAX_SCALAR_BYTES)
        return "it takes a value of more than 128 bytes";
    if (ret->kind == ARGUMENT_SCALAR)
        memcpy(ret->value, argument->value, ret->size_bytes);
    return NULL;
}

static bool grid_is_ordinary(const LaunchCall *call) {
    if (call->task || call->dimensions < 1 || call->dimensions > 3 || !call->global)
        return false;
    for (unsigned axis = 0; axis < call->dimensions; axis++)
        if (call->global[axis] == 0 || call->global[axis] > MAX_GRID_SIZE ||
            (call->offset && call->offset[axis] > MAX_GRID_SIZE) ||
            (call->local && (call->local[axis] == 0 || call->local[axis] > INT32_MAX)))
            return false;
    return true;
}

static const char *obstacle_find(Launch *launch) {
    const Kernel *kernel = launch->kernel;
    const LaunchCall *call = launch->call;
    const Queue *queue = launch->queue;

    if (!queue || queue->context != kernel->context)
        return "its queue was made through an extension";
    if (!kernel->build)
        return "its program was not built from source";
    if (!kernel->build->key)
        return kernel->build->reason;
    size_t device = (size_t)(queue->device - queue->context->devices);
    if (device >= 64 || !(kernel->devices >> device & 1))
        return "its program was built in different ways for different devices";
    if (kernel->reaches_further)
        return "it uses shared virtual memory";
    if (kernel->n_arguments > LAUNCH_MAX_ARGUMENTS)
        return "it has more than 64 arguments";
    if (!grid_is_ordinary(call))
        return "it is a single task, or its grid is empty";
    kernel_launch_set_grid(&launch->description, call->dimensions, call->offset, call->global,
                           call->local);
    launch->description.argument_count = kernel->n_arguments;
    for (unsigned i = 0; i < kernel->n_arguments; i++) {
        const char *obstacle = argument_describe(launch, i);

        if (obstacle)
            return obstacle;
    }
    return NULL;
}

void launch_describe(Launch *launch) {
    for (size_t i = 0; i < launch->kernel->n_arguments; i++)
        launch->uses[i] = use_of(argument_as_handle(&launch->kernel->arguments[i]), STEP_WRITE);
    launch->obstacle = obstacle_find(launch);
}
