#include "tuner/measure/device_meter.h"

#include "client/library/launch/launch.h"
#include "tuner/measure/test_arrays.h"
#include "tuner/measure/transfer.h"
#include "tuner/worker/channel.h"

#include <time.h>

/* A sample holds as many passes as it takes to last this many ticks of the device's timer. */
#define LEAST_TICKS 16
#define MOST_PASSES_A_SAMPLE 256

#define SAMPLES_A_WAIT 16
#define CONVERSION_RUNS 3

struct Gauge {
    const Session *session;
    Programs *programs;
    Stage stage;
    const Request *request;
    ScalarValue scalars[MAX_SCALARS];
    unsigned passes_a_sample;
    RoundTrip *trip; /* for a workload with no kernel */
    bool whole;
};

/* One span a kernel, so that the host's pauses between them do not count. */
typedef struct {
    Span at[SAMPLES_A_WAIT][MAX_KERNELS];
} Spans;

static void spans_clear(Spans *spans) {
    for (size_t i = 0; i < SAMPLES_A_WAIT; i++)
        for (size_t k = 0; k < MAX_KERNELS; k++)
            span_clear(&spans->at[i][k]);
}

static void announce(const Plan *plan) {
    channel_send("trying", plan ? recipe_to_json(&plan->recipe) : json_null());
}

static const char *source_file(const Gauge *gauge) {
    const Request *request = gauge->request;

    return request->source_file ? request->source_file : request->workload->name;
}

/* Some drivers refuse everything after one kernel has faulted. */
static int blame(const Gauge *gauge, int result) {
    return result == -EIO && !stage_responds(&gauge->stage) ? -DEVICE_LOST : result;
}

static int compile(Gauge *gauge, const Plan *plan, cl_kernel ret[MAX_KERNELS]) {
    for (unsigned k = 0; k < plan->recipe.n_kernels; k++)
        TRY(programs_get(gauge->programs, plan, k, source_file(gauge), &ret[k]));
    return 0;
}

/* Enqueues up to SAMPLES_A_WAIT samples of that many passes each, and then waits once. */
static int run(Gauge *gauge, const Plan *plan, size_t n, unsigned passes, uint64_t *ret_ns) {
    __attribute__((cleanup(spans_clear))) Spans spans = {0};
    unsigned n_kernels = plan->recipe.n_kernels;
    cl_kernel kernels[MAX_KERNELS];

    TRY(compile(gauge, plan, kernels));
    for (size_t i = 0; i < n; i++) {
        if (i > 0)
            TRY(stage_set(&gauge->stage, plan));
        for (unsigned j = 0; j < passes * n_kernels; j++)
            TRY(launch(gauge->session->queue, kernels[j % n_kernels], plan, j % n_kernels,
                       gauge->stage.arrays, gauge->scalars,
                       &spans.at[i][passes > 1 ? 0 : j % n_kernels]));
    }
    for (size_t i = n; i-- > 0;) {
        uint64_t total_ns = 0, ns;

        for (unsigned k = n_kernels; k-- > 0; total_ns += ns)
            TRY(span_finish(&spans.at[i][k], &ns));
        ret_ns[i] = MAX(passes > 1 ? total_ns / passes : total_ns, 1);
    }
    return 0;
}

static int run_samples(Gauge *gauge, const Plan *plan, size_t n, uint64_t *ret_ns) {
    for (size_t done = 0; done < n; done += SAMPLES_A_WAIT) {
        TRY(stage_set(&gauge->stage, plan));
        TRY(run(gauge, plan, MIN(n - done, SAMPLES_A_WAIT), gauge->passes_a_sample, ret_ns + done));
    }
    return 0;
}

static int run_poisoned(Gauge *gauge, const Plan *plan, bool have_answers, uint64_t *ret_ns) {
    TRY(stage_set(&gauge->stage, plan));
    TRY(stage_poison(&gauge->stage, plan, have_answers));
    return run(gauge, plan, 1, 1, ret_ns);
}

static int run_checked(Gauge *gauge, const Plan *plan, uint64_t *ret_ns) {
    TRY(run_poisoned(gauge, plan, true, ret_ns));
    TRY(stage_compare(&gauge->stage, plan));
    return gauge->passes_a_sample > 1 ? run_samples(gauge, plan, 1, ret_ns) : 0;
}

static int run_adopted(Gauge *gauge, const Plan *plan) {
    uint64_t ns;

    TRY(run_poisoned(gauge, plan, false, &ns));
    TRY(stage_adopt(&gauge->stage, plan));
    for (gauge->passes_a_sample = 1;; gauge->passes_a_sample *= 2) {
        /* A first run is often slow, but not ten times so. */
        if (gauge->passes_a_sample == 1 && ns / 10 > LEAST_TICKS * gauge->session->timer_tick_ns)
            return 0;
        TRY(run_samples(gauge, plan, 1, &ns));
        if (ns * gauge->passes_a_sample >= LEAST_TICKS * gauge->session->timer_tick_ns ||
            gauge->passes_a_sample == MOST_PASSES_A_SAMPLE)
            return 0;
    }
}

static int meter_prepare(void *state, const Plan *plans, size_t n, bool guess) {
    Gauge *gauge = state;

    announce(NULL);
    return programs_prepare(gauge->programs, plans, n, guess, source_file(gauge));
}

static int meter_adopt(void *state, const Plan *plan) {
    Gauge *gauge = state;

    announce(NULL);
    TRY(stage_open(&gauge->stage, plan));
    if (gauge->trip)
        return 0;
    announce(plan);
    return blame(gauge, run_adopted(gauge, plan));
}

static int meter_sample(void *state, const Plan *plan, size_t n, uint64_t *ret_ns) {
    Gauge *gauge = state;

    announce(plan);
    if (!gauge->trip)
        return blame(gauge, run_samples(gauge, plan, n, ret_ns));
    for (size_t i = 0; i < n; i++) {
        TRY(round_trip_time(gauge->trip, plan, gauge->whole, &ret_ns[i]));
        ret_ns[i] = MAX(ret_ns[i], 1);
    }
    return 0;
}

static int meter_check(void *state, const Plan *plan, uint64_t *ret_ns) {
    Gauge *gauge = state;

    announce(plan);
    if (!gauge->trip)
        return blame(gauge, run_checked(gauge, plan, ret_ns));
    TRY(round_trip_verify(gauge->trip, plan, gauge->whole));
    return meter_sample(gauge, plan, 1, ret_ns);
}

/* The least of a few runs, since the first one compiles. */
static int meter_convert(void *state, const Plan *plan, uint64_t *ret_ns) {
    Gauge *gauge = state;
    uint64_t ns;

    announce(NULL);
    TRY(stage_set(&gauge->stage, plan));
    *ret_ns = UINT64_MAX;
    for (unsigned i = 0; i < CONVERSION_RUNS; i++) {
        TRY(stage_convert(&gauge->stage, plan, &ns));
        *ret_ns = MIN(*ret_ns, MAX(ns, 1));
    }
    return 0;
}

static int meter_copy(void *state, uint64_t bytes, size_t n, uint64_t *ret_ns) {
    Gauge *gauge = state;
    Format formats[MAX_ARRAYS];
    uint64_t largest = 0;

    announce(NULL);
    TRY(workload_formats(gauge->request->workload, &gauge->request->measured, formats));
    for (unsigned i = 0; i < gauge->request->workload->n_arrays; i++)
        largest = MAX(largest, format_packed_bytes(&formats[i]));
    for (size_t i = 0; i < n; i++) {
        TRY(stage_copy(&gauge->stage, bytes, largest, &ret_ns[i]));
        ret_ns[i] = MAX(ret_ns[i], 1);
    }
    return 0;
}

static int meter_use_whole(void *state, const Plan *plan) {
    Gauge *gauge = state;

    gauge->whole = plan != NULL;
    return plan && gauge->trip ? round_trip_verify(gauge->trip, plan, true) : 0;
}

static void meter_progress(void *state, const char *step, unsigned permille) {
    (void)state;
    channel_progress(step, permille);
}

static uint64_t meter_clock(void *state, uint64_t wait_ns) {
    const uint64_t second = 1000000000;

    (void)state;
    if (wait_ns > 0)
        nanosleep(&(struct timespec){wait_ns / second, wait_ns % second}, NULL);
    return now_ns();
}

int gauge_new(const Session *session, Programs *programs, Gauge **ret) {
    Gauge *gauge = calloc(1, sizeof *gauge);

    if (!gauge)
        return fail_memory();
    gauge->session = gauge->stage.session = session;
    gauge->programs = programs;
    *ret = gauge;
    return 0;
}

void gauge_free(Gauge *gauge) {
    if (!gauge)
        return;
    stage_clear(&gauge->stage);
    free(gauge);
}

int gauge_begin(Gauge *gauge, const Request *request, Meter *ret) {
    const Workload *workload = request->workload;
    Format formats[MAX_ARRAYS];

    programs_begin(gauge->programs, gauge->session);
    gauge->request = request;
    gauge->passes_a_sample = 1;
    gauge->whole = false;
    *ret = (Meter){meter_prepare, meter_adopt,    meter_check, meter_sample,    meter_convert,
                   meter_copy,    meter_progress, meter_clock, meter_use_whole, gauge};
    TRY(scalars_from_manifest(workload, gauge->scalars));
    TRY(workload_formats(workload, &request->measured, formats));
    if (workload->n_kernels == 0)
        TRY(round_trip_new(gauge->session->queue, &formats[workload->first_input], &gauge->trip));
    return 0;
}

/* Buffers stay for the next problem only while they are a small share of what may be used. */
void gauge_end(Gauge *gauge) {
    uint64_t budget_bytes = gauge->request->memory_budget_bytes;
    uint64_t usable_bytes =
        MIN(budget_bytes ? budget_bytes : UINT64_MAX, gauge->session->device.limits.memory_bytes);

    programs_end(gauge->programs);
    round_trip_free(TAKE(gauge->trip));
    stage_reset(&gauge->stage, usable_bytes / 8);
}
