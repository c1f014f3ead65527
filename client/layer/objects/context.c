#include "client/layer/objects/context.h"

_Thread_local unsigned callback_depth;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void context_clear(void *record) {
    Context *context = record;

    object_unref(context->results);
    for (size_t i = 0; i < context->n_devices; i++) {
        variant_target_free(context->devices[i].target);
        free(context->devices[i].description);
    }
    free(context->devices);
}

static Context *context_new(cl_context handle) {
    CLEANUP(object_unref) Context *context = object_new(sizeof *context, context_clear);
    size_t bytes = 0;

    if (!context || clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &bytes) != CL_SUCCESS)
        return NULL;
    size_t count = bytes / sizeof(cl_device_id);
    CLEANUP(free) cl_device_id *ids = calloc(count + 1, sizeof(cl_device_id));
    context->devices = calloc(count + 1, sizeof *context->devices);
    if (!ids || !context->devices ||
        clGetContextInfo(handle, CL_CONTEXT_DEVICES, bytes, ids, NULL) != CL_SUCCESS)
        return NULL;
    for (; context->n_devices < count; context->n_devices++)
        context->devices[context->n_devices].id = ids[context->n_devices];
    context->handle = handle;
    context->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return TAKE(context);
}

Context *context_join(cl_context handle) {
    LOCKED(&lock);

    if (object_retained(OBJECT_CONTEXT, handle) < 0) {
        Context *context = context_new(handle);

        if (!context || object_add(OBJECT_CONTEXT, handle, context) < 0)
            return NULL;
    }
    return object_find(OBJECT_CONTEXT, handle);
}

void context_leave(Context *context) {
    if (!context)
        return;
    object_released(OBJECT_CONTEXT, context->handle);
    object_unref(context);
}

ContextDevice *context_device(const Context *context, cl_device_id id) {
    for (size_t i = 0; i < context->n_devices; i++)
        if (context->devices[i].id == id)
            return &context->devices[i];
    return NULL;
}

int context_describe(ContextDevice *device, const Device **ret) {
    LOCKED(&lock);

    if (!device->description) {
        CLEANUP(free) Device *description = malloc(sizeof *description);

        if (!description)
            return fail_memory();
        TRY(device_describe(device->id, NULL, description));
        device->description = TAKE(description);
    }
    *ret = device->description;
    return 0;
}

int context_target(const Context *context, ContextDevice *device, VariantTarget **ret) {
    const Device *description;

    if (!device->target) {
        TRY(context_describe(device, &description));
        TRY(variant_target_new(context->handle, device->id, description->model, description->driver,
                               &device->target));
    }
    *ret = device->target;
    return 0;
}

static void queue_clear(void *record) {
    Queue *queue = record;

    if (queue->ended)
        clReleaseEvent(queue->ended);
    context_leave(queue->context);
    free(queue->properties);
}

Queue *queue_add(cl_command_queue handle, cl_context context, cl_device_id device,
                 cl_command_queue_properties properties) {
    CLEANUP(object_unref) Queue *queue = handle ? object_new(sizeof *queue, queue_clear) : NULL;

    if (!queue || !(queue->context = context_join(context)) ||
        !(queue->device = context_device(queue->context, device)))
        return NULL;
    queue->handle = handle;
    queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (object_add(OBJECT_QUEUE, handle, object_ref(queue)) < 0)
        return NULL;
    LOCKED(&queue->context->lock);
    queue->next = queue->context->queues;
    return queue->context->queues = queue;
}

void queue_remove(Queue *queue) {
    LOCKED(&queue->context->lock);
    Queue **link = &queue->context->queues;

    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    queue->released = true;
    if (queue->was_home &&
        clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &queue->ended) != CL_SUCCESS)
        clFinish(queue->handle);
}

int queue_new_private(const Context *context, const ContextDevice *device, cl_command_queue *ret) {
    cl_int status;

    *ret = clCreateCommandQueue(context->handle, device->id, 0, &status);
    return opencl_check(status, "creating a queue");
}

/* Intel's CPU runtime may never run what is left on a released queue. */
void queue_end_private(cl_command_queue queue) {
    clFinish(queue);
    clReleaseCommandQueue(queue);
}
