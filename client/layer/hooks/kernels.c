/* Kernels and launches. The application's kernel always gets the application's arguments, so the
 * original launch is there to fall back on. */
#include "client/layer/hooks/hooks.h"
#include "client/layer/record/record.h"

#include <string.h>

static void kernel_follow(cl_kernel handle, cl_program program) {
    Kernel *kernel = handle ? kernel_add(handle, object_peek(OBJECT_PROGRAM, program)) : NULL;

    if (kernel)
        apply_kernel(kernel);
}

static cl_kernel hook_clCreateKernel(cl_program program, const char *name, cl_int *ret_status) {
    cl_kernel handle = NEXT(clCreateKernel, program, name, ret_status);

    kernel_follow(handle, program);
    return handle;
}

static cl_int hook_clCreateKernelsInProgram(cl_program program, cl_uint capacity,
                                            cl_kernel *ret_kernels, cl_uint *ret_count) {
    cl_uint own = 0, *count = ret_count ?: &own;
    cl_int status = NEXT(clCreateKernelsInProgram, program, capacity, ret_kernels, count);

    for (cl_uint i = 0; status == CL_SUCCESS && ret_kernels && i < MIN(*count, capacity); i++)
        kernel_follow(ret_kernels[i], program);
    return status;
}

/* For an argument of a kernel that the layer does not follow. */
static void handle_stop_watching(void *handle) {
    Memory *memory = object_peek(OBJECT_MEMORY, handle);

    if (memory)
        memory_stop_watching(memory, true);
}

static cl_kernel hook_clCloneKernel(cl_kernel source, cl_int *ret_status) {
    cl_kernel handle = NEXT(clCloneKernel, source, ret_status);
    const Kernel *original = handle ? object_peek(OBJECT_KERNEL, source) : NULL;

    if (!original)
        return handle;
    kernel_add_clone(handle, original);
    for (cl_uint i = 0; i < original->n_arguments && !object_peek(OBJECT_KERNEL, handle); i++)
        handle_stop_watching(argument_as_handle(&original->arguments[i]));
    return handle;
}

RETAIN_HOOK(clRetainKernel, cl_kernel, OBJECT_KERNEL)
RELEASE_HOOK(clReleaseKernel, cl_kernel, OBJECT_KERNEL)

static cl_int hook_clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value) {
    cl_int status = NEXT(clSetKernelArg, handle, index, size, value);
    Kernel *kernel = object_peek(OBJECT_KERNEL, handle);
    void *memory;

    if (status != CL_SUCCESS)
        return status;
    if (kernel) {
        kernel_set_argument(kernel, index, value ? SET_VALUE : SET_NULL, size, value);
    } else if (value && size == sizeof memory) {
        memcpy(&memory, value, size);
        handle_stop_watching(memory);
    }
    return status;
}

static cl_int hook_clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void *pointer) {
    cl_int status = NEXT(clSetKernelArgSVMPointer, handle, index, pointer);
    Kernel *kernel = object_peek(OBJECT_KERNEL, handle);

    if (status == CL_SUCCESS && kernel)
        kernel_set_argument(kernel, index, SET_SHARED_POINTER, 0, NULL);
    return status;
}

static cl_int hook_clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info key, size_t size,
                                       const void *value) {
    cl_int status = NEXT(clSetKernelExecInfo, handle, key, size, value);
    Kernel *kernel = object_peek(OBJECT_KERNEL, handle);

    if (status == CL_SUCCESS && kernel)
        kernel->reaches_further = true;
    return status;
}

/* Apart, so that a launch with nothing to do pays for none of this. */
__attribute__((noinline)) static cl_int launch_examine(const LaunchCall *call, Kernel *kernel) {
    Use uses[kernel->n_arguments + 1];
    Launch launch; /* too large to clear */

    launch.call = call;
    launch.queue = object_peek(OBJECT_QUEUE, call->queue);
    launch.kernel = kernel;
    launch.uses = uses;
    launch_describe(&launch);
    if (arguments_are_unseen)
        launch.obstacle = "the program sets arguments through a driver's extension";

    cl_int status = settings.recording ? record_launch(&launch) : apply_launch(&launch);
    uses_clear(uses, kernel->n_arguments);
    return status;
}

static cl_int launch_make(const LaunchCall *call) {
    Kernel *kernel = object_peek(OBJECT_KERNEL, call->kernel);
    cl_int status =
        kernel && (settings.recording || kernel->has_options || kernel->context->may_have_layouts)
            ? launch_examine(call, kernel)
            : launch_call_pass(call, call->events.ret_event);

    if (status != CL_SUCCESS)
        return status;
    report->launches++;
    if (kernel && !kernel->reported) {
        kernel->reported = true;
        report_kernel(kernel->key, false);
    }
    return status;
}

static cl_int hook_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                          cl_uint dimensions, const size_t *offset,
                                          const size_t *global, const size_t *local,
                                          WAIT_PARAMETERS) {
    return launch_make(
        &(LaunchCall){queue, kernel, false, dimensions, offset, global, local, {WAIT_ARGUMENTS}});
}

static cl_int hook_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, WAIT_PARAMETERS) {
    return launch_make(&(LaunchCall){queue, kernel, true, .events = {WAIT_ARGUMENTS}});
}

void hooks_add_kernels(cl_icd_dispatch *table) {
    HOOK(clCreateKernel);
    HOOK(clCreateKernelsInProgram);
    HOOK(clCloneKernel);
    HOOK(clRetainKernel);
    HOOK(clReleaseKernel);
    HOOK(clSetKernelArg);
    HOOK(clSetKernelArgSVMPointer);
    HOOK(clSetKernelExecInfo);
    HOOK(clEnqueueNDRangeKernel);
    HOOK(clEnqueueTask);
}
