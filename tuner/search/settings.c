#include "tuner/search/settings.h"

#include "schema/plan/repair.h"
#include "tuner/search/groups.h"

#define LIKELY_HELD_BYTES 64
#define LEAST_FOLDED_ROWS 16
#define LIKELY_SUM_STEPS 32
#define LIKELY_TILE_STEPS 4

static const struct {
    Storage storage;
    bool packed_texels;
} storages[] = {
    {STORAGE_BUFFER, false},
    {STORAGE_IMAGE, false},
    {STORAGE_IMAGE_BUFFER, false},
    {STORAGE_IMAGE_FROM_BUFFER, false},
    {STORAGE_IMAGE, true},
    {STORAGE_IMAGE_BUFFER, true},
    {STORAGE_IMAGE_FROM_BUFFER, true},
};

static const struct {
    unsigned align_bytes;
    bool odd;
} pitches[] = {{0, false},   {VECTOR_BYTES, false}, {128, true},  {64, true},
               {128, false}, {64, false},           {256, false}, {512, false}};

static const unsigned folds[] = {USUAL_FOLD_TEXELS, 256, 1024, 16384};
static const unsigned tile_paddings[] = {1, 0, 4, 2, 8, 16};
static const unsigned tile_steps[] = {LIKELY_TILE_STEPS, 8, 2, 1};
static const unsigned sum_steps[] = {LIKELY_SUM_STEPS, 8, 128, 16, 64, 256, 4};

static const Workload *workload_of(const Space *space) {
    return space->request->workload;
}

static const Format *format_of(const Space *space, unsigned array) {
    return &space->plain.layouts[array].format;
}

static bool on_cpu(const Space *space) {
    return space->request->device->kind == DEVICE_CPU;
}

static unsigned stored_channels(const Format *format, Order order) {
    return format->channels == 3 && order == ORDER_PADDED ? 4 : format->channels;
}

/* From one pixel to the next. */
static unsigned pixel_bytes(const Format *format, Order order) {
    return type_bytes(format->type) * (order == ORDER_PLANAR ? 1 : stored_channels(format, order));
}

/* Arrays */

static void repair(const Space *space, unsigned reorder, Recipe *recipe) {
    const Request *request = space->request;
    Format formats[MAX_ARRAYS];

    for (unsigned i = 0; i < recipe->n_arrays; i++)
        formats[i] = *format_of(space, i);
    recipe_repair(request->workload, formats, &request->device->limits, &request->problem.accept,
                  reorder, recipe);
}

/* With few rows, the unused end of the last would be much of the image. */
static unsigned fold_at_most(const Space *space, unsigned array, const ArrayRecipe *recipe,
                             unsigned fold) {
    uint64_t pixels = format_of(space, array)->shape.extent[0];
    uint64_t texels = divide_up(pixels, recipe->packed_texels ? 4 : 1);

    return power_of_two_above(MIN(fold, texels / LEAST_FOLDED_ROWS));
}

/* Whether kernels write this array, or one that shares its layout; with `in_place`, in place. */
static bool layout_is_written(const Space *space, unsigned array, bool in_place) {
    const Workload *workload = workload_of(space);

    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (workload->arrays[i].layout_of == workload->arrays[array].layout_of &&
            (in_place ? workload->arrays[i].in_place : workload->arrays[i].written))
            return true;
    return false;
}

static bool set_storage(const Space *space, unsigned array, unsigned value, ArrayRecipe *recipe) {
    if (storages[value].packed_texels && format_of(space, array)->shape.rank > 1)
        return false;
    if (recipe->storage == STORAGE_IMAGE_FROM_BUFFER) {
        recipe->align_bytes = 0;
        recipe->odd_pitch = false;
    }
    recipe->storage = storages[value].storage;
    recipe->packed_texels = storages[value].packed_texels;
    recipe->fold_texels =
        fold_at_most(space, array, recipe, recipe->fold_texels ? recipe->fold_texels : folds[0]);
    recipe->handoff = handoff_simplest(recipe->storage, layout_is_written(space, array, true));
    return true;
}

static bool set_handoff(const Space *space, unsigned array, unsigned value, ArrayRecipe *recipe) {
    bool own_memory = recipe->storage == STORAGE_IMAGE;

    if (recipe->storage == STORAGE_BUFFER || !layout_is_written(space, array, false) ||
        (value != HANDOFF_DIRECT && own_memory == (value == HANDOFF_VIEW)))
        return false;
    recipe->handoff = value;
    return true;
}

static bool set_order(const Space *space, unsigned array, unsigned value, ArrayRecipe *recipe) {
    if (format_of(space, array)->channels == 1)
        return false;
    recipe->order = value;
    return true;
}

static bool set_fold(const Space *space, unsigned array, unsigned value, ArrayRecipe *recipe) {
    if (!recipe->fold_texels)
        return false;
    recipe->fold_texels = fold_at_most(space, array, recipe, folds[value]);
    return true;
}

static bool set_pitch(const Space *space, unsigned array, unsigned value, ArrayRecipe *recipe) {
    (void)space, (void)array;
    if (recipe->storage == STORAGE_IMAGE || recipe->fold_texels)
        return false;
    recipe->align_bytes = pitches[value].align_bytes;
    recipe->odd_pitch = pitches[value].odd;
    return true;
}

/* Kernels */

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

static bool set_group(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    return !launch_is_fixed(space, kernel) &&
           group_choose(&space->plain, kernel, space->request->device, value, recipe);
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

/* Passes */

static bool set_transfer(unsigned value, Recipe *recipe) {
    if (recipe->n_kernels > 0)
        return false;
    recipe->transfer = TRANSFER_RECT + value / 2;
    recipe->pinned = value % 2;
    return true;
}

/* A setter that returns false has changed nothing. */
static const struct {
    unsigned values, brief_values;
    bool (*set_array)(const Space *space, unsigned array, unsigned value, ArrayRecipe *recipe);
    bool (*set_kernel)(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe);
    bool (*set_pass)(unsigned value, Recipe *recipe);
} settings[SETTING_COUNT] = {
    [SETTING_STORAGE] = {COUNT_OF(storages), .set_array = set_storage},
    [SETTING_HANDOFF] = {HANDOFF_COUNT, .set_array = set_handoff},
    [SETTING_ORDER] = {ORDER_COUNT, .set_array = set_order},
    [SETTING_FOLD] = {COUNT_OF(folds), COUNT_OF(folds), .set_array = set_fold},
    [SETTING_WIDTH] = {5, .set_kernel = set_width},
    [SETTING_LANES] = {LANES_COUNT, .set_kernel = set_lanes},
    [SETTING_TILE] = {1 + ORDER_COUNT, .set_kernel = set_tile},
    [SETTING_PITCH] = {COUNT_OF(pitches), 3, .set_array = set_pitch},
    [SETTING_GROUP] = {GROUP_SHAPES, 7, .set_kernel = set_group},
    [SETTING_STEPS] = {COUNT_OF(sum_steps), 3, .set_kernel = set_steps},
    [SETTING_TILE_PADDING] = {COUNT_OF(tile_paddings), 3, .set_kernel = set_tile_padding},
    [SETTING_TRANSFER] = {6, 6, .set_pass = set_transfer},
};

unsigned setting_values(Setting setting) {
    return settings[setting].values;
}

unsigned setting_brief_values(Setting setting) {
    return settings[setting].brief_values;
}

bool setting_is_of_arrays(Setting setting) {
    return settings[setting].set_array;
}

bool array_leads(const Workload *workload, unsigned array) {
    return workload->arrays[array].layout_of == array && !workload->arrays[array].total;
}

bool setting_apply(const Space *space, Setting setting, unsigned value, unsigned parts,
                   Recipe *recipe) {
    const WorkloadArray *arrays = workload_of(space)->arrays;
    bool applied = settings[setting].set_pass && settings[setting].set_pass(value, recipe);
    unsigned changed = 0;

    for (unsigned i = 0; settings[setting].set_kernel && i < recipe->n_kernels; i++)
        if (parts & 1U << i)
            applied |= settings[setting].set_kernel(space, i, value, &recipe->kernels[i]);
    for (unsigned i = 0; settings[setting].set_array && i < recipe->n_arrays; i++)
        if ((parts & 1U << arrays[i].layout_of) && !arrays[i].total &&
            settings[setting].set_array(space, i, value, &recipe->arrays[i]))
            changed |= 1U << i;
    if (changed)
        repair(space, changed, recipe);
    return applied || changed;
}

void recipe_set_layout(const Space *space, const ArrayRecipe *layout, Recipe *recipe) {
    const Workload *workload = workload_of(space);
    unsigned first = workload->first_input;

    for (unsigned i = 0; i < recipe->n_arrays; i++)
        if (workload->arrays[i].layout_of == workload->arrays[first].layout_of)
            recipe->arrays[i] = *layout;
    repair(space, ~(1U << first), recipe);
}

uint64_t recipe_held_bytes(const Space *space, const Recipe *recipe, unsigned kernel) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];
    const KernelRecipe *launch = &recipe->kernels[kernel];
    uint64_t most = 0;

    if (launch->lanes != LANES_UNROLLED || launch->vector_width == 1)
        return 0;
    for (unsigned i = 0; i < declared->n_parameters; i++) {
        const Parameter *parameter = &declared->parameters[i];

        if (!parameter_is_array(parameter) || parameter->kind == PARAMETER_SUM)
            continue;
        const Format *format = format_of(space, parameter->index);
        uint64_t pixels =
            (uint64_t)launch->vector_width * parameter->block[0] * parameter->block[1];
        most = MAX(most, pixels * type_bytes(format->type) *
                             stored_channels(format, recipe->arrays[parameter->index].order));
    }
    return most;
}

bool recipe_step_width(const Space *space, bool wider, unsigned parts, Recipe *recipe) {
    bool changed = false;

    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        unsigned value = __builtin_ctz(recipe->kernels[i].vector_width);
        bool done = !(parts & 1U << i);

        while (!done && (wider ? ++value < settings[SETTING_WIDTH].values : value-- > 0))
            changed |= done = set_width(space, i, value, &recipe->kernels[i]);
    }
    return changed;
}

static unsigned likely_width(const Space *space, const Recipe *recipe) {
    unsigned first = workload_of(space)->first_input;
    const ArrayRecipe *input = &recipe->arrays[first];
    unsigned bytes = pixel_bytes(format_of(space, first), input->order);
    unsigned width = power_of_two_below(VECTOR_BYTES / bytes);

    if (input->packed_texels)
        return 4;
    /* Neighbouring work-items had best write neighbouring texels. */
    if (input->storage != STORAGE_BUFFER)
        return 1;
    return on_cpu(space) ? MAX_VECTOR_WIDTH : width;
}

void recipe_guess_kernels(const Space *space, Recipe *recipe) {
    unsigned likely = likely_width(space, recipe);

    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        KernelRecipe *kernel = &recipe->kernels[i];
        const Parameter *tiled = kernel_tiled(&workload_of(space)->kernels[i]);
        bool narrowed = true;

        while (recipe_step_width(space, true, 1U << i, recipe))
            continue;
        while (narrowed && (kernel->vector_width > likely ||
                            recipe_held_bytes(space, recipe, i) > LIKELY_HELD_BYTES))
            narrowed = recipe_step_width(space, false, 1U << i, recipe);
        set_group(space, i, tiled && tiled->kind == PARAMETER_TRANSPOSED ? GROUP_SQUARE : 0,
                  kernel);
        set_steps(space, i, 0, kernel);
    }
}

bool recipe_halve_launch(const Space *space, Recipe *recipe) {
    bool halved = false;

    for (unsigned i = 0; i < recipe->n_kernels; i++)
        halved |= kernel_recipe_halve(&workload_of(space)->kernels[i], &recipe->kernels[i]);
    return halved;
}
