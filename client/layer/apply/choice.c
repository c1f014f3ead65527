#include "client/layer/apply/choice.h"

#include "client/layer/base/report.h"

#include <math.h>
#include <string.h>

/* A measurement says nothing of a launch with this many times more, or fewer, work-items. */
#define MOST_TIMES_LARGER 10
#define MOST_TIMES_SMALLER 5
#define CASES_WITH_FREE_FALLBACKS 2

static double work_items(const KernelLaunch *launch) {
    return (double)launch->global[0] * (double)launch->global[1] * (double)launch->global[2];
}

/* The driver took the measured launch, so it would take this one too. A launch that it would refuse
 * must get its error, even if a variant could run. */
static bool is_alike(const KernelLaunch *measured, const KernelLaunch *launch) {
    if (measured->dimensions != launch->dimensions ||
        measured->argument_count != launch->argument_count)
        return false;
    for (unsigned axis = 0; axis < launch->dimensions; axis++)
        if (launch->local[axis] != measured->local[axis] ||
            (launch->local[axis] && launch->global[axis] % launch->local[axis]))
            return false;
    for (unsigned i = 0; i < launch->argument_count; i++) {
        const LaunchArgument *then = &measured->arguments[i], *now = &launch->arguments[i];

        if (then->kind != now->kind ||
            (now->kind == ARGUMENT_SCALAR && then->size_bytes != now->size_bytes))
            return false;
        if (now->kind == ARGUMENT_IMAGE && (then->image.type != now->image.type ||
                                            then->image.channel_type != now->image.channel_type ||
                                            then->image.channel_order != now->image.channel_order))
            return false;
    }
    return true;
}

static bool is_same_case(const TunedCase *tuned, Launch *launch) {
    KernelLaunch *now = &launch->description;
    char key[HASH_TEXT_SIZE];

    for (unsigned i = 0; i < now->argument_count; i++)
        now->arguments[i].varies = tuned->result.launch.arguments[i].varies;
    hash_format(kernel_case_key(launch->kernel->build->key, launch->kernel->name, now), key);
    return strcmp(key, tuned->result.case_key) == 0;
}

/* The launch's own case, or else the one nearest in size, even if that was left alone. */
static TunedCase *case_nearest(const TunedKernel *kernel, Launch *launch, bool *ret_own) {
    const KernelLaunch *now = &launch->description;
    uint64_t shape_key = kernel_launch_shape_key(now);
    double least = INFINITY;
    TunedCase *nearest = NULL;

    for (TunedCase *tuned = kernel->cases; tuned; tuned = tuned->next) {
        const KernelLaunch *measured = &tuned->result.launch;
        bool same_shape = tuned->shape_key == shape_key;
        double ratio = work_items(now) / work_items(measured);

        if ((*ret_own = same_shape && is_same_case(tuned, launch)))
            return tuned;
        if (ratio > MOST_TIMES_LARGER || 1 / ratio > MOST_TIMES_SMALLER)
            continue;
        ratio = same_shape ? 0 : MAX(ratio, 1 / ratio);
        if (ratio < least && (same_shape || is_alike(measured, now))) {
            least = ratio;
            nearest = tuned;
        }
    }
    return nearest;
}

/* What the recipe alone tells, which saves deriving a variant that cannot be right. */
static bool recipe_may_fit(const OrdinaryRecipe *recipe, const KernelLaunch *measured,
                           const KernelLaunch *launch) {
    if (ordinary_recipe_fixes_grid(recipe) &&
        memcmp(measured->global, launch->global, sizeof launch->global) != 0)
        return false;
    for (unsigned i = 0; i < launch->argument_count; i++) {
        const LaunchArgument *then = &measured->arguments[i], *now = &launch->arguments[i];
        const MemoryLayout *layout = &recipe->layouts[i];

        if (recipe->constants >> i & 1 && now->kind == ARGUMENT_SCALAR &&
            memcmp(then->value, now->value, now->size_bytes) != 0)
            return false;
        if (argument_is_memory(now) && !memory_layout_equal(layout, &recipe->layouts[now->same_as]))
            return false;
        if (layout->kind != LAYOUT_PLAIN && (then->size_bytes != now->size_bytes || now->overlaps ||
                                             memory_layout_check(layout, now) < 0))
            return false;
    }
    return true;
}

/* Fills in the choice if the launch meets the option's conditions. */
static bool option_fits(const Launch *launch, TunedCase *tuned, unsigned index, Choice *ret) {
    const KernelOption *option = &tuned->result.options[index];
    const KernelLaunch *now = &launch->description;

    if (tuned->failed[index] || !recipe_may_fit(&option->recipe, &tuned->result.launch, now) ||
        option_derive(launch->kernel, launch->queue->device, tuned, index) < 0 ||
        !variant_is_right_for(tuned->variants[index], now))
        return false;
    *ret = (Choice){tuned, index, option, tuned->variants[index],
                    .scale = work_items(now) / work_items(&tuned->result.launch)};
    return true;
}

static bool choice_is_ready(const Launch *launch, Admits *admits, const Choice *choice) {
    return (!admits || !ordinary_recipe_has_layouts(&choice->option->recipe) ||
            admits(launch, choice)) &&
           option_build(launch->kernel, launch->queue->device, choice->tuned, choice->index) == 0;
}

static bool option_take(const Launch *launch, TunedCase *tuned, unsigned index, Admits *admits,
                        Choice *ret) {
    return option_fits(launch, tuned, index, ret) && choice_is_ready(launch, admits, ret);
}

/* Only winners are sure to be in the cache. A kernel may have dozens of small cases, and building a
 * fallback for each would take far longer than their launches. */
static bool fallbacks_are_due(TunedKernel *kernel, TunedCase *tuned, double scale) {
    const KernelResult *result = &tuned->result;

    if (result->option_count > 1 && !tuned->takes_fallbacks) {
        tuned->lost_ns +=
            ((double)result->timing.plain_ns - (double)result->options[1].time_ns) * scale;
        tuned->takes_fallbacks = kernel->cases_with_fallbacks < CASES_WITH_FREE_FALLBACKS ||
                                 tuned->lost_ns >= VARIANT_COST_NS;
        kernel->cases_with_fallbacks += tuned->takes_fallbacks;
    }
    return tuned->takes_fallbacks;
}

bool choice_make(Launch *launch, Admits *admits, Choice *ret) {
    TunedKernel *kernel = results_find(launch->kernel, launch->queue->device);
    bool own = false, found = false;
    TunedCase *tuned = kernel ? case_nearest(kernel, launch, &own) : NULL, *adapted = NULL;
    Choice trial;

    if (!tuned || tuned->result.option_count == 0)
        return false;
    double scale = work_items(&launch->description) / work_items(&tuned->result.launch);
    if (option_fits(launch, tuned, 0, ret))
        found = choice_is_ready(launch, admits, ret);
    else if (!own && !tuned->failed[0] && (adapted = adapted_get(launch, kernel, tuned, scale)))
        found = adapted->adaptation.proven && option_take(launch, adapted, 0, admits, ret);
    if (found)
        return true;
    bool due = fallbacks_are_due(kernel, tuned, scale);
    for (unsigned i = 1; due && i < tuned->result.option_count && !found; i++)
        found = option_take(launch, tuned, i, admits, ret);

    const KernelOption *winner = &tuned->result.options[0];
    double lost_ns = (double)(found ? ret->option->time_ns : tuned->result.timing.plain_ns) -
                     (double)(winner->time_ns + winner->conversion_ns);
    if (!adapted || !adapted_is_due(launch, adapted, lost_ns * scale) ||
        !option_take(launch, adapted, 0, NULL, &trial))
        return found;
    *ret = trial;
    return ret->on_trial = true;
}

void choice_report(const Launch *launch, const Choice *choice) {
    double saved_ns =
        (double)choice->tuned->result.timing.plain_ns - (double)choice->option->time_ns;
    Kernel *kernel = launch->kernel;

    report->tuned_launches++;
    report->saved_ns += llround(saved_ns * choice->scale);
    if (!kernel->reported_tuned) {
        kernel->reported_tuned = true;
        report_kernel(kernel->key, true);
    }
    /* PyOpenCL makes a new kernel for each launch. */
    if (!choice->tuned->logged)
        report_log("%s runs tuned", kernel->name);
    choice->tuned->logged = true;
}
