#include "tuner/replay/steps.h"

#include "schema/base/text.h"

static RewriteStep layout_step(const MemoryLayout *layout) {
    if (layout->kind == LAYOUT_BUFFER || layout->kind == LAYOUT_IMAGE)
        return REWRITE_STORAGE;
    bool planes = layout->kind == LAYOUT_TRANSPOSED &&
                  rows_make_planes(layout->row_units, layout->unit_bytes);
    return planes ? REWRITE_PLANAR : REWRITE_PITCH;
}

static bool layout_takes(const MemoryLayout *layout, RewriteStep step) {
    return layout->kind != LAYOUT_PLAIN && layout_step(layout) == step;
}

static bool recipe_takes(const OrdinaryRecipe *recipe, RewriteStep step) {
    if (step == REWRITE_WORK_GROUP)
        return recipe->local[0] || recipe->swap_axes;
    if (step == REWRITE_FACTS)
        return recipe->constants || recipe->restricted || recipe->fixed_grid;
    if (step == REWRITE_BLOCK)
        return ordinary_recipe_has_block(recipe);
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (layout_takes(&recipe->layouts[i], step))
            return true;
    return false;
}

static void clause_begin(Text *text) {
    text_printf(text, "%s", text->size > 0 ? "; " : "");
}

static void extents_print(Text *text, const KernelLaunch *launch, const unsigned *extents) {
    for (unsigned axis = 0; axis < launch->dimensions; axis++)
        text_printf(text, "%s%u", axis ? "x" : "", MAX(extents[axis], 1));
}

static void group_describe(Text *text, const KernelLaunch *launch, const OrdinaryRecipe *recipe) {
    const unsigned own[] = {launch->local[0], launch->local[1], launch->local[2]};

    if (recipe->local[0]) {
        text_printf(text, "work-groups of ");
        extents_print(text, launch, recipe->local);
        text_printf(text, " instead of %s", own[0] ? "" : "the driver's choice");
        if (own[0])
            extents_print(text, launch, own);
    }
    if (recipe->swap_axes) {
        clause_begin(text);
        text_printf(text, "the grid's first two axes change places");
    }
}

static void facts_describe(Text *text, const KernelFacts *facts, const OrdinaryRecipe *recipe) {
    for (unsigned i = 0; i < facts->launch->argument_count; i++)
        if (recipe->constants >> i & 1)
            text_printf(text, "%s`%s`", text->size > 0 ? ", " : "the compiler knows the value of ",
                        facts->analysis->arguments[i].name);
    if (recipe->restricted) {
        clause_begin(text);
        text_printf(text, "pointers are restrict");
    }
    if (recipe->wide) {
        clause_begin(text);
        text_printf(text, "neighbouring values move together");
    }
    if (recipe->fixed_grid) {
        clause_begin(text);
        text_printf(text, "the grid's size is a constant");
    }
    if (!facts->analysis->restricted.allowed && *facts->analysis->restricted.reason)
        text_printf(text, "; pointers are not restrict, because %s",
                    facts->analysis->restricted.reason);
}

static void block_describe(Text *text, const KernelLaunch *launch, const OrdinaryRecipe *recipe) {
    static const char *const manners[] = {"in a loop that the compiler can vectorise",
                                          "taking each turn of the kernel's own loops together",
                                          "side by side, so that their loads overlap"};

    text_printf(text, "each work-item does the work of ");
    extents_print(text, launch, recipe->block);
    text_printf(text, ", %s", manners[recipe->manner]);
}

static void layouts_describe(Text *text, const KernelFacts *facts, const OrdinaryRecipe *recipe,
                             RewriteStep step) {
    char words[160];

    for (unsigned i = 0; i < facts->launch->argument_count; i++)
        if (layout_takes(&recipe->layouts[i], step)) {
            memory_layout_describe(&recipe->layouts[i], words, sizeof words);
            clause_begin(text);
            text_printf(text, "`%s` is kept %s", facts->analysis->arguments[i].name, words);
        }
}

static void change_describe(Text *text, const KernelFacts *facts, const OrdinaryRecipe *recipe,
                            RewriteStep step) {
    if (step == REWRITE_WORK_GROUP)
        group_describe(text, facts->launch, recipe);
    else if (step == REWRITE_FACTS)
        facts_describe(text, facts, recipe);
    else if (step == REWRITE_BLOCK)
        block_describe(text, facts->launch, recipe);
    else
        layouts_describe(text, facts, recipe, step);
}

/* Of those that take the step: the cheapest that was timed, or else one that was not. */
static const KernelCandidate *best_taking(const KernelSearch *search, RewriteStep step) {
    const KernelCandidate *best = NULL;

    for (size_t i = 0; i < search->count; i++) {
        const KernelCandidate *each = search->candidates[i];
        Outcome outcome = each->candidate.outcome;

        if (outcome == OUTCOME_UNTRIED || !recipe_takes(&each->recipe, step))
            continue;
        if (!best || outcome < best->candidate.outcome ||
            (outcome == OUTCOME_TIMED && candidate_cost_ns(each) < candidate_cost_ns(best)))
            best = each;
    }
    return best;
}

static void untraced_describe(Text *text, const KernelFacts *facts) {
    for (unsigned i = 0; i < facts->launch->argument_count; i++) {
        const Permission *traced = &facts->analysis->arguments[i].traced;

        if (argument_is_memory(&facts->launch->arguments[i]) && !traced->allowed && *traced->reason)
            text_printf(text, "; %s", traced->reason);
    }
}

static bool has_inimitable_image(const KernelFacts *facts) {
    for (unsigned i = 0; i < facts->launch->argument_count; i++)
        if (facts->launch->arguments[i].kind == ARGUMENT_IMAGE &&
            (!facts->formulas[i].read || !facts->formulas[i].write))
            return true;
    return false;
}

static void omission_describe(Text *text, const KernelSearch *search, const KernelCandidate *winner,
                              RewriteStep step) {
    const KernelCandidate *best = best_taking(search, step);
    const KernelCandidate *rival = winner ? winner : search->plain;

    if (!best && step == REWRITE_STORAGE && has_inimitable_image(&search->facts) && rival)
        text_printf(text,
                    "the driver converts these pixels in a way that cannot be imitated exactly");
    else if (!best && step >= REWRITE_PITCH && rival && rival->candidate.outcome == OUTCOME_TIMED)
        text_printf(text, "not tried: nothing in how the kernel walks its arrays calls for it");
    else if (!best)
        text_printf(text, "not tried");
    else if (best->candidate.outcome == OUTCOME_REJECTED)
        text_printf(text, "the result was not the same: %s", best->candidate.reason);
    else if (best->candidate.outcome != OUTCOME_TIMED)
        text_printf(text, "%s", best->candidate.reason);
    else {
        text_printf(text, "no sure gain: at best %.3g ms", best->candidate.ns / 1e6);
        if (best->conversion_ns > 0)
            text_printf(text, " and %.3g ms a launch to convert", best->conversion_ns / 1e6);
        text_printf(text, ", against %.3g ms", rival->candidate.ns / 1e6);
        if (step >= REWRITE_PITCH && candidate_cost_ns(best) * 1.1 < candidate_cost_ns(rival))
            text_printf(text, "; it would pay only if the kernels that share the memory agreed");
    }
}

json_t *steps_to_json(const KernelSearch *search, const KernelCandidate *winner) {
    json_auto_t *list = json_array();

    for (RewriteStep step = 0; step < REWRITE_STEP_COUNT; step++) {
        const Permission *permission = &search->facts.analysis->steps[step];
        bool changed = winner && recipe_takes(&winner->recipe, step);
        Text text = {0};

        if (changed)
            change_describe(&text, &search->facts, &winner->recipe, step);
        else if (permission->allowed)
            omission_describe(&text, search, winner, step);
        else
            text_printf(&text, "%s", permission->reason);
        if (step == REWRITE_PITCH && permission->allowed)
            untraced_describe(&text, &search->facts);
        CLEANUP(free) char *words = text_take(&text);
        if (!words || json_array_append_new(
                          list, json_pack("{ss sb so}", "step", rewrite_step_names.names[step],
                                          "changed", changed, "text", text_to_json(words))) < 0)
            return NULL;
    }
    return TAKE(list);
}
