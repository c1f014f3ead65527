#include "tuner/tune.h"

#include "client/generate/generate.h"
#include "tuner/baseline/baseline.h"
#include "tuner/measure/noise.h"
#include "tuner/search/finals.h"
#include "tuner/worker/channel.h"

#include <math.h>

/* Keeps a result with all its options well within one message. */
#define MAX_CANDIDATES_BYTES 600000
#define MAX_REASON_BYTES 600

static json_t *candidate_to_json(const Candidate *candidate) {
    json_t *recipe = recipe_to_json(&candidate->recipe);
    const char *outcome = outcome_names[candidate->outcome];
    char reason[MAX_REASON_BYTES];

    if (candidate->outcome != OUTCOME_TIMED) {
        snprintf(reason, sizeof reason, "%s", candidate->reason ? candidate->reason : "");
        return json_pack("{so ss so}", "recipe", recipe, "outcome", outcome, "reason",
                         text_to_json(reason));
    }
    Estimate time = estimate_time(candidate->samples, candidate->n_samples);
    double least = (double)quantile(candidate->samples, candidate->n_samples, 0);
    double most = (double)quantile(candidate->samples, candidate->n_samples, 1);
    /* What is shown stays within what was seen, which a few samples' interval need not. */
    double ns = fmin(fmax(candidate->ns, least), most);
    time = (Estimate){ns, fmin(fmax(time.low, least), ns), fmax(fmin(time.high, most), ns)};
    return json_pack("{so ss sI sI sI so si}", "recipe", recipe, "outcome", outcome, "timeNs",
                     llround(time.value), "lowNs", llround(time.low), "highNs", llround(time.high),
                     "samplesNs", u64_list_to_json(candidate->samples, candidate->n_samples),
                     "paddingPercent", (int)candidate->padding_percent);
}

/* The order in which they deserve the room: what went wrong, plain, and then by speed. */
static int candidate_compare(const void *a, const void *b) {
    const Candidate *left = *(Candidate *const *)a, *right = *(Candidate *const *)b;

    if ((left->outcome == OUTCOME_TIMED) != (right->outcome == OUTCOME_TIMED))
        return left->outcome == OUTCOME_TIMED ? 1 : -1;
    if (left->outcome != right->outcome)
        return left->outcome < right->outcome ? -1 : 1;
    if (left->plain != right->plain)
        return left->plain ? -1 : 1;
    return (left->ns > right->ns) - (left->ns < right->ns);
}

static json_t *candidates_to_json(Candidates *candidates) {
    json_auto_t *list = json_array();
    size_t bytes = 0;

    qsort(candidates->all, candidates->count, sizeof *candidates->all, candidate_compare);
    for (size_t i = 0; i < candidates->count; i++) {
        const Candidate *candidate = candidates->all[i];
        size_t room = MAX_CANDIDATES_BYTES / (candidate->outcome == OUTCOME_TIMED ? 1 : 2);

        if (candidate->outcome == OUTCOME_UNTRIED || bytes > room)
            continue;
        json_t *json = candidate_to_json(candidate);
        bytes += json_dumpb(json, NULL, 0, JSON_COMPACT);
        if (json_array_append_new(list, json) < 0)
            return NULL;
    }
    return TAKE(list);
}

static json_t *options_to_json(const Decision *decision) {
    json_auto_t *list = json_array();

    for (size_t i = 0; i < decision->n_options; i++) {
        const ResultOption *option = &decision->options[i];
        bool timed = option->conversion_ns != NO_CONVERSION;

        if (json_array_append_new(
                list, json_pack("{so sI so*}", "recipe", recipe_to_json(&option->recipe), "timeNs",
                                (json_int_t)option->time_ns, "conversionNs",
                                timed ? json_integer((json_int_t)option->conversion_ns) : NULL)) <
            0)
            return NULL;
    }
    return TAKE(list);
}

static int result_make(const Request *request, Search *search, const Decision *decision,
                       json_t **ret) {
    const Shape *shape = &request->measured.shape;
    bool fewer_rows = !format_equal(&request->measured, &request->problem.format);
    Problem stored = request->problem;
    Plan plan;

    stored.features = 0;
    TRY(plan_take(request->workload, &request->problem, request->device, &decision->winner->recipe,
                  &plan));
    json_auto_t *answer = plan_to_json(&plan);
    json_auto_t *result = origin_to_json(request->device, "tunedAtUnixSeconds");
    json_t *fields = json_pack(
        "{so so* so sO so so ss sI so so}", "problem", problem_to_json(&stored), "measuredShape",
        fewer_rows ? u64_list_to_json(shape->extent, shape->rank) : NULL, "recipe",
        recipe_to_json(&decision->winner->recipe), "layout", json_object_get(answer, "layout"),
        "plainRecipe", recipe_to_json(&decision->plain->recipe), "timing",
        result_timing_to_json(&decision->timing), "effort", effort_names.names[request->effort],
        "tuningMs", (json_int_t)((now_ns() - request->started_ns) / MILLISECOND), "options",
        options_to_json(decision), "candidates", candidates_to_json(&search->candidates));
    if (json_object_update_new(result, fields) < 0 ||
        (plan.recipe.n_kernels > 0 &&
         json_object_set_new(result, "generator", json_integer(GENERATOR_VERSION)) < 0))
        return fail_memory();
    *ret = TAKE(result);
    return 0;
}

static void note_add_rejected(Text *note, const Candidates *candidates) {
    const Candidate *example = NULL;
    unsigned count = 0;

    for (size_t i = candidates->count; i-- > 0;)
        if (candidates->all[i]->outcome == OUTCOME_REJECTED) {
            example = candidates->all[i];
            count++;
        }
    if (example)
        text_printf(note,
                    "%s%u candidate%s rejected for a wrong result, such as: %s. The kernel may "
                    "depend on its layout, or need a \"range\" or \"tolerance\" in its manifest",
                    note->size ? "; " : "", count, count == 1 ? " was" : "s were",
                    example->reason ? example->reason : "");
}

/* Says what a user should know before relying on the result. */
static int result_add_note(json_t *result, const Search *search, const char *doubt,
                           const char *noise) {
    CLEANUP(text_clear) Text note = {0};

    text_printf(&note, "%s", doubt);
    note_add_rejected(&note, &search->candidates);
    if (noise)
        text_printf(&note, "%sthe result is noisy: %s, so tune again when it is idle",
                    note.size ? "; " : "", noise);
    if (note.failed || (noise && json_object_set_new(result, "noisy", json_true()) < 0) ||
        (note.size && json_object_set_new(result, "note", text_to_json(note.bytes)) < 0))
        return fail_memory();
    return 0;
}

/* Varlink type []KernelTime, where a pass has several kernels. */
static int kernel_times_measure(DeviceMeter *device_meter, const Search *search,
                                const Decision *decision, json_t **ret) {
    Plan winner = candidate_plan(&search->candidates, decision->winner);
    Plan plain = candidate_plan(&search->candidates, decision->plain);
    double shares[MAX_KERNELS], plain_shares[MAX_KERNELS];
    int known =
        winner.recipe.n_kernels > 1 ? device_meter_shares(device_meter, &winner, shares) : 0;

    if (known > 0)
        known = device_meter_shares(device_meter, &plain, plain_shares);
    if (known <= 0)
        return known;
    *ret = json_array();
    for (unsigned k = 0; k < winner.recipe.n_kernels; k++)
        json_array_append_new(
            *ret, json_pack("{ss sI sI}", "name", winner.workload->kernels[k].name, "timeNs",
                            llround(shares[k] * (double)decision->timing.time_ns), "plainNs",
                            llround(plain_shares[k] * (double)decision->timing.plain_ns)));
    return 0;
}

static int tune_measure(DeviceMeter *device_meter, const Request *request, const json_t *original) {
    CLEANUP(baseline_free) Baseline *baseline = NULL;
    __attribute__((cleanup(search_clear))) Search search = {0};
    json_auto_t *result = NULL, *kernel_times = NULL;
    Load load = load_now();
    Decision decision;
    Meter meter;

    TRY(device_meter_begin(device_meter, request, &meter));
    if (original)
        TRY(baseline_open(device_meter, request, original, &baseline));
    TRY(search_run(&search, request, &meter));
    TRY(finals_run(&search, &decision));
    Plan winner = candidate_plan(&search.candidates, decision.winner);
    if (baseline)
        TRY(baseline_race(baseline, &meter, &winner, &decision.timing));
    TRY(kernel_times_measure(device_meter, &search, &decision, &kernel_times));
    TRY(result_make(request, &search, &decision, &result));
    json_object_set(result, "kernelTimes", kernel_times);
    if (baseline)
        json_object_set_new(result, "baseline",
                            json_pack("{so sb}", "launches",
                                      text_to_json(baseline_describe(baseline)), "compared",
                                      baseline_was_compared(baseline)));
    TRY(result_add_note(result, &search, device_meter_doubt(device_meter),
                        noise_cause(&search.timing, &load)));
    channel_send("done", TAKE(result));
    return 0;
}

int tune_run(DeviceMeter *device_meter, const Device *device, const json_t *request,
             uint64_t started_ns) {
    __attribute__((cleanup(request_clear))) Request parsed = {.started_ns = started_ns};

    TRY(request_read(request, device, &parsed));
    TRY(request_fit(&parsed));
    int r = tune_measure(device_meter, &parsed, json_object_get(request, "baseline"));
    device_meter_end(device_meter);
    return r;
}
