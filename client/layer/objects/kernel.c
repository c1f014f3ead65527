#include "client/layer/objects/kernel.h"

#include <string.h>

static void kernel_clear(void *record) {
    Kernel *kernel = record;

    free(kernel->name);
    free(kernel->arguments);
    object_unref(kernel->build);
    context_leave(kernel->context);
}

static Kernel *kernel_new(cl_kernel handle, Build *build, uint64_t devices) {
    CLEANUP(object_unref) Kernel *kernel = object_new(sizeof *kernel, kernel_clear);
    cl_context context;
    size_t size;

    if (!kernel || clGetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, NULL) ||
        !(kernel->context = context_join(context)) ||
        clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &kernel->n_arguments, NULL) ||
        !(kernel->arguments = calloc(kernel->n_arguments + 1, sizeof(KernelArgument))) ||
        clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) ||
        !(kernel->name = calloc(size + 1, 1)) ||
        clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, kernel->name, NULL))
        return NULL;
    kernel->handle = handle;
    kernel->build = object_ref(build);
    kernel->devices = devices;
    kernel->key = kernel_key(build ? build->key : 0, kernel->name);
    return TAKE(kernel);
}

Kernel *kernel_add(cl_kernel handle, const Program *program) {
    Kernel *kernel =
        kernel_new(handle, program ? program->build : NULL, program ? program->devices : 0);

    return kernel && object_add(OBJECT_KERNEL, handle, kernel) == 0 ? kernel : NULL;
}

void kernel_add_clone(cl_kernel handle, const Kernel *original) {
    Kernel *kernel = kernel_new(handle, original->build, original->devices);

    if (!kernel)
        return;
    for (cl_uint i = 0; i < MIN(kernel->n_arguments, original->n_arguments); i++)
        kernel->arguments[i] = original->arguments[i];
    kernel->reaches_further = original->reaches_further;
    kernel->has_options = original->has_options;
    object_add(OBJECT_KERNEL, handle, kernel);
}

void kernel_set_argument(Kernel *kernel, cl_uint index, ArgumentSetting setting, size_t size,
                         const void *value) {
    if (index >= kernel->n_arguments)
        return;
    KernelArgument *argument = &kernel->arguments[index];
    argument->setting = setting;
    argument->size_bytes = size;
    if (setting == SET_VALUE)
        memcpy(argument->value, value, MIN(size, sizeof argument->value));
}

void *argument_as_handle(const KernelArgument *argument) {
    void *handle = NULL;

    if (argument->setting == SET_VALUE && argument->size_bytes == sizeof handle)
        memcpy(&handle, argument->value, sizeof handle);
    return handle;
}

void sampler_add(cl_sampler handle) {
    CLEANUP(object_unref) Sampler *sampler = handle ? object_new(sizeof *sampler, NULL) : NULL;
    static const cl_sampler_info keys[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                           CL_SAMPLER_FILTER_MODE};
    cl_uint values[COUNT_OF(keys)];

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!sampler ||
            clGetSamplerInfo(handle, keys[i], sizeof *values, &values[i], NULL) != CL_SUCCESS)
            return;
    sampler->description = (SamplerDescription){values[0], values[1], values[2]};
    object_add(OBJECT_SAMPLER, handle, TAKE(sampler));
}
