/* Contexts and their queues. A context's record lasts as long as any object in it, whether or not
 * the application still holds the context itself. */
#pragma once

#include "client/layer/base/lock.h"
#include "client/layer/objects/object.h"

typedef struct {
    cl_device_id id;
    Device *description;   /* see context_describe() */
    VariantTarget *target; /* NULL until a variant needs it */
} ContextDevice;

typedef struct {
    Object object;
    cl_context handle;
    ContextDevice *devices;
    size_t n_devices;
    _Atomic uint64_t memory_bytes, shadow_bytes; /* the application's, and the layer's */
    /* Those that have yet to complete. While there is one, commands may run in another order than
     * they were enqueued in, and waiting for a queue may never end. */
    _Atomic int open_user_events;
    _Atomic bool may_have_layouts; /* until then, no command needs any preparation */

    /* Of what follows, and of all that client/layer/apply keeps. It is recursive, since a driver
     * may run the application's callbacks from within any call. */
    pthread_mutex_t lock;
    struct Queue *queues; /* those that the application holds */
    Object *results;
    bool has_homes;       /* some memory may have a home queue */
    bool short_of_memory; /* so it gets no more shadows */
    unsigned times_stepped_aside;
    unsigned comparisons; /* launches that are using a variant outside the lock */
    int64_t balance_ns;   /* what layouts have saved, less their conversions, plus an allowance */
} Context;

/* For a new object in the context. NULL if the context cannot be followed. */
Context *context_join(cl_context handle);
void context_leave(Context *context);

/* NULL for a device that is not the context's. */
ContextDevice *context_device(const Context *context, cl_device_id id);
int context_describe(ContextDevice *device, const Device **ret);

/* The context's lock is held. */
int context_target(const Context *context, ContextDevice *device, VariantTarget **ret);

typedef struct Queue {
    Object object;
    cl_command_queue handle;
    Context *context;
    ContextDevice *device;
    bool out_of_order;
    /* The layer turned profiling on for a recording, and the application must not see that. */
    bool hides_profiling;
    cl_queue_properties *properties; /* as the application gave them, if it hides profiling */
    size_t properties_bytes;

    /* Under the context's lock. */
    struct Queue *next;
    bool was_home, released;
    cl_event ended; /* if both: follows its last command. NULL if that is known to be done. */
} Queue;

/* The record is borrowed, and NULL if the queue cannot be followed. */
Queue *queue_add(cl_command_queue handle, cl_context context, cl_device_id device,
                 cl_command_queue_properties properties);

/* Before the application's last release is passed on. */
void queue_remove(Queue *queue);

/* A queue of the layer's own on that device, which runs in order. */
int queue_new_private(const Context *context, const ContextDevice *device, cl_command_queue *ret);
void queue_end_private(cl_command_queue queue);
DEFINE_CLEANUP(cl_command_queue, queue_end_private)

/* How many of the application's callbacks this thread is inside. */
extern _Thread_local unsigned callback_depth;

static inline bool thread_may_wait(const Context *context) {
    return context->open_user_events == 0 && callback_depth == 0;
}
