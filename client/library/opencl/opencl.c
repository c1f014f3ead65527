#include "client/library/opencl/opencl.h"

#include "client/library/opencl/compile_log.h"

#define STATUS(name) [-(name)] = #name

static const char *const status_names[] = {
    STATUS(CL_DEVICE_NOT_FOUND),
    STATUS(CL_DEVICE_NOT_AVAILABLE),
    STATUS(CL_COMPILER_NOT_AVAILABLE),
    STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    STATUS(CL_OUT_OF_RESOURCES),
    STATUS(CL_OUT_OF_HOST_MEMORY),
    STATUS(CL_PROFILING_INFO_NOT_AVAILABLE),
    STATUS(CL_MEM_COPY_OVERLAP),
    STATUS(CL_IMAGE_FORMAT_NOT_SUPPORTED),
    STATUS(CL_BUILD_PROGRAM_FAILURE),
    STATUS(CL_MAP_FAILURE),
    STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    STATUS(CL_INVALID_VALUE),
    STATUS(CL_INVALID_DEVICE),
    STATUS(CL_INVALID_CONTEXT),
    STATUS(CL_INVALID_COMMAND_QUEUE),
    STATUS(CL_INVALID_MEM_OBJECT),
    STATUS(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    STATUS(CL_INVALID_IMAGE_SIZE),
    STATUS(CL_INVALID_BUILD_OPTIONS),
    STATUS(CL_INVALID_KERNEL_NAME),
    STATUS(CL_INVALID_ARG_INDEX),
    STATUS(CL_INVALID_ARG_VALUE),
    STATUS(CL_INVALID_ARG_SIZE),
    STATUS(CL_INVALID_KERNEL_ARGS),
    STATUS(CL_INVALID_WORK_GROUP_SIZE),
    STATUS(CL_INVALID_WORK_ITEM_SIZE),
    STATUS(CL_INVALID_EVENT_WAIT_LIST),
    STATUS(CL_INVALID_EVENT),
    STATUS(CL_INVALID_OPERATION),
    STATUS(CL_INVALID_BUFFER_SIZE),
    STATUS(CL_INVALID_GLOBAL_WORK_SIZE),
    STATUS(CL_INVALID_IMAGE_DESCRIPTOR),
};

int opencl_check(cl_int status, const char *doing) {
    int code = EIO;

    if (status == CL_SUCCESS)
        return 0;
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        code = ENOMEM;
    if (status == CL_DEVICE_NOT_AVAILABLE)
        code = EBUSY;
    if (status < 0 && status > -(cl_int)COUNT_OF(status_names) && status_names[-status])
        return fail(code, "%s: %s", doing, status_names[-status]);
    return fail(code, "%s: OpenCL error %d", doing, status);
}

int queue_owners(cl_command_queue queue, cl_context *ret_context, cl_device_id *ret_device) {
    TRY(opencl_check(
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), ret_context, NULL),
        "asking for the queue's context"));
    return opencl_check(
        clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), ret_device, NULL),
        "asking for the queue's device");
}

static int fail_with_log(cl_program program, cl_device_id device, const char *source) {
    const char *doing = "reading the compiler's log";
    size_t size = 0;

    TRY(opencl_check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size),
                     doing));
    CLEANUP(free) char *log = calloc(size + 1, 1);
    if (!log)
        return fail_memory();
    TRY(opencl_check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL),
                     doing));
    CLEANUP(free) char *errors = compile_log_condense(log, source);
    return errors ? fail(ENOEXEC, "the kernel does not compile:\n%s", errors) : fail_memory();
}

int program_build(cl_context context, cl_device_id device, const char *source, const char *options,
                  cl_program *ret) {
    cl_int status;

    CLEANUP(clReleaseProgram)
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    TRY(opencl_check(status, "creating a program"));
    status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        return fail_with_log(program, device, source);
    TRY(opencl_check(status, "building a program"));
    *ret = TAKE(program);
    return 0;
}

int program_compile(cl_command_queue queue, const char *source, const char *options,
                    cl_program *ret) {
    cl_context context;
    cl_device_id device;

    TRY(queue_owners(queue, &context, &device));
    return program_build(context, device, source, options, ret);
}

void span_add(Span *span, cl_event event) {
    if (!span) {
        clReleaseEvent(event);
        return;
    }
    if (span->last)
        clReleaseEvent(span->last);
    span->last = event;
    if (!span->first && clRetainEvent(event) == CL_SUCCESS)
        span->first = event;
}

static int event_time(cl_event event, cl_profiling_info moment, cl_ulong *ret) {
    return opencl_check(clGetEventProfilingInfo(event, moment, sizeof *ret, ret, NULL),
                        "reading the device's clock");
}

int span_finish(Span *span, uint64_t *ret_ns) {
    CLEANUP(clReleaseEvent) cl_event first = TAKE(span->first);
    CLEANUP(clReleaseEvent) cl_event last = TAKE(span->last);
    cl_ulong start = 0, end = 0;

    if (last) {
        TRY(opencl_check(clWaitForEvents(1, &last), "waiting for the device"));
        TRY(event_time(first, CL_PROFILING_COMMAND_START, &start));
        TRY(event_time(last, CL_PROFILING_COMMAND_END, &end));
    }
    *ret_ns = end > start ? end - start : 0;
    return 0;
}

void span_clear(Span *span) {
    CLEANUP(clReleaseEvent) cl_event first = TAKE(span->first);
    CLEANUP(clReleaseEvent) cl_event last = TAKE(span->last);
}

int buffer_new(cl_command_queue queue, cl_mem_flags flags, uint64_t size_bytes, void *contents,
               cl_mem *ret) {
    cl_context context;
    cl_device_id device;
    cl_int status;

    TRY(queue_owners(queue, &context, &device));
    *ret = clCreateBuffer(context, flags, size_bytes, contents, &status);
    return opencl_check(status, "allocating a buffer");
}

int buffer_copy(cl_command_queue queue, cl_mem to, size_t to_offset, cl_mem from,
                size_t from_offset, size_t size_bytes, Span *span) {
    cl_event event;

    TRY(opencl_check(clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size_bytes,
                                         AFTER(span), &event),
                     "copying a buffer"));
    span_add(span, event);
    return 0;
}

int kernel_group_limit(cl_command_queue queue, cl_kernel kernel, size_t *ret) {
    cl_context context;
    cl_device_id device;

    TRY(queue_owners(queue, &context, &device));
    return opencl_check(
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof *ret, ret, NULL),
        "asking for a kernel's work-group limit");
}
