#include "client/layer/apply/choice.h"

#include "client/layer/base/report.h"

#include <math.h>
#include <string.h>

/* A measurement says nothing of a launch with this many times more or fewer work-items. */
#define MAX_SIZE_RATIO 4.5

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

        if (then->kind != now->kind)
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
static TunedCase *case_nearest(const TunedKernel *kernel, Launch *launch) {
    const KernelLaunch *now = &launch->description;
    uint64_t shape_key = kernel_launch_shape_key(now);
    double least = MAX_SIZE_RATIO;
    TunedCase *nearest = NULL;

    for (TunedCase *tuned = kernel->cases; tuned; tuned = tuned->next) {
        const KernelLaunch *measured = &tuned->result.launch;
        bool same_shape = tuned->shape_key == shape_key;
        double ratio = work_items(now) / work_items(measured);

        if (same_shape && is_same_case(tuned, launch))
            return tuned;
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
    if ((recipe->fixed_grid || recipe->swap_axes || ordinary_recipe_has_block(recipe)) &&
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

bool choice_make(Launch *launch, bool (*admits)(const Launch *launch, const Choice *choice),
                 Choice *ret) {
    const KernelLaunch *now = &launch->description;
    const Kernel *kernel = launch->kernel;
    ContextDevice *device = launch->queue->device;
    const TunedKernel *found = results_find(kernel, device);
    TunedCase *tuned = found ? case_nearest(found, launch) : NULL;

    for (unsigned i = 0; tuned && i < tuned->result.option_count; i++) {
        const KernelOption *option = &tuned->result.options[i];

        if (tuned->failed[i] || !recipe_may_fit(&option->recipe, &tuned->result.launch, now) ||
            option_derive(kernel, device, tuned, i) < 0 ||
            !variant_is_right_for(tuned->variants[i], now))
            continue;
        *ret = (Choice){tuned, i, option, tuned->variants[i],
                        work_items(now) / work_items(&tuned->result.launch)};
        if ((!ordinary_recipe_has_layouts(&option->recipe) || admits(launch, ret)) &&
            option_build(kernel, device, tuned, i) == 0)
            return true;
    }
    return false;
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
        report_log("%s runs tuned", kernel->name);
    }
}
