/* The few events that the layer has to know. */
#pragma once

#include "client/layer/objects/context.h"

typedef struct {
    Object object;
    Context *context; /* of a user event; else NULL */
    /* A launch that took several commands gives the application the last one's event, and this is
     * the first one's. */
    cl_event first;
} Event;

/* The record is borrowed, and NULL if the event cannot be followed. */
Event *event_add_user(cl_event handle, cl_context context);

/* Takes `first`. */
void event_add_launch(cl_event handle, cl_event first);
