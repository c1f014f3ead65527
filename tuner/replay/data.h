/* The contents of a kernel's memory: whether they can prove anything, what to use instead, and
 * whether two results are close enough. */
#pragma once

#include "schema/ordinary/analysis.h"

/* Less than this is taken for parameters, which are neither judged nor made up. */
#define DATA_LEAST_BYTES 256

/* How to read a memory's bytes as numbers. */
typedef struct {
    unsigned bytes;
    bool floating;
} NumberType;

NumberType number_type_of(const LaunchArgument *memory, const ArgumentAnalysis *array);

/* One value or a short pattern over and over, with few exceptions. */
bool data_is_dull(const void *bytes, size_t size);

/* The same for the same seed. Floating-point numbers are positive and below 1, so that they bring
 * no NaN, whose bits no compiler promises. Wide integers are small, so that sums do not overflow.
 */
void data_make_up(void *bytes, size_t size, NumberType type, uint64_t seed);

/* Whether every number is within `tolerance`, relative to the larger of the two. */
bool data_is_close(const void *a, const void *b, size_t size, NumberType type, double tolerance);
