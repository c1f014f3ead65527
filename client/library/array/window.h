/* Part of an array as bytes in a buffer, so that nothing else needs to know about images. */
#pragma once

#include "client/library/array/array.h"
#include "client/library/array/geometry.h"

typedef struct {
    cl_mem buffer;
    cl_mem image; /* set if the buffer is only a copy of these rows of it */
    size_t origin[3], region[3];
    size_t offset_bytes; /* of the rows in the buffer */
} Window;

/* Each finds the buffer for one side of the copy, and makes that side relative to it. */
int window_open_source(cl_command_queue queue, const ltune_array *array, Copy *copy, Span *span,
                       Window *ret);
int window_open_target(const ltune_array *array, Copy *copy, Span *span, Window *ret);

/* Brings what was written to a target into its array. */
int window_commit(cl_command_queue queue, const Window *window, Span *span);

/* Commands that are enqueued keep the buffer alive. */
void window_close(Window *window);
#define WINDOW_CLEANUP __attribute__((cleanup(window_close)))
