#include "tuner/search/proposals.h"

#include "tuner/search/groups.h"

#include <string.h>

/* An array alone is given a storage or order that came within this of the leader. */
#define WORTH_ALONE 2.0

/* How many winners of other problems are tried before all else. */
#define SEEDED_OTHERS 2

int propose_plain(Candidates *candidates, Candidate **ret_first, Candidate **ret_second) {
    Recipe recipe = candidates->space.plain.recipe;
    Candidate *first = candidates_add(candidates, &recipe), *second = NULL;

    if (!first)
        return -EOPNOTSUPP;
    if (first->outcome != OUTCOME_UNTRIED)
        return fail(ENOEXEC, "the kernel fails even in the plain layout: %s", first->reason);
    for (unsigned value = 0; !second && value < setting_values(SETTING_GROUP); value++) {
        setting_apply(&candidates->space, SETTING_GROUP, value, ALL_PARTS, &recipe);
        second = candidates_add(candidates, &recipe);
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
static Candidate *seed_add(Candidates *candidates, Recipe recipe, CandidateList *list) {
    recipe_guess_kernels(&candidates->space, &recipe);
    if (recipe.n_kernels == 0)
        recipe.transfer = TRANSFER_REPACK;
    if (recipe_has_unrolled_vectors(&recipe))
        setting_apply(&candidates->space, SETTING_PITCH, PITCH_FOR_VECTORS, ALL_PARTS, &recipe);

    Candidate *candidate = candidates_add_nearest(candidates, &recipe);
    list_add(list, candidate);
    return candidate;
}

/* Every way in which one kernel can hand an array to the next. */
static void seed_handoffs(Candidates *candidates, const Recipe *base, CandidateList *list) {
    const Space *space = &candidates->space;
    const Workload *workload = space->request->workload;
    unsigned between = 0;

    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (workload->arrays[i].written && !workload->arrays[i].output)
            between |= 1U << workload->arrays[i].layout_of;
    for (unsigned storage = 1; between && storage < setting_values(SETTING_STORAGE); storage++)
        for (unsigned handoff = 0; handoff < setting_values(SETTING_HANDOFF); handoff++) {
            Recipe recipe = *base;

            if (setting_apply(space, SETTING_STORAGE, storage, between, &recipe) &&
                setting_apply(space, SETTING_HANDOFF, handoff, between, &recipe))
                seed_add(candidates, recipe, list);
        }
}

/* One candidate for a storage: images get further orders only if they do well. */
static void seed_image(Candidates *candidates, unsigned storage, CandidateList *list) {
    const Space *space = &candidates->space;
    Recipe recipe = space->plain.recipe;
    Candidate *seed = NULL;

    if (!setting_apply(space, SETTING_STORAGE, storage, ALL_PARTS, &recipe))
        return;
    for (unsigned handoff = 0; !seed && handoff < setting_values(SETTING_HANDOFF); handoff++)
        if (handoff == 0 || setting_apply(space, SETTING_HANDOFF, handoff, ALL_PARTS, &recipe))
            seed = seed_add(candidates, recipe, list);
    if (!seed && setting_apply(space, SETTING_STORAGE, storage, ALL_PARTS, &recipe) &&
        setting_apply(space, SETTING_ORDER, ORDER_PLANAR, ALL_PARTS, &recipe))
        seed_add(candidates, recipe, list);
}

/* Where a CPU reads across rows, no single step leads to what is best. For a transposition that is
 * squares of planes. Otherwise it is often unrolled lanes
 * in a tall group. */
static void seed_across_rows(Candidates *candidates, Recipe recipe, CandidateList *list) {
    const Space *space = &candidates->space;
    const Workload *workload = space->request->workload;
    unsigned transposing = 0, gathering = 0;

    for (unsigned k = 0;
         space->request->device->kind == DEVICE_CPU && k < MIN(workload->n_kernels, MAX_KERNELS);
         k++) {
        transposing |= (unsigned)kernel_transposes(&workload->kernels[k]) << k;
        gathering |= (unsigned)workload->kernels[k].reads_at << k;
    }
    if (setting_apply(space, SETTING_BLOCK, 0, transposing, &recipe)) {
        setting_apply(space, SETTING_ORDER, ORDER_PLANAR, ALL_PARTS, &recipe);
    } else if (transposing | gathering &&
               setting_apply(space, SETTING_LANES, LANES_UNROLLED, ALL_PARTS, &recipe)) {
        setting_apply(space, SETTING_GROUP, GROUP_TALL, ALL_PARTS, &recipe);
    } else {
        return;
    }
    setting_apply(space, SETTING_PITCH, PITCH_ODD, ALL_PARTS, &recipe);
    list_add(list, candidates_add_nearest(candidates, &recipe));
}

/* Kernels of many channels are slow to compile, but not those that do a few of them. */
static void seed_shared_pixels(Candidates *candidates, Recipe recipe, CandidateList *list) {
    const Space *space = &candidates->space;

    if (!setting_apply(space, SETTING_SHARE, 0, ALL_PARTS, &recipe))
        return;
    seed_add(candidates, recipe, list);
    if (setting_apply(space, SETTING_CHANNEL_BLOCK, 0, ALL_PARTS, &recipe))
        seed_add(candidates, recipe, list);
}

void propose_seeds(Candidates *candidates, CandidateList *list) {
    const Space *space = &candidates->space;
    const Request *request = space->request;
    Recipe buffers = space->plain.recipe;
    CandidateList seeds = {0};
    Plan plan;

    setting_apply(space, SETTING_STORAGE, 0, ALL_PARTS, &buffers);
    Candidate *first = seed_add(candidates, buffers, &seeds);
    for (unsigned order = 0; order < setting_values(SETTING_ORDER); order++) {
        Recipe recipe = buffers;

        if (setting_apply(space, SETTING_ORDER, order, ALL_PARTS, &recipe))
            seed_add(candidates, recipe, &seeds);
    }
    if (first) {
        Recipe tiled = first->recipe, tight = first->recipe;

        if (setting_apply(space, SETTING_TILE, 1, ALL_PARTS, &tiled))
            list_add(&seeds, candidates_add_nearest(candidates, &tiled));
        if (setting_apply(space, SETTING_PITCH, PITCH_TIGHT, ALL_PARTS, &tight))
            list_add(&seeds, candidates_add(candidates, &tight));
        seed_across_rows(candidates, first->recipe, &seeds);
        seed_shared_pixels(candidates, buffers, &seeds);
        /* With no rival layout its other widths are sure to follow, and here they save a program.
         */
        if (seeds.n == 1 && request->device->kind == DEVICE_GPU)
            propose_widths(candidates, first, &seeds);
    }
    seed_handoffs(candidates, &buffers, &seeds);
    for (unsigned storage = 1; storage < setting_values(SETTING_STORAGE); storage++)
        seed_image(candidates, storage, &seeds);

    if (request->hint.n_arrays && plan_adapt(request->workload, &request->problem, request->device,
                                             &request->hint, &plan) == 0)
        list_add(list, candidates_add(candidates, &plan.recipe));
    for (size_t i = 0; i < MIN(request->n_others, SEEDED_OTHERS); i++)
        list_add(list, candidates_add(candidates, &request->others[i]));
    if (seeds.n == 0 &&
        plan_default(request->workload, &request->problem, request->device, &plan) == 0)
        list_add(list, candidates_add(candidates, &plan.recipe));
    for (size_t i = 0; i < seeds.n; i++)
        list_add(list, seeds.at[i]);
}

static bool code_is_known(const Candidates *candidates, const Candidate *candidate) {
    for (size_t i = 0; i < candidates->count; i++) {
        const Candidate *other = candidates->all[i];

        if (other->outcome != OUTCOME_UNTRIED && other->code == candidate->code &&
            other->family == candidate->family && other->converts == candidate->converts)
            return true;
    }
    return false;
}

static void proposal_add(Candidates *candidates, const Recipe *recipe, CandidateList *list) {
    Candidate *candidate = candidates_add_nearest(candidates, recipe);

    for (size_t i = 0; candidate && i < list->n; i++)
        if (list->at[i]->code == candidate->code && list->at[i]->layout == candidate->layout &&
            list->at[i]->family == candidate->family)
            return;
    if (candidate && !code_is_known(candidates, candidate))
        list_add(list, candidate);
}

static void propose_widths_of(Candidates *candidates, const Candidate *from, unsigned parts,
                              CandidateList *list) {
    for (unsigned wider = 0; wider < 2; wider++) {
        Recipe recipe = from->recipe;

        if (recipe_step_width(&candidates->space, wider, parts, &recipe))
            proposal_add(candidates, &recipe, list);
    }
}

void propose_widths(Candidates *candidates, const Candidate *from, CandidateList *list) {
    propose_widths_of(candidates, from, ALL_PARTS, list);
}

static bool array_did_well(const Candidates *candidates, unsigned array, const ArrayRecipe *wanted,
                           bool by_order, double bar_ns) {
    for (size_t i = 0; i < candidates->count; i++) {
        const Candidate *candidate = candidates->all[i];
        const ArrayRecipe *had = &candidate->recipe.arrays[array];

        if (candidate->outcome == OUTCOME_TIMED && candidate->ns < bar_ns &&
            (by_order
                 ? had->order == wanted->order
                 : had->storage == wanted->storage && had->packed_texels == wanted->packed_texels))
            return true;
    }
    return false;
}

static void propose_along(Candidates *candidates, const Candidate *from, Setting setting,
                          unsigned parts, CandidateList *list) {
    for (unsigned value = 0; value < setting_values(setting); value++) {
        Recipe recipe = from->recipe;

        if (setting_apply(&candidates->space, setting, value, parts, &recipe))
            proposal_add(candidates, &recipe, list);
    }
}

static void propose_for_array(Candidates *candidates, const Candidate *from, unsigned array,
                              CandidateList *list) {
    static const Setting settings[] = {SETTING_ORDER, SETTING_STORAGE};
    bool only_written = !candidates->space.request->workload->arrays[array].input;

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        for (unsigned value = 0; value < setting_values(settings[i]); value++) {
            Recipe recipe = from->recipe;
            const ArrayRecipe *changed = &recipe.arrays[array];

            if (!setting_apply(&candidates->space, settings[i], value, 1U << array, &recipe))
                continue;
            /* Images earn their place by how they are read. */
            if (settings[i] == SETTING_STORAGE && only_written &&
                changed->storage != STORAGE_BUFFER)
                continue;
            if (array_did_well(candidates, array, changed, settings[i] == SETTING_ORDER,
                               from->ns * WORTH_ALONE))
                proposal_add(candidates, &recipe, list);
        }
}

void propose_refinements(Candidates *candidates, const Candidate *from, CandidateList *list) {
    const Workload *workload = candidates->space.request->workload;

    propose_along(candidates, from, SETTING_LANES, ALL_PARTS, list);
    propose_along(candidates, from, SETTING_TILE, ALL_PARTS, list);
    propose_along(candidates, from, SETTING_HANDOFF, ALL_PARTS, list);
    if (from->recipe.arrays[workload->first_input].storage != STORAGE_BUFFER)
        propose_along(candidates, from, SETTING_ORDER, ALL_PARTS, list);
    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (array_leads(workload, i))
            propose_for_array(candidates, from, i, list);
    for (unsigned i = 0; workload->n_kernels > 1 && i < workload->n_kernels; i++) {
        propose_widths_of(candidates, from, 1U << i, list);
        propose_along(candidates, from, SETTING_TILE, 1U << i, list);
    }
}

/* Whether it has a value of that setting other than the last, which turns the setting off. */
static bool uses_setting(const Space *space, const Recipe *recipe, Setting setting) {
    Recipe without = *recipe;

    return setting_apply(space, setting, setting_values(setting) - 1, ALL_PARTS, &without) &&
           !recipe_equal(&without, recipe);
}

/* Taller blocks give up width. A pair of rows keeps it, since narrow accesses cost more than it
 * gains. */
static uint64_t likely_held_bytes(const KernelRecipe *recipe) {
    return (uint64_t)LIKELY_HELD_BYTES * (recipe->block_y + recipe->block_z == 2 ? 2 : 1);
}

/* What usually pays beside that setting comes with it, since each round costs a compile. */
static void add_companion(const Space *space, Setting setting, Recipe *recipe) {
    if (setting == SETTING_BLOCK && !uses_setting(space, recipe, SETTING_UNPACK))
        setting_apply(space, SETTING_UNPACK, 0, ALL_PARTS, recipe);
    if (setting == SETTING_CHANNEL_BLOCK && !uses_setting(space, recipe, SETTING_SHARE))
        setting_apply(space, SETTING_SHARE, 0, ALL_PARTS, recipe);
}

static void propose_extra(Candidates *candidates, const Candidate *from, Setting setting,
                          unsigned value, unsigned parts, CandidateList *list) {
    const Space *space = &candidates->space;
    Recipe recipe = from->recipe;

    if (!setting_apply(space, setting, value, parts, &recipe))
        return;
    add_companion(space, setting, &recipe);
    if (setting_is_of_arrays(setting))
        recipe_guess_kernels(space, &recipe);
    for (unsigned i = 0; i < recipe.n_kernels; i++)
        while (recipe_held_bytes(space, &recipe, i) > likely_held_bytes(&recipe.kernels[i]) &&
               recipe_step_width(space, false, 1U << i, &recipe))
            continue;
    proposal_add(candidates, &recipe, list);
}

void propose_extras(Candidates *candidates, const Candidate *from, CandidateList *list) {
    static const Setting extras[] = {SETTING_COPIES,        SETTING_SPLIT,      SETTING_PREFETCH,
                                     SETTING_CHANNEL_BLOCK, SETTING_BLOCK,      SETTING_SHARE,
                                     SETTING_UNPACK,        SETTING_ARRANGEMENT};
    const Workload *workload = candidates->space.request->workload;
    unsigned input = 1U << workload->arrays[workload->first_input].layout_of;

    /* Each setting's likeliest value goes first, since time may end the list. */
    for (unsigned value = 0, open = 1; open > 0; value++) {
        open = 0;
        for (size_t i = 0; i < COUNT_OF(extras); i++) {
            Setting setting = extras[i];
            bool used = uses_setting(&candidates->space, &from->recipe, setting);

            if (value >= (used ? setting_values(setting) : setting_brief_values(setting)))
                continue;
            open++;
            propose_extra(candidates, from, setting, value, ALL_PARTS, list);
            if (setting == SETTING_ARRANGEMENT)
                propose_extra(candidates, from, setting, value, input, list);
        }
    }
}

static bool arrays_are_alike(const Recipe *a, const Recipe *b) {
    for (unsigned i = 0; i < a->n_arrays; i++) {
        ArrayRecipe unpitched = a->arrays[i];

        unpitched.align_bytes = b->arrays[i].align_bytes;
        unpitched.odd_pitch = b->arrays[i].odd_pitch;
        if (!array_recipe_equal(&unpitched, &b->arrays[i]))
            return false;
    }
    return true;
}

void propose_mixtures(Candidates *candidates, const Candidate *from, CandidateList *list) {
    for (size_t i = 0, n = candidates->count; from->recipe.n_kernels > 1 && i < n; i++) {
        const Candidate *other = candidates->all[i];

        if (other->outcome != OUTCOME_TIMED || other->ns > from->ns * WORTH_ALONE ||
            !arrays_are_alike(&other->recipe, &from->recipe))
            continue;
        for (unsigned k = 0; k < from->recipe.n_kernels; k++) {
            Recipe recipe = from->recipe;

            recipe.kernels[k] = other->recipe.kernels[k];
            proposal_add(candidates, &recipe, list);
        }
    }
}

Candidate *propose_for_layout(Candidates *candidates, const ArrayRecipe *layout) {
    const Space *space = &candidates->space;
    unsigned first = space->request->workload->first_input;
    const Candidate *nearest = NULL;

    for (size_t i = 0; i < candidates->count; i++) {
        const Candidate *candidate = candidates->all[i];
        const ArrayRecipe *had = &candidate->recipe.arrays[first];

        if (candidate->outcome == OUTCOME_TIMED && candidate->eligible &&
            had->storage == layout->storage && had->order == layout->order &&
            had->packed_texels == layout->packed_texels &&
            (!nearest || candidate->ns < nearest->ns))
            nearest = candidate;
    }

    Recipe recipe = nearest ? nearest->recipe : space->plain.recipe;
    if (!nearest) {
        bool buffers = space->request->problem.accept.storages & 1U << STORAGE_BUFFER;

        setting_apply(space, SETTING_STORAGE, buffers ? STORAGE_BUFFER : layout->storage, ALL_PARTS,
                      &recipe);
        setting_apply(space, SETTING_ORDER, layout->order, ALL_PARTS, &recipe);
    }
    recipe_set_layout(space, layout, &recipe);
    if (!nearest)
        recipe_guess_kernels(space, &recipe);
    return candidates_add(candidates, &recipe);
}
