/* Tune. A pipeline takes two rounds: every stage on its own, then each stage again in any leading
 * layout that it has not timed. */
#include "daemon/answers/answers.h"
#include "daemon/methods/methods.h"
#include "daemon/methods/progress.h"
#include "schema/workload/baseline.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    Waiter waiter; /* first, so that it leads back here */
    Daemon *daemon;
    Call *call; /* NULL if nobody waits */
    Device device;
    Question question;
    Work work;
    json_t *workloads[MAX_STAGES]; /* each stage's submitted text, or NULL */
    json_t *baseline;              /* or NULL */
    unsigned step;                 /* round * stages + stage */
    Progress progress;
} Tuning;

static void tuning_free(Tuning *tuning) {
    queue_leave(&tuning->daemon->scheduler.queue, &tuning->waiter);
    for (size_t i = 0; i < MAX_STAGES; i++)
        json_decref(tuning->workloads[i]);
    json_decref(tuning->baseline);
    free(tuning);
}
DEFINE_CLEANUP(Tuning *, tuning_free)

/* Refuses at once what no worker could measure. */
static int stage_bind(Problem *problem, const Workload *workload) {
    Format formats[MAX_ARRAYS];

    TRY(workload_check_scalars(workload));
    TRY(workload_check_kernels(workload, &problem->format));
    memcpy(problem->source_hash, workload->hash, HASH_TEXT_SIZE);
    return workload_formats(workload, &problem->format, formats);
}

static int tuning_take_workload(Tuning *tuning, json_t *text) {
    const Workload *workload;
    bool used = false;

    TRY_PARAMETER(workload_text_from_json(text, &(WorkloadText){0}));
    TRY(store_parse_workload(tuning->daemon->store, text, "", &workload));
    for (unsigned i = 0; i < tuning->question.n_stages; i++) {
        Problem *problem = &tuning->question.stages[i].problem;

        if (tuning->workloads[i] || strcmp(problem->pattern, workload->name) != 0 ||
            (problem->source_hash[0] && strcmp(problem->source_hash, workload->hash) != 0))
            continue;
        TRY(stage_bind(problem, workload));
        tuning->workloads[i] = json_incref(text);
        used = true;
    }
    if (!used)
        return fail(EINVAL,
                    "the workload \"%s\" (source %s) is not one that the problem or the "
                    "pipeline names; set the pattern to it",
                    workload->name, workload->hash);
    return 0;
}

static int tuning_read(Tuning *tuning, const json_t *parameters) {
    json_t *texts = NULL, *text;
    size_t n;

    TRY_PARAMETER(field_object(parameters, "problem", REQUIRED, &(json_t *){NULL}));
    TRY_PARAMETER(field_array(parameters, "workloads", OPTIONAL, &texts));
    tuning->work = work_from_config(&tuning->daemon->config, ORIGIN_TUNE);
    TRY_PARAMETER(work_read_parameters(parameters, &tuning->work, &tuning->work.budget_ms));
    TRY(question_from_json(parameters, &tuning->question));
    json_array_foreach (texts, n, text)
        TRY(tuning_take_workload(tuning, text));

    for (unsigned i = 0; i < tuning->question.n_stages; i++) {
        Problem *problem = &tuning->question.stages[i].problem;
        const Workload *workload;

        if (tuning->workloads[i])
            continue;
        TRY(store_find_workload(tuning->daemon->store, problem->pattern, problem->source_hash,
                                &workload));
        TRY(stage_bind(problem, workload));
    }
    return 0;
}

static int tuning_read_baseline(Tuning *tuning, const Call *call, const json_t *parameters) {
    json_t *baseline = NULL;

    TRY_PARAMETER(field_object(parameters, "baseline", OPTIONAL, &baseline));
    if (!baseline)
        return 0;
    TRY_PARAMETER(field_blame("baseline", baseline_check(baseline)));
    if (json_is_string(json_object_get(baseline, "recording")) && call->uid != geteuid())
        return fail(EPERM, "a recording is private, and this daemon is another user's; use a "
                           "daemon of your own (tunectl --user)");
    tuning->baseline = json_incref(baseline);
    return 0;
}

/* The first stage that came with its source, or else the first. */
static unsigned tuning_baseline_stage(const Tuning *tuning) {
    for (unsigned i = 0; i < tuning->question.n_stages; i++)
        if (tuning->workloads[i])
            return i;
    return 0;
}

static bool tuning_may_be_refused(const Tuning *tuning) {
    const Scheduler *scheduler = &tuning->daemon->scheduler;

    for (unsigned i = 0; i < tuning->question.n_stages; i++)
        if (faults_check(&scheduler->faults, &tuning->device, &tuning->question.stages[i].problem))
            return true;
    return scheduler->queue.count >= MAX_JOBS;
}

/* A source that displaces none is stored at once: its results may have been imported already. */
static int tuning_store_new_names(const Tuning *tuning) {
    Store *store = tuning->daemon->store;
    const Workload *known;

    for (unsigned i = 0; i < tuning->question.n_stages; i++) {
        const Problem *problem = &tuning->question.stages[i].problem;

        if (tuning->workloads[i] &&
            store_find_workload(store, problem->pattern, "", &known) == -ENOENT)
            TRY(store_put_workload(store, tuning->workloads[i], problem->source_hash));
    }
    return 0;
}

static unsigned tuning_steps(const Tuning *tuning) {
    return tuning->question.n_stages * (tuning->question.n_stages > 1 ? 2 : 1);
}

/* Queues the next step that has anything to measure. Returns 0 if there is none. */
static int tuning_advance(Tuning *tuning) {
    const Question *question = &tuning->question;
    Store *store = tuning->daemon->store;

    for (; tuning->step < tuning_steps(tuning); tuning->step++, tuning->progress.skipped++) {
        unsigned stage = tuning->step % MAX(question->n_stages, 1);
        json_auto_t *layouts = NULL;
        Work work = tuning->work;

        work.problem = question->stages[stage].problem;
        work.workload = tuning->workloads[stage];
        work.baseline = stage == tuning_baseline_stage(tuning) ? tuning->baseline : NULL;
        work.every_layout = question->n_stages > 1;
        if (tuning->step >= question->n_stages) {
            TRY(pipeline_share_layouts(store, question, stage, &tuning->device, &layouts));
            work.layouts = layouts;
            if (!layouts)
                continue;
        } else if (work.origin == ORIGIN_BACKGROUND &&
                   problem_is_tuned(store, &work.problem, &tuning->device))
            continue;
        if (work.origin == ORIGIN_BACKGROUND)
            TRY(faults_check(&tuning->daemon->scheduler.faults, &tuning->device, &work.problem));

        /* A job that needs no sequel and has no caller stands by itself, and outlasts a busy
         * device. */
        bool alone = !tuning->call && question->n_stages == 1;
        TRY(queue_add(&tuning->daemon->scheduler.queue, &tuning->device, &work,
                      alone ? NULL : &tuning->waiter, NULL));
        if (alone)
            return 0;
        tuning->progress.done = tuning->step;
        progress_send(&tuning->progress, tuning->call, tuning->waiter.job, "queued");
        return 1;
    }
    return 0;
}

static int tuning_reply(Tuning *tuning, Call *call) {
    json_t *answer;
    Source source;

    TRY(answer_question(tuning->daemon->store, &tuning->question, &tuning->device, NULL, &answer,
                        &source));
    return call_reply(call, json_pack("{s:o}", "answer", answer));
}

static void on_progress(Waiter *waiter, const char *step) {
    Tuning *tuning = (Tuning *)waiter;

    progress_send(&tuning->progress, tuning->call, waiter->job, step);
}

static void on_finished(Waiter *waiter, int r, json_t *result) {
    Tuning *tuning = (Tuning *)waiter;

    if (result) {
        /* The driver may have changed while the job was queued, or a twin may have run it. */
        const char *driver = json_string_value(json_object_get(result, "driver"));

        snprintf(tuning->device.driver, sizeof tuning->device.driver, "%s", driver);
        tuning->step++;
        r = tuning_advance(tuning);
    }
    if (r > 0)
        return;
    if (r == 0 && tuning->call)
        r = tuning_reply(tuning, tuning->call);
    if (r < 0 && tuning->call)
        call_fail(tuning->call, r);
    tuning_free(tuning);
}

static void on_abandoned(void *tuning) {
    tuning_free(tuning);
}

int method_tune(Daemon *daemon, Call *call, json_t *parameters) {
    CLEANUP(tuning_free) Tuning *tuning = calloc(1, sizeof *tuning);
    const Device *device;
    bool background = false;

    if (!tuning)
        return fail_memory();
    tuning->daemon = daemon;
    TRY_PARAMETER(field_bool(parameters, "background", OPTIONAL, &background));
    TRY(tuning_read(tuning, parameters));
    TRY(tuning_read_baseline(tuning, call, parameters));
    int r = call_select_device(daemon, call, parameters, &device);
    if (r <= 0)
        return r;

    tuning->waiter = (Waiter){.progress = on_progress, .finished = on_finished};
    tuning->call = background || call->oneway ? NULL : call;
    tuning->device = *device;
    tuning->work.origin = background ? ORIGIN_BACKGROUND : ORIGIN_TUNE;
    tuning->progress.total = tuning_steps(tuning);
    if (background && !tuning_may_be_refused(tuning))
        TRY(tuning_store_new_names(tuning));
    TRY(tuning_advance(tuning));
    if (tuning->call)
        return call_hold(call, (CallHolder){.abandoned = on_abandoned, .data = TAKE(tuning)});

    TRY(tuning_reply(tuning, call));
    if (tuning->waiter.job)
        tuning = NULL; /* on_finished() has it now */
    return 0;
}
