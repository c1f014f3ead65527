/* Runs a copy between two buffers, with the command or kernel that suits it. */
#pragma once

#include "client/library/array/array.h"
#include "client/library/array/geometry.h"

/* Below this, a copy is over sooner than a kernel made for it would be compiled. */
#define SMALL_COPY_BYTES 262144

/* Uses the queue and kernels of `array`. Unless it is foreign, a side whose pixels lie four
 * elements apart and hold three is padded: its fourth element may be read and overwritten. */
int copy_enqueue(const ltune_array *array, const Copy *copy, cl_mem to, cl_mem from, Span *span);
