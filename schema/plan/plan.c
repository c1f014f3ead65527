/* Whether a recipe has a meaning, and whether the caller accepts it. */
#include "schema/plan/plan.h"

#include "schema/plan/options.h"

#include <string.h>

/* Whether either array's channel count rules out the other's order. */
static bool orders_may_differ(const Layout *a, const Layout *b) {
    return a->format.channels == 1 || b->format.channels == 1 ||
           !order_has_meaning(a->recipe.order, a->recipe.storage, b->format.channels) ||
           !order_has_meaning(b->recipe.order, b->recipe.storage, a->format.channels);
}

static bool layouts_tied(const Layout *a, const Layout *b) {
    ArrayRecipe recipe = a->recipe;

    recipe.handoff = b->recipe.handoff;
    if (orders_may_differ(a, b))
        recipe.order = b->recipe.order;
    if ((a->format.shape.rank == 1) != (b->format.shape.rank == 1))
        recipe.fold_texels = b->recipe.fold_texels;
    return array_recipe_equal(&recipe, &b->recipe);
}

static int array_make(Plan *plan, unsigned index, const Format *format) {
    const WorkloadArray *array = &plan->workload->arrays[index];
    ArrayRecipe *recipe = &plan->recipe.arrays[index];

    TRY(layout_compute(format, recipe, &plan->layouts[index]));
    *recipe = plan->layouts[index].recipe;
    if (!layouts_tied(&plan->layouts[index], &plan->layouts[array->layout_of]))
        return fail(EINVAL, "it must have the layout of %s",
                    plan->workload->arrays[array->layout_of].name);
    return 0;
}

static int work_group_check(const Kernel *kernel, const KernelRecipe *recipe, unsigned rank) {
    const unsigned *group = recipe->work_group, *fixed = kernel->fixed_work_group;

    for (unsigned axis = 0; axis < 3; axis++)
        if (group[axis] < 1 || group[axis] > MAX_WORK_GROUP)
            return fail(EINVAL, "a work-group's extents are from 1 to %d", MAX_WORK_GROUP);
    if (fixed[0] && (recipe->vector_width != 1 || memcmp(group, fixed, 3 * sizeof *group) != 0))
        return fail(EINVAL, "the manifest fixes its work-group at %ux%ux%u and its width at 1",
                    fixed[0], fixed[1], fixed[2]);
    if (kernel->form == FORM_ROW && group[0] != 1)
        return fail(EINVAL, "one work-item walks a whole row, so the work-group must be 1 wide");
    if (kernel->form == FORM_COLUMN && group[1] != 1)
        return fail(EINVAL, "one work-item walks a whole column, so the work-group must be 1 high");
    if ((recipe->tile.used || kernel->form == FORM_SUM) && group[2] != 1)
        return fail(EINVAL, "with a tile or a sum the work-group must be 1 deep");
    if (rank == 1 && (group[1] != 1 || group[2] != 1))
        return fail(EINVAL, "a 1D array needs a 1D work-group");
    return 0;
}

static int tile_check(const Plan *plan, const Kernel *kernel, const TileRecipe *tile) {
    const Parameter *tiled = kernel_tiled(kernel);

    if (!tiled)
        return fail(EINVAL, "a tile needs an LT_IN_TILED or LT_IN_TRANSPOSED array");
    unsigned channels = plan->layouts[tiled->index].format.channels;
    if (!order_has_meaning(tile->order, STORAGE_BUFFER, channels))
        return fail(EINVAL, "a padded tile has 3 channels, not %u", channels);
    return 0;
}

static int write_check(const Kernel *kernel, unsigned width, const Parameter *parameter,
                       const ArrayRecipe *array) {
    if (parameter->kind == PARAMETER_SUM && !array_recipe_equal(array, &(ArrayRecipe){0}))
        return fail(EINVAL, "a total is always a tight, interleaved buffer");
    if (parameter->kind == PARAMETER_INOUT && array->packed_texels)
        return fail(EINVAL, "packed texels cannot be updated in place");
    if (parameter->kind == PARAMETER_INOUT && array->storage != STORAGE_BUFFER &&
        array->handoff != HANDOFF_READ_WRITE && array->handoff != HANDOFF_VIEW)
        return fail(EINVAL, "an image that is updated in place needs handoff read_write or view");
    if (array->packed_texels && array->handoff == HANDOFF_DIRECT &&
        (width % 4 != 0 || parameter->block[0] != 1 || parameter->block[1] != 1 ||
         kernel->form == FORM_GROUP))
        return fail(EINVAL,
                    "writing packed texels needs a width of 4 or more, no block and no barrier");
    return 0;
}

static int launch_check(const Plan *plan, const Kernel *kernel, const KernelRecipe *recipe) {
    unsigned width = recipe->vector_width;

    if (!is_power_of_two(width) || width > MAX_VECTOR_WIDTH)
        return fail(EINVAL, "a vector width is 1, 2, 4, 8 or 16, not %u", width);
    if (recipe->lanes == LANES_LOOP && (width == 1 || !kernel_may_loop(kernel)))
        return fail(EINVAL, "lanes in a loop need a width above 1, and no row or group kernel");
    if (recipe->steps < 1 || recipe->steps > MAX_STEPS)
        return fail(EINVAL, "steps must be from 1 to %d", MAX_STEPS);
    if (recipe->steps > 1 && !recipe->tile.used && kernel->form != FORM_SUM)
        return fail(EINVAL, "several steps need a tile or a sum");
    TRY(work_group_check(kernel, recipe,
                         plan->layouts[kernel_domain(kernel)->index].format.shape.rank));
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter_is_written(parameter))
            TRY(fail_within(
                "array", plan->workload->arrays[parameter->index].name,
                write_check(kernel, width, parameter, &plan->recipe.arrays[parameter->index])));
    }
    return recipe->tile.used ? tile_check(plan, kernel, &recipe->tile) : 0;
}

int plan_check_kernel(const Plan *plan, unsigned kernel) {
    const Kernel *declared = &plan->workload->kernels[kernel];
    Format formats[MAX_ARRAYS];

    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        formats[i] = plan->layouts[i].format;
    TRY(kernel_check_formats(plan->workload, declared, formats));
    return fail_within("kernel", declared->name,
                       launch_check(plan, declared, &plan->recipe.kernels[kernel]));
}

int plan_make(const Workload *workload, const Format *format, const Recipe *recipe, Plan *ret) {
    Plan plan = {.workload = workload, .recipe = *recipe};
    Format formats[MAX_ARRAYS];

    TRY(workload_formats(workload, format, formats));
    if (recipe->n_arrays != workload->n_arrays || recipe->n_kernels != workload->n_kernels)
        return fail(EINVAL, "the recipe is for %u arrays and %u kernels, but %s has %u and %u",
                    recipe->n_arrays, recipe->n_kernels, workload->name, workload->n_arrays,
                    workload->n_kernels);
    for (unsigned i = 0; i < workload->n_arrays; i++)
        TRY(fail_within("array", workload->arrays[i].name, array_make(&plan, i, &formats[i])));
    for (unsigned i = 0; i < workload->n_kernels; i++) {
        const Parameter *tiled = kernel_tiled(&workload->kernels[i]);

        TRY(plan_check_kernel(&plan, i));
        if (tiled && formats[tiled->index].channels == 1)
            plan.recipe.kernels[i].tile.order = ORDER_INTERLEAVED;
    }
    *ret = plan;
    return 0;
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

int plan_accepted(const Plan *plan, const Constraints *accept) {
    const Workload *workload = plan->workload;

    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (!workload->arrays[i].total)
            TRY(fail_within(
                "array", workload->arrays[i].name,
                layout_accepted(&plan->layouts[i], accept, i == workload->first_input)));
    for (unsigned i = 0; i < workload->n_kernels; i++)
        if (!(accept->vector_widths & plan->recipe.kernels[i].vector_width))
            return fail(EINVAL, "kernel %s: vector width %u is not accepted",
                        workload->kernels[i].name, plan->recipe.kernels[i].vector_width);
    return 0;
}

/* The first kernel that touches an array, whose launch is shown with its layout. */
static const KernelRecipe *first_user(const Plan *plan, unsigned array) {
    for (unsigned k = 0; k < plan->workload->n_kernels; k++) {
        const Kernel *kernel = &plan->workload->kernels[k];

        for (unsigned i = 0; i < kernel->n_parameters; i++)
            if (parameter_is_array(&kernel->parameters[i]) && kernel->parameters[i].index == array)
                return &plan->recipe.kernels[k];
    }
    return NULL;
}

static void arrays_print(Text *text, const Plan *plan) {
    for (unsigned i = 0; i < plan->workload->n_arrays; i++) {
        text_add_separator(text, i);
        text_add(text, "{'name':'%s',", plan->workload->arrays[i].name);
        format_print_fields(text, &plan->layouts[i].format);
        text_add(text, ",'layout':");
        layout_print(text, &plan->layouts[i], first_user(plan, i));
        text_add(text, "}");
    }
}

static void kernel_print(Text *text, const Plan *plan, unsigned index, char **ret_options) {
    *ret_options = plan_build_options(plan, index);
    text->failed |= !*ret_options;
    text_add(text, "{'name':'%s',", plan->workload->kernels[index].name);
    launch_print_fields(text, &plan->recipe.kernels[index]);
    text_add(text, ",'buildOptions':'%s'}", *ret_options ? *ret_options : "");
}

void plan_print_fields(Text *text, const Plan *plan, unsigned omit) {
    const Workload *workload = plan->workload;
    CLEANUP(free) char *first_options = NULL;

    text_add(text, "'recipe':");
    recipe_print(text, &plan->recipe);
    text_add(text, ",'arrays':[");
    if (!(omit & OMIT_DERIVED))
        arrays_print(text, plan);
    text_add(text, "],'kernels':[");
    for (unsigned i = 0; !(omit & OMIT_DERIVED) && i < workload->n_kernels; i++) {
        CLEANUP(free) char *options = NULL;

        text_add_separator(text, i);
        kernel_print(text, plan, i, i ? &options : &first_options);
    }
    text_add(text, "]");
    if (omit & OMIT_FIRST)
        return;
    text_add(text, ",'buildOptions':'%s','layout':", first_options ? first_options : "");
    layout_print(text, &plan->layouts[workload->first_input],
                 workload->n_kernels ? &plan->recipe.kernels[0] : NULL);
}

json_t *plan_to_json(const Plan *plan) {
    Text text = {0};

    text_add(&text, "{");
    plan_print_fields(&text, plan, 0);
    text_add(&text, "}");
    return text_take_json(&text);
}
