/* Problems, recipes and timings in words, the same in every table and in the report. */
#pragma once

#include "client/tunectl/print/phrase.h"

/* The choices that make up a recipe. */
typedef enum {
    AXIS_STORAGE,
    AXIS_ORDER,
    AXIS_PITCH,
    AXIS_WIDTH,
    AXIS_GROUP,
    AXIS_TILE,
    AXIS_TRANSFER,
    AXIS_COUNT
} Axis;

typedef struct {
    const char *key;   /* in JSON output */
    const char *title; /* in prose */
} AxisName;

extern const AxisName axis_names[AXIS_COUNT];

/* Where a recipe's arrays or kernels differ, their values are joined by " / ". */
Phrase describe_axis(const json_t *recipe, Axis axis);

/* "buffer, planar, pitch align 128, width 4, group 64x4" */
Phrase describe_recipe(const json_t *recipe, const json_t *problem);

/* "stencil u8x3 1920x1080", and any constraints. */
Phrase describe_problem(const json_t *problem);

/* A result's winner: its order, or "-" with one channel; and its row padding, as "tight" or "+128".
 */
Phrase describe_order(const json_t *result);
Phrase describe_pitch(const json_t *result);

/* "1.49x (1.47-1.51)" or "tie". */
Phrase describe_gain(const json_t *timing);

/* How long ago a result was tuned, or "stale". */
Phrase describe_age(const json_t *result);

/* The rate of a timing's traffic in one of its times, such as "timeNs"; 0 if that is unknown. */
double timing_gb_per_second(const json_t *timing, const char *time_key);
Phrase describe_ceiling_share(const json_t *timing);
