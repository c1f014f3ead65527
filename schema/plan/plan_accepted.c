/* Whether the caller accepts a plan. */
#include "schema/plan/plan.h"

#include "schema/model/pins.h"

/* Whether either array's channel count rules out the other's order. */
static bool orders_may_differ(const Layout *a, const Layout *b) {
    return a->format.channels == 1 || b->format.channels == 1 ||
           a->format.channels <= b->recipe.channel_block ||
           b->format.channels <= a->recipe.channel_block ||
           !order_has_meaning(a->recipe.order, a->recipe.storage, b->format.channels) ||
           !order_has_meaning(b->recipe.order, b->recipe.storage, a->format.channels);
}

static bool layouts_tied(const Layout *a, const Layout *b) {
    ArrayRecipe recipe = a->recipe;

    recipe.handoff = b->recipe.handoff;
    if (orders_may_differ(a, b)) {
        recipe.order = b->recipe.order;
        recipe.channel_block = b->recipe.channel_block;
    }
    if ((a->format.shape.rank == 1) != (b->format.shape.rank == 1)) {
        recipe.fold_texels = b->recipe.fold_texels;
        recipe.tile_width = b->recipe.tile_width;
        recipe.tile_height = b->recipe.tile_height;
        recipe.swap_axes = b->recipe.swap_axes;
    }
    return array_recipe_equal(&recipe, &b->recipe);
}

static int layout_accepted(const Layout *layout, const Constraints *accept, bool first_input) {
    const ArrayRecipe *recipe = &layout->recipe;
    unsigned channels = layout->format.channels, padding = layout_padding_percent(layout);
    bool could_comply = first_input || channels == 3 || accept->orders != 1U << ORDER_PADDED;

    if (!(accept->storages >> recipe->storage & 1))
        return fail(EINVAL, "storage %s is not accepted", storage_names.names[recipe->storage]);
    if (channels > 1 && could_comply && !(accept->orders >> recipe->order & 1))
        return fail(EINVAL, "order %s is not accepted", order_names.names[recipe->order]);
    if (padding > accept->max_padding_percent)
        return fail(EINVAL, "its padding of %u%% is more than the accepted %u%%", padding,
                    accept->max_padding_percent);
    return 0;
}

/* By addresses, since several recipes can name one pitch. */
static int pin_check(const Layout *layout, ArrayRecipe pin) {
    Layout pinned;

    if (array_is_folded(&layout->format, pin.storage))
        pin.fold_texels = MAX(layout->recipe.fold_texels, 1);
    TRY(layout_compute(&layout->format, &pin, &pinned));
    if (layout->recipe.storage != pin.storage || layout->recipe.packed_texels ||
        !layout_same_strides(layout, &pinned))
        return fail(EINVAL, "it is pinned to another layout");
    return 0;
}

/* A pinned array has left the group that shared its layout. */
static int array_accepted(const Plan *plan, unsigned index, const Constraints *accept) {
    const Workload *workload = plan->workload;
    const WorkloadArray *arrays = workload->arrays;
    const Layout *layout = &plan->layouts[index];
    unsigned first = 0;
    ArrayRecipe pin;

    if (constraints_find_pin(accept, index, &pin))
        return pin_check(layout, pin);
    while (arrays[first].layout_of != arrays[index].layout_of ||
           constraints_find_pin(accept, first, NULL))
        first++;
    if (!layouts_tied(layout, &plan->layouts[first]))
        return fail(EINVAL, "it must have the layout of %s", arrays[first].name);
    return arrays[index].total ? 0
                               : layout_accepted(layout, accept, index == workload->first_input);
}

int plan_runs_with(const Plan *plan, const Problem *problem) {
    unsigned lacking =
        recipe_features_to_name(&plan->recipe, &problem->accept) & ~problem->features;

    if (lacking)
        return fail(EINVAL, "the recipe needs the feature %s, which the caller does not name",
                    feature_names.names[__builtin_ctz(lacking)]);
    return 0;
}

int plan_accepted(const Plan *plan, const Constraints *accept) {
    const Workload *workload = plan->workload;

    for (unsigned i = workload->n_arrays; i < MAX_ARRAYS; i++)
        if (constraints_find_pin(accept, i, NULL))
            return fail(EINVAL, "array %u is pinned, but the last of %s is %u", i, workload->name,
                        workload->n_arrays - 1);
    for (unsigned i = 0; i < workload->n_arrays; i++)
        TRY(fail_within("array", workload->arrays[i].name, array_accepted(plan, i, accept)));
    for (unsigned i = 0; i < workload->n_kernels; i++)
        if (!(accept->vector_widths & plan->recipe.kernels[i].vector_width))
            return fail(EINVAL, "kernel %s: vector width %u is not accepted",
                        workload->kernels[i].name, plan->recipe.kernels[i].vector_width);
    return 0;
}
