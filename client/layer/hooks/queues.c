/* Contexts and queues. A recording needs times, so its queues profile without the application
 * being able to tell. */
#include "client/layer/hooks/hooks.h"

#include <string.h>

#define MAX_PROPERTIES 32

static bool needs_profiling(cl_command_queue_properties properties) {
    return settings.recording && !(properties & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

static cl_command_queue hook_clCreateCommandQueue(cl_context context, cl_device_id device,
                                                  cl_command_queue_properties properties,
                                                  cl_int *ret_status) {
    cl_command_queue profiling = needs_profiling(properties)
                                     ? NEXT(clCreateCommandQueue, context, device,
                                            properties | CL_QUEUE_PROFILING_ENABLE, ret_status)
                                     : NULL;
    cl_command_queue handle =
        profiling ?: NEXT(clCreateCommandQueue, context, device, properties, ret_status);
    Queue *queue = queue_add(handle, context, device, properties);

    if (queue)
        queue->hides_profiling = profiling;
    return handle;
}

static cl_command_queue hook_clCreateCommandQueueWithProperties(cl_context context,
                                                                cl_device_id device,
                                                                const cl_queue_properties *given,
                                                                cl_int *ret_status) {
    cl_queue_properties list[MAX_PROPERTIES + 3] = {0};
    cl_command_queue profiling = NULL;
    size_t count = 0, at = 0;

    for (; given && given[count] && count < MAX_PROPERTIES; count += 2)
        memcpy(&list[count], &given[count], 2 * sizeof *list);
    while (list[at] && list[at] != CL_QUEUE_PROPERTIES)
        at += 2;
    cl_command_queue_properties properties = list[at + 1];
    list[at] = CL_QUEUE_PROPERTIES;
    list[at + 1] |= CL_QUEUE_PROFILING_ENABLE;
    if (count < MAX_PROPERTIES && needs_profiling(properties))
        profiling = NEXT(clCreateCommandQueueWithProperties, context, device, list, ret_status);

    cl_command_queue handle =
        profiling ?: NEXT(clCreateCommandQueueWithProperties, context, device, given, ret_status);
    Queue *queue =
        properties & CL_QUEUE_ON_DEVICE ? NULL : queue_add(handle, context, device, properties);
    if (!queue || !profiling)
        return handle;
    queue->hides_profiling = true;
    if (given && (queue->properties = calloc(count + 1, sizeof *given))) {
        queue->properties_bytes = (count + 1) * sizeof *given;
        memcpy(queue->properties, given, queue->properties_bytes);
    }
    return handle;
}

RETAIN_HOOK(clRetainCommandQueue, cl_command_queue, OBJECT_QUEUE)

static cl_int hook_clReleaseCommandQueue(cl_command_queue handle) {
    CLEANUP(object_unref) Queue *queue = object_find(OBJECT_QUEUE, handle);

    if (object_released(OBJECT_QUEUE, handle) == 0)
        queue_remove(queue);
    return NEXT(clReleaseCommandQueue, handle);
}

static cl_int hook_clGetCommandQueueInfo(cl_command_queue handle, INFO_PARAMETERS) {
    const Queue *queue = object_peek(OBJECT_QUEUE, handle);
    bool hides = queue && queue->hides_profiling;

    if (queue && key == CL_QUEUE_REFERENCE_COUNT)
        apply_step_aside(queue->context);
    if (hides && key == CL_QUEUE_PROPERTIES_ARRAY &&
        NEXT(clGetCommandQueueInfo, handle, key, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return info_reply(queue->properties, queue->properties_bytes, size, value, ret_size);

    cl_int status = NEXT(clGetCommandQueueInfo, handle, INFO_ARGUMENTS);
    if (hides && key == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value)
        *(cl_command_queue_properties *)value &= ~CL_QUEUE_PROFILING_ENABLE;
    return status;
}

static cl_int hook_clSetCommandQueueProperty(cl_command_queue handle,
                                             cl_command_queue_properties changed, cl_bool enable,
                                             cl_command_queue_properties *ret_old) {
    cl_int status = NEXT(clSetCommandQueueProperty, handle, changed, enable, ret_old);
    Queue *queue = object_peek(OBJECT_QUEUE, handle);

    if (status != CL_SUCCESS || !queue)
        return status;
    if (ret_old && queue->hides_profiling)
        *ret_old &= ~CL_QUEUE_PROFILING_ENABLE;
    if (changed & CL_QUEUE_PROFILING_ENABLE)
        queue->hides_profiling = false;
    if (changed & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue->out_of_order = enable;
    return status;
}

static cl_int hook_clGetContextInfo(cl_context handle, INFO_PARAMETERS) {
    CLEANUP(object_unref)
    Context *context =
        key == CL_CONTEXT_REFERENCE_COUNT ? object_find(OBJECT_CONTEXT, handle) : NULL;

    if (context)
        apply_step_aside(context);
    return NEXT(clGetContextInfo, handle, INFO_ARGUMENTS);
}

void hooks_add_queues(cl_icd_dispatch *table) {
    HOOK(clCreateCommandQueue);
    HOOK(clCreateCommandQueueWithProperties);
    HOOK(clRetainCommandQueue);
    HOOK(clReleaseCommandQueue);
    HOOK(clGetCommandQueueInfo);
    HOOK(clSetCommandQueueProperty);
    HOOK(clGetContextInfo);
}
