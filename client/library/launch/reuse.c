#include "client/library/launch/reuse.h"

#include <string.h>

/* Whether the lender, known by name alone, is by all its names the borrower itself. */
static bool is_namesake(const Workload *lender, const Workload *borrower) {
    bool same = !lender->source && lender->n_arrays == borrower->n_arrays &&
                lender->n_kernels == borrower->n_kernels;

    for (unsigned i = 0; same && i < lender->n_arrays; i++)
        same = strcmp(lender->arrays[i].name, borrower->arrays[i].name) == 0;
    for (unsigned k = 0; same && k < lender->n_kernels; k++)
        same = strcmp(lender->kernels[k].name, borrower->kernels[k].name) == 0;
    return same;
}

static unsigned counterpart(const Workload *lender, const WorkloadArray *array) {
    for (unsigned i = 0; !array->input && i < lender->n_arrays; i++)
        if (lender->arrays[i].output && !lender->arrays[i].total)
            return i;
    return lender->first_input;
}

static void array_take_format(WorkloadArray *array, const Format *format) {
    array->type = (int)format->type;
    array->channels = format->channels;
    array->n_extents = format->shape.rank;
    array->keeps_other_axes = false;
    for (unsigned axis = 0; axis < format->shape.rank; axis++)
        array->extents[axis] = (ExtentRule){.over = 1, .plus = (int64_t)format->shape.extent[axis]};
}

static KernelRecipe kernel_recipe_borrow(const Plan *lender, const Kernel *kernel,
                                         KernelRecipe plain) {
    if (lender->workload->n_kernels == 0 || lender->workload->kernels[0].form != kernel->form)
        return plain;

    KernelRecipe recipe = lender->recipe.kernels[0];
    if (recipe.tile.used && !kernel_tiled(kernel)) {
        recipe.tile = (TileRecipe){0};
        recipe.steps = 1;
    }
    return recipe;
}

int plan_reuse(const Plan *lender, Workload *workload, const Device *device, Plan *ret) {
    const Format *format = &lender->layouts[lender->workload->first_input].format;
    bool namesake = is_namesake(lender->workload, workload);
    ArrayRecipe arrays[MAX_ARRAYS] = {0};
    Plan plain;

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        WorkloadArray *array = &workload->arrays[i];
        unsigned model = namesake ? i : counterpart(lender->workload, array);

        array->layout_of = i;
        if (array->total && !namesake)
            continue;
        array_take_format(array, &lender->layouts[model].format);
        arrays[i] = lender->recipe.arrays[model];
    }
    if (namesake)
        return plan_make(workload, format, &lender->recipe, ret);
    TRY(plan_plain(workload, format, device, &plain));

    Recipe recipe = plain.recipe;
    memcpy(recipe.arrays, arrays, sizeof arrays);
    for (unsigned k = 0; k < MIN(workload->n_kernels, MAX_KERNELS); k++)
        recipe.kernels[k] = kernel_recipe_borrow(lender, &workload->kernels[k], recipe.kernels[k]);
    return plan_make(workload, format, &recipe, ret);
}
