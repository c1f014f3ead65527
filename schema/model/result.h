/* What tuning and probing produce. Readers check every field that this release knows and ignore
 * the rest. */
#pragma once

#include "schema/model/recipe.h"

/* The most layouts that a tune can be told to time, and so the most in sharedLayouts. */
#define MAX_WANTED_LAYOUTS 32

/* In Option.conversion_ns: not timed, because no number of passes could make it win. */
#define NO_CONVERSION UINT64_MAX

/* Varlink type Timing, but for breakEvenPasses, which follows from the rest. */
typedef struct {
    uint64_t time_ns, plain_ns, conversion_ns, ceiling_ns, traffic_bytes;
    uint64_t gain_low_permille, gain_high_permille;
    bool tie;
    uint64_t baseline_ns, baseline_low_ns, baseline_high_ns; /* 0 without a baseline */
} ResultTiming;

typedef struct {
    Recipe recipe;
    uint64_t time_ns, conversion_ns;
} ResultOption;

/* Whose measurement it is. The strings are borrowed from the JSON. */
typedef struct {
    const char *model, *driver, *device_name, *driver_version;
    uint64_t unix_seconds;
} ResultOrigin;

/* Varlink type Result, but for its layout, options and candidates. */
typedef struct {
    ResultOrigin origin;
    Problem problem;
    bool fewer_rows; /* it has a measuredShape */
    Recipe recipe, plain_recipe;
    ResultTiming timing;
    const char *note; /* may be NULL; borrowed */
    bool noisy;
    unsigned generator; /* 0: verified with the macro header */
} ResultSummary;

int result_origin_from_json(const json_t *json, const char *time_key, ResultOrigin *ret);
int result_timing_from_json(const json_t *json, ResultTiming *ret);
int result_summary_from_json(const json_t *json, ResultSummary *ret);
int result_option_from_json(const json_t *json, ResultOption *ret);
json_t *result_timing_to_json(const ResultTiming *timing);
void result_timing_print(Text *text, const ResultTiming *timing);

/* Of a candidate. */
extern const Names candidate_outcome_names;

/* Check a whole Result, Candidate and Probe. */
int result_check(const json_t *json, ResultSummary *ret);
int result_candidate_check(const json_t *json);
int result_probe_check(const json_t *json, ResultOrigin *ret);

/* Fails unless the field holds a key: 16 lower-case hexadecimal digits. */
int field_key(const json_t *object, const char *key, Presence presence, const char **ret);
