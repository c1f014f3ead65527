/* The least time in which a device can move a pass's bytes. */
#pragma once

#include "client/library/opencl/opencl.h"
#include "tuner/search/meter.h"
#include "tuner/worker/session.h"

/* Start from zeroes and the session. */
typedef struct {
    const Session *session;
    cl_kernel kernel;
    size_t lanes; /* work-items to a piece */
} Ceiling;

/* Both buffers hold `size_bytes`, and more traffic than that goes round them again. */
typedef struct {
    cl_mem to, from;
    uint64_t size_bytes;
} CeilingBuffers;

/* The driver's own copy, which reads and writes half of the bytes each. */
int ceiling_time_copy(const Ceiling *ceiling, CeilingBuffers buffers, Traffic traffic,
                      uint64_t *ret_ns);

/* A kernel that reads and writes in the pass's own proportion: the better of storing through the
 * cache and past it, or for a small pass a warm copy by the driver. `one_by_one` is for a driver
 * whose batches share their times. */
int ceiling_time_kernel(Ceiling *ceiling, CeilingBuffers buffers, Traffic traffic, bool one_by_one,
                        uint64_t *ret_ns);

void ceiling_clear(Ceiling *ceiling);
