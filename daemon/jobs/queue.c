#include "daemon/jobs/queue.h"

#include <string.h>

static const char *const origin_names[ORIGIN_COUNT] = {
    "tune", "recording", "probe", "retune", "background", "catalogue", "stale", "query",
};

Work work_from_config(const Config *config, Origin origin) {
    return (Work){.origin = origin, .effort = config->effort, .budget_ms = config->time_budget_ms};
}

int work_read_parameters(const json_t *parameters, Work *work, uint64_t *ret_budget_ms) {
    TRY(field_enum(parameters, "effort", OPTIONAL, &effort_names, &work->effort));
    TRY(field_bool(parameters, "acceptNoisy", OPTIONAL, &work->accept_noisy));
    return field_u64(parameters, "budgetMs", OPTIONAL, 1, MAX_DURATION_MS, ret_budget_ms);
}

void queue_init(Queue *queue, void (*changed)(void *data), void *data) {
    *queue = (Queue){.changed = changed, .data = data};
    TAILQ_INIT(&queue->jobs);
}

static void queue_insert(Queue *queue, Job *job) {
    Job *later;

    TAILQ_FOREACH (later, &queue->jobs, link)
        if (later->work.origin > job->work.origin) {
            TAILQ_INSERT_BEFORE(later, job, link);
            return;
        }
    TAILQ_INSERT_TAIL(&queue->jobs, job, link);
}

static bool same_problem(const Problem *a, const Problem *b) {
    return strcmp(a->pattern, b->pattern) == 0 && strcmp(a->source_hash, b->source_hash) == 0 &&
           format_equal(&a->format, &b->format) &&
           memcmp(&a->accept, &b->accept, sizeof a->accept) == 0;
}

uint64_t family_key(const Device *device, const Problem *problem) {
    const unsigned format[] = {problem->format.type, problem->format.channels,
                               problem->format.shape.rank};
    uint64_t hash = hash_text(hash_text(HASH_START, device->model), device->driver);

    hash = hash_text(hash_text(hash, problem->pattern), problem->source_hash);
    hash = hash_bytes(hash, &problem->accept, sizeof problem->accept);
    return hash_bytes(hash, format, sizeof format);
}

uint64_t problem_key(const Device *device, const Problem *problem) {
    const Shape *shape = &problem->format.shape;

    return hash_bytes(family_key(device, problem), shape->extent, sizeof shape->extent);
}

static bool job_covers(const Job *job, const Device *device, const Work *work) {
    const Work *own = &job->work;

    if (!device_is_twin(&job->device, device) || own->replay || work->replay)
        return false;
    if (own->origin == ORIGIN_PROBE || work->origin == ORIGIN_PROBE)
        return own->origin == work->origin;
    if (!same_problem(&own->problem, &work->problem))
        return false;
    /* The policy is content with any measurement, and its own give way until they start. */
    if (work->origin >= ORIGIN_CATALOGUE || (job_is_automatic(job) && !job->running))
        return true;
    return own->effort == work->effort && own->budget_ms == work->budget_ms &&
           own->every_layout == work->every_layout && own->accept_noisy == work->accept_noisy &&
           (own->baseline == work->baseline || json_equal(own->baseline, work->baseline)) &&
           (own->layouts == work->layouts || json_equal(own->layouts, work->layouts));
}

static void job_set_work(Job *job, const Work *work) {
    json_incref(work->workload);
    json_incref(work->layouts);
    json_incref(work->replay);
    json_incref(work->baseline);
    json_decref(job->work.baseline);
    json_decref(job->work.replay);
    json_decref(job->work.workload);
    json_decref(job->work.layouts);
    job->work = *work;
}

static unsigned job_count_waiters(const Job *job) {
    const Waiter *waiter;
    unsigned count = 0;

    LIST_FOREACH (waiter, &job->waiters, link)
        count++;
    return count;
}

int queue_add(Queue *queue, const Device *device, const Work *work, Waiter *waiter, Job **ret) {
    Job *job;

    TAILQ_FOREACH (job, &queue->jobs, link)
        if (job_covers(job, device, work))
            break;
    if (job ? waiter && job_count_waiters(job) >= MAX_JOBS : queue->count >= MAX_JOBS)
        return fail(E2BIG,
                    "the queue is limited to %d problems; wait, or cancel some (see "
                    "`tunectl status`)",
                    MAX_JOBS);
    if (!job) {
        job = calloc(1, sizeof *job);
        if (!job)
            return fail_memory();
        job->id = ++queue->last_id;
        job->device = *device;
        job->crashes = json_array();
        job->finished_cases = json_array();
        job_set_work(job, work);
        queue_insert(queue, job);
        queue->count++;
    } else if (work->origin < job->work.origin) {
        if (!job->running)
            job->device = *device;
        job_set_work(job, work);
        TAILQ_REMOVE(&queue->jobs, job, link);
        queue_insert(queue, job);
    }

    if (waiter) {
        waiter->job = job;
        LIST_INSERT_HEAD(&job->waiters, waiter, link);
        job->not_before_ms = 0;
    } else
        job->unattended = true;
    if (ret)
        *ret = job;
    queue->changed(queue->data);
    return 0;
}

static void job_release_waiters(Job *job, int r, json_t *outcome) {
    /* A waiter's callback may fail at something else and so replace the sentence. */
    CLEANUP(free) char *sentence = strdup(failure());
    Waiter *waiter = LIST_FIRST(&job->waiters);

    LIST_INIT(&job->waiters);
    while (waiter) {
        Waiter *next = LIST_NEXT(waiter, link);

        if (sentence)
            failure_set("%s", sentence);
        waiter->job = NULL;
        waiter->finished(waiter, r, outcome);
        waiter = next;
    }
}

void job_fail_waiters(Job *job, int r) {
    job_release_waiters(job, r, NULL);
}

void queue_finish(Queue *queue, Job *job, int r, json_t *outcome) {
    TAILQ_REMOVE(&queue->jobs, job, link);
    queue->count--;
    job_release_waiters(job, r, outcome);
    job_set_work(job, &(Work){0});
    json_decref(job->crashes);
    json_decref(job->finished_cases);
    free(job);
    queue->changed(queue->data);
}

void queue_leave(Queue *queue, Waiter *waiter) {
    Job *job = TAKE(waiter->job);

    if (!job)
        return;
    LIST_REMOVE(waiter, link);
    if (LIST_EMPTY(&job->waiters) && !job->unattended)
        queue_finish(queue, job, -ECANCELED, NULL);
}

unsigned queue_cancel(Queue *queue, bool (*matches)(const Job *job, const void *context),
                      const void *context, const char *reason) {
    unsigned count = 0;

    for (Job *job = TAILQ_FIRST(&queue->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (!matches || matches(job, context)) {
            queue_finish(queue, job, fail(ECANCELED, "%s", reason), NULL);
            count++;
        }
    }
    return count;
}

Job *queue_find(const Queue *queue, uint64_t id) {
    Job *job;

    TAILQ_FOREACH (job, &queue->jobs, link)
        if (job->id == id)
            break;
    return job;
}

const char *job_format(const Job *job, char ret[PROBLEM_TEXT_SIZE]) {
    if (job->work.origin == ORIGIN_PROBE || job->work.origin == ORIGIN_RECORDING)
        return origin_names[job->work.origin];
    return problem_format(&job->work.problem, ret);
}

static json_t *job_to_json(const Job *job) {
    const char *waiting = job->deferrals > 0 ? "deferred" : "queued";
    char text[PROBLEM_TEXT_SIZE];

    return json_pack("{s:I,s:s,s:s,s:o,s:s,s:i}", "id", (json_int_t)job->id, "state",
                     job->running ? "running" : waiting, "problem", job_format(job, text),
                     "deviceName", text_to_json(job->device.name), "origin",
                     origin_names[job->work.origin], "permille", (int)job->permille);
}

json_t *queue_to_json(const Queue *queue) {
    json_t *list = json_array();
    size_t running = 0;
    const Job *job;

    TAILQ_FOREACH (job, &queue->jobs, link)
        json_array_insert_new(list, job->running ? running++ : json_array_size(list),
                              job_to_json(job));
    return list;
}
