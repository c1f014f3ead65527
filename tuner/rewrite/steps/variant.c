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
    const OrdinaryRecipe *recipe = draft->recipe;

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

/* Lanes of floats get variables of their own only where that may pay. */
static bool splits_floats(const Draft *draft) {
    bool splits =
        ordinary_recipe_has_block(draft->recipe) && draft->recipe->manner != BLOCK_UNROLLED;

    for (unsigned i = 0; i < draft->kernel.parameters.count; i++)
        splits |= draft->recipe->layouts[i].kind == LAYOUT_BUFFER;
    return splits;
}

/* Loops over a block are for CPUs, whose compilers join accesses themselves. */
static bool merges_accesses(const Draft *draft, unsigned argument) {
    const OrdinaryRecipe *recipe = draft->recipe;

    return recipe->wide && draft->variant.same_grid &&
           (!ordinary_recipe_has_block(recipe) || recipe->manner == BLOCK_UNROLLED) &&
           draft->variant.unaliased & bit(argument) &&
           draft->kernel.parameters.items[argument]->type->is_restrict &&
           draft->launch->arguments[argument].kind != ARGUMENT_NULL &&
           recipe->layouts[argument].kind != LAYOUT_IMAGE;
}

static void merges_apply(Draft *draft) {
    for (unsigned i = 0; i < draft->kernel.parameters.count; i++) {
        if (!merges_accesses(draft, i))
            continue;
        uint64_t bytes =
            memory_layout_bytes(&draft->recipe->layouts[i], draft->launch->arguments[i].size_bytes);
        if (accesses_merge(draft->kernel.body, draft->kernel.parameters.items[i], bytes,
                           draft->analysis->arguments[i].written))
            draft->variant.same_arguments |= bit(i);
    }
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
    if (reshaped || recipe->fixed_grid || !group_divides_grid(draft) || draft->variant.same_local)
        grid_fix(draft);
    stores_promote(draft->kernel.body);
    vectors_split(draft->kernel.body, !splits_floats(draft));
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
    merges_apply(draft);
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
