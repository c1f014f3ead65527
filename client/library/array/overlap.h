/* Whether two arrays share memory, as wrapped views of one buffer can. */
#pragma once

#include "client/library/array/array.h"

/* For the regions at these origins, or with a NULL extent for the rest of each array. Views that
 * only interleave, such as a picture's left and right half, do not overlap. */
bool arrays_overlap(const ltune_array *a, const uint64_t *a_origin, const ltune_array *b,
                    const uint64_t *b_origin, const uint64_t *extent);
