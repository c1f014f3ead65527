/* The calls that the layer makes on its own account. No other library sees these names. */
#include "client/layer/base/next.h"

#define FORWARD(type, name, parameters, ...) \
    type name parameters { \
        return NEXT(name, __VA_ARGS__); \
    }

#define ON_OBJECT(name, type) FORWARD(cl_int, name, (type object), object)

#define INFO(name, type) \
    FORWARD(cl_int, name, (type object, INFO_PARAMETERS), object, INFO_ARGUMENTS)

#define PART_INFO(name, type, part_type) \
    FORWARD(cl_int, name, (type object, part_type part, INFO_PARAMETERS), object, part, \
            INFO_ARGUMENTS)

#define CREATE(type, name, parameters, ...) \
    FORWARD(type, name, (cl_context context, UNPACK parameters, cl_int * ret_status), context, \
            __VA_ARGS__, ret_status)

#define COMMAND(name, parameters, ...) \
    FORWARD(cl_int, name, (cl_command_queue queue, UNPACK parameters, WAIT_PARAMETERS), queue, \
            __VA_ARGS__, WAIT_ARGUMENTS)

typedef const size_t *Triple;

/* clang-format off */
ON_OBJECT(clFinish, cl_command_queue)
ON_OBJECT(clFlush, cl_command_queue)
ON_OBJECT(clRetainCommandQueue, cl_command_queue)
ON_OBJECT(clReleaseCommandQueue, cl_command_queue)
ON_OBJECT(clRetainContext, cl_context)
ON_OBJECT(clReleaseContext, cl_context)
ON_OBJECT(clRetainEvent, cl_event)
ON_OBJECT(clReleaseEvent, cl_event)
ON_OBJECT(clRetainMemObject, cl_mem)
ON_OBJECT(clReleaseMemObject, cl_mem)
ON_OBJECT(clReleaseKernel, cl_kernel)
ON_OBJECT(clReleaseProgram, cl_program)

INFO(clGetPlatformInfo, cl_platform_id)
INFO(clGetDeviceInfo, cl_device_id)
INFO(clGetContextInfo, cl_context)
INFO(clGetCommandQueueInfo, cl_command_queue)
INFO(clGetImageInfo, cl_mem)
INFO(clGetSamplerInfo, cl_sampler)
INFO(clGetProgramInfo, cl_program)
INFO(clGetKernelInfo, cl_kernel)
INFO(clGetEventInfo, cl_event)
INFO(clGetEventProfilingInfo, cl_event)
PART_INFO(clGetProgramBuildInfo, cl_program, cl_device_id)
PART_INFO(clGetKernelWorkGroupInfo, cl_kernel, cl_device_id)
PART_INFO(clGetKernelArgInfo, cl_kernel, cl_uint)

CREATE(cl_command_queue, clCreateCommandQueue,
       (cl_device_id device, cl_command_queue_properties properties), device, properties)
CREATE(cl_mem, clCreateBuffer, (cl_mem_flags flags, size_t size, void *host), flags, size, host)
CREATE(cl_mem, clCreateImage,
       (cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *shape, void *host),
       flags, format, shape, host)
CREATE(cl_program, clCreateProgramWithSource,
       (cl_uint count, const char **texts, const size_t *sizes), count, texts, sizes)
CREATE(cl_program, clCreateProgramWithBinary,
       (cl_uint count, const cl_device_id *devices, const size_t *sizes,
        const unsigned char **binaries, cl_int *ret_statuses),
       count, devices, sizes, binaries, ret_statuses)

FORWARD(cl_int, clGetSupportedImageFormats,
        (cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
         cl_image_format *formats, cl_uint *ret_count),
        context, flags, type, capacity, formats, ret_count)
FORWARD(cl_int, clBuildProgram,
        (cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
         void (*notify)(cl_program, void *), void *data),
        program, count, devices, options, notify, data)
FORWARD(cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *ret_status),
        program, name, ret_status)
FORWARD(cl_int, clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
        kernel, index, size, value)
FORWARD(cl_int, clSetEventCallback,
        (cl_event event, cl_int when, void (*notify)(cl_event, cl_int, void *), void *data),
        event, when, notify, data)
FORWARD(cl_int, clEnqueueMarkerWithWaitList, (cl_command_queue queue, WAIT_PARAMETERS),
        queue, WAIT_ARGUMENTS)
FORWARD(cl_int, clEnqueueBarrierWithWaitList, (cl_command_queue queue, WAIT_PARAMETERS),
        queue, WAIT_ARGUMENTS)

COMMAND(clEnqueueNDRangeKernel,
        (cl_kernel kernel, cl_uint dimensions, Triple offset, Triple global, Triple local),
        kernel, dimensions, offset, global, local)
COMMAND(clEnqueueReadBuffer, (cl_mem from, cl_bool wait, size_t at, size_t size, void *to),
        from, wait, at, size, to)
COMMAND(clEnqueueCopyBuffer, (cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t size),
        from, to, from_at, to_at, size)
COMMAND(clEnqueueCopyImageToBuffer,
        (cl_mem from, cl_mem to, Triple from_at, Triple region, size_t to_at),
        from, to, from_at, region, to_at)
COMMAND(clEnqueueCopyBufferToImage,
        (cl_mem from, cl_mem to, size_t from_at, Triple to_at, Triple region),
        from, to, from_at, to_at, region)
COMMAND(clEnqueueReadImage,
        (cl_mem from, cl_bool wait, Triple at, Triple region, size_t row, size_t slice, void *to),
        from, wait, at, region, row, slice, to)
COMMAND(clEnqueueWriteBuffer, (cl_mem to, cl_bool wait, size_t at, size_t size, const void *from),
        to, wait, at, size, from)
COMMAND(clEnqueueWriteImage,
        (cl_mem to, cl_bool wait, Triple at, Triple region, size_t row, size_t slice,
         const void *from),
        to, wait, at, region, row, slice, from)
/* clang-format on */

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    return next_table(events[0])->clWaitForEvents(count, events);
}
