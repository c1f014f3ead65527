/* Whether a recipe has a meaning. */
#include "schema/plan/options.h"

#include <string.h>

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

static int write_check(const Plan *plan, const Kernel *kernel, unsigned width,
                       const Parameter *parameter) {
    const Layout *layout = &plan->layouts[parameter->index];
    const ArrayRecipe *array = &plan->recipe.arrays[parameter->index];

    if (parameter->kind == PARAMETER_SUM &&
        (!array_recipe_equal(array, &(ArrayRecipe){0}) ||
         layout->size_bytes != format_packed_bytes(&layout->format)))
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

static int split_check(const Plan *plan, const Kernel *kernel, const KernelRecipe *recipe) {
    const unsigned *group = recipe->work_group;

    if (!recipe->relay && !plan_may_split(plan, kernel))
        return fail(EINVAL, "a split without relay needs a state that is only added to and written "
                            "out, and for floats a relative tolerance in the manifest");
    if (recipe->relay && (kernel->counts_work_items || kernel->fixed_work_group[0]))
        return fail(EINVAL, "a relay would change the kernel's work-group and its ids");
    if (recipe->relay && (uint64_t)group[0] * group[1] * group[2] * recipe->split > MAX_RELAY_ITEMS)
        return fail(EINVAL, "a relay's work-group, times its split, holds at most %d work-items",
                    MAX_RELAY_ITEMS);
    return 0;
}

static int share_check(const Plan *plan, const Kernel *kernel, const KernelRecipe *recipe) {
    const unsigned channels = plan_shared_channels(plan, kernel);

    if (channels == 1)
        return fail(EINVAL, "blockChannels needs a pixel kernel that ends in one LT_EACH_CHANNEL, "
                            "whose turns each write only their own channel of LT_OUT arrays");
    if (channels % recipe->block_channels != 0)
        return fail(EINVAL, "blockChannels must divide the %u channels", channels);
    if (recipe->tile.used || recipe->lanes == LANES_LOOP)
        return fail(EINVAL, "blockChannels needs unrolled lanes and no tile");
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        const ArrayRecipe *array = &plan->recipe.arrays[parameter->index];

        if (parameter_is_written(parameter) &&
            (array->storage != STORAGE_BUFFER || array->order == ORDER_PADDED))
            return fail(EINVAL, "blockChannels can write only interleaved or planar buffers");
    }
    return 0;
}

/* The fields that only generated kernels have. */
static int generated_check(const Plan *plan, const Kernel *kernel, const KernelRecipe *recipe,
                           unsigned rank) {
    const bool walks = kernel_walks(kernel);

    if ((recipe->block_y || recipe->block_z) &&
        (walks || kernel->form == FORM_GROUP || kernel->fixed_work_group[0] || recipe->tile.used))
        return fail(EINVAL, "blockY and blockZ need a pixel or sum kernel with no tile and no "
                            "fixed work-group");
    if ((recipe->block_y || recipe->block_z) && kernel->counts_work_items)
        return fail(EINVAL, "blockY and blockZ would change what get_global_id counts");
    if (rank < (recipe->block_z ? 3 : recipe->block_y ? 2 : 1))
        return fail(EINVAL, "a %uD array has no axis for that block", rank);
    if ((recipe->prefetch || recipe->split) && !walks)
        return fail(EINVAL, "prefetch and split need a row or column kernel");
    if ((recipe->prefetch || recipe->split) && recipe->lanes == LANES_LOOP)
        return fail(EINVAL, "prefetch and split need unrolled lanes");
    if (recipe->split)
        TRY(split_check(plan, kernel, recipe));
    if (recipe->block_channels)
        TRY(share_check(plan, kernel, recipe));
    if (recipe->backwards &&
        (kernel == plan->workload->kernels || !kernel_may_run_backwards(kernel, recipe)))
        return fail(EINVAL, "only a pixel kernel that follows another can run backwards, with "
                            "unrolled lanes, no tile and no use of get_global_id");
    if (recipe->copies && (kernel->form != FORM_SUM || recipe->tile.used ||
                           !kernel_accumulates(plan->workload, kernel)))
        return fail(EINVAL, "copies need an accumulator, in a pixel or sum kernel with no tile");
    return 0;
}

static int launch_check(const Plan *plan, const Kernel *kernel, const KernelRecipe *recipe) {
    unsigned width = recipe->vector_width;
    unsigned rank = plan->layouts[kernel_domain(kernel)->index].format.shape.rank;

    if (!is_power_of_two(width) || width > MAX_VECTOR_WIDTH)
        return fail(EINVAL, "a vector width is 1, 2, 4, 8 or 16, not %u", width);
    if (recipe->lanes == LANES_LOOP && (width == 1 || !kernel_may_loop(kernel)))
        return fail(EINVAL, "lanes in a loop need a width above 1, and no row or group kernel");
    if (recipe->steps < 1 || recipe->steps > MAX_STEPS)
        return fail(EINVAL, "steps must be from 1 to %d", MAX_STEPS);
    if (recipe->steps > 1 && !recipe->tile.used && kernel->form != FORM_SUM)
        return fail(EINVAL, "several steps need a tile or a sum");
    TRY(work_group_check(kernel, recipe, rank));
    TRY(generated_check(plan, kernel, recipe, rank));
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter_is_written(parameter))
            TRY(fail_within("array", plan->workload->arrays[parameter->index].name,
                            write_check(plan, kernel, width, parameter)));
    }
    return recipe->tile.used ? tile_check(plan, kernel, &recipe->tile) : 0;
}

static int region_check(const Plan *plan, unsigned index) {
    const Kernel *kernel = &plan->workload->kernels[index];
    const Shape domain = plan_domain(plan, index);
    const uint64_t *origin = plan->region.origin, *extent = plan->region.extent;

    if (kernel->counts_work_items)
        return fail(EINVAL, "get_global_id and its kin would count from the region's corner; use "
                            "lt_x, lt_y and lt_z");
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        if (origin[axis] > domain.extent[axis] || extent[axis] > domain.extent[axis] - origin[axis])
            return fail(
                EINVAL, "the region has %llu points from %llu along %c, but the domain has %llu",
                LLU(extent[axis]), LLU(origin[axis]), "xyzw"[axis], LLU(domain.extent[axis]));
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        const ArrayRecipe *array = &plan->layouts[parameter->index].recipe;

        if (parameter_is_written(parameter) && array->packed_texels &&
            !parameter_uses_buffer(parameter, array) &&
            (origin[0] % 4 != 0 ||
             (extent[0] % 4 != 0 && origin[0] + extent[0] != domain.extent[0])))
            return fail(EINVAL,
                        "%s holds four pixels in each texel, so a region must start and "
                        "end at multiples of 4; or accept only buffers",
                        plan->workload->arrays[parameter->index].name);
    }
    return 0;
}

int plan_check_kernel(const Plan *plan, unsigned kernel) {
    const Kernel *declared = &plan->workload->kernels[kernel];
    Format formats[MAX_ARRAYS];

    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        formats[i] = plan->layouts[i].format;
    TRY(kernel_check_formats(plan->workload, declared, formats));
    if (plan->region.used)
        TRY(fail_within("kernel", declared->name, region_check(plan, kernel)));
    return fail_within("kernel", declared->name,
                       launch_check(plan, declared, &plan->recipe.kernels[kernel]));
}

/* What changes nothing is off, so that equal recipes look alike. */
static void clear_idle_fields(Plan *plan, unsigned kernel) {
    KernelRecipe *recipe = &plan->recipe.kernels[kernel];
    unsigned *counts[] = {&recipe->block_y, &recipe->block_z, &recipe->split};

    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (*counts[i] == 1)
            *counts[i] = 0;
    recipe->relay &= recipe->split > 0;
    if (!plan_reads_bytes(plan, kernel))
        recipe->unpack = UNPACK_SHIFT;
    if (recipe->block_channels >=
        plan->layouts[kernel_domain(&plan->workload->kernels[kernel])->index].format.channels)
        recipe->block_channels = 0;
}

int plan_make(const Workload *workload, const Format *format, const Recipe *recipe, Plan *ret) {
    Plan plan = {.workload = workload, .recipe = *recipe};
    Format formats[MAX_ARRAYS];

    TRY(workload_formats(workload, format, formats));
    if (recipe->n_arrays != workload->n_arrays || recipe->n_kernels != workload->n_kernels)
        return fail(EINVAL, "the recipe is for %u arrays and %u kernels, but %s has %u and %u",
                    recipe->n_arrays, recipe->n_kernels, workload->name, workload->n_arrays,
                    workload->n_kernels);
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        TRY(fail_within("array", workload->arrays[i].name,
                        layout_compute(&formats[i], &recipe->arrays[i], &plan.layouts[i])));
        plan.recipe.arrays[i] = plan.layouts[i].recipe;
    }
    for (unsigned i = 0; i < workload->n_kernels; i++) {
        const Parameter *tiled = kernel_tiled(&workload->kernels[i]);

        clear_idle_fields(&plan, i);
        TRY(plan_check_kernel(&plan, i));
        if (tiled && formats[tiled->index].channels == 1)
            plan.recipe.kernels[i].tile.order = ORDER_INTERLEAVED;
    }
    *ret = plan;
    return 0;
}
