/* The choices for each array. Values are listed with the likeliest first. */
#include "schema/plan/repair.h"
#include "tuner/search/setting_rows.h"

#define LEAST_FOLDED_ROWS 16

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
static const unsigned channel_block_bytes[] = {VECTOR_BYTES, 2 * VECTOR_BYTES, VECTOR_BYTES / 2, 0};

static const struct {
    bool swap_axes;
    unsigned tile_width, tile_height;
} arrangements[] = {{true, 0, 0}, {false, 8, 8}, {false, 4, 4}, {false, 32, 8}, {false, 0, 0}};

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
    recipe->channel_block = 0;
    return true;
}

static bool set_channel_block(const Space *space, unsigned array, unsigned value,
                              ArrayRecipe *recipe) {
    const Format *format = format_of(space, array);
    unsigned channels = channel_block_bytes[value] / type_bytes(format->type);

    if (channel_block_bytes[value] == 0 && recipe->channel_block > 0)
        return set_order(space, array, ORDER_PLANAR, recipe);
    if (recipe->storage != STORAGE_BUFFER || channels < 2 || 2 * channels > format->channels)
        return false;
    recipe->order = ORDER_PLANAR;
    recipe->channel_block = channels;
    return true;
}

/* Whether some kernel goes through the array other than row by row, side by side. */
static bool array_is_crossed(const Space *space, unsigned array, bool by_gathering) {
    const Workload *workload = workload_of(space);

    for (unsigned k = 0; k < workload->n_kernels; k++)
        for (unsigned i = 0; i < workload->kernels[k].n_parameters; i++) {
            const Kernel *kernel = &workload->kernels[k];
            const Parameter *parameter = &kernel->parameters[i];
            bool walks_across = kernel->form == (on_cpu(space) ? FORM_COLUMN : FORM_ROW);

            if (parameter_is_array(parameter) &&
                workload->arrays[parameter->index].layout_of == workload->arrays[array].layout_of &&
                (by_gathering ? kernel->reads_at && parameter->kind == PARAMETER_IN
                              : walks_across || parameter->kind == PARAMETER_TRANSPOSED))
                return true;
        }
    return false;
}

static bool set_arrangement(const Space *space, unsigned array, unsigned value,
                            ArrayRecipe *recipe) {
    if (recipe->storage != STORAGE_BUFFER || format_of(space, array)->shape.rank == 1 ||
        !(array_is_crossed(space, array, true) ||
          (arrangements[value].tile_width == 0 && array_is_crossed(space, array, false))))
        return false;
    recipe->swap_axes = arrangements[value].swap_axes;
    recipe->tile_width = arrangements[value].tile_width;
    recipe->tile_height = arrangements[value].tile_height;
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

const SettingRow array_settings[SETTING_COUNT] = {
    [SETTING_STORAGE] = {COUNT_OF(storages), .set_array = set_storage},
    [SETTING_HANDOFF] = {HANDOFF_COUNT, .set_array = set_handoff},
    [SETTING_ORDER] = {ORDER_COUNT, .set_array = set_order},
    [SETTING_CHANNEL_BLOCK] = {COUNT_OF(channel_block_bytes), 1, .set_array = set_channel_block},
    [SETTING_ARRANGEMENT] = {COUNT_OF(arrangements), 2, .set_array = set_arrangement},
    [SETTING_FOLD] = {COUNT_OF(folds), COUNT_OF(folds), .set_array = set_fold},
    [SETTING_PITCH] = {COUNT_OF(pitches), 3, .set_array = set_pitch},
};
