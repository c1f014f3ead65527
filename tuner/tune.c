#include "tuner/tune.h"

#include "tuner/search/finals.h"

#include <math.h>
#include <time.h>

/* Keeps a result with all its options well within one message. */
#define MAX_CANDIDATES_BYTES 600000
#define MAX_REASON_BYTES 600

static const char *const outcome_names[] = {"timed", "rejected", "failed", "skipped"};

json_t *origin_to_json(const Device *device, const char *time_key) {
    return json_pack("{ss ss so so sI}", "model", device->model, "driver", device->driver,
                     "deviceName", text_to_json(device->name), "driverVersion",
                     text_to_json(device->driver_version), time_key, (json_int_t)time(NULL));
}

static json_t *candidate_to_json(const Trial *trial) {
    json_t *recipe = recipe_to_json(&trial->recipe);
    const char *outcome = outcome_names[trial->outcome];
    char reason[MAX_REASON_BYTES];

    if (trial->outcome != OUTCOME_TIMED) {
        snprintf(reason, sizeof reason, "%s", trial->reason ? trial->reason : "");
        return json_pack("{so ss so}", "recipe", recipe, "outcome", outcome, "reason",
                         text_to_json(reason));
    }
    Estimate time = estimate_time(trial->samples, trial->n_samples);
    double least = (double)quantile(trial->samples, trial->n_samples, 0);
    double most = (double)quantile(trial->samples, trial->n_samples, 1);
    /* What is shown stays within what was seen, which a few samples' interval need not. */
    double ns = fmin(fmax(trial->ns, least), most);
    time = (Estimate){ns, fmin(fmax(time.low, least), ns), fmax(fmin(time.high, most), ns)};
    return json_pack("{so ss sI sI sI so si}", "recipe", recipe, "outcome", outcome, "timeNs",
                     llround(time.value), "lowNs", llround(time.low), "highNs", llround(time.high),
                     "samplesNs", u64_list_to_json(trial->samples, trial->n_samples),
                     "paddingPercent", (int)trial->padding_percent);
}

/* The order in which they deserve the room: what went wrong, plain, and then by speed. */
static int trial_compare(const void *a, const void *b) {
    const Trial *left = *(Trial *const *)a, *right = *(Trial *const *)b;

    if ((left->outcome == OUTCOME_TIMED) != (right->outcome == OUTCOME_TIMED))
        return left->outcome == OUTCOME_TIMED ? 1 : -1;
    if (left->outcome != right->outcome)
        return left->outcome < right->outcome ? -1 : 1;
    if (left->plain != right->plain)
        return left->plain ? -1 : 1;
    return (left->ns > right->ns) - (left->ns < right->ns);
}

static json_t *candidates_to_json(Trials *trials) {
    json_auto_t *list = json_array();
    size_t bytes = 0;

    qsort(trials->all, trials->count, sizeof *trials->all, trial_compare);
    for (size_t i = 0; i < trials->count; i++) {
        const Trial *trial = trials->all[i];
        size_t room = MAX_CANDIDATES_BYTES / (trial->outcome == OUTCOME_TIMED ? 1 : 2);

        if (trial->outcome == OUTCOME_UNTRIED || bytes > room)
            continue;
        json_t *candidate = candidate_to_json(trial);
        bytes += json_dumpb(candidate, NULL, 0, JSON_COMPACT);
        if (json_array_append_new(list, candidate) < 0)
            return NULL;
    }
    return TAKE(list);
}

static json_t *options_to_json(const Verdict *verdict) {
    json_auto_t *list = json_array();

    for (size_t i = 0; i < verdict->n_options; i++) {
        const ResultOption *option = &verdict->options[i];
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

static int result_make(const Request *request, Search *search, const Verdict *verdict,
                       json_t **ret) {
    const Shape *shape = &request->measured.shape;
    bool fewer_rows = !format_equal(&request->measured, &request->problem.format);
    Plan plan;

    TRY(plan_take(request->workload, &request->problem, request->device, &verdict->winner->recipe,
                  &plan));
    json_auto_t *answer = plan_to_json(&plan);
    json_auto_t *result = origin_to_json(request->device, "tunedAtUnixSeconds");
    json_t *fields = json_pack(
        "{so so* so sO so so ss sI so so}", "problem", problem_to_json(&request->problem),
        "measuredShape", fewer_rows ? u64_list_to_json(shape->extent, shape->rank) : NULL, "recipe",
        recipe_to_json(&verdict->winner->recipe), "layout", json_object_get(answer, "layout"),
        "plainRecipe", recipe_to_json(&verdict->plain->recipe), "timing",
        result_timing_to_json(&verdict->timing), "effort", effort_names.names[request->effort],
        "tuningMs", (json_int_t)((now_ns() - request->started_ns) / MILLISECOND), "options",
        options_to_json(verdict), "candidates", candidates_to_json(&search->trials));
    if (json_object_update_new(result, fields) < 0)
        return fail_memory();
    *ret = TAKE(result);
    return 0;
}

static int tune_measure(Gauge *gauge, const Request *request, json_t **ret) {
    __attribute__((cleanup(search_clear))) Search search = {0};
    Verdict verdict;
    Meter meter;

    TRY(gauge_begin(gauge, request, &meter));
    TRY(search_run(&search, request, &meter));
    TRY(finals_run(&search, &verdict));
    return result_make(request, &search, &verdict, ret);
}

int tune_run(Gauge *gauge, const Device *device, const json_t *request, uint64_t started_ns,
             json_t **ret_result) {
    __attribute__((cleanup(request_clear))) Request parsed = {.started_ns = started_ns};

    TRY(request_read(request, device, &parsed));
    TRY(request_fit(&parsed));
    int r = tune_measure(gauge, &parsed, ret_result);
    gauge_end(gauge);
    return r;
}
