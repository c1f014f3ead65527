#include "daemon/jobs/record.h"

#include "daemon/answers/answers.h"
#include "daemon/jobs/replay.h"
#include "daemon/log.h"

#include <string.h>
#include <unistd.h>

int problem_pin_source(Store *store, Problem *problem) {
    const Workload *workload;

    TRY(store_find_workload(store, problem->pattern, problem->source_hash, &workload));
    memcpy(problem->source_hash, workload->hash, HASH_TEXT_SIZE);
    return 0;
}

static void set_if_positive(json_t *object, const char *key, uint64_t value) {
    if (value > 0)
        json_object_set_new(object, key, json_integer((json_int_t)value));
}

bool array_holds(const json_t *array, const json_t *wanted) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), wanted))
            return true;
    return false;
}

/* A caller of Tune names a baseline or has none. Any other job keeps the standing result's, unless
 * that is a recording which has been deleted. */
static json_t *baseline_of(const Job *job, json_t *standing) {
    const char *folder = json_string_value(json_object_get(standing, "recording"));

    if (job->work.baseline || job->work.origin == ORIGIN_TUNE)
        return job->work.baseline;
    return folder && access(folder, R_OK) < 0 ? NULL : standing;
}

static int request_add_tuning(json_t *request, const Job *job, Store *store) {
    const Work *work = &job->work;
    json_auto_t *standing = NULL;
    json_t *avoid, *crash;
    size_t i;

    TRY(problem_fill_request(store, &work->problem, work->workload, &job->device, request));
    TRY(store_list_crashes(store, &job->device, &work->problem, &avoid));
    if (json_object_set_new(request, "avoid", avoid) < 0)
        return fail_memory();
    json_array_foreach (job->crashes, i, crash)
        if (!array_holds(avoid, crash))
            json_array_append(avoid, crash);

    json_auto_t *layouts =
        problem_shared_layouts(store, &work->problem, &job->device, work->layouts);
    TRY(store_load_baseline(store, &job->device, &job->work.problem, &standing));
    json_object_set(request, "baseline", baseline_of(job, standing));
    if (layouts)
        json_object_set(request, "layouts", layouts);
    if (layouts || work->every_layout)
        json_object_set_new(request, "everyLayout", json_true());
    return 0;
}

int job_make_request(const Job *job, Store *store, const Config *config, unsigned index,
                     json_t **ret) {
    const Work *work = &job->work;
    bool probe = work->origin == ORIGIN_PROBE;
    const char *verb = work->replay ? "replay" : "tune";
    json_auto_t *request =
        json_pack("{s:s,s:i,s:s,s:s}", "do", probe ? "probe" : verb, "device", (int)index, "model",
                  job->device.model, "driver", job->device.driver);

    if (!request)
        return fail_memory();
    set_if_positive(request, "memoryBudgetBytes", config->memory_budget_bytes);
    json_object_set_new(request, "effort", json_string(effort_names.names[work->effort]));
    set_if_positive(request, "budgetMs", work->budget_ms);
    if (work->accept_noisy)
        json_object_set_new(request, "acceptNoisy", json_true());
    if (!probe)
        TRY(work->replay ? replay_fill_request(job, request)
                         : request_add_tuning(request, job, store));
    *ret = TAKE(request);
    return 0;
}

static int result_record(const Job *job, Store *store, json_t *result) {
    json_auto_t *standing = NULL;

    TRY(store_load_baseline(store, &job->device, &job->work.problem, &standing));
    TRY(store_put_result(store, result));

    const json_t *baseline = baseline_of(job, standing);
    return baseline || standing
               ? store_put_baseline(store, &job->device, &job->work.problem, baseline)
               : 0;
}

int job_record_outcome(const Job *job, Store *store, json_t *outcome) {
    if (job->work.origin == ORIGIN_PROBE)
        return store_put_probe(store, outcome);
    if (job->work.replay)
        return replay_check_complete(job);
    /* Only now, so that a source that does not work never displaces one that does. */
    if (job->work.workload)
        TRY(store_put_workload(store, job->work.workload, job->work.problem.source_hash));

    json_t *layouts =
        problem_shared_layouts(store, &job->work.problem, &job->device, job->work.layouts);
    if (layouts)
        json_object_set_new(outcome, "sharedLayouts", layouts);
    return result_record(job, store, outcome);
}

void job_record_crash(Job *job, Store *store, json_t *recipe, const char *cause) {
    json_t *candidate = json_pack("{s:O,s:s,s:s+}", "recipe", recipe, "outcome", "failed", "reason",
                                  "the worker ", cause);

    if (!job->work.replay &&
        store_put_crash(store, &job->device, &job->work.problem, candidate) < 0)
        log_line("cannot record a failed candidate: %s", failure());
    job->crashes_in_a_row++;
    json_array_append_new(job->crashes, candidate);
}

void job_explain_crash(const Job *job) {
    if (!job->work.replay && !workload_builtin(job->work.problem.pattern))
        failure_set("%s; tuning fills the inputs with random values, so if the kernel takes an "
                    "index, a count or a divisor from an array, give that array a \"range\" or "
                    "\"samples\" in the manifest",
                    failure());
}
