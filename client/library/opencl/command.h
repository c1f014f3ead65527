/* What a public call does around its OpenCL commands: the queue, the wait list and the event. */
#pragma once

#include "client/library/opencl/opencl.h"

typedef struct {
    cl_command_queue queue;
    cl_context context;
    cl_device_id device;
    bool out_of_order;
} QueueInfo;

/* Fails, naming the cause, unless the queue is one of `context`, or that is NULL. */
int queue_info(cl_command_queue queue, cl_context context, QueueInfo *ret);

/* Checks the wait list, and starts a span whose first command waits for it. */
int command_begin(const QueueInfo *queue, unsigned n_waits, const cl_event *waits, Span *ret);

/* Empties the span and returns `result`. After a success, *ret_event completes with the span. */
int command_end(const QueueInfo *queue, Span *span, int result, cl_event *ret_event);

/* Holds `queue` back until `other` has done what it was given so far. */
int queue_follow(cl_command_queue queue, cl_command_queue other);

/* Keeps later commands after earlier ones, also on a queue that runs them out of order. */
int queue_keep_order(const QueueInfo *queue);
