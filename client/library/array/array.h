/* Arrays as the library and the tuner see them. */
#pragma once

#include "client/library/opencl/command.h"
#include "schema/model/layout.h"

struct ltune_layout {
    Layout layout;
};

struct ltune_array {
    ltune_layout public;
    uint64_t id; /* no other array of this process ever has it */
    QueueInfo on;
    cl_mem buffer; /* the storage, the buffer under an image, or HANDOFF_COPY's staging; or NULL */
    cl_mem image;  /* NULL for STORAGE_BUFFER */
    cl_mem_flags flags; /* of wrapped memory; else 0 */
    Transfer transfer;
    bool pinned;
    struct Copier *copier; /* compiled copy kernels, shared by the arrays of a context */
};

DEFINE_CLEANUP(ltune_array *, ltune_array_free)

/* An array that has no memory yet. */
int array_start(cl_command_queue queue, const Layout *layout, ltune_array **ret);

/* `backing`, if not NULL, is a buffer of at least the layout's size to use instead of a new one. */
int array_new(cl_command_queue queue, const Layout *layout, cl_mem backing, ltune_array **ret);

/* Copy a whole image to or from a buffer in which its bytes lie as the layout's strides say. */
int array_image_to_buffer(const ltune_array *array, cl_mem buffer, Span *span);
int array_buffer_to_image(cl_mem buffer, ltune_array *array, Span *span);

/* Whether one can be copied into the other. */
int arrays_check_alike(const ltune_array *to, const ltune_array *from);

/* What the public calls enqueue, on the queue of `to` and with no regard to any other. */
int array_convert(ltune_array *to, const ltune_array *from, Span *span);
int array_copy_region(ltune_array *to, const uint64_t *to_origin, const ltune_array *from,
                      const uint64_t *from_origin, const uint64_t *extent, Span *span);
int array_fill(ltune_array *to, const uint64_t *origin, const uint64_t *extent, const void *pixel,
               Span *span);

/* The arguments of ltune_array_upload_region or ltune_array_download_region. */
typedef struct {
    bool upload;
    const uint64_t *origin, *extent;
    void *host;
    const int64_t *stride_bytes;
} HostRegion;

/* With a span it only enqueues. Without one it waits, and the queue must be in-order. */
int array_transfer(const ltune_array *array, const HostRegion *region, Span *span);
