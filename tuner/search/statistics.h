/* Robust summaries of timings. They work on logarithms, because noise scales with the time. */
#pragma once

#include "schema/base/base.h"

#define MAX_SERIES 128

/* A positive figure and its 95% interval. From one sample the interval is only the figure. */
typedef struct {
    double value, low, high;
} Estimate;

/* Each takes 1 to MAX_SERIES positive values. */

/* The geometric mean, without the lowest and highest fifth. */
Estimate estimate_time(const uint64_t *ns, size_t n);

/* estimate_time(a) / estimate_time(b), where a[i] and b[i] were taken at about the same moment.
 * What they shared then, such as a slow clock, does not widen the interval. */
Estimate estimate_ratio(const uint64_t *a, const uint64_t *b, size_t n);

/* A time to rank by. It passes over samples so far above the least that they were interrupted. */
double undisturbed_time(const uint64_t *ns, size_t n);

/* How far one sample typically lies from the middle, as a share of it. Blind to outliers. */
double relative_spread(const uint64_t *ns, size_t n);

/* The value with `share` of the others below it: 0 is the least and 0.5 the median. */
uint64_t quantile(const uint64_t *ns, size_t n, double share);
