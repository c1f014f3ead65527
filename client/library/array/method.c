#include "client/library/array/method.h"

#include "client/library/array/enqueue.h"

#include <stdio.h>
#include <string.h>

#define WORD_BYTES 16
#define MOST_STAGED_BYTES 30000 /* some drivers keep a little of their 32 KiB */

/* After the three Orders, as copy.cl has them. */
#define ACCESS_BY_ELEMENT ORDER_COUNT

/* The type of `bytes` bytes that is made of units of that size. */
static const char *raw_type(unsigned unit_bytes, unsigned bytes) {
    static const char *const names[][5] = {
        {"uchar", "uchar2", "uchar4", "uchar8", "uchar16"},
        {"ushort", "ushort2", "ushort4", "ushort8"},
        {"uint", "uint2", "uint4"},
        {"ulong", "ulong2"},
    };

    return names[__builtin_ctz(unit_bytes)][__builtin_ctz(bytes / unit_bytes)];
}

/* The widest word that divides a run of bytes. */
static unsigned word_bytes(unsigned run_bytes) {
    return MIN(run_bytes & -run_bytes, WORD_BYTES);
}

/* The bits that are set anywhere that a run along `fast` can start. */
static unsigned view_starts(const Copy *copy, const View *view, unsigned fast, bool planar) {
    int64_t starts = view->offset;

    for (unsigned axis = 0; axis < N_AXES; axis++) {
        starts |= view->block[axis].gap;
        if (axis != fast && copy->extent[axis] > 1 && (planar || axis != CHANNEL_AXIS))
            starts |= view->stride[axis];
    }
    return (unsigned)starts;
}

/* A CPU driver that prefers no vectors runs work-items side by side, as a GPU does. */
static bool device_shuffles(const Device *device) {
    return device->kind == DEVICE_CPU && device->preferred_vector_width > 1;
}

static uint32_t access_of(const Copy *copy, const View *view, unsigned pixels) {
    int64_t element = copy->element_bytes, channels = (int64_t)copy->extent[CHANNEL_AXIS];
    int64_t pixel_stride = view->stride[0];
    bool adjacent = view->stride[CHANNEL_AXIS] == element;
    Order order;

    if (pixel_stride == element) {
        order = ORDER_PLANAR;
    } else if (adjacent && pixel_stride == channels * element) {
        order = ORDER_INTERLEAVED;
    } else if (adjacent && pixel_stride == 4 * element && channels == 3 && !view->foreign) {
        order = ORDER_PADDED;
    } else {
        return ACCESS_BY_ELEMENT;
    }
    unsigned starts = view_starts(copy, view, AXIS_X, order == ORDER_PLANAR);
    return starts & (word_bytes(pixels * (unsigned)pixel_stride) - 1) ? ACCESS_BY_ELEMENT : order;
}

/* What a work-item takes of each plane. On a GPU its whole run stays near one word, so that
 * neighbours share memory sectors on the interleaved side as well. */
static unsigned gpu_plane_bytes(unsigned channels) {
    return channels <= 2 ? WORD_BYTES / channels : 4;
}

static Method method_for_pixels(const Device *device, const Copy *copy, unsigned most_plane_bytes) {
    unsigned element = copy->element_bytes, channels = (unsigned)copy->extent[CHANNEL_AXIS];
    bool shuffles = device_shuffles(device) && channels <= 4;
    unsigned unit = shuffles ? element : MAX(element, 4);
    unsigned plane =
        MIN(most_plane_bytes, shuffles ? WORD_BYTES : MAX(gpu_plane_bytes(channels), element));
    unsigned pixels = plane / element;
    Method method = {
        .item_width = pixels,
        .channels = channels,
        .last_arguments = {access_of(copy, &copy->to, pixels),
                           access_of(copy, &copy->from, pixels)},
    };

    snprintf(method.options, sizeof method.options,
             "-DCOPY_PIXELS -DCHANNELS=%u -DPIXELS=%u -DELEMENT=%s -DUNIT=%s -DPLANE_WORD=%s "
             "-DINTERLEAVED_WORD=%s -DPADDED_WORD=%s",
             channels, pixels, raw_type(element, element), raw_type(unit, unit),
             raw_type(unit, plane), raw_type(unit, word_bytes(plane * channels)),
             raw_type(unit, WORD_BYTES));
    return method;
}

static Method method_with_block_sizes(Method method, const Copy *copy) {
    size_t length = strlen(method.options);

    if (copy_has_blocks(copy))
        snprintf(method.options + length, sizeof method.options - length,
                 " -DTO_SIZES=%u,%u,%u,%u -DFROM_SIZES=%u,%u,%u,%u", copy->to.block[AXIS_X].size,
                 copy->to.block[AXIS_Y].size, copy->to.block[AXIS_Z].size,
                 copy->to.block[CHANNEL_AXIS].size, copy->from.block[AXIS_X].size,
                 copy->from.block[AXIS_Y].size, copy->from.block[AXIS_Z].size,
                 copy->from.block[CHANNEL_AXIS].size);
    return method;
}

static Method method_for_words(const Device *device, const Copy *copy) {
    const View *to = &copy->to;
    Method method = {.item_width = 1, .channels = (unsigned)copy->extent[CHANNEL_AXIS]};

    /* A GPU's neighbouring work-items should store side by side. */
    method.splits_pixels = !device_shuffles(device) && method.channels > 1 &&
                           to->stride[CHANNEL_AXIS] == copy->element_bytes &&
                           !to->block[CHANNEL_AXIS].size;
    snprintf(method.options, sizeof method.options, "-DCOPY_%s -DCHANNELS=%u -DELEMENT=%s",
             method.splits_pixels ? "CHANNELS" : "WORDS", method.channels,
             raw_type(MIN(copy->element_bytes, 4), copy->element_bytes));
    return method_with_block_sizes(method, copy);
}

/* The channels that one launch of COPY_SQUARES would take, or 0 if it cannot do the copy. */
static unsigned square_channels(const Copy *copy) {
    int64_t element = copy->element_bytes, step = copy->from.stride[AXIS_X];
    bool interleaved = step == element * (int64_t)copy->extent[CHANNEL_AXIS] &&
                       copy->to.stride[CHANNEL_AXIS] == element &&
                       copy->from.stride[CHANNEL_AXIS] == element;

    if (copy_has_blocks(copy) || copy->extent[AXIS_X] == 1 || copy->extent[AXIS_Y] == 1 ||
        copy->to.stride[AXIS_Y] != step || (step != element && !interleaved))
        return 0;
    return (unsigned)(step / element);
}

static unsigned staged_side(unsigned pixel_bytes) {
    return pixel_bytes == 1 ? 8 : 4;
}

static bool stages_squares(const Device *device, unsigned element, unsigned channels) {
    uint64_t side = (uint64_t)GROUP_SIDE * staged_side(element * channels);

    return !device_shuffles(device) && element < 4 &&
           side * (side * element * channels + 4) <=
               MIN(device->limits.local_memory_bytes, MOST_STAGED_BYTES);
}

static Method method_for_staged_squares(unsigned element, unsigned channels) {
    unsigned side = staged_side(element * channels);
    Method method = {.item_width = side, .item_height = side, .channels = channels};

    snprintf(method.options, sizeof method.options,
             "-DCOPY_STAGED_SQUARES -DCHANNELS=%u -DPIXELS=%u -DELEMENT=%s -DUNIT=uint -DSIDE=%d",
             channels, side, raw_type(element, element), GROUP_SIDE);
    return method;
}

static Method method_for_squares(const Device *device, Copy *copy) {
    if (square_channels(copy) > 1)
        copy_widen(copy, CHANNEL_AXIS, WORD_BYTES);

    unsigned element = copy->element_bytes, channels = square_channels(copy);
    if (element * channels >= WORD_BYTES)
        return method_for_words(device, copy);

    if (stages_squares(device, element, channels))
        return method_for_staged_squares(element, channels);

    unsigned side = element * channels <= 2 ? 8 : 4;
    unsigned word = word_bytes(side * element * channels |
                               view_starts(copy, &copy->from, AXIS_X, channels == 1) |
                               view_starts(copy, &copy->to, AXIS_Y, channels == 1));
    unsigned unit = device_shuffles(device) ? element : MAX(element, MIN(word, 4));
    Method method = {.item_width = side, .item_height = side, .channels = channels};

    snprintf(method.options, sizeof method.options,
             "-DCOPY_SQUARES -DCHANNELS=%u -DPIXELS=%u -DELEMENT=%s -DUNIT=%s -DWORD=%s", channels,
             side, raw_type(element, element), raw_type(unit, unit), raw_type(unit, word));
    return method;
}

/* Whether every run of that many pixels stays within one block. */
static bool blocks_hold_runs(const View *view, unsigned pixels) {
    return (view->block[AXIS_X].size | view->block[AXIS_X].phase) % pixels == 0 &&
           view->block[CHANNEL_AXIS].size == 0;
}

/* Neighbours that stay together travel as one word. If none do, the channels may be shuffled. */
static Method method_for_blocks(const Device *device, Copy *copy) {
    unsigned element = copy->element_bytes;
    Copy words = *copy;

    copy_widen(&words, CHANNEL_AXIS, WORD_BYTES);
    copy_fold_channels(&words);
    copy_widen(&words, AXIS_X, WORD_BYTES);
    for (unsigned plane = WORD_BYTES; words.element_bytes == element && plane >= MAX(element, 4);
         plane /= 2)
        if (blocks_hold_runs(&copy->to, plane / element) &&
            blocks_hold_runs(&copy->from, plane / element))
            return method_with_block_sizes(method_for_pixels(device, copy, plane), copy);
    *copy = words;
    return method_for_words(device, copy);
}

Method method_choose(const Device *device, Copy *copy) {
    Copy swapped = copy_swap_axes(copy);
    bool blocks = copy_has_blocks(copy);

    if (copy_bytes(copy) < SMALL_COPY_BYTES) {
        if (!blocks)
            copy_join_axes(copy);
        return (Method){"-DCOPY_ELEMENTS", .item_width = 1, .channels = MAX_CHANNELS,
                        .last_arguments = {copy->extent[CHANNEL_AXIS], copy->element_bytes}};
    }
    /* The kernels run along x, so that becomes the source's fast axis. */
    if (copy->extent[AXIS_Y] > 1 && copy->from.stride[AXIS_Y] < copy->from.stride[AXIS_X] &&
        (copy->to.stride[AXIS_Y] < copy->to.stride[AXIS_X] || square_channels(&swapped)))
        *copy = swapped;
    if (blocks)
        return method_for_blocks(device, copy);
    if (copy_to_rows(copy))
        return (Method){"-DCOPY_ROWS", .item_width = WORD_BYTES, .lead_width = WORD_BYTES - 1,
                        .channels = 1};
    if (square_channels(copy))
        return method_for_squares(device, copy);
    copy_join_axes(copy);
    return method_for_pixels(device, copy, WORD_BYTES);
}
