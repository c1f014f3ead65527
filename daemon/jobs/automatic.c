#include "daemon/jobs/automatic.h"

#include "daemon/answers/answers.h"
#include "daemon/jobs/record.h"
#include "daemon/log.h"

#include <string.h>

/* Shares of the queue, which leave room for explicit jobs. */
#define MAX_BACKLOG_JOBS 128
#define MAX_QUERIED_JOBS 64
#define MAX_QUERIED_JOBS_PER_USER 32

/* A window that is being resized asks about one size after another. Only the latest few stay in
 * the queue, and each waits a moment in case it is replaced. */
#define MAX_SIZES_QUEUED 4
#define SETTLE_MS 1000

/* So that no user can keep a device busy, or fill the disk, by asking. */
#define ALLOWANCE_PROBLEMS 64
#define ALLOWANCE_REFILL_MS 60000

static bool is_enabled(const Automatic *automatic) {
    const Scheduler *scheduler = automatic->scheduler;

    return scheduler->config->policy == POLICY_AUTO && store_check_writable(scheduler->store) == 0;
}

static bool is_forbidden(const Job *job, const void *context) {
    const Scheduler *scheduler = context;
    const Config *config = scheduler->config;
    const Device *now = survey_find_id(&scheduler->inventory->survey, job->device.id);

    return device_is_ignored(config, &job->device) ||
           (job_is_automatic(job) && !device_is_tuned_unasked(config, now ? now : &job->device)) ||
           (job->work.origin == ORIGIN_CATALOGUE && !job->running); /* it is queued again */
}

void automatic_restart(Automatic *automatic) {
    Scheduler *scheduler = automatic->scheduler;

    queue_cancel(&scheduler->queue, is_forbidden, scheduler,
                 "the config now leaves this device alone");
    automatic->backlog = (ProblemCursor){.stale_only = true,
                                         .catalogue = true,
                                         .unasked = true,
                                         .end = store_last_id(scheduler->store)};
    automatic->has_backlog = is_enabled(automatic);
    automatic->n_remembered = 0;
    scheduler_wake(scheduler);
}

void automatic_refill(Automatic *automatic) {
    Scheduler *scheduler = automatic->scheduler;

    /* Its result is stale from the start, and came too late for the backlog of that change. */
    if (scheduler->outdated) {
        scheduler->outdated = false;
        automatic_restart(automatic);
    }
    while (automatic->has_backlog && scheduler->queue.count < MAX_BACKLOG_JOBS) {
        Work work = work_from_config(scheduler->config, ORIGIN_STALE);
        const Device *device;

        int r = problem_cursor_next(&automatic->backlog, scheduler->store,
                                    &scheduler->inventory->survey, scheduler->config, &device,
                                    &work.problem);
        if (r == -EAGAIN) {
            scheduler_wake(scheduler);
            return;
        }
        automatic->has_backlog = r > 0;
        if (automatic->backlog.entry > 0)
            work.origin = ORIGIN_CATALOGUE;
        if (r > 0 && (r = problem_pin_source(scheduler->store, &work.problem)) == 0)
            r = queue_add(&scheduler->queue, device, &work, NULL, NULL);
        if (r < 0)
            log_line("cannot queue a problem: %s", failure());
    }
}

static uint64_t *find_remembered(Automatic *automatic, uint64_t key) {
    for (size_t i = 0; i < MIN(automatic->n_remembered, REMEMBERED_QUERIES); i++)
        if (automatic->remembered[i] == key)
            return &automatic->remembered[i];
    return NULL;
}

static bool spend_allowance(Automatic *automatic, uid_t uid, uint64_t now_ms) {
    uint64_t *whole_ms = &automatic->allowance_whole_ms[uid % ALLOWANCES];

    if (*whole_ms >= now_ms + ALLOWANCE_PROBLEMS * ALLOWANCE_REFILL_MS)
        return false;
    *whole_ms = MAX(*whole_ms, now_ms) + ALLOWANCE_REFILL_MS;
    return true;
}

/* Whether one more queried problem may be queued, if need be in place of an earlier size. */
static bool make_room(Automatic *automatic, uint64_t family, uid_t uid, uint64_t now_ms) {
    Queue *queue = &automatic->scheduler->queue;
    unsigned queried = 0, own = 0, sizes = 0;
    Job *job, *oldest = NULL;

    TAILQ_FOREACH (job, &queue->jobs, link) {
        if (job->work.origin != ORIGIN_QUERY || job->running)
            continue;
        queried++;
        if (job->work.uid != uid)
            continue;
        own++;
        if (family_key(&job->device, &job->work.problem) == family && sizes++ == 0)
            oldest = job;
    }
    if (sizes < MAX_SIZES_QUEUED)
        return queried < MAX_QUERIED_JOBS && own < MAX_QUERIED_JOBS_PER_USER &&
               spend_allowance(automatic, uid, now_ms);

    uint64_t *remembered =
        find_remembered(automatic, problem_key(&oldest->device, &oldest->work.problem));
    if (remembered)
        *remembered = 0;
    queue_finish(queue, oldest, -ECANCELED, NULL);
    return true;
}

void automatic_note_query(Automatic *automatic, const Device *device, const Problem *problem,
                          uid_t uid) {
    Scheduler *scheduler = automatic->scheduler;
    Work work = work_from_config(scheduler->config, ORIGIN_QUERY);
    uint64_t now_ms = uv_now(scheduler->later.loop);
    Job *job;

    work.uid = uid;
    work.problem = *problem;
    if (!is_enabled(automatic) || !device_is_tuned_unasked(scheduler->config, device) ||
        problem_pin_source(scheduler->store, &work.problem) < 0)
        return;

    uint64_t key = problem_key(device, &work.problem);
    if (find_remembered(automatic, key) || problem_is_tuned(scheduler->store, problem, device) ||
        !make_room(automatic, family_key(device, &work.problem), uid, now_ms) ||
        queue_add(&scheduler->queue, device, &work, NULL, &job) < 0)
        return;
    automatic->remembered[automatic->n_remembered++ % REMEMBERED_QUERIES] = key;
    if (job->work.origin == ORIGIN_QUERY)
        job->not_before_ms = MAX(job->not_before_ms, now_ms + SETTLE_MS);
}
