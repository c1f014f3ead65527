#include "schema/workload/baseline.h"
#include "tuner/baseline/originals.h"
#include "tuner/search/statistics.h"
#include "tuner/worker/channel.h"

#include <math.h>
#include <string.h>

#define LEAST_TURNS 5
#define MOST_TURNS 40
#define RACE_NS 300000000

void baseline_free(Baseline *baseline) {
    if (!baseline)
        return;
    for (Original *original = baseline->originals;
         original < baseline->originals + baseline->n_originals; original++) {
        clReleaseKernel_at_exit(&original->kernel);
        for (unsigned i = 0; i < original->launch.argument_count; i++)
            if (original->launch.arguments[i].kind == ARGUMENT_SAMPLER && original->handles[i])
                clReleaseSampler(original->handles[i]);
    }
    mirrors_clear(baseline);
    recording_free(baseline->recording);
    json_decref(baseline->manifest);
    text_clear_at_exit(&baseline->description);
    free(baseline);
}

/* Each kernel is timed alone, as the workload's are. */
static int baseline_run(const Baseline *baseline, uint64_t *ret_ns) {
    *ret_ns = 0;
    for (const Original *original = baseline->originals;
         original < baseline->originals + baseline->n_originals; original++) {
        const KernelLaunch *launch = &original->launch;
        VariantGrid grid = {.dimensions = launch->dimensions};
        Span span = {0};
        cl_event event;
        uint64_t ns;

        for (unsigned axis = 0; axis < 3; axis++) {
            grid.offset[axis] = launch->offset[axis];
            grid.global[axis] = launch->global[axis];
            grid.local[axis] = launch->local[axis];
        }
        TRY(fail_within("the baseline's kernel", original->name,
                        kernel_enqueue(original->kernel, &grid, baseline->session->queue, launch,
                                       original->handles, (CommandEvents){.ret_event = &event})));
        span_add(&span, event);
        TRY(span_finish(&span, &ns));
        *ret_ns += ns;
    }
    *ret_ns = MAX(*ret_ns, 1);
    return 0;
}

static int fail_as_different(const Baseline *baseline) {
    static const char words[] = " where plain gave ";
    const char *cause = failure(), *cut = strstr(cause, words);

    return fail(
        ENOEXEC,
        "the kernel and its baseline (%s) disagree: %.*s where the baseline gave %s. Check the "
        "port's edges and scalars, and the baseline's arguments and grid; or give the "
        "manifest a \"range\" or \"tolerance\", or the baseline \"compare\": false",
        baseline_describe(baseline), (int)(cut ? (size_t)(cut - cause) : strlen(cause)), cause,
        cut ? cut + strlen(words) : "another");
}

static bool array_is_compared(const Baseline *baseline, unsigned array) {
    const WorkloadArray *declared = &baseline->plain.workload->arrays[array];

    return baseline->compare && baseline->mirrors[array].packed &&
           (declared->output || declared->in_place);
}

/* A baseline that shares no array with the port would be timed on other work. */
static int baseline_check_arrays(const Baseline *baseline) {
    for (unsigned i = 0; i < baseline->plain.workload->n_arrays; i++)
        if (baseline->compare ? array_is_compared(baseline, i)
                              : baseline->mirrors[i].packed != NULL)
            return 0;
    return fail(ENOEXEC,
                "the baseline takes none of the port's %s; %sname them in its \"arguments\"",
                baseline->compare ? "outputs" : "arrays",
                baseline->recording ? "tune with the recorded type and shape, or " : "");
}

/* Plain has just run on the set, and its output is the right answer so far. */
static int baseline_adopt(void *state, DataSet set) {
    Baseline *baseline = state;
    const Workload *workload = baseline->plain.workload;
    uint64_t ns;

    if (!baseline->compare)
        return 0;
    if (!set.widened)
        channel_send("trying", json_null());
    TRY(mirrors_reset(baseline, set, true));
    TRY(baseline_run(baseline, &ns));
    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (array_is_compared(baseline, i))
            TRY(mirror_read(baseline, i, baseline->arrays->right[i].buffer));
    int result = test_arrays_compare(baseline->arrays, &baseline->plain);
    return result == -EBADMSG ? fail_as_different(baseline) : result;
}

static void extents_print(Text *text, const uint64_t *extents, unsigned n) {
    for (unsigned axis = 0; axis < n; axis++)
        text_printf(text, "%s%llu", axis ? "x" : "", LLU(extents[axis]));
}

static void description_make(Baseline *baseline) {
    Text *text = &baseline->description;

    for (unsigned i = 0; i < baseline->n_originals; i++) {
        const KernelLaunch *launch = &baseline->originals[i].launch;

        text_printf(text, "%s%s over ", i ? ", then " : "", baseline->originals[i].name);
        extents_print(text, launch->global, launch->dimensions);
        text_printf(text, launch->local[0] ? " in groups of " : " in the driver's groups");
        extents_print(text, launch->local, launch->local[0] ? launch->dimensions : 0);
    }
}

int baseline_open(DeviceMeter *meter, const Request *request, const json_t *json, Baseline **ret) {
    CLEANUP(baseline_free) Baseline *baseline = calloc(1, sizeof *baseline);
    const Workload *workload = request->workload;

    if (!baseline)
        return fail_memory();
    if (workload->n_kernels == 0)
        return fail(EINVAL, "%s has no kernel to set against a baseline", workload->name);
    TRY(baseline_check(json));
    baseline->request = request;
    baseline->arrays = device_meter_arrays(meter);
    baseline->session = baseline->arrays->session;
    baseline->compare = !json_is_false(json_object_get(json, "compare"));
    baseline->manifest = workload->manifest ? json_loads(workload->manifest, 0, NULL) : NULL;
    TRY(plan_plain(workload, &request->measured, request->device, &baseline->plain));
    channel_progress("building the baseline", 0);
    int result = originals_open(baseline, json);
    if (result < 0)
        return fail(result == -ENOMEM ? ENOMEM : ENOEXEC, "the baseline: %s", failure());
    TRY(baseline_check_arrays(baseline));
    description_make(baseline);
    device_meter_set_reference(meter, baseline_adopt, baseline);
    *ret = TAKE(baseline);
    return 0;
}

int baseline_race(Baseline *baseline, const Meter *meter, const Plan *winner,
                  ResultTiming *timing) {
    const DataSet usual = {DATA_USUAL, false};
    uint64_t theirs[MOST_TURNS], ours[MOST_TURNS], pair[2];
    size_t n = 0;

    meter->progress(meter->state, "timing the baseline", 970);
    TRY(mirrors_reset(baseline, usual, true));
    /* Each runs twice in its turn, so that neither meets the caches as the other left them. */
    for (uint64_t end = now_ns() + RACE_NS; n < LEAST_TURNS || (n < MOST_TURNS && now_ns() < end);
         n++) {
        TRY(meter->sample(meter->state, winner, 2, pair));
        ours[n] = pair[1];
        channel_send("trying", json_null());
        for (unsigned run = 0; run < 2; run++) {
            TRY(mirrors_reset(baseline, usual, false));
            TRY(baseline_run(baseline, &theirs[n]));
        }
    }
    Estimate gain = estimate_ratio(theirs, ours, n);
    timing->baseline_ns = MAX(llround(gain.value * (double)timing->time_ns), 1);
    timing->baseline_low_ns = llround(gain.low * (double)timing->time_ns);
    timing->baseline_high_ns = llround(gain.high * (double)timing->time_ns);
    return 0;
}

const char *baseline_describe(const Baseline *baseline) {
    return baseline->description.bytes ? baseline->description.bytes : "";
}

bool baseline_was_compared(const Baseline *baseline) {
    return baseline->compare;
}
