/* The choices for each kernel. Values are listed with the likeliest first. */
#include "schema/plan/options.h"
#include "schema/workload/tokens.h"
#include "tuner/search/groups.h"
#include "tuner/search/walk_settings.h"

#define LIKELY_SUM_STEPS 32
#define LIKELY_TILE_STEPS 4
#define LEAST_SHARED_CHANNELS 8

static const unsigned tile_paddings[] = {1, 0, 4, 2, 8, 16};
static const unsigned tile_steps[] = {LIKELY_TILE_STEPS, 8, 2, 1};
static const unsigned sum_steps[] = {LIKELY_SUM_STEPS, 8, 128, 16, 64, 256, 4};

static const unsigned share_bytes[] = {VECTOR_BYTES, VECTOR_BYTES / 2, 2 * VECTOR_BYTES, 0};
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
    if (recipe->prefetch)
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
        recipe->backwards = false;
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

/* Several work-items take a pixel of many channels, and each does so many bytes of it. */
static bool set_share(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];
    const Format *format = format_of(space, kernel_domain(declared)->index);
    const unsigned channels = plan_shared_channels(&space->plain, declared);

    if (on_cpu(space) || recipe->tile.used || channels < LEAST_SHARED_CHANNELS)
        return false;
    recipe->block_channels =
        MIN(share_bytes[value] / type_bytes(format->type), channels & -channels);
    return true;
}

static bool mostly_compares(const Workload *workload) {
    int balance = 0;

    for (const char *at = workload->source; *at; at += *at == '\n')
        for (Token token; token_read(&at, &token);)
            balance += token_among(&token, "min max") - token_is(&token, "*");
    return balance > 0;
}

/* The likelier way, the other, and then shifts. */
static bool set_unpack(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    const bool permutes = strstr(space->request->device->vendor, "NVIDIA");

    if (on_cpu(space) || !plan_reads_bytes(&space->plain, kernel) || (value == 1 && !permutes))
        return false;
    if (value > 1)
        recipe->unpack = UNPACK_SHIFT;
    else
        recipe->unpack = permutes && mostly_compares(workload_of(space)) == !value ? UNPACK_PERMUTE
                                                                                   : UNPACK_VECTOR;
    return true;
}

static bool set_group(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    if (launch_is_fixed(space, kernel) ||
        !group_choose(&space->plain, kernel, space->request->device, value, recipe))
        return false;
    group_make_room(space, recipe);
    return true;
}

/* Every other kernel of a pass may start where the one before it ended, among data still in cache.
 */
static bool set_direction(const Space *space, unsigned kernel, unsigned value,
                          KernelRecipe *recipe) {
    if (on_cpu(space) || kernel % 2 == 0 ||
        !kernel_may_run_backwards(&workload_of(space)->kernels[kernel], recipe))
        return false;
    recipe->backwards = value == 0;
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
    [SETTING_BLOCK] = {BLOCK_VALUES, 4, .set_kernel = set_block},
    [SETTING_SHARE] = {COUNT_OF(share_bytes), 1, .set_kernel = set_share},
    [SETTING_UNPACK] = {UNPACK_COUNT, 1, .set_kernel = set_unpack},
    [SETTING_PREFETCH] = {PREFETCH_VALUES, 1, .set_kernel = set_prefetch},
    [SETTING_SPLIT] = {SPLIT_VALUES, 4, .set_kernel = set_split},
    [SETTING_COPIES] = {COUNT_OF(copies), 2, .set_kernel = set_copies},
    [SETTING_DIRECTION] = {2, 2, .set_kernel = set_direction},
    [SETTING_GROUP] = {GROUP_SHAPES, 7, .set_kernel = set_group},
    [SETTING_STEPS] = {COUNT_OF(sum_steps), 3, .set_kernel = set_steps},
    [SETTING_TILE_PADDING] = {COUNT_OF(tile_paddings), 3, .set_kernel = set_tile_padding},
};
