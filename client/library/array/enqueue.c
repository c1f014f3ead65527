#include "client/library/array/enqueue.h"

#include "client/library/array/movers.h"

#include <stdio.h>

#define WORD_BYTES 16
#define GROUP_ITEMS 256
#define NARROW_GROUP_WIDTH 16

/* One launch stays within a kernel's 32-bit x, and within the groups that GPUs count in y and z. */
#define LAUNCH_WIDTH (UINT64_C(1) << 30)
#define LAUNCH_ROWS 65535

/* After the three Orders, as copy.cl has them. */
#define ACCESS_BY_ELEMENT ORDER_COUNT

/* A kernel of copy.cl. */
typedef struct {
    char options[160];
    unsigned item_width; /* how much of the first axis a work-item covers */
    unsigned lead_width; /* how far before a row its first work-item may start */
    unsigned channels;   /* how many one launch covers */
    cl_uint last_arguments[2];
} Method;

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

static cl_uint access_of(const Move *move, const View *view, unsigned pixels) {
    int64_t element = move->element_bytes, channels = (int64_t)move->extent[CHANNEL_AXIS];
    int64_t starts = view->offset | view->stride[1] | view->stride[2] | view->stride[3];
    int64_t pixel_stride = view->stride[0];
    Order order;

    if (pixel_stride == element) {
        order = ORDER_PLANAR;
        starts |= channels > 1 ? view->stride[CHANNEL_AXIS] : 0;
    } else if (pixel_stride == channels * element) {
        order = ORDER_INTERLEAVED;
    } else if (pixel_stride == 4 * element && channels == 3) {
        order = ORDER_PADDED;
    } else {
        return ACCESS_BY_ELEMENT;
    }
    return starts & (word_bytes(pixels * (unsigned)pixel_stride) - 1) ? ACCESS_BY_ELEMENT : order;
}

/* What a work-item takes of each plane. On a GPU its whole run stays near one word, so that
 * neighbours share memory sectors on the interleaved side as well. */
static unsigned gpu_plane_bytes(unsigned channels) {
    return channels <= 2 ? WORD_BYTES / channels : 4;
}

static Method method_for_pixels(const Device *device, const Move *move) {
    unsigned element = move->element_bytes, channels = (unsigned)move->extent[CHANNEL_AXIS];
    /* A CPU driver that prefers no vectors runs work-items side by side, as a GPU does. */
    bool shuffles =
        device->kind == DEVICE_CPU && device->preferred_vector_width > 1 && channels <= 4;
    unsigned unit = shuffles ? element : MAX(element, 4);
    unsigned plane = shuffles ? WORD_BYTES : MAX(gpu_plane_bytes(channels), element);
    unsigned pixels = plane / element;
    Method method = {
        .item_width = pixels,
        .channels = channels,
        .last_arguments = {access_of(move, &move->to, pixels),
                           access_of(move, &move->from, pixels)},
    };

    snprintf(method.options, sizeof method.options,
             "-DCOPY_PIXELS -DCHANNELS=%u -DPIXELS=%u -DELEMENT=%s -DUNIT=%s -DPLANE_WORD=%s "
             "-DINTERLEAVED_WORD=%s -DPADDED_WORD=%s",
             channels, pixels, raw_type(element, element), raw_type(unit, unit),
             raw_type(unit, plane), raw_type(unit, word_bytes(plane * channels)),
             raw_type(unit, WORD_BYTES));
    return method;
}

static cl_ulong4 kernel_strides(const View *view) {
    return (cl_ulong4){
        {view->stride[0], view->stride[1], view->stride[2], view->stride[CHANNEL_AXIS]}};
}

static int set_arguments(cl_kernel kernel, const Method *method, const Move *move, cl_mem to,
                         cl_mem from) {
    cl_ulong4 to_strides = kernel_strides(&move->to), from_strides = kernel_strides(&move->from);
    cl_uint width = (cl_uint)move->extent[0], height = (cl_uint)move->extent[1];
    const struct {
        size_t size;
        const void *value;
    } arguments[] = {
        {sizeof(cl_mem), &to},
        {sizeof(cl_ulong), &move->to.offset},
        {sizeof to_strides, &to_strides},
        {sizeof(cl_mem), &from},
        {sizeof(cl_ulong), &move->from.offset},
        {sizeof from_strides, &from_strides},
        {sizeof width, &width},
        {sizeof height, &height},
        {sizeof(cl_uint), &method->last_arguments[0]},
        {sizeof(cl_uint), &method->last_arguments[1]},
    };

    for (cl_uint i = 0; i < COUNT_OF(arguments); i++)
        TRY(opencl_check(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value),
                         "setting a copy's arguments"));
    return 0;
}

/* There are only two shapes, because some drivers compile a kernel again for each. */
static int choose_group(const ltune_array *array, cl_kernel kernel, uint64_t row_items,
                        size_t ret[3]) {
    const Limits *limits = &movers_device(array->movers)->limits;
    size_t items;

    TRY(kernel_group_limit(array->queue, kernel, &items));
    items = MIN(items, GROUP_ITEMS);
    ret[0] = row_items < GROUP_ITEMS / 2 ? NARROW_GROUP_WIDTH : GROUP_ITEMS;
    ret[0] = MIN(ret[0], MIN(items, limits->max_work_group[0]));
    ret[1] = MIN(items / ret[0], limits->max_work_group[1]);
    ret[2] = 1;
    return 0;
}

static int launch_pieces(const ltune_array *array, cl_kernel kernel, const Method *method,
                         const Move *move, cl_mem to, cl_mem from, Span *span) {
    const uint64_t most[N_AXES] = {LAUNCH_WIDTH, LAUNCH_ROWS, LAUNCH_ROWS, 1, method->channels};
    size_t group[3];

    TRY(choose_group(array, kernel, move->extent[0] / method->item_width, group));
    for (uint64_t i = 0; i < move_count_pieces(move, most); i++) {
        Move piece = move_piece(move, most, i);
        uint64_t row_items = divide_up(piece.extent[0] + method->lead_width, method->item_width);
        size_t items[3] = {round_up(row_items, group[0]), round_up(piece.extent[1], group[1]),
                           piece.extent[2]};
        cl_event event;

        TRY(set_arguments(kernel, method, &piece, to, from));
        TRY(opencl_check(
            clEnqueueNDRangeKernel(array->queue, kernel, 3, NULL, items, group, 0, NULL, &event),
            "launching a copy"));
        span_add(span, event);
    }
    return 0;
}

static int run_method(const ltune_array *array, const Method *method, const Move *move, cl_mem to,
                      cl_mem from, Span *span) {
    cl_kernel kernel;

    TRY(movers_lock_kernel(array->movers, array->queue, method->options, &kernel));
    int result = launch_pieces(array, kernel, method, move, to, from, span);
    movers_unlock_kernel(array->movers);
    return result;
}

int move_enqueue(const ltune_array *array, const Move *move, cl_mem to, cl_mem from, Span *span) {
    Move rows = *move, pixels = *move;
    bool same_order = move_to_rows(&rows);
    Method method;

    if (same_order && rows.extent[0] == move_bytes(&rows))
        return buffer_copy(array->queue, to, rows.to.offset, from, rows.from.offset, rows.extent[0],
                           span);
    move_join_axes(&pixels);
    if (move_bytes(move) < SMALL_MOVE_BYTES) {
        method = (Method){"-DCOPY_ELEMENTS", .item_width = 1, .channels = MAX_CHANNELS,
                          .last_arguments = {move->extent[CHANNEL_AXIS], move->element_bytes}};
    } else if (same_order) {
        method = (Method){"-DCOPY_ROWS", .item_width = WORD_BYTES, .lead_width = WORD_BYTES - 1,
                          .channels = 1};
        return run_method(array, &method, &rows, to, from, span);
    } else {
        method = method_for_pixels(movers_device(array->movers), &pixels);
    }
    return run_method(array, &method, &pixels, to, from, span);
}
