/* The choices for each kernel. Values are listed with the likeliest first. */
#include "schema/plan/options.h"
#include "tuner/search/groups.h"
#include "tuner/search/setting_rows.h"

#define LIKELY_SUM_STEPS 32
#define LIKELY_TILE_STEPS 4
#define SPLIT_GROUP_ITEMS 256
#define MOST_PREFETCH 64
#define MOST_UNROLLED_ELEMENTS 256

static const unsigned tile_paddings[] = {1, 0, 4, 2, 8, 16};
static const unsigned tile_steps[] = {LIKELY_TILE_STEPS, 8, 2, 1};
static const unsigned sum_steps[] = {LIKELY_SUM_STEPS, 8, 128, 16, 64, 256, 4};

/* In words of 32 bits that a work-item loads ahead: alone, and as one of a split. */
static const unsigned prefetch_words[][2] = {{64, 8},  {128, 32}, {96, 64},
                                             {32, 16}, {16, 4},   {0, 0}};
static const unsigned splits[] = {32, 16, 8, 0};
static const unsigned copies[] = {1, 4, 16, 0};

/* Rows and slices. A loop gains little from them, unless it transposes squares. */
#define BLOCK_VALUES 8
static const unsigned blocks[BLOCK_VALUES][2] = {{2, 0}, {4, 0}, {0, 2}, {8, 0},
                                                 {0, 4}, {2, 2}, {16, 0}};
static const unsigned loop_blocks[BLOCK_VALUES][2] = {{2, 0}, {0, 2}, {0, 0}, {4, 0}};
static const unsigned square_blocks[BLOCK_VALUES][2] = {{16, 0}, {8, 0}, {4, 0}};

static bool launch_is_fixed(const Space *space, unsigned kernel) {
    return workload_of(space)->kernels[kernel].fixed_work_group[0] != 0;
}

static bool may_loop(const Space *space, unsigned kernel) {
    return !device_refuses_loops(space->request->device) &&
           kernel_may_loop(&workload_of(space)->kernels[kernel]);
}

static bool set_width(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    unsigned width = 1U << value;

    if (launch_is_fixed(space, kernel) || !(space->request->problem.accept.vector_widths & width))
        return false;
    if (width == 1 || recipe->vector_width == 1)
        recipe->lanes =
            width > 1 && on_cpu(space) && may_loop(space, kernel) ? LANES_LOOP : LANES_UNROLLED;
    /* As much stays in flight. */
    if (recipe->prefetch && !recipe->split)
        recipe->prefetch =
            MAX(MIN(recipe->prefetch * recipe->vector_width / width, MOST_PREFETCH), 1);
    recipe->vector_width = width;
    return true;
}

static bool set_lanes(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    if (recipe->vector_width == 1 || !may_loop(space, kernel))
        return false;
    recipe->lanes = value;
    return true;
}

/* Value 0 is no tile, and the orders follow. */
static bool set_tile(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    const Parameter *tiled = kernel_tiled(&workload_of(space)->kernels[kernel]);

    if (!tiled)
        return false;
    if (value == 0) {
        recipe->tile = (TileRecipe){0};
        recipe->steps = 1;
        return true;
    }
    Order order = value - 1;
    unsigned channels = format_of(space, tiled->index)->channels;
    if (channels == 1 ? order != ORDER_INTERLEAVED
                      : !order_has_meaning(order, STORAGE_BUFFER, channels))
        return false;
    if (!recipe->tile.used) {
        recipe->tile = (TileRecipe){.used = true, .padding_elements = tile_paddings[0]};
        recipe->steps = LIKELY_TILE_STEPS;
        if (!launch_is_fixed(space, kernel))
            group_choose(&space->plain, kernel, space->request->device, GROUP_SQUARE, recipe);
    }
    recipe->tile.order = order;
    return true;
}

static bool set_steps(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    if (recipe->tile.used && value < COUNT_OF(tile_steps))
        recipe->steps = tile_steps[value];
    else if (workload_of(space)->kernels[kernel].form == FORM_SUM)
        recipe->steps = sum_steps[value];
    else
        return false;
    return true;
}

static bool set_tile_padding(const Space *space, unsigned kernel, unsigned value,
                             KernelRecipe *recipe) {
    (void)space, (void)kernel;
    if (recipe->tile.used)
        recipe->tile.padding_elements = tile_paddings[value];
    return recipe->tile.used;
}

/* A block of 0 by 0 is none. */
static bool set_block(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];
    const unsigned *block = (!on_cpu(space)                ? blocks
                             : kernel_transposes(declared) ? square_blocks
                                                           : loop_blocks)[value];
    Shape domain = plan_domain(&space->plain, kernel);

    if (declared->form != FORM_PIXEL || launch_is_fixed(space, kernel) ||
        declared->counts_work_items || recipe->tile.used || domain.extent[1] < block[0] ||
        domain.extent[2] < block[1] || (block[0] + block[1] == 0 && value + 1 < BLOCK_VALUES))
        return false;
    recipe->block_y = block[0];
    recipe->block_z = block[1];
    return true;
}

/* As many vectors as fill that many registers, short of a body that takes long to compile. */
static unsigned prefetch_of(const Space *space, unsigned kernel, unsigned words,
                            const KernelRecipe *recipe) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];
    unsigned words_each = 0, elements = 1;

    for (unsigned i = 0; i < declared->n_parameters; i++) {
        const Parameter *parameter = &declared->parameters[i];

        if (!parameter_is_array(parameter) || parameter->kind == PARAMETER_SUM)
            continue;
        const Format *format = format_of(space, parameter->index);
        elements = MAX(elements, format->channels * recipe->vector_width);
        if (parameter->kind != PARAMETER_OUT)
            words_each +=
                format->channels *
                (unsigned)divide_up((uint64_t)recipe->vector_width * type_bytes(format->type), 4);
    }
    if (words == 0 || words_each == 0)
        return 0;
    return MAX(MIN(MIN(words / words_each, MOST_UNROLLED_ELEMENTS / elements), MOST_PREFETCH), 1);
}

static bool set_prefetch(const Space *space, unsigned kernel, unsigned value,
                         KernelRecipe *recipe) {
    if (!kernel_walks(&workload_of(space)->kernels[kernel]) || on_cpu(space))
        return false;
    recipe->prefetch =
        prefetch_of(space, kernel, prefetch_words[value][recipe->split != 0], recipe);
    return true;
}

/* The work-items that share a walk multiply the work-group, so the rest of it shrinks. */
static void group_make_room(const Space *space, KernelRecipe *recipe) {
    unsigned *group = recipe->work_group;
    uint64_t most = MIN(SPLIT_GROUP_ITEMS, space->request->device->limits.max_work_group_items);

    while (recipe->split && group[0] * group[1] * group[2] > MAX(most / recipe->split, 1))
        group[group[2] > 1 ? 2 : group[1] > 1] /= 2;
}

static bool set_group(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    if (launch_is_fixed(space, kernel) ||
        !group_choose(&space->plain, kernel, space->request->device, value, recipe))
        return false;
    group_make_room(space, recipe);
    return true;
}

static bool set_split(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    if (!kernel_walks(&workload_of(space)->kernels[kernel]) || on_cpu(space) ||
        !plan_may_split(&space->plain, &workload_of(space)->kernels[kernel]))
        return false;
    /* A row's members read side by side, and a column's far apart, so those take more each. */
    if (!recipe->split != !splits[value])
        recipe->prefetch = prefetch_of(
            space, kernel,
            splits[value]
                ? prefetch_words[workload_of(space)->kernels[kernel].form == FORM_COLUMN][1]
                : 0,
            recipe);
    recipe->split = splits[value];
    group_make_room(space, recipe);
    return true;
}

static bool set_copies(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];

    if (!kernel_accumulates(workload_of(space), declared) || declared->form != FORM_SUM ||
        recipe->tile.used)
        return false;
    recipe->copies = copies[value];
    return true;
}

const SettingRow kernel_settings[SETTING_COUNT] = {
    [SETTING_WIDTH] = {5, .set_kernel = set_width},
    [SETTING_LANES] = {LANES_COUNT, .set_kernel = set_lanes},
    [SETTING_TILE] = {1 + ORDER_COUNT, .set_kernel = set_tile},
    [SETTING_BLOCK] = {BLOCK_VALUES, 3, .set_kernel = set_block},
    [SETTING_PREFETCH] = {COUNT_OF(prefetch_words), 2, .set_kernel = set_prefetch},
    [SETTING_SPLIT] = {COUNT_OF(splits), 2, .set_kernel = set_split},
    [SETTING_COPIES] = {COUNT_OF(copies), 2, .set_kernel = set_copies},
    [SETTING_GROUP] = {GROUP_SHAPES, 7, .set_kernel = set_group},
    [SETTING_STEPS] = {COUNT_OF(sum_steps), 3, .set_kernel = set_steps},
    [SETTING_TILE_PADDING] = {COUNT_OF(tile_paddings), 3, .set_kernel = set_tile_padding},
};
