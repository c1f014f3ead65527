#include "client/layer/objects/event.h"

static void event_clear(void *record) {
    Event *event = record;

    if (event->first)
        clReleaseEvent(event->first);
    context_leave(event->context);
}

Event *event_add_user(cl_event handle, cl_context context) {
    CLEANUP(object_unref) Event *event = object_new(sizeof *event, event_clear);

    if (!event || !(event->context = context_join(context)))
        return NULL;
    return object_add(OBJECT_EVENT, handle, object_ref(event)) < 0 ? NULL : event;
}

void event_add_launch(cl_event handle, cl_event first) {
    Event *event = object_new(sizeof *event, event_clear);

    if (!event) {
        clReleaseEvent(first);
        return;
    }
    event->first = first;
    object_add(OBJECT_EVENT, handle, event);
}
