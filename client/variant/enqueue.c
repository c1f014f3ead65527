#include "client/variant/variant.h"

#include <pthread.h>

/* A kernel holds its arguments from when they are set until it is enqueued. */
static pthread_mutex_t arguments_lock = PTHREAD_MUTEX_INITIALIZER;

static cl_int argument_set(cl_kernel kernel, unsigned index, const LaunchArgument *argument,
                           void *handle) {
    switch (argument->kind) {
    case ARGUMENT_SCALAR:
        return clSetKernelArg(kernel, index, argument->size_bytes, argument->value);
    case ARGUMENT_LOCAL:
        return clSetKernelArg(kernel, index, argument->size_bytes, NULL);
    case ARGUMENT_NULL:
        return clSetKernelArg(kernel, index, sizeof(cl_mem), NULL);
    default:
        return clSetKernelArg(kernel, index, sizeof handle, &handle);
    }
}

int kernel_enqueue(cl_kernel kernel, const VariantGrid *grid, cl_command_queue queue,
                   const KernelLaunch *launch, void *const *handles, CommandEvents events) {
    cl_int status = CL_SUCCESS;

    pthread_mutex_lock(&arguments_lock);
    for (unsigned i = 0; i < launch->argument_count && status == CL_SUCCESS; i++)
        status = argument_set(kernel, i, &launch->arguments[i], handles[i]);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel, grid->dimensions, grid->offset, grid->global,
                                        grid->local[0] ? grid->local : NULL, events.wait_count,
                                        events.wait_list, events.ret_event);
    pthread_mutex_unlock(&arguments_lock);
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE)
        return fail(E2BIG, "the compiled kernel does not take this work-group");
    return opencl_check(status, "launching a kernel");
}

int variant_enqueue(const DerivedVariant *derived, cl_command_queue queue,
                    const KernelLaunch *launch, void *const *handles, CommandEvents events) {
    VariantGrid grid = variant_grid(&derived->variant, launch);

    return kernel_enqueue(derived->kernel, &grid, queue, launch, handles, events);
}
