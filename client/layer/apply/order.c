#include "client/layer/apply/order.h"

/* Follows all that is on the queue. NULL if that is done. */
static cl_event queue_mark(cl_command_queue queue) {
    cl_event marker = NULL;

    if (clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) == CL_SUCCESS)
        return marker;
    clFinish(queue);
    return NULL;
}

/* Another queue may wait only for a command that was flushed. */
static void queue_flush(cl_command_queue queue) {
    if (clFlush(queue) != CL_SUCCESS)
        clFinish(queue);
}

static void queue_await(cl_command_queue queue, cl_event event) {
    if (event && clEnqueueBarrierWithWaitList(queue, 1, &event, NULL) != CL_SUCCESS)
        clWaitForEvents(1, &event);
}

static void fence_set(Memory *root, cl_event fence) {
    CLEANUP(clReleaseEvent) cl_event old = root->fence;

    root->fence = fence;
}

void order_within(const Queue *queue) {
    if (queue->out_of_order &&
        clEnqueueBarrierWithWaitList(queue->handle, 0, NULL, NULL) != CL_SUCCESS)
        clFinish(queue->handle);
}

void order_fence(Memory *root, cl_command_queue queue) {
    fence_set(root, queue_mark(queue));
    queue_flush(queue);
}

void order_leave_home(Memory *root) {
    CLEANUP(object_unref) Queue *home = TAKE(root->home);

    if (!home)
        return;
    if (!home->released) {
        root->fence = root->fence ?: queue_mark(home->handle);
        queue_flush(home->handle);
    } else if (!root->fence && home->ended) {
        if (clRetainEvent(home->ended) == CL_SUCCESS)
            root->fence = home->ended;
        else
            clWaitForEvents(1, &home->ended);
    }
}

void order_after_fence(Memory *root, cl_command_queue queue) {
    cl_int state;

    if (root->fence &&
        clGetEventInfo(root->fence, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       NULL) == CL_SUCCESS &&
        state <= CL_COMPLETE)
        order_wait_for_fence(root); /* only a wait makes its writes visible */
    queue_await(queue, root->fence);
}

void order_wait_for_fence(Memory *root) {
    if (root->fence && clWaitForEvents(1, &root->fence) != CL_SUCCESS)
        clWaitForEvents(1, &root->fence);
    fence_set(root, NULL);
}

static void home_set(Memory *root, Queue *queue) {
    root->home = object_ref(queue);
    queue->was_home = root->context->has_homes = true;
}

void order_before(Memory *root, Queue *queue) {
    if (!root->home) {
        order_after_fence(root, queue->handle);
        return;
    }
    if (root->home != queue) {
        order_leave_home(root);
        order_after_fence(root, queue->handle);
        home_set(root, queue);
    }
    fence_set(root, NULL);
    order_within(queue);
}

/* With a fence right here, another queue need not wait for the home's later work. */
void order_after(Memory *root, const Queue *queue) {
    if (root->home != queue)
        root->gathered = false;
    else if (root->context->queues && root->context->queues->next)
        fence_set(root, queue_mark(queue->handle));
}

void order_gather(Memory *root, Queue *queue) {
    if (root->home && root->gathered)
        return;
    for (const Queue *other = root->context->queues; other; other = other->next) {
        if (other == queue)
            continue;
        CLEANUP(clReleaseEvent) cl_event marker = queue_mark(other->handle);
        queue_flush(other->handle);
        queue_await(queue->handle, marker);
    }
    if (!root->home)
        home_set(root, queue);
    root->gathered = true;
    fence_set(root, NULL);
    order_within(queue);
}
