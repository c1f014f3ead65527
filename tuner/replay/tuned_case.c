#include "tuner/replay/tuned_case.h"

#include "schema/ordinary/variant.h"
#include "tuner/replay/steps.h"
#include "tuner/worker/session.h"

#include <math.h>

#define MAX_REASON_BYTES 600

static json_t *reason_to_json(const char *reason) {
    char cut[MAX_REASON_BYTES];

    snprintf(cut, sizeof cut, "%s", reason);
    return text_to_json(cut);
}

static json_t *candidates_to_json(const KernelSearch *search) {
    json_auto_t *list = json_array();

    for (size_t i = 0; i < search->count; i++) {
        const Candidate *each = &search->candidates[i]->candidate;
        bool timed = each->outcome == OUTCOME_TIMED;

        if (each->outcome != OUTCOME_UNTRIED &&
            json_array_append_new(
                list, json_pack("{so ss so* so*}", "recipe",
                                ordinary_recipe_to_json(&search->candidates[i]->recipe), "outcome",
                                outcome_names[each->outcome], "reason",
                                each->reason ? reason_to_json(each->reason) : NULL, "timeNs",
                                timed ? json_integer(MAX(llround(each->ns), 1)) : NULL)) < 0)
            return NULL;
    }
    return TAKE(list);
}

static json_int_t conversion_ns_per_mib(const KernelCandidate *candidate,
                                        const KernelLaunch *launch) {
    double ns = 0, bytes = 0;

    for (unsigned i = 0; i < launch->argument_count; i++)
        if (candidate->recipe.layouts[i].kind != LAYOUT_PLAIN) {
            const ConversionTime *time = &candidate->conversions[i];

            ns += (double)(time->fill_ns + time->restore_ns) / 2;
            bytes += (double)launch->arguments[i].size_bytes;
        }
    return bytes > 0 ? llround(ns / bytes * (1 << 20)) : 0;
}

static json_t *options_to_json(const TunedCase *tuned, const KernelLaunch *launch) {
    json_auto_t *list = json_array();

    for (unsigned i = 0; i < tuned->finalists.count; i++) {
        const Finalist *each = &tuned->finalists.at[i];
        const OrdinaryRecipe *recipe = &each->candidate->recipe;

        if (json_array_append_new(
                list,
                json_pack("{so sI sI sI}", "recipe", ordinary_recipe_to_json(recipe), "timeNs",
                          (json_int_t)MAX(each->timing.time_ns, 1), "conversionNs",
                          ordinary_recipe_has_layouts(recipe) ? llround(tuned->conversion_ns) : 0LL,
                          "conversionNsPerMib", conversion_ns_per_mib(each->candidate, launch))) <
            0)
            return NULL;
    }
    return TAKE(list);
}

static json_t *timing_to_json(const TunedCase *tuned) {
    uint64_t plain_ns = tuned->finalists.plain_ns;
    ResultTiming timing = {.time_ns = plain_ns,
                           .plain_ns = plain_ns,
                           .gain_low_permille = 1000,
                           .gain_high_permille = 1000,
                           .tie = true};

    if (tuned->finalists.count > 0)
        timing = tuned->finalists.at[0].timing;
    return timing.plain_ns > 0 ? result_timing_to_json(&timing) : NULL;
}

json_t *tuned_case_to_json(const TunedCase *tuned, const Recording *recording, const Device *device,
                           double tolerance) {
    const RecordedCase *recorded = &recording->cases[tuned->subject];
    const Finalists *finalists = &tuned->finalists;
    const KernelCandidate *winner = finalists->count > 0 ? finalists->at[0].candidate : NULL;
    const KernelSearch *search = &tuned->search;
    json_auto_t *result = origin_to_json(device, "tunedAtUnixSeconds");
    char program[HASH_TEXT_SIZE];

    hash_format(recording->programs[recorded->program].key, program);
    json_t *fields = json_pack(
        "{ss so ss so sI si si ss sI so* so* so* so* so so* so}", "program", program, "name",
        text_to_json(recorded->name), "case", tuned->key, "launch",
        kernel_launch_shape_to_json(&recorded->launch, winner ? finalists->kept : 0), "launches",
        (json_int_t)recorded->launches, "sharePermille", (int)lround(tuned->share * 1000),
        "rewriter", REWRITER_VERSION, "effort", effort_names.names[search->effort], "tuningMs",
        (json_int_t)(tuned->spent_ns / MILLISECOND), "tolerance",
        tolerance > 0 ? json_real(tolerance) : NULL, "recipe",
        winner ? ordinary_recipe_to_json(&winner->recipe) : NULL, "reason",
        winner ? NULL : reason_to_json(tuned->reason ? tuned->reason : "out of memory"), "timing",
        timing_to_json(tuned), "options", options_to_json(tuned, &recorded->launch), "steps",
        search->facts.analysis ? steps_to_json(search, winner) : NULL, "candidates",
        candidates_to_json(search));
    return json_object_update_new(result, fields) < 0 ? NULL : TAKE(result);
}
