#include "schema/model/result.h"

#include <string.h>

/* Eleven days: beyond any measurement, and small enough to multiply by a thousand. */
#define MAX_NS UINT64_C(1000000000000000)
#define MAX_INTEGER (UINT64_C(1) << 53)

const Names candidate_outcome_names = {
    "outcome", 4, (const char *const[]){"timed", "rejected", "skipped", "failed"}};

int field_key(const json_t *object, const char *key, Presence presence, const char **ret) {
    const char *text = NULL;

    TRY(field_string(object, key, presence, &text));
    if (!text)
        return 0;
    if (strspn(text, "0123456789abcdef") != HASH_TEXT_SIZE - 1 || text[HASH_TEXT_SIZE - 1])
        return fail(EINVAL, "%s must be 16 lower-case hexadecimal digits", key);
    *ret = text;
    return 0;
}

static int field_recipe(const json_t *object, const char *key, Recipe *ret) {
    json_t *recipe;

    TRY(field_object(object, key, REQUIRED, &recipe));
    return recipe_from_json(recipe, ret);
}

static int check_text(const json_t *object, const char *key, Presence presence) {
    const char *text;

    return field_string(object, key, presence, &text);
}

static int check_count(const json_t *object, const char *key, Presence presence) {
    uint64_t count;

    return field_u64(object, key, presence, 0, MAX_INTEGER, &count);
}

static int check_each(const json_t *object, const char *key, Presence presence,
                      int (*check)(const json_t *)) {
    json_t *array = NULL;

    TRY(field_array(object, key, presence, &array));
    for (size_t i = 0; i < json_array_size(array); i++)
        if (check(json_array_get(array, i)) < 0)
            return fail(EINVAL, "%s[%zu]: %s", key, i, failure());
    return 0;
}

static int check_whole_number(const json_t *json) {
    if (!json_is_integer(json) || json_integer_value(json) < 0)
        return fail(EINVAL, "must be a whole number, 0 or more");
    return 0;
}

int result_origin_from_json(const json_t *json, const char *time_key, ResultOrigin *ret) {
    TRY(field_key(json, "model", REQUIRED, &ret->model));
    TRY(field_key(json, "driver", REQUIRED, &ret->driver));
    TRY(field_string(json, "deviceName", REQUIRED, &ret->device_name));
    TRY(field_string(json, "driverVersion", REQUIRED, &ret->driver_version));
    return field_u64(json, time_key, REQUIRED, 0, MAX_INTEGER, &ret->unix_seconds);
}

int result_timing_from_json(const json_t *json, ResultTiming *ret) {
    TRY(field_u64(json, "timeNs", REQUIRED, 1, MAX_NS, &ret->time_ns));
    TRY(field_u64(json, "plainNs", REQUIRED, 1, MAX_NS, &ret->plain_ns));
    TRY(field_u64(json, "conversionNs", REQUIRED, 0, MAX_NS, &ret->conversion_ns));
    TRY(field_u64(json, "ceilingNs", REQUIRED, 0, MAX_NS, &ret->ceiling_ns));
    TRY(field_u64(json, "trafficBytes", REQUIRED, 0, MAX_INTEGER, &ret->traffic_bytes));
    TRY(field_u64(json, "gainLowPermille", REQUIRED, 0, MAX_INTEGER, &ret->gain_low_permille));
    TRY(field_u64(json, "gainHighPermille", REQUIRED, 0, MAX_INTEGER, &ret->gain_high_permille));
    ret->baseline_ns = ret->baseline_low_ns = ret->baseline_high_ns = 0;
    TRY(field_u64(json, "baselineNs", OPTIONAL, 1, MAX_NS, &ret->baseline_ns));
    TRY(field_u64(json, "baselineLowNs", OPTIONAL, 0, MAX_NS, &ret->baseline_low_ns));
    TRY(field_u64(json, "baselineHighNs", OPTIONAL, 0, MAX_NS, &ret->baseline_high_ns));
    TRY(check_count(json, "breakEvenPasses", OPTIONAL));
    return field_bool(json, "tie", REQUIRED, &ret->tie);
}

void result_timing_print(Text *text, const ResultTiming *timing) {
    text_printf(
        text,
        "{\"timeNs\":%llu,\"plainNs\":%llu,\"gainLowPermille\":%llu,\"gainHighPermille\":%llu,"
        "\"tie\":%s,\"conversionNs\":%llu,",
        LLU(timing->time_ns), LLU(timing->plain_ns), LLU(timing->gain_low_permille),
        LLU(timing->gain_high_permille), timing->tie ? "true" : "false",
        LLU(timing->conversion_ns));
    if (timing->conversion_ns == 0)
        text_append(text, "\"breakEvenPasses\":0,");
    else if (timing->time_ns < timing->plain_ns)
        text_printf(text, "\"breakEvenPasses\":%llu,",
                    LLU(divide_up(timing->conversion_ns, timing->plain_ns - timing->time_ns)));
    if (timing->baseline_ns > 0)
        text_printf(text, "\"baselineNs\":%llu,\"baselineLowNs\":%llu,\"baselineHighNs\":%llu,",
                    LLU(timing->baseline_ns), LLU(timing->baseline_low_ns),
                    LLU(timing->baseline_high_ns));
    text_printf(text, "\"trafficBytes\":%llu,\"ceilingNs\":%llu}", LLU(timing->traffic_bytes),
                LLU(timing->ceiling_ns));
}

json_t *result_timing_to_json(const ResultTiming *timing) {
    Text text = {0};

    result_timing_print(&text, timing);
    return text_take_json(&text);
}

int result_summary_from_json(const json_t *json, ResultSummary *ret) {
    json_t *problem, *timing, *measured_shape = NULL;
    const char *hash;

    *ret = (ResultSummary){0};
    TRY(result_origin_from_json(json, "tunedAtUnixSeconds", &ret->origin));
    TRY(field_object(json, "problem", REQUIRED, &problem));
    TRY(field_key(problem, "sourceHash", REQUIRED, &hash));
    TRY(problem_from_json(problem, &ret->problem));
    TRY(field_array(json, "measuredShape", OPTIONAL, &measured_shape));
    ret->fewer_rows = measured_shape != NULL;
    TRY(field_recipe(json, "recipe", &ret->recipe));
    TRY(field_recipe(json, "plainRecipe", &ret->plain_recipe));
    TRY(field_string(json, "note", OPTIONAL, &ret->note));
    TRY(field_bool(json, "noisy", OPTIONAL, &ret->noisy));
    TRY(field_unsigned(json, "generator", OPTIONAL, 0, UINT32_MAX, &ret->generator));
    TRY(field_object(json, "timing", REQUIRED, &timing));
    return result_timing_from_json(timing, &ret->timing);
}

int result_option_from_json(const json_t *json, ResultOption *ret) {
    ret->conversion_ns = NO_CONVERSION;
    TRY(field_recipe(json, "recipe", &ret->recipe));
    TRY(field_u64(json, "timeNs", REQUIRED, 1, MAX_NS, &ret->time_ns));
    return field_u64(json, "conversionNs", OPTIONAL, 0, MAX_NS, &ret->conversion_ns);
}

static int check_option(const json_t *json) {
    ResultOption option;

    return result_option_from_json(json, &option);
}

int result_candidate_check(const json_t *json) {
    Recipe recipe;
    unsigned outcome;

    TRY(field_recipe(json, "recipe", &recipe));
    TRY(field_enum(json, "outcome", REQUIRED, &candidate_outcome_names, &outcome));
    TRY(check_text(json, "reason", OPTIONAL));
    TRY(check_count(json, "timeNs", OPTIONAL));
    TRY(check_count(json, "lowNs", OPTIONAL));
    TRY(check_count(json, "highNs", OPTIONAL));
    TRY(check_count(json, "paddingPercent", OPTIONAL));
    return check_each(json, "samplesNs", OPTIONAL, check_whole_number);
}

static int check_layout(const json_t *json) {
    unsigned value;

    TRY(field_enum(json, "storage", REQUIRED, &storage_names, &value));
    TRY(field_enum(json, "order", REQUIRED, &order_names, &value));
    TRY(field_unsigned(json, "vectorWidth", REQUIRED, 1, MAX_VECTOR_WIDTH, &value));
    TRY(check_count(json, "channelStrideBytes", REQUIRED));
    TRY(check_count(json, "sizeBytes", REQUIRED));
    TRY(check_each(json, "strideBytes", REQUIRED, check_whole_number));
    return check_each(json, "workGroup", REQUIRED, check_whole_number);
}

static int check_array_recipe(const json_t *json) {
    ArrayRecipe recipe;

    return array_recipe_from_json(json, &recipe);
}

static int check_kernel_time(const json_t *json) {
    TRY(check_text(json, "name", REQUIRED));
    TRY(check_count(json, "timeNs", REQUIRED));
    return check_count(json, "plainNs", REQUIRED);
}

static int check_baseline(const json_t *result) {
    json_t *baseline = NULL;

    TRY(field_object(result, "baseline", OPTIONAL, &baseline));
    TRY(check_text(baseline, "launches", baseline ? REQUIRED : OPTIONAL));
    return field_bool(baseline, "compared", baseline ? REQUIRED : OPTIONAL, &(bool){0});
}

int result_check(const json_t *json, ResultSummary *ret) {
    json_t *layout;
    unsigned effort;

    TRY(result_summary_from_json(json, ret));
    TRY(check_each(json, "measuredShape", OPTIONAL, check_whole_number));
    TRY(field_object(json, "layout", REQUIRED, &layout));
    TRY(check_layout(layout));
    TRY(field_enum(json, "effort", REQUIRED, &effort_names, &effort));
    TRY(check_count(json, "tuningMs", REQUIRED));
    TRY(check_each(json, "sharedLayouts", OPTIONAL, check_array_recipe));
    TRY(check_each(json, "kernelTimes", OPTIONAL, check_kernel_time));
    TRY(check_baseline(json));
    TRY(check_each(json, "options", OPTIONAL, check_option));
    return check_each(json, "candidates", OPTIONAL, result_candidate_check);
}

static int check_point(const json_t *json) {
    TRY(check_count(json, "x", REQUIRED));
    return check_count(json, "bytesPerSecond", REQUIRED);
}

static int check_curve(const json_t *json) {
    TRY(check_text(json, "name", REQUIRED));
    TRY(check_text(json, "title", REQUIRED));
    TRY(check_text(json, "xUnit", REQUIRED));
    return check_each(json, "points", REQUIRED, check_point);
}

int result_probe_check(const json_t *json, ResultOrigin *ret) {
    TRY(result_origin_from_json(json, "probedAtUnixSeconds", ret));
    return check_each(json, "curves", REQUIRED, check_curve);
}
