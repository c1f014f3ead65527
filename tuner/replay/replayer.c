#include "tuner/replay/replayer.h"

#include "schema/base/text.h"
#include "tuner/replay/kernel_search.h"
#include "tuner/replay/original.h"
#include "tuner/replay/texels.h"
#include "tuner/worker/channel.h"

#include <string.h>

#define MOST_OTHER_SCALARS 3
#define MAX_DATA_SETS (1 + MOST_OTHER_SCALARS + RECORDING_MAX_SNAPSHOTS)
#define MAX_CONVERSIONS 64
#define LEAST_TICKS 3

typedef struct {
    const RecordedSnapshot *snapshot;
    const KernelLaunch *launch;
    bool made_up;
} DataSet;

typedef struct {
    unsigned argument;
    MemoryLayout layout;
    ConversionTime time;
} TimedConversion;

struct Replayer {
    const ReplayTools *tools;
    const RecordedCase *recorded;
    const char *key;
    KernelAnalysis analysis;
    KernelFacts facts;
    cl_kernel original;

    DataSet sets[MAX_DATA_SETS];
    unsigned n_sets;
    Memories *memories;
    const DataSet *loaded;
    bool proves; /* the loaded data */

    DerivedVariant *variants[2 * KERNEL_MAX_CANDIDATES];
    size_t n_variants;
    TimedConversion conversions[MAX_CONVERSIONS];
    size_t n_conversions;
};

static const OrdinaryRecipe unchanged;

/* What the daemon is told before each risk, and hands to the next worker if this one ends. */
static json_t *risk_new(const Replayer *self, const char *doing, const OrdinaryRecipe *recipe) {
    return json_pack("{ss ss so*}", "case", self->key, "doing", doing, "recipe",
                     recipe ? ordinary_recipe_to_json(recipe) : NULL);
}

/* Why an earlier worker ended over this, or NULL. */
static const char *risk_outcome(const Replayer *self, const json_t *risk) {
    json_t *crash;
    size_t i;

    json_array_foreach (self->tools->avoid, i, crash)
        if (json_equal(json_object_get(crash, "recipe"), risk)) {
            const char *reason = json_string_value(json_object_get(crash, "reason"));

            return reason ? reason : "it crashed or hung earlier";
        }
    return NULL;
}

static int risk_take(const Replayer *self, const char *doing, const OrdinaryRecipe *recipe) {
    json_auto_t *risk = risk_new(self, doing, recipe);
    const char *outcome = risk_outcome(self, risk);

    if (outcome)
        return fail(ECANCELED, "%s while %s", outcome, doing);
    channel_send("trying", TAKE(risk));
    return 0;
}

static const char *plain_doing(bool made_up) {
    return made_up ? "launching it on made-up data" : "launching it as it is";
}

/* Some drivers refuse everything after one kernel has faulted. */
static int blame(const Replayer *self, int result) {
    cl_command_queue queue = self->tools->session->queue;
    CLEANUP(clReleaseMemObject) cl_mem word = NULL;
    cl_uint zero = 0;
    cl_int status;

    if (result != -EIO && result != -ENOMEM)
        return result;
    word = clCreateBuffer(self->tools->session->context, 0, sizeof zero, NULL, &status);
    if (status == CL_SUCCESS)
        status = clEnqueueWriteBuffer(queue, word, CL_TRUE, 0, sizeof zero, &zero, 0, NULL, NULL);
    return status == CL_SUCCESS ? result : -DEVICE_LOST;
}

/* `variant` is NULL for plain. */
static int launch_once(const Replayer *self, const DerivedVariant *variant, Reset reset,
                       Span *span) {
    const KernelLaunch *launch = self->loaded->launch;
    cl_command_queue queue = self->tools->session->queue;
    VariantGrid grid = variant_grid(&(Variant){.own_local = true}, launch);
    void *handles[LAUNCH_MAX_ARGUMENTS];
    cl_event event;
    const CommandEvents events = {.ret_event = &event};

    if (variant && !variant_is_right_for(variant, launch))
        return fail(E2BIG, "it does not fit every launch that the program made");
    TRY(memories_hand_out(self->memories, variant ? &variant->recipe : &unchanged, reset, handles));
    TRY(variant ? variant_enqueue(variant, queue, launch, handles, events)
                : kernel_enqueue(self->original, &grid, queue, launch, handles, events));
    span_add(span, event);
    return 0;
}

static int launch_timed(const Replayer *self, const DerivedVariant *variant, Reset reset, size_t n,
                        uint64_t *ret_ns) {
    Span spans[MAX_SAMPLES + 1] = {0};
    int r = variant ? risk_take(self, "launching it", &variant->recipe)
                    : risk_take(self, plain_doing(self->loaded->made_up), NULL);

    for (size_t i = 0; i < n && r == 0; i++)
        r = launch_once(self, variant, i == 0 ? reset : RESET_STEERING, &spans[i]);
    for (size_t i = n; i-- > 0; span_clear(&spans[i]))
        if (r == 0 && (r = span_finish(&spans[i], &ret_ns[i])) == 0)
            ret_ns[i] = MAX(ret_ns[i], 1);
    return r;
}

static int meter_check(void *state, const Candidate *candidate, uint64_t *ret_ns) {
    const Replayer *self = state;
    int r = launch_timed(self, candidate->subject, RESET_ALL, 1, ret_ns);

    if (r == 0)
        r = memories_compare(self->memories, &((const KernelCandidate *)candidate)->recipe);
    return blame(self, r);
}

static int meter_sample(void *state, const Candidate *candidate, size_t n, uint64_t *ret_ns) {
    return blame(state, launch_timed(state, candidate->subject, RESET_INPUTS, n, ret_ns));
}

static int data_load(Replayer *self, const DataSet *set) {
    const ReplayTools *tools = self->tools;
    uint64_t ns;

    TRY(risk_take(self, "loading its data", NULL));
    if (!self->memories)
        TRY(memories_new(tools->session, tools->target, tools->comparer, &self->facts,
                         &self->memories));
    TRY(memories_load(self->memories, tools->recording, set->snapshot, set->made_up));
    batcher_await(tools->batcher);
    self->loaded = set;
    TRY(launch_timed(self, NULL, RESET_ALL, 1, &ns));
    if (set == &self->sets[self->n_sets - 1] && ns < LEAST_TICKS * tools->session->timer_tick_ns)
        return fail(ENOTSUP, "it is too short for the device's timer to measure");
    return memories_adopt(self->memories);
}

static int meter_load(void *state, unsigned data_set) {
    Replayer *self = state;

    if (self->loaded != &self->sets[data_set]) {
        int r = data_load(self, &self->sets[data_set]);

        self->proves = r > 0;
        if (r < 0)
            self->loaded = NULL;
        TRY(blame(self, r));
    }
    return self->proves;
}

static int meter_time_conversion(void *state, unsigned argument, const MemoryLayout *layout,
                                 ConversionTime *ret) {
    Replayer *self = state;
    OrdinaryRecipe alone = {0};

    for (const TimedConversion *each = self->conversions;
         each < self->conversions + self->n_conversions; each++)
        if (each->argument == self->facts.tied_to[argument] &&
            memory_layout_equal(&each->layout, layout)) {
            *ret = each->time;
            return 0;
        }
    alone.layouts[argument] = *layout;
    TRY(risk_take(self, "converting a layout", &alone));
    TRY(blame(self, memories_time_conversion(self->memories, argument, layout, ret)));
    if (self->n_conversions < MAX_CONVERSIONS)
        self->conversions[self->n_conversions++] =
            (TimedConversion){self->facts.tied_to[argument], *layout, *ret};
    return 0;
}

static KernelSubject subject_of(const Replayer *self, const KernelLaunch *launch) {
    return (KernelSubject){self->tools->recording->programs[self->recorded->program].source,
                           self->recorded->name, launch};
}

/* The launch as a stored result has it. */
static int launch_keeping(const Replayer *self, uint64_t kept, KernelLaunch *ret) {
    json_auto_t *json = kernel_launch_shape_to_json(&self->recorded->launch, kept);

    return json ? kernel_launch_from_json(json, ret) : fail_memory();
}

/* Takes the variant. */
static int variant_keep(Replayer *self, DerivedVariant *variant, KernelCandidate *candidate) {
    if (self->n_variants == COUNT_OF(self->variants)) {
        variant_free(variant);
        return fail(E2BIG, "there are too many candidates");
    }
    candidate->candidate.subject = self->variants[self->n_variants++] = variant;
    return 0;
}

static void dismiss(KernelCandidate *candidate, int result) {
    candidate_dismiss(&candidate->candidate,
                      result == -ENOTSUP ? OUTCOME_SKIPPED : outcome_of(result));
    /* A compiler's log has several lines, and a reason is shown as one. */
    for (char *at = candidate->candidate.reason; at && (at = strchr(at, '\n'));)
        *at = ' ';
}

/* Gives a variant to each of them that the rewriter takes, and returns how many those are. */
static int variants_derive(Replayer *self, KernelCandidate **candidates, size_t count,
                           DerivedVariant **ret) {
    CLEANUP(free) OrdinaryRecipe *recipes = calloc(count, sizeof *recipes);
    json_auto_t *reply = NULL;
    KernelLaunch launch;
    KernelSubject subject = subject_of(self, &launch);
    int derived = 0;

    if (!recipes)
        return fail_memory();
    TRY(launch_keeping(self, facts_steady_integers(&self->facts), &launch));
    for (size_t i = 0; i < count; i++)
        recipes[i] = candidates[i]->recipe;
    TRY(variant_rewrite(self->tools->target, &subject, recipes, count, false, &reply));
    for (size_t i = 0; i < count; i++) {
        int r = variant_from_reply(reply, i, &recipes[i], &launch, &ret[derived]);

        if (r == 0)
            r = variant_keep(self, ret[derived], candidates[i]);
        if (r < 0)
            dismiss(candidates[i], r);
        else
            candidates[derived++] = candidates[i];
    }
    return derived;
}

static int meter_prepare(void *state, KernelCandidate *const *candidates, size_t count) {
    Replayer *self = state;
    KernelCandidate *fresh[MAX_LISTED];
    DerivedVariant *variants[MAX_LISTED];
    size_t n = 0;

    for (size_t i = 0; i < count; i++)
        if (!candidates[i]->candidate.subject)
            fresh[n++] = candidates[i];
    if (n == 0)
        return 0;
    TRY(risk_take(self, "rewriting it", NULL));
    int derived = variants_derive(self, fresh, n, variants);
    for (size_t i = 0; derived < 0 && i < n; i++)
        dismiss(fresh[i], derived);
    if (derived > 1 && risk_take(self, "compiling several candidates", NULL) == 0)
        batcher_build(self->tools->batcher, variants, (size_t)derived);
    for (int i = 0; i < derived; i++) {
        int r = variants[i]->kernel ? 0 : risk_take(self, "compiling it", &fresh[i]->recipe);

        if (r == 0 && !variants[i]->kernel)
            r = batcher_build_one(self->tools->batcher, variants[i]);
        if (r < 0)
            dismiss(fresh[i], r);
    }
    return 0;
}

/* This also leaves it in the cache, where the application's first run finds it. */
static int meter_finalise(void *state, KernelCandidate *candidate, uint64_t kept) {
    Replayer *self = state;
    KernelLaunch launch;
    KernelSubject subject = subject_of(self, &launch);
    DerivedVariant *variant;

    TRY(launch_keeping(self, kept, &launch));
    TRY(risk_take(self, "compiling it", &candidate->recipe));
    TRY(variant_derive(self->tools->target, &subject, &candidate->recipe, false, &variant));
    TRY(variant_keep(self, variant, candidate));
    return variant_build(self->tools->target, variant);
}

KernelMeter replayer_meter(Replayer *replayer) {
    return (KernelMeter){{meter_check, meter_sample, host_clock, replayer},
                         meter_prepare,
                         meter_finalise,
                         meter_time_conversion,
                         meter_load,
                         replayer->n_sets};
}

/* Made-up data come first, since they show a difference in rounding that smooth data hide. */
static void data_sets_list(Replayer *self) {
    const RecordedCase *recorded = self->recorded;
    const RecordedSnapshot *last = recorded->snapshots[recorded->n_snapshots - 1];
    json_auto_t *risk = risk_new(self, plain_doing(true), NULL);
    bool made_up = false, steered = false;

    for (unsigned i = 0; i < recorded->launch.argument_count; i++) {
        const ArgumentAnalysis *array = &self->analysis.arguments[i];

        made_up |= array->read && memory_may_be_made_up(&self->facts, i);
        steered |= argument_is_memory(&recorded->launch.arguments[i]) && array->steers;
    }
    bool harmless = !risk_outcome(self, risk);
    if (made_up && harmless)
        self->sets[self->n_sets++] = (DataSet){last, &last->launch, true};
    /* Scalars of one launch with indexes from another could lead out of bounds. */
    unsigned others = steered || !harmless ? 0 : MIN(recorded->n_samples, MOST_OTHER_SCALARS);
    for (unsigned i = 1; i <= others; i++)
        self->sets[self->n_sets++] =
            (DataSet){last, recorded->samples[i * recorded->n_samples / others - 1], true};
    for (unsigned i = 0; i < recorded->n_snapshots; i++)
        self->sets[self->n_sets++] =
            (DataSet){recorded->snapshots[i], &recorded->snapshots[i]->launch, false};
}

static int kernel_analyse(Replayer *self) {
    KernelSubject subject = subject_of(self, &self->recorded->launch);
    json_auto_t *reply = NULL;

    TRY(risk_take(self, "parsing it", NULL));
    TRY(variant_rewrite(self->tools->target, &subject, NULL, 0, false, &reply));
    TRY(kernel_analysis_from_json(json_object_get(reply, "analysis"), &self->analysis));
    if (self->analysis.argument_count != self->recorded->launch.argument_count)
        return fail(ENOTSUP, "the parser finds other arguments than the program set");
    return 0;
}

static int kernel_can_be_replayed(const Replayer *self) {
    const KernelLaunch *launch = &self->recorded->launch;
    uint64_t budget_bytes = self->tools->memory_budget_bytes;
    uint64_t usable_bytes =
        MIN(budget_bytes ? budget_bytes : UINT64_MAX, self->facts.device->limits.memory_bytes);

    if (self->analysis.prints)
        return fail(ENOTSUP, "it prints, and what it prints cannot be compared");
    for (unsigned i = 0; i < launch->argument_count; i++)
        if (argument_is_memory(&launch->arguments[i]) && launch->arguments[i].overlaps &&
            self->analysis.arguments[i].written)
            return fail(ENOTSUP, "`%s` overlaps another argument, which a recording cannot repeat",
                        self->analysis.arguments[i].name);
    if (memories_bytes(launch) > usable_bytes)
        return fail(ENOTSUP,
                    "tuning it takes %llu MiB of the device's memory, and %llu may be used",
                    LLU(memories_bytes(launch) >> 20), LLU(usable_bytes >> 20));
    return 0;
}

static int original_open(Replayer *self) {
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    cl_int status;

    TRY(risk_take(self, "compiling it as it is", NULL));
    TRY(original_build(self->tools->session, subject_of(self, NULL).source, &program));
    self->original = clCreateKernel(program, self->recorded->name, &status);
    return opencl_check(status, "creating a kernel");
}

static void formulas_learn(Replayer *self) {
    const ReplayTools *tools = self->tools;
    const TexelFormulas all = {(1U << TEXEL_READ_FORMULAS) - 1, (1U << TEXEL_WRITE_FORMULAS) - 1};

    for (unsigned i = 0; i < self->analysis.argument_count; i++) {
        const LaunchArgument *argument = &self->recorded->launch.arguments[i];
        const ArgumentAnalysis *array = &self->analysis.arguments[i];

        if (argument->kind != ARGUMENT_IMAGE || !array->storage.allowed ||
            risk_take(self, "trying the driver's images", NULL) < 0)
            continue;
        TexelFormulas found =
            texel_formulas_find(tools->session, tools->target, tools->batcher, &argument->image);
        self->facts.formulas[i] = (TexelFormulas){array->read ? found.read : all.read,
                                                  array->written ? found.write : all.write};
    }
}

int replayer_new(const ReplayTools *tools, size_t subject, const char *case_key, Replayer **ret,
                 KernelFacts *ret_facts) {
    Replayer *self = *ret = calloc(1, sizeof *self);

    if (!self)
        return fail_memory();
    self->tools = tools;
    self->recorded = &tools->recording->cases[subject];
    self->key = case_key;
    self->facts = (KernelFacts){.device = &tools->session->device,
                                .launch = &self->recorded->launch,
                                .analysis = &self->analysis};
    TRY(sequence_ties(tools->recording, subject, self->facts.tied_to));
    TRY(kernel_analyse(self));
    *ret_facts = self->facts;
    TRY(kernel_can_be_replayed(self));
    TRY(original_open(self));
    data_sets_list(self);
    formulas_learn(self);
    *ret_facts = self->facts;
    return 0;
}

void replayer_rest(Replayer *replayer) {
    memories_free(TAKE(replayer->memories));
    replayer->loaded = NULL;
}

void replayer_free(Replayer *replayer) {
    if (!replayer)
        return;
    replayer_rest(replayer);
    for (size_t i = 0; i < replayer->n_variants; i++)
        variant_free(replayer->variants[i]);
    if (replayer->original)
        clReleaseKernel(replayer->original);
    free(replayer);
}
