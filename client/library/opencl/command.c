#include "client/library/opencl/command.h"

int queue_info(cl_command_queue queue, cl_context context, QueueInfo *ret) {
    cl_command_queue_properties properties;

    *ret = (QueueInfo){.queue = queue};
    TRY(queue_owners(queue, &ret->context, &ret->device));
    if (context && context != ret->context)
        return fail(EINVAL, "the queue belongs to another context; use a queue of the context "
                            "that the arrays and the kernel were made in");
    TRY(opencl_check(
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL),
        "asking for the queue's properties"));
    ret->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return 0;
}

/* A command of another queue may never start unless that queue is flushed. */
static int wait_prepare(const QueueInfo *queue, unsigned index, cl_event event) {
    cl_command_queue source;
    cl_context context;

    if (!event || clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &source,
                                 NULL) != CL_SUCCESS)
        return fail(EINVAL, "entry %u of the wait list is not an event", index);
    if (source == queue->queue)
        return 0;
    TRY(opencl_check(clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL),
                     "asking for an event's context"));
    if (context != queue->context)
        return fail(EINVAL,
                    "entry %u of the wait list is an event of another context; wait for it on "
                    "the host instead",
                    index);
    if (source)
        clFlush(source);
    return 0;
}

int command_begin(const QueueInfo *queue, unsigned n_waits, const cl_event *waits, Span *ret) {
    *ret = (Span){.out_of_order = queue->out_of_order};
    if (n_waits > 0 && !waits)
        return fail(EINVAL, "the wait list is NULL, but its length is %u", n_waits);
    for (unsigned i = 0; i < n_waits; i++)
        TRY(wait_prepare(queue, i, waits[i]));
    ret->n_waits = n_waits;
    ret->waits = waits;
    return 0;
}

int command_end(const QueueInfo *queue, Span *span, int result, cl_event *ret_event) {
    cl_event marker;

    /* An empty region enqueues nothing, but what follows it must still wait. */
    if (result >= 0 && !span->last && (ret_event || span->n_waits > 0)) {
        result = opencl_check(clEnqueueMarkerWithWaitList(queue->queue, AFTER(span), &marker),
                              "enqueueing a marker");
        if (result == 0)
            span_add(span, marker);
    }
    if (result >= 0 && ret_event)
        *ret_event = TAKE(span->last);
    span_clear(span);
    return MIN(result, 0);
}

int queue_follow(cl_command_queue queue, cl_command_queue other) {
    const char *doing = "ordering two queues";
    CLEANUP(clReleaseEvent) cl_event marker = NULL;

    if (queue == other)
        return 0;
    TRY(opencl_check(clEnqueueMarkerWithWaitList(other, 0, NULL, &marker), doing));
    TRY(opencl_check(clFlush(other), doing));
    return opencl_check(clEnqueueBarrierWithWaitList(queue, 1, &marker, NULL), doing);
}

int queue_keep_order(const QueueInfo *queue) {
    if (!queue->out_of_order)
        return 0;
    return opencl_check(clEnqueueBarrierWithWaitList(queue->queue, 0, NULL, NULL),
                        "enqueueing a barrier");
}
