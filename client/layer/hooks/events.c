/* Events tell the application what they would without the layer. */
#include "client/layer/hooks/hooks.h"
#include "client/layer/objects/event.h"

static cl_event hook_clCreateUserEvent(cl_context context, cl_int *ret_status) {
    cl_event handle = NEXT(clCreateUserEvent, context, ret_status);
    Event *event = handle ? event_add_user(handle, context) : NULL;

    if (event)
        apply_user_event(event->context);
    else if (handle)
        apply_end_layouts();
    return handle;
}

/* One that fails stays open, since its error would spread along the waits that the layer adds. */
static cl_int hook_clSetUserEventStatus(cl_event handle, cl_int execution) {
    CLEANUP(object_unref) Event *event = object_find(OBJECT_EVENT, handle);
    cl_int status = NEXT(clSetUserEventStatus, handle, execution);

    if (status == CL_SUCCESS && execution == CL_COMPLETE && event && event->context)
        event->context->open_user_events--;
    return status;
}

RETAIN_HOOK(clRetainEvent, cl_event, OBJECT_EVENT)
RELEASE_HOOK(clReleaseEvent, cl_event, OBJECT_EVENT)

static cl_event first_of_launch(cl_event handle) {
    const Event *event = object_peek(OBJECT_EVENT, handle);

    return event ? event->first : NULL;
}

static cl_int hook_clGetEventInfo(cl_event handle, INFO_PARAMETERS) {
    cl_int status = NEXT(clGetEventInfo, handle, INFO_ARGUMENTS);

    if (status == CL_SUCCESS && key == CL_EVENT_COMMAND_TYPE && value && first_of_launch(handle))
        *(cl_command_type *)value = CL_COMMAND_NDRANGE_KERNEL;
    return status;
}

static bool hides_profiling(cl_event handle) {
    cl_command_queue owner;

    if (!settings.recording ||
        clGetEventInfo(handle, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &owner, NULL))
        return false;
    CLEANUP(object_unref) Queue *queue = object_find(OBJECT_QUEUE, owner);
    return queue && queue->hides_profiling;
}

/* A launch's time includes the conversions that were made for it. */
static cl_int hook_clGetEventProfilingInfo(cl_event handle, INFO_PARAMETERS) {
    if (hides_profiling(handle))
        return CL_PROFILING_INFO_NOT_AVAILABLE;

    cl_int status = NEXT(clGetEventProfilingInfo, handle, INFO_ARGUMENTS);
    cl_event first = first_of_launch(handle);
    if (status == CL_SUCCESS && first && key <= CL_PROFILING_COMMAND_START)
        clGetEventProfilingInfo(first, INFO_ARGUMENTS);
    return status;
}

typedef struct {
    void (*notify)(cl_event, cl_int, void *);
    void *data;
} Callback;

/* Snapshots, checks and trials wait for the device, which may be waiting for this thread. */
static void callback_run(cl_event event, cl_int status, void *data) {
    CLEANUP(free) Callback *callback = data;

    callback_depth++;
    callback->notify(event, status, callback->data);
    callback_depth--;
}

static cl_int hook_clSetEventCallback(cl_event handle, cl_int when,
                                      void (*notify)(cl_event, cl_int, void *), void *data) {
    Callback *callback = notify ? malloc(sizeof *callback) : NULL;

    if (!callback)
        return NEXT(clSetEventCallback, handle, when, notify, data);
    *callback = (Callback){notify, data};
    cl_int status = NEXT(clSetEventCallback, handle, when, callback_run, callback);
    if (status != CL_SUCCESS)
        free(callback);
    return status;
}

void hooks_add_events(cl_icd_dispatch *table) {
    HOOK(clCreateUserEvent);
    HOOK(clSetUserEventStatus);
    HOOK(clRetainEvent);
    HOOK(clReleaseEvent);
    HOOK(clGetEventInfo);
    HOOK(clGetEventProfilingInfo);
    HOOK(clSetEventCallback);
}
