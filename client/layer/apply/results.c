#include "client/layer/apply/results.h"

#include "client/layer/apply/apply.h"
#include "client/layer/apply/daemons.h"
#include "client/layer/base/index.h"
#include "client/layer/base/report.h"
#include "schema/recording/cache.h"

#include <string.h>

typedef struct {
    Object object;
    KeyIndex asked;   /* programs on devices, as bare keys */
    KeyIndex kernels; /* of TunedKernel */
} Results;

static uint64_t key_on_device(uint64_t key, const ContextDevice *device) {
    return hash_bytes(key, &device->id, sizeof(cl_device_id));
}

static void cases_drop_variants(TunedCase *tuned) {
    for (; tuned; tuned = tuned->next)
        for (unsigned i = 0; i < KERNEL_MAX_OPTIONS; i++)
            variant_free(TAKE(tuned->variants[i]));
}

static void variants_drop(void *item, void *unused) {
    (void)unused;
    cases_drop_variants(((TunedKernel *)item)->cases);
    cases_drop_variants(((TunedKernel *)item)->adapted);
}

static void cases_free(TunedCase *tuned) {
    for (TunedCase *next; tuned; tuned = next) {
        next = tuned->next;
        json_decref(tuned->json);
        free(tuned);
    }
}

static void tuned_kernel_free(void *item) {
    TunedKernel *kernel = item;

    variants_drop(kernel, NULL);
    cases_free(kernel->cases);
    cases_free(kernel->adapted);
    free(kernel);
}

static void results_clear(void *record) {
    Results *results = record;

    key_index_clear(&results->asked, free);
    key_index_clear(&results->kernels, tuned_kernel_free);
}

void results_drop_variants(Context *context) {
    if (context->results)
        key_index_visit(&((Results *)context->results)->kernels, variants_drop, NULL);
}

static int case_add(Context *context, const ContextDevice *device, uint64_t program_key,
                    json_t *json) {
    CLEANUP(free) TunedCase *tuned = calloc(1, sizeof *tuned);
    Results *results = (Results *)context->results;

    if (!tuned)
        return fail_memory();
    const KernelResult *result = &tuned->result;
    TRY(kernel_result_from_json(json, &tuned->result));
    if (result->rewriter != REWRITER_VERSION)
        return fail(ESTALE, "it is of another release");

    TunedKernel *kernel =
        key_index_get(&results->kernels,
                      key_on_device(kernel_key(program_key, result->name), device), sizeof *kernel);
    if (!kernel)
        return fail_memory();
    TunedCase **last = &kernel->cases;
    for (; *last; last = &(*last)->next)
        if (strcmp((*last)->result.case_key, result->case_key) == 0)
            return 0;
    for (unsigned i = 0; i < result->option_count && !settings.check; i++)
        if (ordinary_recipe_has_layouts(&result->options[i].recipe))
            context->may_have_layouts = true;
    tuned->json = json_incref(json);
    tuned->shape_key = kernel_launch_shape_key(&result->launch);
    *last = TAKE(tuned);
    return 0;
}

static void device_ask(Context *context, ContextDevice *device, uint64_t program_key) {
    KeyIndex *asked = &((Results *)context->results)->asked;
    uint64_t key = key_on_device(program_key, device);
    const Device *description;

    if (key_index_find(asked, key) || context_describe(device, &description) < 0 ||
        !key_index_get(asked, key, sizeof key))
        return;
    json_auto_t *list = daemons_query(description, program_key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (case_add(context, device, program_key, json_array_get(list, i)) < 0)
            report_log("a result is not used: %s", failure());
}

void apply_program(const Program *program) {
    Context *context = program->context;

    if (settings.recording || !program->build || !program->build->key)
        return;
    LOCKED(&context->lock);
    if (!context->results && !(context->results = object_new(sizeof(Results), results_clear)))
        return;
    for (size_t i = 0; i < MIN(context->n_devices, 64); i++)
        if (program->devices >> i & 1)
            device_ask(context, &context->devices[i], program->build->key);
}

TunedKernel *results_find(const Kernel *kernel, const ContextDevice *device) {
    const Results *results = (Results *)kernel->context->results;

    return results ? key_index_find(&results->kernels, key_on_device(kernel->key, device)) : NULL;
}

int recipe_derive(const Kernel *kernel, ContextDevice *device, const KernelResult *result,
                  const OrdinaryRecipe *recipe, DerivedVariant **ret) {
    json_auto_t *source = NULL;
    VariantTarget *target;

    TRY(context_target(kernel->context, device, &target));
    TRY(build_source(kernel->build, &source));
    return variant_derive(target, &(KernelSubject){source, kernel->name, &result->launch}, recipe,
                          false, ret);
}

int option_give_up(const Kernel *kernel, TunedCase *tuned, unsigned option, int result) {
    if (result < 0) {
        tuned->failed[option] = true;
        report_log("a winner of %s is not used: %s", kernel->name, failure());
    }
    return result;
}

int option_derive(const Kernel *kernel, ContextDevice *device, TunedCase *tuned, unsigned option) {
    if (tuned->variants[option])
        return 0;
    return option_give_up(kernel, tuned, option,
                          recipe_derive(kernel, device, &tuned->result,
                                        &tuned->result.options[option].recipe,
                                        &tuned->variants[option]));
}

int option_build(const Kernel *kernel, ContextDevice *device, TunedCase *tuned, unsigned option) {
    TRY(option_derive(kernel, device, tuned, option));
    return option_give_up(kernel, tuned, option,
                          variant_build(device->target, tuned->variants[option]));
}

/* Before the application starts its clock, and only for the case that took most of its time. */
void apply_kernel(Kernel *kernel) {
    Context *context = kernel->context;
    LOCKED(&context->lock);

    for (size_t i = 0; i < context->n_devices; i++) {
        const TunedKernel *found = results_find(kernel, &context->devices[i]);
        TunedCase *heaviest = NULL;

        for (TunedCase *tuned = found ? found->cases : NULL; tuned; tuned = tuned->next)
            if (tuned->result.option_count > 0 &&
                (!heaviest || tuned->result.share_permille > heaviest->result.share_permille))
                heaviest = tuned;
        kernel->has_options |= heaviest != NULL;
        if (heaviest && context->n_devices == 1 && !heaviest->failed[0])
            option_build(kernel, context->devices, heaviest, 0);
    }
}

/* The answer is cached even if the rewriter cannot follow the kernel, so it is asked only once. */
static uint64_t writes_find(const Kernel *kernel, ContextDevice *device,
                            const KernelResult *result) {
    static const OrdinaryRecipe unchanged;
    uint64_t key = hash_text(kernel->key + REWRITER_VERSION, device->description->driver);
    CLEANUP(variant_free) DerivedVariant *derived = NULL;
    CLEANUP(free) char *cached = NULL;
    uint64_t writes = UINT64_MAX;
    size_t size;

    if (cache_load("writes", key, &cached, &size) == 0 && size == sizeof writes) {
        memcpy(&writes, cached, size);
        return writes;
    }
    int r = recipe_derive(kernel, device, result, &unchanged, &derived);
    for (unsigned i = 0; r == 0 && i < result->launch.argument_count; i++)
        if (argument_is_memory(&result->launch.arguments[i]) && !(derived->written >> i & 1))
            writes &= ~(UINT64_C(1) << i);
    if (r == 0 || r == -ENOTSUP)
        cache_store("writes", key, &writes, sizeof writes);
    return writes;
}

uint64_t results_writes(const Kernel *kernel, ContextDevice *device) {
    TunedKernel *tuned = results_find(kernel, device);

    if (!tuned || !tuned->cases)
        return UINT64_MAX;
    if (!tuned->writes_known)
        tuned->writes = writes_find(kernel, device, &tuned->cases->result);
    tuned->writes_known = true;
    return tuned->writes;
}
