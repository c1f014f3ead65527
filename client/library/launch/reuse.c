#include "client/library/launch/reuse.h"

#include <string.h>

/* Whether the answered workload, known by name alone, has all the names of the other. */
static bool has_same_names(const Workload *answered, const Workload *other) {
    bool same = !answered->source && answered->n_arrays == other->n_arrays &&
                answered->n_kernels == other->n_kernels;

    for (unsigned i = 0; same && i < answered->n_arrays; i++)
        same = strcmp(answered->arrays[i].name, other->arrays[i].name) == 0;
    for (unsigned k = 0; same && k < answered->n_kernels; k++)
        same = strcmp(answered->kernels[k].name, other->kernels[k].name) == 0;
    return same;
}

static unsigned counterpart(const Workload *answered, const WorkloadArray *array) {
    for (unsigned i = 0; !array->input && i < answered->n_arrays; i++)
        if (answered->arrays[i].output && !answered->arrays[i].total)
            return i;
    return answered->first_input;
}

static void array_take_format(WorkloadArray *array, const Format *format) {
    array->type = (int)format->type;
    array->channels = format->channels;
    array->n_extents = format->shape.rank;
    array->keeps_other_axes = false;
    for (unsigned axis = 0; axis < format->shape.rank; axis++)
        array->extents[axis] = (ExtentRule){.over = 1, .plus = (int64_t)format->shape.extent[axis]};
}

/* They were chosen for another body, and may not suit this one. */
static KernelRecipe without_generated_fields(KernelRecipe recipe) {
    return (KernelRecipe){recipe.vector_width,
                          recipe.lanes,
                          {recipe.work_group[0], recipe.work_group[1], recipe.work_group[2]},
                          .steps = recipe.steps,
                          .tile = recipe.tile};
}

static KernelRecipe kernel_recipe_reuse(const Plan *answered, const Kernel *kernel,
                                        KernelRecipe plain) {
    if (answered->workload->n_kernels == 0 || answered->workload->kernels[0].form != kernel->form)
        return plain;

    KernelRecipe recipe = answered->recipe.kernels[0];
    if (recipe.tile.used && !kernel_tiled(kernel)) {
        recipe.tile = (TileRecipe){0};
        recipe.steps = 1;
    }
    return without_generated_fields(recipe);
}

/* What the source may split depends on its body and its manifest, and the answer has neither. */
static int plan_take_whole(const Plan *answered, Workload *workload, const Format *format,
                           Plan *ret) {
    Recipe recipe = answered->recipe;

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        workload->arrays[i].border = answered->workload->arrays[i].border;
        workload->arrays[i].border_value = answered->workload->arrays[i].border_value;
    }
    if (plan_make(workload, format, &recipe, ret) == 0)
        return 0;
    for (unsigned k = 0; k < recipe.n_kernels; k++)
        recipe.kernels[k] = without_generated_fields(recipe.kernels[k]);
    return plan_make(workload, format, &recipe, ret);
}

int plan_reuse(const Plan *answered, Workload *workload, const Device *device, Plan *ret) {
    const Format *format = &answered->layouts[answered->workload->first_input].format;
    bool same_names = has_same_names(answered->workload, workload);
    ArrayRecipe arrays[MAX_ARRAYS] = {0};
    Plan plain;

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        WorkloadArray *array = &workload->arrays[i];
        unsigned model = same_names ? i : counterpart(answered->workload, array);

        array->layout_of = i;
        if (array->total && !same_names)
            continue;
        array_take_format(array, &answered->layouts[model].format);
        arrays[i] = answered->recipe.arrays[model];
    }
    if (same_names)
        return plan_take_whole(answered, workload, format, ret);
    TRY(plan_plain(workload, format, device, &plain));

    Recipe recipe = plain.recipe;
    memcpy(recipe.arrays, arrays, sizeof arrays);
    for (unsigned k = 0; k < MIN(workload->n_kernels, MAX_KERNELS); k++)
        recipe.kernels[k] = kernel_recipe_reuse(answered, &workload->kernels[k], recipe.kernels[k]);
    return plan_make(workload, format, &recipe, ret);
}
