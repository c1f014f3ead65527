/* OpenCL errors as sentences, scoped handles, and a device's description. */
#pragma once

#include "client/layouttune.h"
#include "schema/model/device.h"

/* 0 for CL_SUCCESS. Otherwise "<doing>: CL_NAME" as -ENOMEM for a failed allocation, -EBUSY for an
 * unavailable device and -EIO for the rest. */
int opencl_check(cl_int status, const char *doing);

DEFINE_CLEANUP(cl_context, clReleaseContext)
DEFINE_CLEANUP(cl_command_queue, clReleaseCommandQueue)
DEFINE_CLEANUP(cl_program, clReleaseProgram)
DEFINE_CLEANUP(cl_kernel, clReleaseKernel)
DEFINE_CLEANUP(cl_mem, clReleaseMemObject)
DEFINE_CLEANUP(cl_event, clReleaseEvent)

int queue_owners(cl_command_queue queue, cl_context *ret_context, cl_device_id *ret_device);

/* Builds source text. A compile error is -ENOEXEC with the compiler's log as its sentence. */
int program_build(cl_context context, cl_device_id device, const char *source, const char *options,
                  cl_program *ret);
int program_compile(cl_command_queue queue, const char *source, const char *options,
                    cl_program *ret);

/* Everything but `id`. Image formats need a context: without one they are all assumed present
 * wherever the device has that kind of image. */
int device_describe(cl_device_id device, cl_context context, Device *ret);
int queue_describe(cl_command_queue queue, Device *ret);

/* The first and last events of some commands on one queue, to time them on the device's clock or
 * to order them. Functions that take a Span extend it, and accept NULL on an in-order queue. */
typedef struct {
    cl_event first, last;
    const cl_event *waits; /* for the first command */
    unsigned n_waits;
    bool out_of_order; /* each further command must name the one before */
} Span;

static inline cl_uint span_n_waits(const Span *span) {
    return !span ? 0 : span->last ? span->out_of_order : span->n_waits;
}

static inline const cl_event *span_waits(const Span *span) {
    return span_n_waits(span) == 0 ? NULL : span->last ? &span->last : span->waits;
}

/* The two wait list arguments of a span's next command. Every command of a span must pass them. */
#define AFTER(span) span_n_waits(span), span_waits(span)

/* Takes the event over. */
void span_add(Span *span, cl_event event);

/* Waits, measures and empties the span. An empty one took 0. The queue must profile. */
int span_finish(Span *span, uint64_t *ret_ns);
void span_clear(Span *span);

/* A buffer on the queue's context. */
int buffer_new(cl_command_queue queue, cl_mem_flags flags, uint64_t size_bytes, void *contents,
               cl_mem *ret);
int buffer_copy(cl_command_queue queue, cl_mem to, size_t to_offset, cl_mem from,
                size_t from_offset, size_t size_bytes, Span *span);

/* The most work-items in a group of this kernel, which may be fewer than its device takes. */
int kernel_group_limit(cl_command_queue queue, cl_kernel kernel, size_t *ret);
