#include "schema/model/layout.h"

bool order_has_meaning(Order order, Storage storage, unsigned channels) {
    if (channels == 1 || order == ORDER_PLANAR)
        return true;
    if (order == ORDER_PADDED)
        return channels == 3;
    return storage == STORAGE_BUFFER || channels == 2 || channels == 4;
}

bool array_is_folded(const Format *format, Storage storage) {
    return format->shape.rank == 1 &&
           (storage == STORAGE_IMAGE || storage == STORAGE_IMAGE_FROM_BUFFER);
}

static int order_check(const Format *format, const ArrayRecipe *recipe) {
    if (order_has_meaning(recipe->order, recipe->storage, format->channels))
        return 0;
    if (recipe->order == ORDER_PADDED)
        return fail(EINVAL, "order padded stores 3 channels as 4, and has no meaning for %u",
                    format->channels);
    return fail(EINVAL, "an interleaved image has 1, 2 or 4 channels, not %u; use %s",
                format->channels, format->channels == 3 ? "padded or planar" : "planar");
}

static int pitch_check(const Format *format, const ArrayRecipe *recipe) {
    if (recipe->align_bytes > MAX_ALIGN_BYTES ||
        (recipe->align_bytes && !is_power_of_two(recipe->align_bytes)))
        return fail(EINVAL, "alignBytes must be a power of two up to %d", MAX_ALIGN_BYTES);
    if (recipe->odd_pitch && !recipe->align_bytes)
        return fail(EINVAL, "oddPitch needs alignBytes");
    if (recipe->storage == STORAGE_IMAGE && recipe->align_bytes)
        return fail(EINVAL, "the driver chooses an image's pitch; leave out alignBytes");
    if (!array_is_folded(format, recipe->storage))
        return recipe->fold_texels
                   ? fail(EINVAL, "foldTexels is only for a 1D array in image or image_from_buffer")
                   : 0;
    if (!is_power_of_two(recipe->fold_texels) || recipe->fold_texels > MAX_FOLD_TEXELS)
        return fail(EINVAL, "a 1D array in a 2D image needs foldTexels, a power of two up to %d",
                    MAX_FOLD_TEXELS);
    return recipe->odd_pitch ? fail(EINVAL, "the rows of a folded array have no gaps") : 0;
}

static int storage_check(const Format *format, const ArrayRecipe *recipe) {
    bool image = recipe->storage != STORAGE_BUFFER, own_memory = recipe->storage == STORAGE_IMAGE;

    if (image && type_bytes(format->type) == 8)
        return fail(EINVAL, "no image holds %s; use a buffer", type_names.names[format->type]);
    if (recipe->packed_texels && (!image || format->shape.rank > 1 ||
                                  (format->channels > 1 && recipe->order != ORDER_PLANAR)))
        return fail(EINVAL,
                    "packedTexels is only for a 1D image that is planar or has one channel");
    if (recipe->handoff != HANDOFF_DIRECT &&
        (!image || own_memory == (recipe->handoff == HANDOFF_VIEW)))
        return fail(EINVAL, "handoff %s has no meaning for storage %s",
                    handoff_names.names[recipe->handoff], storage_names.names[recipe->storage]);
    if (recipe->packed_texels && recipe->handoff == HANDOFF_READ_WRITE)
        return fail(EINVAL, "packed texels cannot be read_write");
    return 0;
}

static int blocks_check(const Format *format, const ArrayRecipe *recipe) {
    if (recipe->storage != STORAGE_BUFFER && array_recipe_features(recipe))
        return fail(EINVAL, "channel blocks, tiles and swapped axes are only for storage buffer");
    if (recipe->channel_block && format->channels > 1 &&
        (recipe->order != ORDER_PLANAR || recipe->channel_block >= format->channels))
        return fail(EINVAL, "channelBlock needs order planar, and more than %u channels",
                    recipe->channel_block);
    if ((recipe->tile_width || recipe->tile_height) &&
        (recipe->tile_width < 2 || recipe->tile_height < 2))
        return fail(EINVAL, "tiles need a tileWidth and a tileHeight, each at least 2");
    if (format->shape.rank == 1 && (recipe->tile_width || recipe->swap_axes))
        return fail(EINVAL, "tiles and swapped axes have no meaning in 1D");
    return 0;
}

static uint64_t pad(uint64_t bytes, uint64_t align, bool odd) {
    return align == 0 ? bytes : (divide_up(bytes, align) | odd) * align;
}

/* The alignment that applies to rows of that size, or 0. No row starts inside a `unit`. */
static uint64_t row_alignment(const ArrayRecipe *recipe, uint64_t row_bytes, uint64_t unit) {
    uint64_t align = recipe->align_bytes;

    if (recipe->storage != STORAGE_IMAGE_FROM_BUFFER)
        while (align >= unit &&
               pad(row_bytes, align, recipe->odd_pitch) - row_bytes > row_bytes / 4)
            align /= 2;
    return align >= unit ? align : 0;
}

static int layout_set_map(Layout *layout, const IndexPart *parts, unsigned n_parts) {
    uint64_t element = type_bytes(layout->format.type), extents[N_AXES];

    format_extents(&layout->format, extents);
    TRY(index_map_make(extents, parts, n_parts, &layout->map));
    if (layout->map.size > MAX_ARRAY_BYTES / element)
        return fail(E2BIG, "with its padding the array is beyond the limit of 2^44 bytes");
    for (unsigned axis = 0; axis < layout->format.shape.rank; axis++)
        layout->stride_bytes[axis] = layout->map.axes[axis].stride * element;
    layout->channel_stride_bytes = layout->map.axes[CHANNEL_AXIS].stride * element;
    layout->size_bytes = layout->map.size * element;
    return 0;
}

/* Turns the recipe into parts. A new kind of layout adds its own here. */
static int layout_fill(Layout *layout) {
    const Format *format = &layout->format;
    const ArrayRecipe *recipe = &layout->recipe;
    bool planar = recipe->order == ORDER_PLANAR, folded = array_is_folded(format, recipe->storage);
    bool flat = recipe->storage == STORAGE_BUFFER || recipe->storage == STORAGE_IMAGE_BUFFER;
    unsigned stored = planar                          ? MAX(recipe->channel_block, 1)
                      : recipe->order == ORDER_PADDED ? 4
                                                      : format->channels;
    unsigned texel_pixels = recipe->packed_texels ? 4 : 1, components = stored * texel_pixels;
    unsigned along = recipe->swap_axes ? AXIS_Y : AXIS_X, across = AXIS_X + AXIS_Y - along;
    const unsigned tile[] = {MAX(recipe->tile_width, 1), MAX(recipe->tile_height, 1)};
    uint64_t element = type_bytes(format->type), texel = element * components;
    uint64_t row = round_up(format->shape.extent[along], tile[along]) * tile[across];
    uint64_t width = folded ? recipe->fold_texels : divide_up(row, texel_pixels);
    uint64_t align = folded ? 0 : row_alignment(recipe, width * texel, texel & -texel);
    IndexPart pitch = {along, .align = (unsigned)(align / element),
                       .odd = align && recipe->odd_pitch};
    IndexPart parts[2 * N_AXES];
    unsigned n_parts = 0;

    if (!planar || recipe->channel_block)
        parts[n_parts++] = (IndexPart){CHANNEL_AXIS, recipe->channel_block, .align = stored};
    if (recipe->tile_width) {
        parts[n_parts++] = (IndexPart){along, .block = tile[along]};
        parts[n_parts++] = (IndexPart){across, .block = tile[across]};
    }
    /* A row ends with a whole texel, and a folded array with a whole row of the image. */
    parts[n_parts++] =
        align ? pitch : (IndexPart){along, .align = components * (folded ? width : 1)};
    for (unsigned axis = AXIS_Y; axis < format->shape.rank; axis++)
        parts[n_parts++] = (IndexPart){.axis = axis == AXIS_Y ? across : axis};
    /* Planes are padded like rows, but in a 2D image each has to start a row. */
    if (planar && flat && align) {
        pitch.axis = parts[n_parts - 1].axis;
        parts[n_parts - 1] = pitch;
    }
    if (planar)
        parts[n_parts++] = (IndexPart){.axis = CHANNEL_AXIS};
    TRY(layout_set_map(layout, parts, n_parts));
    if (recipe->storage == STORAGE_BUFFER)
        return 0;
    layout->image.components = components;
    layout->image.pitch_bytes =
        flat ? layout->size_bytes : pad(width * texel, align, recipe->odd_pitch);
    layout->image.width_texels = flat ? layout->size_bytes / texel : width;
    layout->image.height_texels = layout->size_bytes / layout->image.pitch_bytes;
    return 0;
}

int layout_compute(const Format *format, const ArrayRecipe *recipe, Layout *ret) {
    Layout layout = {.format = *format, .recipe = *recipe, .order_asked = recipe->order};

    TRY(format_check(format));
    TRY(order_check(format, recipe));
    TRY(storage_check(format, recipe));
    TRY(pitch_check(format, recipe));
    TRY(blocks_check(format, recipe));
    if (format->channels == 1)
        layout.recipe.order = ORDER_INTERLEAVED;
    if (format->channels == 1 || recipe->channel_block == 1)
        layout.recipe.channel_block = 0;
    TRY(layout_fill(&layout));
    *ret = layout;
    return 0;
}

int layout_from_parts(const Format *format, const IndexPart *parts, unsigned n_parts, Layout *ret) {
    Layout layout = {.format = *format};

    TRY(format_check(format));
    TRY(layout_set_map(&layout, parts, n_parts));
    *ret = layout;
    return 0;
}

Layout layout_packed(const Format *format) {
    Layout layout = {.format = *format};

    layout_fill(&layout); /* a checked format is within the limit */
    return layout;
}

bool layout_same_strides(const Layout *a, const Layout *b) {
    uint64_t extents[N_AXES];

    format_extents(&a->format, extents);
    return format_equal(&a->format, &b->format) && a->offset_bytes == b->offset_bytes &&
           index_map_same(&a->map, &b->map, extents);
}

unsigned layout_padding_percent(const Layout *layout) {
    uint64_t packed = format_packed_bytes(&layout->format);

    return (unsigned)MIN(divide_up((layout->size_bytes - packed) * 100, packed), ANY_PADDING);
}

static void blocks_print(Text *text, const Layout *layout) {
    unsigned rank = layout->format.shape.rank;
    uint64_t sizes[N_AXES], strides[N_AXES];

    for (unsigned i = 0; i <= rank; i++) {
        const AxisMap *axis = &layout->map.axes[i < rank ? i : CHANNEL_AXIS];

        sizes[i] = axis->block;
        strides[i] = axis->block_stride * type_bytes(layout->format.type);
    }
    text_append(text, "\"blockSizes\":");
    text_add_list(text, sizes, rank + 1);
    text_append(text, ",\"blockStrideBytes\":");
    text_add_list(text, strides, rank + 1);
    text_append(text, ",");
}

void layout_print(Text *text, const Layout *layout, const KernelRecipe *kernel) {
    text_append(text, "{\"storage\":\"", storage_names.names[layout->recipe.storage],
                "\",\"order\":\"", order_names.names[layout->order_asked], "\",\"strideBytes\":");
    text_add_list(text, layout->stride_bytes, layout->format.shape.rank);
    text_printf(text, ",\"channelStrideBytes\":%llu,\"sizeBytes\":%llu,",
                LLU(layout->channel_stride_bytes), LLU(layout->size_bytes));
    if (!index_map_is_strided(&layout->map))
        blocks_print(text, layout);
    if (kernel)
        launch_print_fields(text, kernel);
    else
        text_append(text, "\"vectorWidth\":1,\"workGroup\":[]");
    text_append(text, "}");
}

json_t *layout_to_json(const Layout *layout, const KernelRecipe *kernel) {
    Text text = {0};

    layout_print(&text, layout, kernel);
    return text_take_json(&text);
}
