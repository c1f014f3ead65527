#include "client/layer/objects/contents.h"

#define ORIGIN ((const size_t[3]){0})
#define REGION(image) ((const size_t[3]){(image).extent[0], (image).extent[1], (image).extent[2]})

static int staging_new(DeviceMemory memory, const void *bytes, cl_mem *ret) {
    cl_int status;

    *ret = clCreateBuffer(memory.context, bytes ? CL_MEM_COPY_HOST_PTR : 0,
                          memory.description->size_bytes, (void *)bytes, &status);
    return opencl_check(status, "allocating a buffer");
}

static int read_directly(cl_command_queue queue, cl_mem from, const LaunchArgument *description,
                         CommandEvents waits, void *ret) {
    return opencl_check(description->kind == ARGUMENT_IMAGE
                            ? clEnqueueReadImage(queue, from, CL_TRUE, ORIGIN,
                                                 REGION(description->image), 0, 0, ret,
                                                 waits.wait_count, waits.wait_list, NULL)
                            : clEnqueueReadBuffer(queue, from, CL_TRUE, 0, description->size_bytes,
                                                  ret, waits.wait_count, waits.wait_list, NULL),
                        "reading memory");
}

static int read_staged(cl_command_queue queue, DeviceMemory from, CommandEvents waits, void *ret) {
    LaunchArgument flat = {.kind = ARGUMENT_BUFFER, .size_bytes = from.description->size_bytes};
    CLEANUP(clReleaseMemObject) cl_mem staging = NULL;
    CLEANUP(clReleaseEvent) cl_event copied = NULL;

    TRY(staging_new(from, NULL, &staging));
    TRY(opencl_check(from.description->kind == ARGUMENT_IMAGE
                         ? clEnqueueCopyImageToBuffer(queue, from.handle, staging, ORIGIN,
                                                      REGION(from.description->image), 0,
                                                      waits.wait_count, waits.wait_list, &copied)
                         : clEnqueueCopyBuffer(queue, from.handle, staging, 0, 0, flat.size_bytes,
                                               waits.wait_count, waits.wait_list, &copied),
                     "copying memory"));
    return read_directly(queue, staging, &flat, (CommandEvents){1, &copied, NULL}, ret);
}

int contents_read(cl_command_queue queue, DeviceMemory from, CommandEvents waits, void **ret) {
    CLEANUP(free) void *bytes = malloc(from.description->size_bytes);

    if (!bytes)
        return fail_memory();
    TRY(from.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)
            ? read_staged(queue, from, waits, bytes)
            : read_directly(queue, from.handle, from.description, waits, bytes));
    *ret = TAKE(bytes);
    return 0;
}

static int write_staged(cl_command_queue queue, DeviceMemory to, const void *bytes) {
    CLEANUP(clReleaseMemObject) cl_mem staging = NULL;
    CLEANUP(clReleaseEvent) cl_event copied = NULL;

    TRY(staging_new(to, bytes, &staging));
    TRY(opencl_check(to.description->kind == ARGUMENT_IMAGE
                         ? clEnqueueCopyBufferToImage(queue, staging, to.handle, 0, ORIGIN,
                                                      REGION(to.description->image), 0, NULL,
                                                      &copied)
                         : clEnqueueCopyBuffer(queue, staging, to.handle, 0, 0,
                                               to.description->size_bytes, 0, NULL, &copied),
                     "copying memory"));
    return opencl_check(clWaitForEvents(1, &copied), "copying memory");
}

int contents_write(cl_command_queue queue, DeviceMemory to, const void *bytes) {
    if (to.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY))
        return write_staged(queue, to, bytes);
    return opencl_check(
        to.description->kind == ARGUMENT_IMAGE
            ? clEnqueueWriteImage(queue, to.handle, CL_TRUE, ORIGIN, REGION(to.description->image),
                                  0, 0, bytes, 0, NULL, NULL)
            : clEnqueueWriteBuffer(queue, to.handle, CL_TRUE, 0, to.description->size_bytes, bytes,
                                   0, NULL, NULL),
        "writing memory");
}
