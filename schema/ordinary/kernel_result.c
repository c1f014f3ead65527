#include "schema/ordinary/kernel_result.h"

#include <string.h>

#define MAX_COUNT (UINT64_C(1) << 53)

uint64_t kernel_case_key(uint64_t program_key, const char *name, const KernelLaunch *launch) {
    const uint64_t keys[] = {program_key, kernel_launch_case_key(launch)};

    return hash_text(hash_bytes(HASH_START, keys, sizeof keys), name);
}

static int field_recipe(const json_t *json, OrdinaryRecipe *ret) {
    json_t *recipe;

    TRY(field_object(json, "recipe", REQUIRED, &recipe));
    return ordinary_recipe_from_json(recipe, ret);
}

static int option_from_json(const json_t *json, KernelOption *ret) {
    TRY(field_recipe(json, &ret->recipe));
    TRY(field_u64(json, "timeNs", REQUIRED, 1, MAX_COUNT, &ret->time_ns));
    TRY(field_u64(json, "conversionNs", REQUIRED, 0, MAX_COUNT, &ret->conversion_ns));
    return field_u64(json, "conversionNsPerMib", OPTIONAL, 0, MAX_COUNT,
                     &ret->conversion_ns_per_mib);
}

static int options_from_json(const json_t *json, KernelResult *ret) {
    json_t *options, *winner = NULL;
    OrdinaryRecipe recipe;

    TRY(field_array(json, "options", REQUIRED, &options));
    if (json_array_size(options) > KERNEL_MAX_OPTIONS)
        return fail(EINVAL, "a kernel may have at most %d options", KERNEL_MAX_OPTIONS);
    ret->option_count = (unsigned)json_array_size(options);
    for (unsigned i = 0; i < ret->option_count; i++)
        if (option_from_json(json_array_get(options, i), &ret->options[i]) < 0)
            return fail(EINVAL, "options[%u]: %s", i, failure());

    TRY(field_object(json, "recipe", OPTIONAL, &winner));
    if (ret->option_count == 0)
        return ret->reason && !winner
                   ? 0
                   : fail(EINVAL, "a kernel without options needs a reason, and has no recipe");
    TRY(field_recipe(json, &recipe));
    if (!ret->timed || !ordinary_recipe_equal(&recipe, &ret->options[0].recipe))
        return fail(EINVAL, "a tuned kernel needs a timing, and its recipe as the first option");
    return 0;
}

static int step_check(const json_t *json) {
    const char *text;
    bool changed;

    TRY(field_string(json, "step", REQUIRED, &text));
    TRY(field_bool(json, "changed", REQUIRED, &changed));
    return field_string(json, "text", REQUIRED, &text);
}

static int candidate_check(const json_t *json) {
    OrdinaryRecipe recipe;
    const char *reason;
    unsigned outcome;
    uint64_t ns;

    TRY(field_recipe(json, &recipe));
    TRY(field_enum(json, "outcome", REQUIRED, &candidate_outcome_names, &outcome));
    TRY(field_string(json, "reason", OPTIONAL, &reason));
    return field_u64(json, "timeNs", OPTIONAL, 1, MAX_COUNT, &ns);
}

static int each_check(const json_t *json, const char *key, int (*check)(const json_t *)) {
    json_t *list = NULL;

    TRY(field_array(json, key, OPTIONAL, &list));
    for (size_t i = 0; i < json_array_size(list); i++)
        if (check(json_array_get(list, i)) < 0)
            return fail(EINVAL, "%s[%zu]: %s", key, i, failure());
    return 0;
}

static int tolerance_from_json(const json_t *json, double *ret) {
    const json_t *tolerance = json_object_get(json, "tolerance");

    if (!tolerance || json_is_null(tolerance))
        return 0;
    *ret = json_number_value(tolerance);
    if (!json_is_number(tolerance) || *ret < 0)
        return fail(EINVAL, "\"tolerance\" must be a number, 0 or more");
    return 0;
}

static int identity_from_json(const json_t *json, KernelResult *ret) {
    json_t *launch;

    TRY(result_origin_from_json(json, "tunedAtUnixSeconds", &ret->origin));
    TRY(field_key(json, "program", REQUIRED, &ret->program));
    TRY(field_key(json, "case", REQUIRED, &ret->case_key));
    TRY(field_string(json, "name", REQUIRED, &ret->name));
    if (!*ret->name || strlen(ret->name) > KERNEL_MAX_NAME_BYTES)
        return fail(EINVAL, "a kernel's name must have 1 to %d bytes", KERNEL_MAX_NAME_BYTES);
    TRY(field_object(json, "launch", REQUIRED, &launch));
    return kernel_launch_from_json(launch, &ret->launch);
}

int kernel_result_from_json(const json_t *json, KernelResult *ret) {
    json_t *timing = NULL;
    unsigned effort;
    uint64_t tuning_ms;

    memset(ret, 0, sizeof *ret);
    TRY(identity_from_json(json, ret));
    TRY(field_u64(json, "launches", REQUIRED, 0, MAX_COUNT, &ret->launches));
    TRY(field_unsigned(json, "sharePermille", REQUIRED, 0, 1000, &ret->share_permille));
    TRY(field_unsigned(json, "rewriter", REQUIRED, 0, INT32_MAX, &ret->rewriter));
    TRY(field_enum(json, "effort", REQUIRED, &effort_names, &effort));
    TRY(field_u64(json, "tuningMs", REQUIRED, 0, MAX_COUNT, &tuning_ms));
    TRY(tolerance_from_json(json, &ret->tolerance));
    TRY(field_string(json, "reason", OPTIONAL, &ret->reason));
    TRY(field_string(json, "recording", OPTIONAL, &ret->recording));
    TRY(field_object(json, "timing", OPTIONAL, &timing));
    ret->timed = timing;
    if (timing)
        TRY(result_timing_from_json(timing, &ret->timing));
    TRY(options_from_json(json, ret));
    TRY(each_check(json, "steps", step_check));
    return each_check(json, "candidates", candidate_check);
}
