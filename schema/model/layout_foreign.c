/* Layouts that a caller describes by offset and strides. */
#include "schema/model/layout.h"

/* Beyond this, a row's alignment makes no difference to speed that is worth another tuning. */
#define MAX_NOTED_ALIGN_BYTES 512
#define MIN_NOTED_ALIGN_BYTES 16

#define WAY_OUT "; copy the view into an array of its own first"

static const char *axis_name(unsigned axis) {
    return (const char *[]){"x", "y", "z", "w", "the channels"}[axis];
}

static int stride_check(unsigned axis, int64_t bytes, unsigned element) {
    if (bytes <= 0)
        return fail(EINVAL, "the stride along %s is %lld, so the view %s" WAY_OUT, axis_name(axis),
                    (long long)bytes, bytes ? "runs backwards" : "repeats its elements");
    if (bytes % element != 0)
        return fail(
            EINVAL,
            "the stride along %s, %lld bytes, is not a multiple of the element's %u" WAY_OUT,
            axis_name(axis), (long long)bytes, element);
    return 0;
}

/* Sets the map's size. Each axis must step over all those with shorter strides. */
static int map_measure(IndexMap *map, const uint64_t extents[N_AXES], unsigned element) {
    bool done[N_AXES] = {0};

    for (map->size = 1;;) {
        unsigned next = N_AXES;
        uint64_t reach;

        for (unsigned axis = 0; axis < N_AXES; axis++)
            if (!done[axis] && extents[axis] > 1 &&
                (next == N_AXES || map->axes[axis].stride < map->axes[next].stride))
                next = axis;
        if (next == N_AXES)
            return 0;
        if (map->axes[next].stride < map->size)
            return fail(EINVAL, "the stride along %s is so short that elements may overlap" WAY_OUT,
                        axis_name(next));
        if (__builtin_mul_overflow(map->axes[next].stride, extents[next] - 1, &reach) ||
            reach > MAX_ARRAY_BYTES / element - map->size)
            return fail(E2BIG, "with these strides the array is beyond the limit of 2^44 bytes");
        map->size += reach;
        done[next] = true;
    }
}

static ArrayRecipe nearest_recipe(const Layout *layout, const uint64_t extents[N_AXES]) {
    const AxisMap *axes = layout->map.axes;
    unsigned channels = layout->format.channels, element = type_bytes(layout->format.type);
    ArrayRecipe recipe = {.swap_axes = extents[AXIS_X] > 1 && extents[AXIS_Y] > 1 &&
                                       axes[AXIS_Y].stride < axes[AXIS_X].stride};
    unsigned along = recipe.swap_axes ? AXIS_Y : AXIS_X, across = AXIS_X + AXIS_Y - along;
    uint64_t starts = layout->offset_bytes | MAX_NOTED_ALIGN_BYTES | axes[across].stride * element;

    if (channels > 1 && axes[CHANNEL_AXIS].stride > axes[along].stride)
        recipe.order = ORDER_PLANAR;
    else if (channels == 3 && axes[along].stride == 4)
        recipe.order = ORDER_PADDED;
    if (extents[across] > 1 && axes[across].stride > axes[along].stride * extents[along] &&
        (starts & -starts) >= MIN_NOTED_ALIGN_BYTES)
        recipe.align_bytes = (unsigned)(starts & -starts);
    return recipe;
}

int layout_from_strides(const Format *format, uint64_t offset_bytes, const int64_t *stride_bytes,
                        Layout *ret) {
    Layout layout = {.format = *format, .offset_bytes = offset_bytes, .foreign = true};
    AxisMap *axes = layout.map.axes;
    uint64_t extents[N_AXES];

    TRY(format_check(format));
    unsigned rank = format->shape.rank, element = type_bytes(format->type);
    if (offset_bytes % element != 0 || offset_bytes > MAX_ARRAY_BYTES)
        return fail(EINVAL,
                    "the offset, %llu bytes, must be a multiple of the element's %u, up to 2^44",
                    LLU(offset_bytes), element);
    format_extents(format, extents);
    for (unsigned i = 0; i <= rank; i++) {
        unsigned axis = i < rank ? i : CHANNEL_AXIS;

        if (extents[axis] > 1) {
            TRY(stride_check(axis, stride_bytes[i], element));
            axes[axis].stride = (uint64_t)stride_bytes[i] / element;
        }
    }
    TRY(map_measure(&layout.map, extents, element));

    /* Callers give an axis of one index any stride. It gets the one that a tight array has. */
    if (format->channels == 1)
        axes[CHANNEL_AXIS].stride = 1;
    if (extents[AXIS_X] == 1)
        axes[AXIS_X].stride = axes[CHANNEL_AXIS].stride == 1 ? format->channels : 1;
    for (unsigned axis = 0; axis < rank; axis++) {
        if (axis > 0 && extents[axis] == 1)
            axes[axis].stride = axes[axis - 1].stride * extents[axis - 1];
        layout.stride_bytes[axis] = axes[axis].stride * element;
    }
    layout.channel_stride_bytes = axes[CHANNEL_AXIS].stride * element;
    layout.size_bytes = layout.map.size * element;
    layout.recipe = nearest_recipe(&layout, extents);
    layout.order_asked = layout.recipe.order;
    *ret = layout;
    return 0;
}

int layout_from_image(const Format *format, Storage storage, Texels texels, Layout *ret) {
    TRY(layout_compute(format, &(ArrayRecipe){.storage = storage}, ret));
    ret->image.texels = texels;
    return 0;
}

bool layout_rows_follow_recipe(const Layout *layout) {
    const AxisMap *axes = layout->map.axes;
    uint64_t step = axes[layout->recipe.swap_axes ? AXIS_Y : AXIS_X].stride;

    if (!layout->foreign)
        return true;
    if (layout->recipe.order == ORDER_PLANAR)
        return step == 1;
    /* The fourth channel of a padded pixel is the caller's. */
    return axes[CHANNEL_AXIS].stride == 1 && step == layout->format.channels;
}
