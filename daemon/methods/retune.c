/* Retune. It reads the store twice, to count and then to measure, a slice at each turn of the event
 * loop and with one job queued at a time. So any number of problems costs the same memory. */
#include "daemon/answers/answers.h"
#include "daemon/jobs/record.h"
#include "daemon/methods/methods.h"
#include "daemon/methods/progress.h"

#define SLICE_PROBLEMS 32

typedef struct {
    Waiter waiter; /* first, so that it leads back here */
    Daemon *daemon;
    Call *call;
    json_t *parameters; /* owns the cursors' strings */
    ProblemCursor counting, measuring;
    bool counted, dry_run;
    Work work;
    uint64_t deadline_ns;
    Progress progress;
    json_t *change; /* of the problem in hand, all but its outcome */
} Retuning;

static void retuning_free(Retuning *retuning) {
    queue_leave(&retuning->daemon->scheduler.queue, &retuning->waiter);
    json_decref(retuning->parameters);
    json_decref(retuning->change);
    free(retuning);
}
DEFINE_CLEANUP(Retuning *, retuning_free)

static void retuning_end(Retuning *retuning, int r) {
    if (r < 0)
        call_fail(retuning->call, r);
    else
        call_reply(retuning->call, json_object());
    retuning_free(retuning);
}

static void retuning_report(Retuning *retuning, const char *outcome, const char *message) {
    json_object_set_new(retuning->change, "outcome", json_string(outcome));
    if (message)
        json_object_set_new(retuning->change, "message", text_to_json(message));
    call_stream(retuning->call, json_pack("{s:o}", "change", TAKE(retuning->change)));
    retuning->progress.done++;
}

/* Queues the problem, or reports why not. It is expected to take as long as it did before. */
static void retuning_take_on(Retuning *retuning, const Device *device, Work *work) {
    Daemon *daemon = retuning->daemon;
    json_t *before = problem_result(daemon->store, &work->problem, device);
    uint64_t expected_ms = 0;

    field_u64(before, "tuningMs", OPTIONAL, 0, MAX_DURATION_MS, &expected_ms);
    retuning->change = json_pack("{s:o,s:o,s:o*}", "deviceName", text_to_json(device->name),
                                 "problem", problem_to_json(&work->problem), "before", before);
    if (retuning->dry_run)
        retuning_report(retuning, "planned", NULL);
    else if (now_ns() + expected_ms * 1000000 > retuning->deadline_ns)
        retuning_report(retuning, "deferred", "it does not fit in what is left of the time budget");
    else if (problem_pin_source(daemon->store, &work->problem) < 0 ||
             queue_add(&daemon->scheduler.queue, device, work, &retuning->waiter, NULL) < 0)
        retuning_report(retuning, "failed", failure());

    if (retuning->waiter.job)
        progress_send(&retuning->progress, retuning->call, retuning->waiter.job, "queued");
    else
        retuning->progress.skipped++;
}

/* Returns 0 after the last problem. */
static int retuning_step(Retuning *retuning) {
    Daemon *daemon = retuning->daemon;
    Work work = retuning->work;
    const Device *device;

    int r = problem_cursor_next(retuning->counted ? &retuning->measuring : &retuning->counting,
                                daemon->store, &daemon->inventory.survey, &daemon->config, &device,
                                &work.problem);
    if (r >= 0 && !retuning->counted) {
        retuning->progress.total += (unsigned)r;
        retuning->counted = r == 0;
        return 1;
    }
    if (r > 0)
        retuning_take_on(retuning, device, &work);
    return r;
}

static void retuning_continue(void *data) {
    Retuning *retuning = data;

    for (unsigned i = 0; i < SLICE_PROBLEMS && !retuning->waiter.job; i++) {
        int r = retuning_step(retuning);

        if (r == -EAGAIN)
            break;
        if (r <= 0) {
            retuning_end(retuning, r);
            return;
        }
    }
    if (!retuning->waiter.job)
        retuning->call->wake(retuning->call);
}

static void on_progress(Waiter *waiter, const char *step) {
    Retuning *retuning = (Retuning *)waiter;

    progress_send(&retuning->progress, retuning->call, waiter->job, step);
}

static void on_finished(Waiter *waiter, int r, json_t *result) {
    Retuning *retuning = (Retuning *)waiter;

    if (r == -ECANCELED || r == -EROFS) {
        retuning_end(retuning, r);
        return;
    }
    if (r < 0) {
        retuning_report(retuning, r == -EBUSY ? "busy" : "failed", failure());
        return;
    }
    json_t *after = json_copy(result);
    json_object_del(after, "options");
    json_object_del(after, "candidates");
    json_object_set_new(retuning->change, "after", after);
    retuning_report(retuning, "tuned", NULL);
    /* At once, so that the worker is kept for the next problem. */
    if (!call_congested(retuning->call))
        retuning_continue(retuning);
}

static void on_abandoned(void *retuning) {
    retuning_free(retuning);
}

static int retuning_read(Retuning *retuning, json_t *parameters, uint64_t *ret_budget_ms) {
    const Config *config = &retuning->daemon->config;
    ProblemCursor *cursor = &retuning->measuring;

    retuning->parameters = json_incref(parameters);
    TRY_PARAMETER(device_ref_from_parameters(parameters, &cursor->ref));
    TRY_PARAMETER(field_string(parameters, "pattern", OPTIONAL, &cursor->pattern));
    TRY_PARAMETER(field_bool(parameters, "staleOnly", OPTIONAL, &cursor->stale_only));
    TRY_PARAMETER(field_bool(parameters, "catalogue", OPTIONAL, &cursor->catalogue));
    TRY_PARAMETER(field_bool(parameters, "dryRun", OPTIONAL, &retuning->dry_run));

    /* The call's budget is for all problems together, and the config's for each. */
    retuning->work = work_from_config(config, ORIGIN_RETUNE);
    TRY_PARAMETER(work_read_parameters(parameters, &retuning->work, ret_budget_ms));
    return 0;
}

static int check_any_device(const Daemon *daemon, const DeviceRef *ref) {
    const Survey *survey = &daemon->inventory.survey;
    int r = survey_fail_no_device(survey, ref);

    for (size_t i = 0; i < survey->n_devices && r < 0; i++)
        if (device_ref_matches(ref, &survey->devices[i]))
            r = device_check_tunable(&daemon->config, &survey->devices[i]);
    return r;
}

int method_retune(Daemon *daemon, Call *call, json_t *parameters) {
    CLEANUP(retuning_free) Retuning *retuning = calloc(1, sizeof *retuning);
    uint64_t budget_ms = 0;

    if (!retuning)
        return fail_memory();
    retuning->daemon = daemon;
    TRY(retuning_read(retuning, parameters, &budget_ms));
    if (!call_has_rescanned(daemon, call))
        return call_wait(call);
    TRY(check_any_device(daemon, &retuning->measuring.ref));
    if (!retuning->dry_run)
        TRY(store_check_writable(daemon->store));

    retuning->waiter = (Waiter){.progress = on_progress, .finished = on_finished};
    retuning->call = call;
    retuning->deadline_ns = budget_ms > 0 ? now_ns() + budget_ms * 1000000 : NO_DEADLINE;
    retuning->measuring.end = store_last_id(daemon->store);
    retuning->counting = retuning->measuring;
    return call_hold(call, (CallHolder){on_abandoned, retuning_continue, TAKE(retuning)});
}
