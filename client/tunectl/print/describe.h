/* Problems, recipes and timings in words, the same in every table and in the report. */
#pragma once

#include "client/tunectl/print/phrase.h"
#include "schema/model/recipe_fields.h"

/* Where a recipe's arrays or kernels differ, their values are joined by " / ". */
Phrase describe_aspect(const json_t *recipe, Aspect aspect);

/* "buffer, planar, pitch align 128, width 4, group 64x4" */
Phrase describe_recipe(const json_t *recipe, const json_t *problem);

/* "stencil u8x3 1920x1080", and any constraints. */
Phrase describe_problem(const json_t *problem);

/* A result's winner: its order, or "-" with one channel in plain rows; its row padding, as "tight"
 * or "+128B"; and its pixels per work-item, as "8" or "8x2". */
Phrase describe_order(const json_t *result);
Phrase describe_pitch(const json_t *result);
Phrase describe_width(const json_t *result);

/* "1.49x (1.47-1.51)" or "tie". With a baseline it is the gain over that, and says so. */
Phrase describe_gain(const json_t *timing);
Phrase describe_gain_over_plain(const json_t *timing);
bool timing_loses_to_baseline(const json_t *timing);

/* How long ago a result was tuned, or "stale". */
Phrase describe_age(const json_t *result);

/* "Tuned 3d ago in 1.50 s, effort quick, driver 3.1" */
Phrase describe_tuning(const json_t *result);

/* The rate of a timing's traffic in one of its times, such as "timeNs"; 0 if that is unknown. */
double timing_gb_per_second(const json_t *timing, const char *time_key);
Phrase describe_ceiling_share(const json_t *timing);
