/* The work that is wanted, and who waits for it. The scheduler does it. */
#pragma once

#include "daemon/devices/select.h"

#include <sys/queue.h>

#define MAX_JOBS 256

/* In order of precedence. */
typedef enum {
    ORIGIN_TUNE,
    ORIGIN_RECORDING,
    ORIGIN_PROBE,
    ORIGIN_RETUNE,
    ORIGIN_BACKGROUND,
    ORIGIN_CATALOGUE, /* policy auto's, from here on */
    ORIGIN_STALE,
    ORIGIN_QUERY,
    ORIGIN_COUNT
} Origin;

/* What to measure. queue_add() takes its own references to the JSON. */
typedef struct {
    Origin origin;
    uid_t uid;
    Problem problem;  /* with its source hash; unused for a probe or a recording */
    json_t *workload; /* a WorkloadText to store once it has tuned, or NULL */
    json_t *layouts;  /* to time in any case, or NULL */
    json_t *baseline; /* the Varlink type, or NULL */
    json_t *replay;   /* the worker's "recording", "only" and "tolerance", or NULL */
    bool keep;        /* the recording outlasts the job */
    bool every_layout, accept_noisy;
    unsigned effort;
    uint64_t budget_ms; /* 0: none */
} Work;

Work work_from_config(const Config *config, Origin origin);

/* Reads a method's effort, acceptNoisy and budgetMs. */
int work_read_parameters(const json_t *parameters, Work *work, uint64_t *ret_budget_ms);

typedef struct Job Job;

/* The callbacks may add work. None runs inside queue_add() or queue_leave(). */
typedef struct Waiter {
    void (*progress)(struct Waiter *waiter, const char *step);
    void (*kernel)(struct Waiter *waiter, json_t *result); /* only for a recording */
    /* `outcome` is the stored Result or Probe; or NULL, with a negative errno and failure(). */
    void (*finished)(struct Waiter *waiter, int r, json_t *outcome);
    Job *job; /* NULL unless it is waiting */
    LIST_ENTRY(Waiter) link;
} Waiter;

struct Job {
    TAILQ_ENTRY(Job) link;
    uint64_t id;
    Work work;
    Device device; /* as it was when the job was queued or started */
    LIST_HEAD(, Waiter) waiters;
    bool unattended; /* wanted even if nobody waits */

    bool running;
    unsigned permille, deferrals;
    uint64_t not_before_ms; /* on the event loop's clock */
    uint64_t awaited_scan;  /* set once its worker has found another driver than expected */
    json_t *crashes;        /* Candidates that took a worker down during this job */
    json_t *finished_cases; /* a recording's, as keys */
    unsigned crashes_in_a_row, dropped_cases;
};

typedef struct {
    TAILQ_HEAD(, Job) jobs;
    unsigned count;
    uint64_t last_id;
    void (*changed)(void *data);
    void *data;
} Queue;

void queue_init(Queue *queue, void (*changed)(void *data), void *data);

/* Joins an equal job for a twin of the device, or makes one. `waiter` and `ret` may be NULL. */
int queue_add(Queue *queue, const Device *device, const Work *work, Waiter *waiter, Job **ret);

/* Stops waiting, which cancels the job if nothing else wants it. */
void queue_leave(Queue *queue, Waiter *waiter);

/* Removes and frees the job, and tells its waiters. */
void queue_finish(Queue *queue, Job *job, int r, json_t *outcome);

/* Fails the job's waiters with `r` and failure(), and leaves the job queued. */
void job_fail_waiters(Job *job, int r);

/* Cancels each job that `matches`, or all if that is NULL. Returns how many. */
unsigned queue_cancel(Queue *queue, bool (*matches)(const Job *job, const void *context),
                      const void *context, const char *reason);

Job *queue_find(const Queue *queue, uint64_t id);

static inline bool job_is_automatic(const Job *job) {
    return job->work.origin >= ORIGIN_CATALOGUE;
}

/* Hashes of a problem on a model and driver. A family is everything but the extents. */
uint64_t family_key(const Device *device, const Problem *problem);
uint64_t problem_key(const Device *device, const Problem *problem);

/* "stencil u8x3 1920x1080", "recording" or "probe". */
const char *job_format(const Job *job, char ret[PROBLEM_TEXT_SIZE]);

/* Varlink type []Job, in the order in which they would run. */
json_t *queue_to_json(const Queue *queue);
