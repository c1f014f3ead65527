/* What OpenCV loads as its OpenCL runtime, to give the benchmark the events of its kernels.
 * It finds every other call in the real loader, on which this library depends. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static cl_command_queue opencv_queue;
static cl_event latest, previous;
static unsigned launches;

/* Hands over the latest kernel's event, with the number of kernels since the previous call. */
cl_event tap_take(unsigned *ret_launches);

/* The event before that one. Take it first. */
cl_event tap_take_previous(void);

cl_event tap_take_previous(void) {
    cl_event event = previous;

    previous = NULL;
    return event;
}

cl_event tap_take(unsigned *ret_launches) {
    cl_event event = latest;

    *ret_launches = launches;
    latest = NULL;
    launches = 0;
    return event;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status) {
    cl_command_queue queue =
        REAL(clCreateCommandQueue)(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
    Dl_info caller;

    /* OpenCV loads this library for the whole process, so ours comes here too. */
    if (dladdr(__builtin_return_address(0), &caller) && !strstr(caller.dli_fname, "liblayouttune"))
        opencv_queue = queue;
    return queue;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint n_waits, const cl_event *waits, cl_event *ret_event) {
    char name[256] = "";
    cl_event event;

    /* warpAffine first converts its 2x3 matrix, which is no work on the picture. */
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (queue != opencv_queue || strcmp(name, "convertTo") == 0)
        return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, n_waits,
                                            waits, ret_event);

    cl_int status = REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local,
                                                 n_waits, waits, &event);
    if (status != CL_SUCCESS)
        return status;
    if (previous)
        clReleaseEvent(previous);
    previous = latest;
    latest = event;
    launches++;
    if (!ret_event)
        return CL_SUCCESS;
    *ret_event = event;
    return clRetainEvent(event);
}
