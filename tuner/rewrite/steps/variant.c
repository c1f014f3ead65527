/* Applies a recipe: the steps, in their order. */
#include "tuner/rewrite/steps/draft.h"

#include <stdio.h>

Draft *draft_new(const Subject *subject, const OrdinaryRecipe *recipe) {
    const KernelLaunch *launch =
        subject->launch ? subject->launch : NEW(KernelLaunch, .dimensions = 1);
    Draft *draft = NEW(Draft, launch, &subject->analysis, recipe, subject->kernel,
                       .variant.own_local = true, .preamble = BLOCK(NULL));

    tree_survey(subject->kernel.body);
    draft->kernel.parameters = (Variables){0};
    EACH (parameter, subject->kernel.parameters) {
        (*parameter)->copy = variable_new((*parameter)->name, (*parameter)->type);
        APPEND(draft->kernel.parameters, (*parameter)->copy);
    }
    draft->kernel.body = tree_copy(subject->kernel.body);
    return draft;
}

static void axes_check(const Draft *draft) {
    static const uint64_t most[] = {BLOCK_MAX_ITEMS, BLOCK_MAX_LOCKSTEP, BLOCK_MAX_UNROLLED};
    const OrdinaryRecipe *recipe = draft->recipe;

    if ((Wide)MAX(recipe->block[0], 1) * MAX(recipe->block[1], 1) * MAX(recipe->block[2], 1) >
        most[recipe->manner])
        refuse("such a block can have %llu items", LLU(most[recipe->manner]));

    for (unsigned axis = draft->launch->dimensions; axis < 3; axis++)
        if (recipe->local[axis] > 1 || recipe->block[axis] > 1 || (recipe->swap_axes && axis == 1))
            refuse("the launch has no axis %u", axis);
}

static bool group_divides_grid(const Draft *draft) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (draft->launch->global[axis] % MAX(draft->recipe->local[axis], 1))
            return false;
    return true;
}

/* A CPU's compiler vectorises across work-items only what has no vectors of its own. */
static void scalars_make(Draft *draft) {
    const OrdinaryRecipe *recipe = draft->recipe;
    bool across =
        ordinary_recipe_has_block(recipe) && recipe->manner != BLOCK_UNROLLED && !recipe->wide;
    bool texels = false;

    for (unsigned i = 0; i < draft->kernel.parameters.count; i++) {
        texels |= recipe->layouts[i].kind == LAYOUT_BUFFER;
        if (across && type_is_buffer(draft->kernel.parameters.items[i]->type) &&
            recipe->layouts[i].kind != LAYOUT_IMAGE)
            short_accesses_split(draft->kernel.body, draft->kernel.parameters.items[i]);
    }
    vectors_split(draft->kernel.body, !across && !texels);
}

/* Loops over a block are for CPUs, whose compilers join accesses themselves. */
static void accesses_widen(Draft *draft) {
    const OrdinaryRecipe *recipe = draft->recipe;

    if (!recipe->wide || !draft->variant.same_grid ||
        (ordinary_recipe_has_block(recipe) && recipe->manner != BLOCK_UNROLLED))
        return;
    for (unsigned i = 0; i < draft->kernel.parameters.count; i++) {
        Variable *buffer = draft->kernel.parameters.items[i];
        const LaunchArgument *memory = &draft->launch->arguments[i];
        if (!(draft->variant.unaliased & bit(i)) || !buffer->type->is_restrict ||
            memory->kind == ARGUMENT_NULL || recipe->layouts[i].kind == LAYOUT_IMAGE)
            continue;
        if (accesses_merge(draft->kernel.body, buffer,
                           memory_layout_bytes(&recipe->layouts[i], memory->size_bytes),
                           draft->analysis->arguments[i].written))
            draft->variant.same_arguments |= bit(i);
    }
    loads_overlap(draft->kernel.body);
}

Variant variant_make(const Subject *subject, const OrdinaryRecipe *recipe, const char *name) {
    Draft *draft = draft_new(subject, recipe);
    bool reshaped = ordinary_recipe_has_block(recipe) || recipe->swap_axes;
    bool whole_groups = recipe_takes_whole_groups(recipe, subject);

    axes_check(draft);
    if (!whole_groups && (reshaped || recipe->local[0]))
        group_release(draft);
    for (unsigned axis = 0; axis < 3 && recipe->local[0]; axis++)
        draft->variant.local[axis] = MAX(recipe->local[axis], 1);
    constants_apply(draft);
    layouts_prepare(draft);
    storage_apply(draft);
    restrict_apply(draft);
    if (ordinary_recipe_fixes_grid(recipe) || !group_divides_grid(draft) ||
        draft->variant.same_local)
        grid_fix(draft);
    else if (recipe->swap_axes)
        grid_swap(draft);
    stores_promote(draft->kernel.body);
    scalars_make(draft);
    conversions_protect(draft->kernel.body);
    if (whole_groups) {
        whole_group_apply(draft);
    } else if (draft->variant.same_grid) {
        block_apply(draft);
    } else {
        Simplifier how = block_simplifier(recipe);
        how.on_access = layout_access;
        how.context = draft;
        simplify(draft->kernel.body, &how);
    }
    accesses_widen(draft);
    accesses_lower(draft->kernel.body);
    prune(draft->kernel.body);
    layouts_finish(draft);

    if (strlen(name) >= sizeof draft->variant.kernel)
        refuse("the kernel's name is too long");
    snprintf(draft->variant.kernel, sizeof draft->variant.kernel, "%s", name);
    draft->kernel.name = name;
    draft->variant.code = format("\n%s%s", draft_comment(draft), kernel_print(&draft->kernel));
    return draft->variant;
}
