/* Arrays as the library and the tuner see them. */
#pragma once

#include "client/library/opencl/opencl.h"
#include "schema/model/layout.h"

struct ltune_layout {
    Layout layout;
};

struct ltune_array {
    ltune_layout public;
    cl_command_queue queue;
    cl_mem buffer; /* the storage, the buffer under an image, or HANDOFF_COPY's staging; or NULL */
    cl_mem image;  /* NULL for STORAGE_BUFFER */
    Transfer transfer;
    bool pinned;
    struct Copier *copier; /* compiled copy kernels, shared by the arrays of a context */
};

DEFINE_CLEANUP(ltune_array *, ltune_array_free)

/* `backing`, if not NULL, is a buffer of at least the layout's size to use instead of a new one. */
int array_new(cl_command_queue queue, const Layout *layout, cl_mem backing, ltune_array **ret);

/* Copy a whole image to or from a buffer in which its bytes lie as the layout's strides say. */
int array_image_to_buffer(const ltune_array *array, cl_mem buffer, Span *span);
int array_buffer_to_image(cl_mem buffer, ltune_array *array, Span *span);

/* ltune_array_copy, timed. */
int array_convert(ltune_array *to, const ltune_array *from, Span *span);
