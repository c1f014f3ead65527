/* What a check can prove. An element whose right value is the same on every data set would also
 * pass if it were computed from the wrong pixel, or not at all. This follows a sample of one
 * output's right answers from set to set. */
#pragma once

#include "schema/workload/workload.h"

#define SAMPLED_RUNS 16
#define RUN_PIXELS 256

/* A float passes if it is within absolute[channel] + relative * |the right value|. */
typedef struct {
    float relative, absolute[MAX_CHANNELS];
} Tolerance;

/* Packed pixels of one output: all of a small one, else runs from all over it. */
typedef struct {
    Format format;
    size_t n_pixels;
    double *values;
} Sample;

/* The workload's tolerance, fitted to the size of the answers: a fixed absolute one would pass
 * anything where they are tiny, and fail mere rounding where `further` data makes them large. */
int tolerance_fit(const Workload *workload, const Sample *sample, bool further, Tolerance *ret);

/* Start from zeroes. */
typedef struct {
    Sample first;
    Tolerance tolerance; /* of `first` */
    bool *varied;        /* each element: whether some set has changed it */
    size_t n_varied[MAX_CHANNELS];
    bool textured[MAX_CHANNELS]; /* in some set, neighbouring pixels differ */
} Coverage;

/* Takes the sample's values. Returns 1 if it shows something that earlier ones did not. */
int coverage_add(Coverage *coverage, Sample *sample, const Tolerance *tolerance);
void coverage_clear(Coverage *coverage);

/* The share of a channel's elements that have varied, or 0 if it never had any texture. */
double coverage_share(const Coverage *coverage, unsigned channel);
unsigned coverage_weakest_channel(const Coverage *coverage);
