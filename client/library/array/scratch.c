#include "client/library/array/scratch.h"

/* OpenCL has no call that pins memory; drivers pin what a mapped buffer of this kind holds. */
static int pin(cl_command_queue queue, Scratch *scratch) {
    cl_int status;

    TRY(buffer_new(queue, CL_MEM_ALLOC_HOST_PTR, scratch->size_bytes, NULL, &scratch->buffer));
    TRY(opencl_check(clRetainCommandQueue(queue), "keeping the queue"));
    scratch->queue = queue;
    scratch->host = clEnqueueMapBuffer(queue, scratch->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                       0, scratch->size_bytes, 0, NULL, NULL, &status);
    return opencl_check(status, "mapping pinned memory");
}

int scratch_new(cl_command_queue queue, ScratchKind kind, uint64_t size_bytes, Scratch **ret) {
    CLEANUP(scratch_free) Scratch *scratch = calloc(1, sizeof *scratch);

    if (!scratch)
        return fail_memory();
    scratch->kind = kind;
    scratch->size_bytes = size_bytes;
    if (kind == SCRATCH_DEVICE) {
        TRY(buffer_new(queue, CL_MEM_READ_WRITE, size_bytes, NULL, &scratch->buffer));
    } else if (kind == SCRATCH_PINNED) {
        TRY(pin(queue, scratch));
    } else {
        scratch->host = malloc(size_bytes);
        if (!scratch->host)
            return fail_memory();
    }
    *ret = TAKE(scratch);
    return 0;
}

bool scratch_is_idle(Scratch *scratch) {
    cl_int status = CL_QUEUED;

    if (!scratch->busy)
        return true;
    clGetEventInfo(scratch->busy, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    /* Only a wait makes the command's effects certain. */
    if (status != CL_COMPLETE || clWaitForEvents(1, &scratch->busy) != CL_SUCCESS)
        return false;
    clReleaseEvent(TAKE(scratch->busy));
    return true;
}

void scratch_free(Scratch *scratch) {
    if (!scratch)
        return;
    if (scratch->kind == SCRATCH_PAGEABLE)
        free(scratch->host);
    else if (scratch->host)
        clEnqueueUnmapMemObject(scratch->queue, scratch->buffer, scratch->host, 0, NULL, NULL);
    if (scratch->buffer)
        clReleaseMemObject(scratch->buffer);
    if (scratch->busy)
        clReleaseEvent(scratch->busy);
    if (scratch->queue)
        clReleaseCommandQueue(scratch->queue);
    free(scratch);
}
