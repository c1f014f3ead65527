#include "tuner/measure/device_meter.h"

#include "client/library/launch/launch.h"
#include "tuner/measure/ceiling.h"
#include "tuner/measure/further_data.h"
#include "tuner/measure/transfer.h"
#include "tuner/worker/channel.h"

/* A sample holds as many passes as it takes to last this many ticks of the device's timer. */
#define LEAST_TICKS 16
#define MOST_PASSES_A_SAMPLE 256

#define SAMPLES_A_WAIT 16
#define CONVERSION_RUNS 3
#define SHARE_RUNS 3

struct DeviceMeter {
    const Session *session;
    Programs *programs;
    TestArrays arrays;
    Ceiling ceiling;
    const Request *request;
    ScalarValue scalars[MAX_SCALARS];
    unsigned passes_a_sample;
    RoundTrip *trip; /* for a workload with no kernel */
    bool whole;
    FurtherData further;
    ReferenceFunction *reference;
    void *reference_state;
    uint64_t kernel_ns[MAX_KERNELS]; /* in the latest sample */
    char doubt[DOUBT_SIZE];
    bool shares_times; /* the driver gives each command its whole batch's start and end */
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

/* Some drivers refuse everything after one kernel has faulted. */
static int blame(const DeviceMeter *self, int result) {
    return result == -EIO && !test_arrays_responds(&self->arrays) ? -DEVICE_LOST : result;
}

static int compile(DeviceMeter *self, const Plan *plan, cl_kernel ret[MAX_KERNELS]) {
    for (unsigned k = 0; k < plan->recipe.n_kernels; k++)
        TRY(programs_get(self->programs, plan, k, &ret[k]));
    return 0;
}

/* Returns 1 if both began at the same moment. They have ended. */
static int spans_share_start(const Span *a, const Span *b) {
    cl_ulong starts[2];

    for (unsigned i = 0; i < 2; i++)
        TRY(opencl_check(clGetEventProfilingInfo((i ? b : a)->first, CL_PROFILING_COMMAND_START,
                                                 sizeof *starts, &starts[i], NULL),
                         "reading a command's start"));
    return starts[0] == starts[1];
}

/* Enqueues up to SAMPLES_A_WAIT samples of that many passes each, and then waits once. Where a
 * batch shares its times, each sample is a batch of its own. */
static int run(DeviceMeter *self, const Plan *plan, size_t n, unsigned passes, uint64_t *ret_ns) {
    __attribute__((cleanup(spans_clear))) Spans spans = {0};
    cl_command_queue queue = self->session->queue;
    unsigned n_kernels = plan->recipe.n_kernels;
    bool one_span = passes > 1 || self->shares_times;
    cl_kernel kernels[MAX_KERNELS];

    TRY(compile(self, plan, kernels));
    for (size_t i = 0; i < n; i++) {
        if (i > 0)
            TRY(test_arrays_set(&self->arrays, plan));
        if (self->shares_times)
            TRY(opencl_check(clFinish(queue), "waiting for the inputs"));
        for (unsigned j = 0; j < passes * n_kernels; j++)
            TRY(launch(queue, kernels[j % n_kernels], plan, j % n_kernels, self->arrays.arrays,
                       self->scalars, &spans.at[i][one_span ? 0 : j % n_kernels]));
        if (self->shares_times || i == n - 1)
            TRY(opencl_check(clFinish(queue), "running the kernel"));
    }
    for (size_t i = 1; !self->shares_times && i < n; i++) {
        int shared = spans_share_start(&spans.at[i - 1][0], &spans.at[i][0]);

        TRY(shared);
        self->shares_times = shared;
        if (shared)
            return run(self, plan, n, passes, ret_ns);
    }
    for (size_t i = 0; i < n; i++) {
        uint64_t total_ns = 0;

        for (unsigned k = 0; k < n_kernels; total_ns += self->kernel_ns[k++])
            TRY(span_finish(&spans.at[i][k], &self->kernel_ns[k]));
        ret_ns[i] = MAX(total_ns / MAX(passes, 1), 1);
    }
    return 0;
}

static int run_samples(DeviceMeter *self, const Plan *plan, size_t n, uint64_t *ret_ns) {
    for (size_t done = 0; done < n; done += SAMPLES_A_WAIT) {
        TRY(test_arrays_set(&self->arrays, plan));
        TRY(run(self, plan, MIN(n - done, SAMPLES_A_WAIT), self->passes_a_sample, ret_ns + done));
    }
    return 0;
}

static int run_poisoned(DeviceMeter *self, const Plan *plan, bool have_answers, uint64_t *ret_ns) {
    TRY(test_arrays_set(&self->arrays, plan));
    TRY(test_arrays_poison(&self->arrays, plan, have_answers));
    return run(self, plan, 1, 1, ret_ns);
}

/* A driver may compile at a first launch. After the filling of a total, that would be timed. */
static bool first_run_misleads(const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++)
        if (plan->workload->arrays[i].total)
            return true;
    return false;
}

static int run_checked(DeviceMeter *self, const Plan *plan, uint64_t *ret_ns) {
    TRY(run_poisoned(self, plan, true, ret_ns));
    TRY(test_arrays_compare(&self->arrays, plan));
    return self->passes_a_sample > 1 || first_run_misleads(plan)
               ? run_samples(self, plan, 1, ret_ns)
               : 0;
}

/* What the daemon is told to blame if plain does not survive floats outside 0..1. Kernels have no
 * transfers, so it is no candidate's recipe. */
static Recipe widened_marker(const Plan *plain) {
    Recipe marker = plain->recipe;

    marker.pinned = true;
    return marker;
}

static int adopt_set(void *state, const Plan *plain, DataSet set, uint64_t *ret_ns) {
    DeviceMeter *self = state;
    Recipe blamed = set.widened ? widened_marker(plain) : plain->recipe;

    channel_send("trying", recipe_to_json(&blamed));
    test_arrays_use(&self->arrays, set);
    TRY(run_poisoned(self, plain, false, ret_ns));
    TRY(test_arrays_adopt(&self->arrays, plain));
    return self->reference ? self->reference(self->reference_state, set) : 0;
}

static int run_adopted(DeviceMeter *self, const Plan *plan) {
    TRY(further_data_start(&self->further, plan));

    uint64_t ns = self->further.usual_ns;
    for (self->passes_a_sample = 1;; self->passes_a_sample *= 2) {
        /* A first run is often slow, but not ten times so. */
        if (self->passes_a_sample == 1 && ns / 10 > LEAST_TICKS * self->session->timer_tick_ns)
            return 0;
        TRY(run_samples(self, plan, 1, &ns));
        if (ns * self->passes_a_sample >= LEAST_TICKS * self->session->timer_tick_ns ||
            self->passes_a_sample == MOST_PASSES_A_SAMPLE)
            return 0;
    }
}

static int meter_prepare(void *state, const Plan *plans, size_t n, bool guess) {
    DeviceMeter *self = state;

    announce(NULL);
    return programs_prepare(self->programs, plans, n, guess);
}

static size_t meter_next_compiled(void *state, const Plan *plans, size_t n, uint64_t wait_ns) {
    announce(NULL);
    return programs_next_compiled(((DeviceMeter *)state)->programs, plans, n, wait_ns);
}

static int meter_adopt(void *state, const Plan *plan) {
    DeviceMeter *self = state;

    announce(NULL);
    TRY(test_arrays_open(&self->arrays, plan));
    if (self->trip)
        return 0;
    return blame(self, run_adopted(self, plan));
}

static int meter_use_further(void *state, const Plan *plain, unsigned index) {
    DeviceMeter *self = state;
    int used = self->trip ? 0 : blame(self, further_data_use(&self->further, plain, index));

    if (used == 0) {
        test_arrays_use(&self->arrays, (DataSet){DATA_USUAL, false});
        further_data_doubt(&self->further, plain->workload, self->doubt);
    }
    return used;
}

static int meter_sample(void *state, const Plan *plan, size_t n, uint64_t *ret_ns) {
    DeviceMeter *self = state;

    announce(plan);
    if (!self->trip)
        return blame(self, run_samples(self, plan, n, ret_ns));
    for (size_t i = 0; i < n; i++) {
        TRY(round_trip_time(self->trip, plan, self->whole, &ret_ns[i]));
        ret_ns[i] = MAX(ret_ns[i], 1);
    }
    return 0;
}

static int meter_check(void *state, const Plan *plan, uint64_t *ret_ns) {
    DeviceMeter *self = state;

    announce(plan);
    if (!self->trip)
        return blame(self, run_checked(self, plan, ret_ns));
    TRY(round_trip_verify(self->trip, plan, self->whole));
    return meter_sample(self, plan, 1, ret_ns);
}

/* The least of a few runs, since the first one compiles. */
static int meter_convert(void *state, const Plan *plan, uint64_t *ret_ns) {
    DeviceMeter *self = state;
    uint64_t ns;

    announce(NULL);
    TRY(test_arrays_set(&self->arrays, plan));
    *ret_ns = UINT64_MAX;
    for (unsigned i = 0; i < CONVERSION_RUNS; i++) {
        TRY(test_arrays_convert(&self->arrays, plan, &ns));
        *ret_ns = MIN(*ret_ns, MAX(ns, 1));
    }
    return 0;
}

static int meter_copy(void *state, Traffic traffic, size_t n, uint64_t *ret_ns) {
    DeviceMeter *self = state;
    Format formats[MAX_ARRAYS];
    CeilingBuffers buffers = {0};

    announce(NULL);
    TRY(workload_formats(self->request->workload, &self->request->measured, formats));
    for (unsigned i = 0; i < self->request->workload->n_arrays; i++)
        buffers.size_bytes = MAX(buffers.size_bytes, format_packed_bytes(&formats[i]));
    TRY(test_arrays_lend(&self->arrays, self->request->workload, buffers.size_bytes, &buffers.from,
                         &buffers.to));
    /* A driver whose batches share their times copies on the host, which says nothing of the
     * device. On a CPU the driver's copy may use one core, where kernels use all. */
    bool by_kernel = self->shares_times || (self->session->runs_on_host && !self->trip);
    for (size_t i = 0; i < n; i++) {
        uint64_t driver_ns = UINT64_MAX, kernel_ns = UINT64_MAX;

        if (!self->shares_times)
            TRY(ceiling_time_copy(&self->ceiling, buffers, traffic, &driver_ns));
        if (by_kernel)
            TRY(ceiling_time_kernel(&self->ceiling, buffers, traffic, self->shares_times,
                                    &kernel_ns));
        ret_ns[i] = MAX(MIN(driver_ns, kernel_ns), 1);
    }
    return 0;
}

static int meter_use_whole(void *state, const Plan *plan) {
    DeviceMeter *self = state;

    self->whole = plan != NULL;
    return plan && self->trip ? round_trip_verify(self->trip, plan, true) : 0;
}

static void meter_progress(void *state, const char *step, unsigned permille) {
    (void)state;
    channel_progress(step, permille);
}

int device_meter_new(const Session *session, Programs *programs, DeviceMeter **ret) {
    DeviceMeter *self = calloc(1, sizeof *self);

    if (!self)
        return fail_memory();
    self->session = self->arrays.session = self->ceiling.session = session;
    self->programs = programs;
    *ret = self;
    return 0;
}

void device_meter_free(DeviceMeter *self) {
    if (!self)
        return;
    test_arrays_clear(&self->arrays);
    ceiling_clear(&self->ceiling);
    free(self);
}

int device_meter_begin(DeviceMeter *self, const Request *request, Meter *ret) {
    const Workload *workload = request->workload;
    Format formats[MAX_ARRAYS];

    programs_begin(self->programs, self->session);
    self->request = request;
    self->passes_a_sample = 1;
    self->whole = false;
    *ret = (Meter){meter_prepare, meter_next_compiled, meter_adopt,       meter_check,
                   meter_sample,  meter_convert,       meter_copy,        meter_progress,
                   host_clock,    meter_use_whole,     meter_use_further, self};
    self->further = (FurtherData){.arrays = &self->arrays, .adopt = adopt_set, .state = self};
    for (size_t i = 0; i < request->n_avoided; i++)
        self->further.keep_to_range |= request->avoided[i].recipe.pinned;
    TRY(scalars_from_manifest(workload, self->scalars));
    TRY(workload_formats(workload, &request->measured, formats));
    if (workload->n_kernels == 0)
        TRY(round_trip_new(self->session->queue, &formats[workload->first_input], &self->trip));
    return 0;
}

/* Buffers stay for the next problem only while they are a small share of what may be used. */
void device_meter_end(DeviceMeter *self) {
    uint64_t budget_bytes = self->request->memory_budget_bytes;
    uint64_t usable_bytes =
        MIN(budget_bytes ? budget_bytes : UINT64_MAX, self->session->device.limits.memory_bytes);

    self->reference = NULL;
    programs_end(self->programs);
    round_trip_free(TAKE(self->trip));
    further_data_clear(&self->further);
    test_arrays_reset(&self->arrays, usable_bytes / 8);
}

const char *device_meter_doubt(const DeviceMeter *self) {
    return self->doubt;
}

void device_meter_set_reference(DeviceMeter *self, ReferenceFunction *reference, void *state) {
    self->reference = reference;
    self->reference_state = state;
}

TestArrays *device_meter_arrays(DeviceMeter *self) {
    return &self->arrays;
}

int device_meter_shares(DeviceMeter *self, const Plan *plan, double ret[MAX_KERNELS]) {
    double total = 0;
    uint64_t ns;

    if (self->passes_a_sample > 1 || self->shares_times)
        return 0;
    for (unsigned run = 0; run < SHARE_RUNS; run++) {
        TRY(meter_sample(self, plan, 1, &ns));
        for (unsigned k = 0; k < plan->recipe.n_kernels; k++)
            ret[k] =
                run == 0 ? (double)self->kernel_ns[k] : MIN(ret[k], (double)self->kernel_ns[k]);
    }
    for (unsigned k = 0; k < plan->recipe.n_kernels; k++)
        total += ret[k];
    for (unsigned k = 0; total > 0 && k < plan->recipe.n_kernels; k++)
        ret[k] /= total;
    return total > 0;
}
