#include "tuner/search/proposals.h"

#include "tuner/search/groups.h"

#include <string.h>

/* An array alone is given a storage or order that came within this of the leader. */
#define WORTH_ALONE 2.0

int moves_plain(Trials *trials, Trial **ret_first, Trial **ret_second) {
    Recipe recipe = trials->space.plain.recipe;
    Trial *first = trials_add(trials, &recipe), *second = NULL;

    if (!first)
        return -EOPNOTSUPP;
    if (first->outcome != OUTCOME_UNTRIED)
        return fail(ENOEXEC, "the kernel fails even in the plain layout: %s", first->reason);
    for (unsigned value = 0; !second && value < axis_values(AXIS_GROUP); value++) {
        axis_set(&trials->space, AXIS_GROUP, value, ALL_PARTS, &recipe);
        second = trials_add(trials, &recipe);
        if (second && (second == first || second->outcome != OUTCOME_UNTRIED))
            second = NULL;
    }
    *ret_first = first;
    *ret_second = second ? second : first;
    return 0;
}

static bool recipe_has_unrolled_vectors(const Recipe *recipe) {
    return recipe->n_kernels > 0 && recipe->kernels[0].vector_width > 1 &&
           recipe->kernels[0].lanes == LANES_UNROLLED;
}

/* These arrays, with the kernels, transfer and pitch that are likely to suit them. */
static Trial *seed_add(Trials *trials, Recipe recipe, TrialList *list) {
    recipe_guess_kernels(&trials->space, &recipe);
    if (recipe.n_kernels == 0)
        recipe.transfer = TRANSFER_REPACK;
    if (recipe_has_unrolled_vectors(&recipe))
        axis_set(&trials->space, AXIS_PITCH, PITCH_FOR_VECTORS, ALL_PARTS, &recipe);

    Trial *trial = trials_add_nearest(trials, &recipe);
    list_add(list, trial);
    return trial;
}

/* Every way in which one kernel can hand an array to the next. */
static void seed_handoffs(Trials *trials, const Recipe *base, TrialList *list) {
    const Space *space = &trials->space;
    const Workload *workload = space->request->workload;
    unsigned between = 0;

    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (workload->arrays[i].written && !workload->arrays[i].output)
            between |= 1U << workload->arrays[i].layout_of;
    for (unsigned storage = 1; between && storage < axis_values(AXIS_STORAGE); storage++)
        for (unsigned handoff = 0; handoff < axis_values(AXIS_HANDOFF); handoff++) {
            Recipe recipe = *base;

            if (axis_set(space, AXIS_STORAGE, storage, between, &recipe) &&
                axis_set(space, AXIS_HANDOFF, handoff, between, &recipe))
                seed_add(trials, recipe, list);
        }
}

/* One candidate for a storage: images get further orders only if they do well. */
static void seed_image(Trials *trials, unsigned storage, TrialList *list) {
    const Space *space = &trials->space;
    Recipe recipe = space->plain.recipe;
    Trial *seed = NULL;

    if (!axis_set(space, AXIS_STORAGE, storage, ALL_PARTS, &recipe))
        return;
    for (unsigned handoff = 0; !seed && handoff < axis_values(AXIS_HANDOFF); handoff++)
        if (handoff == 0 || axis_set(space, AXIS_HANDOFF, handoff, ALL_PARTS, &recipe))
            seed = seed_add(trials, recipe, list);
    if (!seed && axis_set(space, AXIS_STORAGE, storage, ALL_PARTS, &recipe) &&
        axis_set(space, AXIS_ORDER, ORDER_PLANAR, ALL_PARTS, &recipe))
        seed_add(trials, recipe, list);
}

/* Where a CPU reads across rows, unrolled lanes in a tall group often beat a loop by far, and no
 * single step leads there from it. The look at the source only decides whether to try. */
static void seed_across_rows(Trials *trials, Recipe recipe, TrialList *list) {
    const Space *space = &trials->space;
    const char *source = space->request->workload->source;

    if ((strstr(source, "lt_read_at") || strstr(source, "LT_IN_TRANSPOSED")) &&
        space->request->device->kind == DEVICE_CPU &&
        axis_set(space, AXIS_LANES, LANES_UNROLLED, ALL_PARTS, &recipe)) {
        axis_set(space, AXIS_PITCH, PITCH_ODD, ALL_PARTS, &recipe);
        axis_set(space, AXIS_GROUP, GROUP_TALL, ALL_PARTS, &recipe);
        list_add(list, trials_add_nearest(trials, &recipe));
    }
}

void moves_seed(Trials *trials, TrialList *list) {
    const Space *space = &trials->space;
    const Request *request = space->request;
    Recipe buffers = space->plain.recipe;
    TrialList seeds = {0};
    Plan plan;

    axis_set(space, AXIS_STORAGE, 0, ALL_PARTS, &buffers);
    Trial *first = seed_add(trials, buffers, &seeds);
    for (unsigned order = 0; order < axis_values(AXIS_ORDER); order++) {
        Recipe recipe = buffers;

        if (axis_set(space, AXIS_ORDER, order, ALL_PARTS, &recipe))
            seed_add(trials, recipe, &seeds);
    }
    if (first) {
        Recipe tiled = first->recipe, tight = first->recipe;

        if (axis_set(space, AXIS_TILE, 1, ALL_PARTS, &tiled))
            list_add(&seeds, trials_add_nearest(trials, &tiled));
        if (axis_set(space, AXIS_PITCH, PITCH_TIGHT, ALL_PARTS, &tight))
            list_add(&seeds, trials_add(trials, &tight));
        seed_across_rows(trials, first->recipe, &seeds);
        /* With no rival layout its other widths are sure to follow, and here they save a program.
         */
        if (seeds.n == 1 && request->device->kind == DEVICE_GPU)
            moves_width(trials, first, &seeds);
    }
    seed_handoffs(trials, &buffers, &seeds);
    for (unsigned storage = 1; storage < axis_values(AXIS_STORAGE); storage++)
        seed_image(trials, storage, &seeds);

    if (request->hint.n_arrays && plan_adapt(request->workload, &request->problem, request->device,
                                             &request->hint, &plan) == 0)
        list_add(list, trials_add(trials, &plan.recipe));
    if (seeds.n == 0 &&
        plan_default(request->workload, &request->problem, request->device, &plan) == 0)
        list_add(list, trials_add(trials, &plan.recipe));
    for (size_t i = 0; i < seeds.n; i++)
        list_add(list, seeds.at[i]);
}

static bool code_is_known(const Trials *trials, const Trial *trial) {
    for (size_t i = 0; i < trials->count; i++) {
        const Trial *other = trials->all[i];

        if (other->outcome != OUTCOME_UNTRIED && other->code == trial->code &&
            other->family == trial->family && other->converts == trial->converts)
            return true;
    }
    return false;
}

static void move_add(Trials *trials, const Recipe *recipe, TrialList *list) {
    Trial *trial = trials_add_nearest(trials, recipe);

    for (size_t i = 0; trial && i < list->n; i++)
        if (list->at[i]->code == trial->code && list->at[i]->layout == trial->layout &&
            list->at[i]->family == trial->family)
            return;
    if (trial && !code_is_known(trials, trial))
        list_add(list, trial);
}

static void moves_width_of(Trials *trials, const Trial *from, unsigned parts, TrialList *list) {
    for (unsigned wider = 0; wider < 2; wider++) {
        Recipe recipe = from->recipe;

        if (recipe_step_width(&trials->space, wider, parts, &recipe))
            move_add(trials, &recipe, list);
    }
}

void moves_width(Trials *trials, const Trial *from, TrialList *list) {
    moves_width_of(trials, from, ALL_PARTS, list);
}

static bool array_did_well(const Trials *trials, unsigned array, const ArrayRecipe *wanted,
                           bool by_order, double bar_ns) {
    for (size_t i = 0; i < trials->count; i++) {
        const Trial *trial = trials->all[i];
        const ArrayRecipe *had = &trial->recipe.arrays[array];

        if (trial->outcome == OUTCOME_TIMED && trial->ns < bar_ns &&
            (by_order
                 ? had->order == wanted->order
                 : had->storage == wanted->storage && had->packed_texels == wanted->packed_texels))
            return true;
    }
    return false;
}

static void moves_along(Trials *trials, const Trial *from, Axis axis, unsigned parts,
                        TrialList *list) {
    for (unsigned value = 0; value < axis_values(axis); value++) {
        Recipe recipe = from->recipe;

        if (axis_set(&trials->space, axis, value, parts, &recipe))
            move_add(trials, &recipe, list);
    }
}

static void moves_of_array(Trials *trials, const Trial *from, unsigned array, TrialList *list) {
    static const Axis axes[] = {AXIS_ORDER, AXIS_STORAGE};
    bool only_written = !trials->space.request->workload->arrays[array].input;

    for (size_t i = 0; i < COUNT_OF(axes); i++)
        for (unsigned value = 0; value < axis_values(axes[i]); value++) {
            Recipe recipe = from->recipe;
            const ArrayRecipe *moved = &recipe.arrays[array];

            if (!axis_set(&trials->space, axes[i], value, 1U << array, &recipe))
                continue;
            /* Images earn their place by how they are read. */
            if (axes[i] == AXIS_STORAGE && only_written && moved->storage != STORAGE_BUFFER)
                continue;
            if (array_did_well(trials, array, moved, axes[i] == AXIS_ORDER, from->ns * WORTH_ALONE))
                move_add(trials, &recipe, list);
        }
}

void moves_refine(Trials *trials, const Trial *from, TrialList *list) {
    const Workload *workload = trials->space.request->workload;

    moves_along(trials, from, AXIS_LANES, ALL_PARTS, list);
    moves_along(trials, from, AXIS_TILE, ALL_PARTS, list);
    moves_along(trials, from, AXIS_HANDOFF, ALL_PARTS, list);
    if (from->recipe.arrays[workload->first_input].storage != STORAGE_BUFFER)
        moves_along(trials, from, AXIS_ORDER, ALL_PARTS, list);
    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (array_leads(workload, i))
            moves_of_array(trials, from, i, list);
    for (unsigned i = 0; workload->n_kernels > 1 && i < workload->n_kernels; i++) {
        moves_width_of(trials, from, 1U << i, list);
        moves_along(trials, from, AXIS_TILE, 1U << i, list);
    }
}

Trial *moves_to_layout(Trials *trials, const ArrayRecipe *layout) {
    const Space *space = &trials->space;
    unsigned first = space->request->workload->first_input;
    const Trial *nearest = NULL;

    for (size_t i = 0; i < trials->count; i++) {
        const Trial *trial = trials->all[i];
        const ArrayRecipe *had = &trial->recipe.arrays[first];

        if (trial->outcome == OUTCOME_TIMED && trial->eligible && had->storage == layout->storage &&
            had->order == layout->order && had->packed_texels == layout->packed_texels &&
            (!nearest || trial->ns < nearest->ns))
            nearest = trial;
    }

    Recipe recipe = nearest ? nearest->recipe : space->plain.recipe;
    if (!nearest) {
        bool buffers = space->request->problem.accept.storages & 1U << STORAGE_BUFFER;

        axis_set(space, AXIS_STORAGE, buffers ? STORAGE_BUFFER : layout->storage, ALL_PARTS,
                 &recipe);
        axis_set(space, AXIS_ORDER, layout->order, ALL_PARTS, &recipe);
    }
    recipe_set_layout(space, layout, &recipe);
    if (!nearest)
        recipe_guess_kernels(space, &recipe);
    return trials_add(trials, &recipe);
}
