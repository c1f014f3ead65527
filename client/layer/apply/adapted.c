#include "client/layer/apply/adapted.h"

#include "client/layer/apply/shadows.h"
#include "client/layer/base/report.h"
#include "schema/recording/cache.h"

#include <string.h>

#define LEAST_LAUNCHES 4 /* so that a value which changes all the time gets no trial */
#define TRIALS_TO_PROVE 2
#define MAX_ADAPTED_PER_KERNEL 64
#define PROOFS "proofs"

typedef struct {
    uint64_t code_key;
    uint64_t differs;
} Proof;

static uint64_t adapted_key(const Launch *launch, const TunedCase *measured) {
    const KernelLaunch *now = &launch->description;
    const KernelResult *result = &measured->result;
    const uint64_t keys[] = {kernel_launch_shape_key(now), result->origin.unix_seconds};
    uint64_t key = hash_bytes(hash_text(HASH_START, result->case_key), keys, sizeof keys);

    for (unsigned i = 0; i < now->argument_count; i++)
        if (result->options[0].recipe.constants >> i & 1 &&
            now->arguments[i].kind == ARGUMENT_SCALAR)
            key = hash_bytes(key, now->arguments[i].value, now->arguments[i].size_bytes);
    return hash_text(hash_text(key, result->origin.model), result->origin.driver);
}

static uint64_t code_key(const DerivedVariant *variant) {
    return hash_text(hash_text(hash_text(HASH_START, variant->options), variant->common),
                     variant->variant.code);
}

static int analysis_of(const DerivedVariant *variant, KernelAnalysis *ret) {
    return kernel_analysis_from_json(json_object_get(variant->reply, "analysis"), ret);
}

/* A row that the kernel's indexes suggested follows them. Any other is a record, and stays. */
static void layout_adapt(MemoryLayout *layout, const ArgumentAnalysis *then,
                         const ArgumentAnalysis *now) {
    uint64_t row_bytes = (uint64_t)layout->unit_bytes * layout->row_units;

    for (unsigned i = 0; row_bytes > 0 && i < MIN(then->row_count, now->row_count); i++) {
        if (then->row_bytes[i] != row_bytes)
            continue;
        while (now->row_bytes[i] % layout->unit_bytes)
            layout->unit_bytes /= 2;
        layout->row_units = (unsigned)MIN(now->row_bytes[i] / layout->unit_bytes, INT32_MAX);
        return;
    }
}

static int rows_adapt(const Launch *launch, TunedCase *adapted) {
    static const OrdinaryRecipe unchanged;
    CLEANUP(free) KernelAnalysis *analyses = calloc(2, sizeof *analyses);
    CLEANUP(variant_free) DerivedVariant *plain = NULL;
    ContextDevice *device = launch->queue->device;
    TunedCase *measured = adapted->adaptation.measured;

    if (!analyses)
        return fail_memory();
    TRY(option_derive(launch->kernel, device, measured, 0));
    TRY(analysis_of(measured->variants[0], &analyses[0]));
    TRY(recipe_derive(launch->kernel, device, &adapted->result, &unchanged, &plain));
    TRY(analysis_of(plain, &analyses[1]));
    for (unsigned i = 0; i < adapted->result.launch.argument_count; i++)
        layout_adapt(&adapted->result.options[0].recipe.layouts[i], &analyses[0].arguments[i],
                     &analyses[1].arguments[i]);
    return 0;
}

static int adapted_derive(const Launch *launch, TunedCase *adapted) {
    bool has_rows = false;

    for (unsigned i = 0; i < adapted->result.launch.argument_count; i++)
        has_rows |= adapted->result.options[0].recipe.layouts[i].row_units > 0;
    if (has_rows && !adapted->adaptation.rows_adapted)
        TRY(option_give_up(launch->kernel, adapted, 0, rows_adapt(launch, adapted)));
    adapted->adaptation.rows_adapted = true;
    return option_derive(launch->kernel, launch->queue->device, adapted, 0);
}

static void proof_load(const Launch *launch, TunedCase *adapted) {
    CLEANUP(free) char *entry = NULL;
    Proof proof;
    size_t size;

    if (cache_load(PROOFS, adapted->adaptation.key, &entry, &size) < 0 || size != sizeof proof ||
        adapted_derive(launch, adapted) < 0)
        return;
    memcpy(&proof, entry, size);
    if (proof.code_key != code_key(adapted->variants[0]))
        return;
    adapted->failed[0] = proof.differs;
    adapted->adaptation.proven = !proof.differs;
}

static void proof_store(const TunedCase *adapted, uint64_t key, bool differs) {
    cache_store(PROOFS, adapted->adaptation.key, &(Proof){key, differs}, sizeof(Proof));
}

/* A driver's compiler has been seen to abort on a block around barriers, and here that would end
 * the application. */
static int adapted_check_harmless(const TunedCase *adapted) {
    CLEANUP(free) KernelAnalysis *analysis = malloc(sizeof *analysis);

    if (!analysis)
        return fail_memory();
    TRY(analysis_of(adapted->variants[0], analysis));
    return analysis->barriers && ordinary_recipe_has_block(&adapted->variants[0]->recipe)
               ? fail(ENOTSUP, "a block around barriers runs only as the tuner saw it")
               : 0;
}

/* Only constants take the launch's values, so that the code depends on nothing else. */
static void result_adapt(KernelResult *result, const KernelLaunch *now, double scale) {
    KernelOption *option = &result->options[0];
    KernelLaunch *launch = &result->launch;

    memcpy(launch->offset, now->offset, sizeof now->offset);
    memcpy(launch->global, now->global, sizeof now->global);
    for (unsigned i = 0; i < now->argument_count; i++)
        if (now->arguments[i].kind != ARGUMENT_SCALAR || option->recipe.constants >> i & 1) {
            launch->arguments[i] = now->arguments[i];
            launch->arguments[i].varies = false;
        }
    result->option_count = 1;
    result->timing.plain_ns = (uint64_t)((double)result->timing.plain_ns * scale);
    option->time_ns = (uint64_t)((double)option->time_ns * scale);
    option->conversion_ns = (uint64_t)((double)option->conversion_ns * scale);
}

TunedCase *adapted_get(const Launch *launch, TunedKernel *kernel, TunedCase *measured,
                       double scale) {
    uint64_t key = adapted_key(launch, measured);
    TunedCase **link = &kernel->adapted;
    unsigned count = 0;

    for (; *link && (*link)->adaptation.key != key; link = &(*link)->next)
        count++;
    if (!*link && count < MAX_ADAPTED_PER_KERNEL && (*link = calloc(1, sizeof **link))) {
        (*link)->result = measured->result;
        (*link)->adaptation = (Adaptation){
            .key = key, .measured = measured, .wait_ns = VARIANT_COST_NS * (1 + count / 4.0)};
        result_adapt(&(*link)->result, &launch->description, scale);
        proof_load(launch, *link);
    }
    return *link && !(*link)->failed[0] ? *link : NULL;
}

bool adapted_is_due(const Launch *launch, TunedCase *adapted, double lost_ns) {
    const Context *context = launch->kernel->context;
    Adaptation *adaptation = &adapted->adaptation;
    uint64_t bytes = 0;

    adaptation->lost_ns += lost_ns;
    adaptation->launches++;
    if (adaptation->proven || settings.check || adaptation->launches < LEAST_LAUNCHES ||
        adaptation->lost_ns < adaptation->wait_ns || !thread_may_wait(context))
        return false;
    for (unsigned i = 0; i < launch->description.argument_count; i++)
        if (launch->uses[i].memory)
            bytes += launch->description.arguments[i].size_bytes;
    if (!shadows_have_room(context, 2 * bytes) || adapted_derive(launch, adapted) < 0 ||
        option_give_up(launch->kernel, adapted, 0, adapted_check_harmless(adapted)) < 0)
        return false;
    /* It counts as wrong until the trial is over, so that one that never ends is not repeated. */
    proof_store(adapted, code_key(adapted->variants[0]), true);
    return true;
}

void adapted_note_trial(const Launch *launch, TunedCase *adapted, const TrialOutcome *outcome) {
    Adaptation *adaptation = &adapted->adaptation;
    const char *name = launch->kernel->name;

    if (!outcome) {
        option_give_up(launch->kernel, adapted, 0, -EIO);
        return;
    }
    adaptation->telling_trials += outcome->telling;
    /* The first trial's time includes what a driver compiles at a first launch. */
    bool passed =
        adaptation->telling_trials >= TRIALS_TO_PROVE && outcome->winner_ns < outcome->original_ns;
    if (!outcome->differs && !passed) {
        if (!outcome->telling || adaptation->telling_trials >= TRIALS_TO_PROVE)
            adaptation->wait_ns = 2 * adaptation->lost_ns;
        proof_store(adapted, 0, false);
        return;
    }
    report_log(outcome->differs ? "the winner of %s gives other bits for another size or value"
                                : "the winner of %s holds for another size or value",
               name);
    adapted->failed[0] |= outcome->differs;
    adaptation->proven = !adapted->failed[0];
    proof_store(adapted, code_key(adapted->variants[0]), adapted->failed[0]);
}
