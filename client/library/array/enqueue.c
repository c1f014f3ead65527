#include "client/library/array/enqueue.h"

#include "client/library/array/copier.h"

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
    char options[192];
    unsigned item_width; /* how much of the first axis a work-item covers */
    unsigned lead_width; /* how far before a row its first work-item may start */
    unsigned channels;   /* how many one launch covers */
    cl_uint last_arguments[2];
    bool takes_blocks;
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

static cl_uint access_of(const Copy *copy, const View *view, unsigned pixels) {
    int64_t element = copy->element_bytes, channels = (int64_t)copy->extent[CHANNEL_AXIS];
    int64_t starts = view->offset | view->stride[1] | view->stride[2] | view->stride[3];
    int64_t pixel_stride = view->stride[0];
    Order order;

    if (pixel_stride == element) {
        order = ORDER_PLANAR;
        starts |= channels > 1 ? view->stride[CHANNEL_AXIS] : 0;
    } else if (view->stride[CHANNEL_AXIS] != element) {
        return ACCESS_BY_ELEMENT;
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

static Method method_for_pixels(const Device *device, const Copy *copy) {
    unsigned element = copy->element_bytes, channels = (unsigned)copy->extent[CHANNEL_AXIS];
    /* A CPU driver that prefers no vectors runs work-items side by side, as a GPU does. */
    bool shuffles =
        device->kind == DEVICE_CPU && device->preferred_vector_width > 1 && channels <= 4;
    unsigned unit = shuffles ? element : MAX(element, 4);
    unsigned plane = shuffles ? WORD_BYTES : MAX(gpu_plane_bytes(channels), element);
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

/* As copy.cl takes them: sizes, phases and gaps, each for x, y, z and the channels. */
static cl_ulong16 kernel_blocks(const View *view) {
    cl_ulong16 blocks = {0};

    for (unsigned i = 0; i < 4; i++) {
        unsigned axis = i < 3 ? i : CHANNEL_AXIS;

        blocks.s[i] = MAX(view->block[axis].size, 1);
        blocks.s[4 + i] = view->block[axis].phase;
        blocks.s[8 + i] = view->block[axis].gap;
    }
    return blocks;
}

/* A large copy repays a kernel that knows the blocks' sizes, and so need not divide. */
static Method method_for_blocks(const Copy *copy) {
    unsigned element = copy->element_bytes, channels = (unsigned)copy->extent[CHANNEL_AXIS];
    cl_ulong16 to = kernel_blocks(&copy->to), from = kernel_blocks(&copy->from);
    Method method = {
        .item_width = 1, .channels = channels, .last_arguments = {channels}, .takes_blocks = true};
    int length = snprintf(method.options, sizeof method.options, "-DCOPY_BLOCKS -DELEMENT=%s",
                          raw_type(element, element));

    if (copy_bytes(copy) >= SMALL_COPY_BYTES)
        snprintf(method.options + length, sizeof method.options - length,
                 " -DCHANNELS=%u -DTO_SIZES=%llu,%llu,%llu,%llu -DFROM_SIZES=%llu,%llu,%llu,%llu",
                 channels, LLU(to.s[0]), LLU(to.s[1]), LLU(to.s[2]), LLU(to.s[3]), LLU(from.s[0]),
                 LLU(from.s[1]), LLU(from.s[2]), LLU(from.s[3]));
    return method;
}

static cl_ulong4 kernel_strides(const View *view) {
    return (cl_ulong4){
        {view->stride[0], view->stride[1], view->stride[2], view->stride[CHANNEL_AXIS]}};
}

static int set_arguments(cl_kernel kernel, const Method *method, const Copy *copy, cl_mem to,
                         cl_mem from) {
    cl_ulong4 to_strides = kernel_strides(&copy->to), from_strides = kernel_strides(&copy->from);
    cl_ulong16 to_blocks = kernel_blocks(&copy->to), from_blocks = kernel_blocks(&copy->from);
    cl_uint width = (cl_uint)copy->extent[0], height = (cl_uint)copy->extent[1];
    const struct {
        size_t size;
        const void *value;
    } arguments[] = {
        {sizeof(cl_mem), &to},
        {sizeof(cl_ulong), &copy->to.offset},
        {sizeof to_strides, &to_strides},
        {sizeof(cl_mem), &from},
        {sizeof(cl_ulong), &copy->from.offset},
        {sizeof from_strides, &from_strides},
        {sizeof width, &width},
        {sizeof height, &height},
        {sizeof(cl_uint), &method->last_arguments[0]},
        {sizeof(cl_uint), &method->last_arguments[1]},
        {sizeof to_blocks, &to_blocks},
        {sizeof from_blocks, &from_blocks},
    };

    for (cl_uint i = 0; i < COUNT_OF(arguments) - (method->takes_blocks ? 0 : 2); i++)
        TRY(opencl_check(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value),
                         "setting a copy's arguments"));
    return 0;
}

/* Whether the next row is nearer than the next pixel, or in the same block. */
static bool rows_are_close(const Copy *copy, const View *view) {
    return copy->extent[1] > 1 && (view->stride[1] < view->stride[0] || view->block[1].size);
}

/* There are only two shapes, because some drivers compile a kernel again for each. */
static int choose_group(const ltune_array *array, cl_kernel kernel, bool square, size_t ret[3]) {
    const Limits *limits = &copier_device(array->copier)->limits;
    size_t items;

    TRY(kernel_group_limit(array->on.queue, kernel, &items));
    items = MIN(items, GROUP_ITEMS);
    ret[0] = square ? NARROW_GROUP_WIDTH : GROUP_ITEMS;
    ret[0] = MIN(ret[0], MIN(items, limits->max_work_group[0]));
    ret[1] = MIN(items / ret[0], limits->max_work_group[1]);
    ret[2] = 1;
    return 0;
}

static int launch_pieces(const ltune_array *array, cl_kernel kernel, const Method *method,
                         const Copy *copy, cl_mem to, cl_mem from, Span *span) {
    const uint64_t most[N_AXES] = {LAUNCH_WIDTH, LAUNCH_ROWS, LAUNCH_ROWS, 1, method->channels};
    bool square = copy->extent[0] / method->item_width < GROUP_ITEMS / 2 ||
                  rows_are_close(copy, &copy->to) || rows_are_close(copy, &copy->from);
    size_t group[3];

    TRY(choose_group(array, kernel, square, group));
    for (uint64_t i = 0; i < copy_count_pieces(copy, most); i++) {
        Copy piece = copy_piece(copy, most, i);
        uint64_t row_items = divide_up(piece.extent[0] + method->lead_width, method->item_width);
        size_t items[3] = {round_up(row_items, group[0]), round_up(piece.extent[1], group[1]),
                           piece.extent[2]};
        cl_event event;

        TRY(set_arguments(kernel, method, &piece, to, from));
        TRY(opencl_check(clEnqueueNDRangeKernel(array->on.queue, kernel, 3, NULL, items, group,
                                                AFTER(span), &event),
                         "launching a copy"));
        span_add(span, event);
    }
    return 0;
}

static int run_method(const ltune_array *array, const Method *method, const Copy *copy, cl_mem to,
                      cl_mem from, Span *span) {
    cl_kernel kernel;

    TRY(copier_lock_kernel(array->copier, array->on.queue, method->options, &kernel));
    int result = launch_pieces(array, kernel, method, copy, to, from, span);
    copier_unlock_kernel(array->copier);
    return result;
}

int copy_enqueue(const ltune_array *array, const Copy *copy, cl_mem to, cl_mem from, Span *span) {
    Copy rows = *copy, pixels = *copy;
    bool same_order = copy_to_rows(&rows);
    Method method;

    if (copy_has_blocks(copy)) {
        method = method_for_blocks(copy);
        return run_method(array, &method, copy, to, from, span);
    }
    if (same_order && rows.extent[0] == copy_bytes(&rows))
        return buffer_copy(array->on.queue, to, rows.to.offset, from, rows.from.offset,
                           rows.extent[0], span);
    copy_join_axes(&pixels);
    if (copy_bytes(copy) < SMALL_COPY_BYTES) {
        method = (Method){"-DCOPY_ELEMENTS", .item_width = 1, .channels = MAX_CHANNELS,
                          .last_arguments = {copy->extent[CHANNEL_AXIS], copy->element_bytes}};
    } else if (same_order) {
        method = (Method){"-DCOPY_ROWS", .item_width = WORD_BYTES, .lead_width = WORD_BYTES - 1,
                          .channels = 1};
        return run_method(array, &method, &rows, to, from, span);
    } else {
        method = method_for_pixels(copier_device(array->copier), &pixels);
    }
    return run_method(array, &method, &pixels, to, from, span);
}
