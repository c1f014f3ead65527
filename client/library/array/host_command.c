#include "client/library/array/host_command.h"

typedef struct {
    Copy copy;
    void *to;
    const void *from;
    cl_event done; /* a user event */
} HostCopy;

static void CL_CALLBACK host_copy_run(cl_event turn, cl_int status, void *userdata) {
    CLEANUP(free) HostCopy *pending = userdata;

    (void)turn;
    if (status == CL_COMPLETE)
        copy_on_host(&pending->copy, pending->to, pending->from);
    clSetUserEventStatus(pending->done, status);
    clReleaseEvent(pending->done);
}

int copy_on_host_later(cl_command_queue queue, const Copy *copy, void *to, const void *from,
                       Span *span) {
    const char *doing = "enqueueing a copy on the host";
    CLEANUP(clReleaseEvent) cl_event turn = NULL;
    cl_context context;
    cl_device_id device;
    cl_event finished;
    cl_int status;

    TRY(queue_owners(queue, &context, &device));
    TRY(opencl_check(clEnqueueMarkerWithWaitList(queue, AFTER(span), &turn), doing));
    CLEANUP(clReleaseEvent) cl_event done = clCreateUserEvent(context, &status);
    TRY(opencl_check(status, doing));
    HostCopy *pending = malloc(sizeof *pending);
    if (!pending)
        return fail_memory();
    *pending = (HostCopy){*copy, to, from, done};
    clRetainEvent(done);

    status = clEnqueueMarkerWithWaitList(queue, 1, &done, &finished);
    if (status == CL_SUCCESS) {
        span_add(span, finished);
        status = clSetEventCallback(turn, CL_COMPLETE, host_copy_run, pending);
    }
    if (status != CL_SUCCESS)
        host_copy_run(turn, status, pending);
    return opencl_check(status, doing);
}

static void CL_CALLBACK free_now(cl_event event, cl_int status, void *memory) {
    (void)event, (void)status;
    free(memory);
}

void free_later(void *memory, const Span *span) {
    /* If the driver takes no callback, the memory leaks rather than vanish under a command. */
    if (memory && span->last)
        clSetEventCallback(span->last, CL_COMPLETE, free_now, memory);
    else
        free(memory);
}
