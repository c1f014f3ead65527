#include "daemon/jobs/scheduler.h"

#include "daemon/answers/answers.h"
#include "daemon/jobs/record.h"
#include "daemon/jobs/replay.h"
#include "daemon/log.h"
#include "daemon/worker.h"

#include <string.h>

#define MAX_CRASHES 16 /* for one problem, or one case of a recording */
#define FIRST_DEFERRAL_MS 15000
#define MAX_DEFERRAL_DOUBLINGS 6

/* A device's worker. Its callbacks only take notes; scheduler_run() acts on them. */
typedef struct Runner {
    LIST_ENTRY(Runner) link;
    Scheduler *scheduler;
    Device device;
    Worker *worker; /* NULL once it has ended */
    bool leaving;
    uint64_t job_id; /* 0: idle. The job itself is gone if it was cancelled. */
    json_t *trying, *reply;
    json_t *kernels; /* a recording's results that are yet to be stored */
    char cause[128];
} Runner;

static void runner_free(Runner *runner) {
    LIST_REMOVE(runner, link);
    json_decref(runner->trying);
    json_decref(runner->reply);
    json_decref(runner->kernels);
    free(runner);
}

static void runner_dismiss(Runner *runner) {
    runner->leaving = true;
    if (runner->worker)
        worker_dismiss(runner->worker);
}

static void job_report_progress(Job *job, const json_t *progress) {
    const char *step = "";
    Waiter *waiter;

    field_string(progress, "step", OPTIONAL, &step);
    field_unsigned(progress, "permille", OPTIONAL, 0, 1000, &job->permille);
    LIST_FOREACH (waiter, &job->waiters, link)
        waiter->progress(waiter, step);
}

static void on_message(void *data, json_t *message) {
    Runner *runner = data;
    Job *job = queue_find(&runner->scheduler->queue, runner->job_id);
    json_t *progress = json_object_get(message, "progress");
    json_t *trying = json_object_get(message, "trying");
    json_t *kernel = json_object_get(message, "kernel");

    if (progress && job)
        job_report_progress(job, progress);
    if (kernel && job && job->work.replay) {
        json_array_append(runner->kernels, kernel);
        scheduler_wake(runner->scheduler);
    }
    if (trying || kernel) {
        json_decref(runner->trying);
        runner->trying = json_is_object(trying) ? json_incref(trying) : NULL;
    }
    if (!runner->reply && (json_object_get(message, "done") || json_object_get(message, "error"))) {
        runner->reply = json_incref(message);
        scheduler_wake(runner->scheduler);
    }
}

static bool scheduler_stopped(const Scheduler *scheduler) {
    return uv_is_closing((const uv_handle_t *)&scheduler->soon);
}

static void on_ended(void *data, const char *cause) {
    Runner *runner = data;

    runner->worker = NULL;
    runner->leaving = true;
    snprintf(runner->cause, sizeof runner->cause, "%s", cause);
    if (scheduler_stopped(runner->scheduler))
        runner_free(runner);
    else
        scheduler_wake(runner->scheduler);
}

static void job_log(const Job *job, const char *text) {
    char problem[PROBLEM_TEXT_SIZE];

    log_line("%s on %s: %s", job_format(job, problem), job->device.name, text);
}

static void scheduler_finish(Scheduler *scheduler, Job *job, int r, json_t *outcome) {
    job_log(job, r < 0 ? failure() : "measured");
    if (r >= 0)
        faults_forget(&scheduler->faults, &job->device, &job->work.problem);
    else if (r == -ENOEXEC && job->work.origin == ORIGIN_BACKGROUND)
        faults_note(&scheduler->faults, &job->device, &job->work.problem);
    queue_finish(&scheduler->queue, job, r, r < 0 ? NULL : outcome);
}

/* Those who wait are told. What nobody waits for is tried later, ever more rarely. */
static void scheduler_put_off(Scheduler *scheduler, Job *busy) {
    uint64_t delay_ms = (uint64_t)FIRST_DEFERRAL_MS << MIN(busy->deferrals, MAX_DEFERRAL_DOUBLINGS);
    Job *job;

    job_log(busy, failure());
    if (busy->unattended)
        log_line("leaving %s alone for %u s", busy->device.name, (unsigned)(delay_ms / 1000));
    job_fail_waiters(busy, -EBUSY);
    TAILQ_FOREACH (job, &scheduler->queue.jobs, link)
        if (strcmp(job->device.id, busy->device.id) == 0 && LIST_EMPTY(&job->waiters)) {
            job->deferrals++;
            job->not_before_ms = uv_now(scheduler->later.loop) + delay_ms;
        }
    if (!busy->unattended)
        queue_finish(&scheduler->queue, busy, -EBUSY, NULL);
}

static void runner_settle_reply(Runner *runner, Job *job) {
    Scheduler *scheduler = runner->scheduler;
    json_t *outcome = json_object_get(runner->reply, "done");

    if (outcome) {
        const Device *now = survey_find_id(&scheduler->inventory->survey, job->device.id);

        scheduler->outdated |= now && !device_is_twin(now, &runner->device);
        scheduler_finish(scheduler, job, job_record_outcome(job, scheduler->store, outcome),
                         outcome);
        return;
    }
    /* After a failure the driver's state is not to be trusted with another job. */
    runner_dismiss(runner);
    int r = worker_message_error(runner->reply);
    if (r == -EBUSY)
        scheduler_put_off(scheduler, job);
    else if (r == -ENODEV && job->awaited_scan == 0)
        job->awaited_scan = inventory_rescan(scheduler->inventory);
    else {
        if (r == -ENOEXEC && job->crashes_in_a_row > 0)
            job_explain_crash(job);
        /* If plain is among the avoided, one unlucky kill would fail this problem for ever. */
        if (!job->work.replay && (job->crashes_in_a_row > 0 || r == -ENOEXEC))
            store_forget_crashes(scheduler->store, &job->device, &job->work.problem);
        scheduler_finish(scheduler, job, r < 0 ? r : fail(EIO, "the worker gave no reason"), NULL);
    }
}

static void runner_settle_crash(Runner *runner, Job *job) {
    Scheduler *scheduler = runner->scheduler;

    if (runner->trying && job->work.origin != ORIGIN_PROBE) {
        job_record_crash(job, scheduler->store, runner->trying, runner->cause);
        failure_set("the worker %s on a candidate, which is skipped from now on", runner->cause);
        job_log(job, failure());
        if (job->crashes_in_a_row < MAX_CRASHES || replay_drop_case(job, runner->trying))
            return;
        failure_set("the worker %s, and %d candidates have now ended one%s", runner->cause,
                    MAX_CRASHES, job->work.replay ? "" : "; tune again to go on without them");
    } else
        failure_set("the worker %s; check %sthe kernel and the driver, and see the daemon's log",
                    runner->cause, job->work.baseline ? "the baseline's arguments and grid, " : "");
    scheduler_finish(scheduler, job, -EIO, NULL);
}

static void runner_store_kernels(Runner *runner) {
    Scheduler *scheduler = runner->scheduler;
    Job *job = queue_find(&scheduler->queue, runner->job_id);
    int r = 0;

    for (size_t i = 0; job && r >= 0 && i < json_array_size(runner->kernels); i++)
        r = replay_record_kernel(job, scheduler->store, json_array_get(runner->kernels, i));
    json_array_clear(runner->kernels);
    if (r < 0)
        scheduler_finish(scheduler, job, r, NULL);
}

/* A job that is not finished here stays queued, to start again in a fresh worker. */
static void runner_settle(Runner *runner) {
    Job *job = queue_find(&runner->scheduler->queue, runner->job_id);

    if (runner->job_id == 0)
        return;
    if (runner->worker && !runner->reply) {
        if (!job)
            worker_kill(runner->worker);
        return;
    }
    if (job && runner->scheduler->paused) {
        runner_dismiss(runner);
        return;
    }
    if (job) {
        job->running = false;
        job->permille = 0;
        (runner->reply ? runner_settle_reply : runner_settle_crash)(runner, job);
    }
    runner->job_id = 0;
    json_array_clear(runner->kernels);
    json_decref(TAKE(runner->trying));
    json_decref(TAKE(runner->reply));
}

/* Two drivers for one chip would disturb each other's timings. */
static bool share_hardware(const Device *a, const Device *b) {
    return strcmp(a->id, b->id) == 0 || (a->kind == DEVICE_CPU && b->kind == DEVICE_CPU) ||
           (a->location[0] && strcmp(a->location, b->location) == 0);
}

/* Whether the device is free. If so, *ret is its idle runner or NULL. */
static bool scheduler_claim(Scheduler *scheduler, const Device *device, Runner **ret) {
    Runner *runner;

    *ret = NULL;
    LIST_FOREACH (runner, &scheduler->runners, link) {
        if (!share_hardware(&runner->device, device))
            continue;
        if (runner->job_id != 0 || runner->leaving)
            return false;
        if (strcmp(runner->device.id, device->id) != 0 ||
            !device_is_twin(&runner->device, device)) {
            runner_dismiss(runner);
            return false;
        }
        *ret = runner;
    }
    return true;
}

static int runner_new(Scheduler *scheduler, const Device *device, const char *library,
                      Runner **ret) {
    CLEANUP(free) Runner *runner = calloc(1, sizeof *runner);

    if (!runner)
        return fail_memory();
    runner->scheduler = scheduler;
    runner->device = *device;
    TRY(worker_start(scheduler->later.loop, library, (WorkerOwner){on_message, on_ended, runner},
                     &runner->worker));
    runner->kernels = json_array();
    LIST_INSERT_HEAD(&scheduler->runners, runner, link);
    *ret = TAKE(runner);
    return 0;
}

static int scheduler_launch(Scheduler *scheduler, Job *job, const Device *device, Runner *runner) {
    json_auto_t *request = NULL;
    unsigned index;
    const Driver *driver = survey_driver(&scheduler->inventory->survey, device, &index);

    TRY(store_check_writable(scheduler->store));
    TRY(job_make_request(job, scheduler->store, scheduler->config, index, &request));
    if (!runner)
        TRY(runner_new(scheduler, device, driver->library, &runner));
    worker_send(runner->worker, TAKE(request), scheduler->config->worker_silence_ms);
    runner->job_id = job->id;
    job->running = true;
    return 0;
}

static void scheduler_try(Scheduler *scheduler, Job *job) {
    const Survey *survey = &scheduler->inventory->survey;
    const Device *device = survey_find_id(survey, job->device.id);
    Runner *runner;
    int r = 0;

    if (!device)
        r = survey_fail_no_device(survey, &(DeviceRef){.id = job->device.name});
    else if (scheduler_claim(scheduler, device, &runner)) {
        job->device = *device;
        if (job_is_automatic(job) && problem_is_tuned(scheduler->store, &job->work.problem, device))
            queue_finish(&scheduler->queue, job, 0, NULL);
        else
            r = scheduler_launch(scheduler, job, device, runner);
    }
    if (r < 0)
        scheduler_finish(scheduler, job, r, NULL);
}

static void on_later(uv_timer_t *timer) {
    scheduler_wake(timer->data);
}

static void scheduler_start_jobs(Scheduler *scheduler) {
    uint64_t now_ms = uv_now(scheduler->later.loop), next_ms = UINT64_MAX;

    for (Job *job = TAILQ_FIRST(&scheduler->queue.jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->running || job->awaited_scan > scheduler->inventory->scans_finished)
            continue;
        if (job->not_before_ms > now_ms)
            next_ms = MIN(next_ms, job->not_before_ms);
        else
            scheduler_try(scheduler, job);
    }
    if (next_ms != UINT64_MAX)
        uv_timer_start(&scheduler->later, on_later, next_ms - now_ms, 0);
}

static void scheduler_run(uv_idle_t *soon) {
    Scheduler *scheduler = soon->data;
    Runner *runner, *next;

    for (runner = LIST_FIRST(&scheduler->runners); runner; runner = next) {
        next = LIST_NEXT(runner, link);
        if (!scheduler->paused)
            runner_store_kernels(runner);
        runner_settle(runner);
        if (!runner->worker && runner->job_id == 0)
            runner_free(runner);
    }
    uv_idle_stop(soon);
    scheduler->refill(scheduler->data);
    if (!scheduler->paused)
        scheduler_start_jobs(scheduler);
    /* If the queue has just changed, an idle worker may yet get a job in the next round. */
    if (!uv_is_active((uv_handle_t *)soon))
        LIST_FOREACH (runner, &scheduler->runners, link)
            if (runner->job_id == 0)
                runner_dismiss(runner);
}

void scheduler_wake(Scheduler *scheduler) {
    if (!scheduler_stopped(scheduler))
        uv_idle_start(&scheduler->soon, scheduler_run);
}

static void on_queue_changed(void *scheduler) {
    scheduler_wake(scheduler);
}

void scheduler_start(Scheduler *scheduler, uv_loop_t *loop) {
    queue_init(&scheduler->queue, on_queue_changed, scheduler);
    uv_idle_init(loop, &scheduler->soon);
    uv_timer_init(loop, &scheduler->later);
    scheduler->soon.data = scheduler->later.data = scheduler;
}

void scheduler_stop(Scheduler *scheduler) {
    uv_close((uv_handle_t *)&scheduler->soon, NULL);
    uv_close((uv_handle_t *)&scheduler->later, NULL);
    queue_cancel(&scheduler->queue, NULL, NULL, "the daemon is stopping");
    faults_clear(&scheduler->faults);
    for (Runner *runner = LIST_FIRST(&scheduler->runners), *next; runner; runner = next) {
        next = LIST_NEXT(runner, link);
        if (runner->worker)
            worker_kill(runner->worker);
        else
            runner_free(runner);
    }
}
