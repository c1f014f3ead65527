/* Runs a move between two buffers, with the command or kernel that suits it. */
#pragma once

#include "client/library/array/array.h"
#include "client/library/array/move.h"

/* Below this, a move is over sooner than a kernel made for it would be compiled. */
#define SMALL_MOVE_BYTES 262144

/* Uses the queue and kernels of `array`. A side whose pixels lie four elements apart and hold
 * three is padded: its fourth element may be read and overwritten. */
int move_enqueue(const ltune_array *array, const Move *move, cl_mem to, cl_mem from, Span *span);
