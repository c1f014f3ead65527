#include "client/library/array/enqueue.h"

#include "client/library/array/copier.h"
#include "client/library/array/method.h"

#define GROUP_ITEMS 256

/* One launch stays within a kernel's 32-bit x, and within the groups that GPUs count in y and z. */
#define LAUNCH_WIDTH (UINT64_C(1) << 30)
#define LAUNCH_ROWS 65520 /* a multiple of 16, so that the next piece is as aligned */

/* As copy.cl takes them: sizes, phases and gaps, each for x, y, z and the channels. */
static cl_ulong16 kernel_blocks(const View *view) {
    cl_ulong16 blocks = {0};

    for (unsigned i = 0; i < 4; i++) {
        unsigned axis = i < 3 ? i : CHANNEL_AXIS;

        blocks.s[i] = view->block[axis].size;
        blocks.s[4 + i] = view->block[axis].phase;
        blocks.s[8 + i] = view->block[axis].gap;
    }
    return blocks;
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
        {sizeof to_blocks, &to_blocks},
        {sizeof(cl_mem), &from},
        {sizeof(cl_ulong), &copy->from.offset},
        {sizeof from_strides, &from_strides},
        {sizeof from_blocks, &from_blocks},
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
    ret[0] = square ? GROUP_SIDE : GROUP_ITEMS;
    ret[0] = MIN(ret[0], MIN(items, limits->max_work_group[0]));
    ret[1] = MIN(items / ret[0], MIN(GROUP_SIDE, limits->max_work_group[1]));
    ret[2] = 1;
    return 0;
}

static int launch_pieces(const ltune_array *array, cl_kernel kernel, const Method *method,
                         const Copy *copy, cl_mem to, cl_mem from, Span *span) {
    const unsigned per_pixel = method->splits_pixels ? method->channels : 1;
    const uint64_t most[N_AXES] = {LAUNCH_WIDTH / power_of_two_above(per_pixel), LAUNCH_ROWS,
                                   LAUNCH_ROWS, 1, method->channels};
    bool square = method->item_height ||
                  copy->extent[0] * per_pixel / method->item_width < GROUP_ITEMS / 2 ||
                  rows_are_close(copy, &copy->to) || rows_are_close(copy, &copy->from);
    size_t group[3];

    TRY(choose_group(array, kernel, square, group));
    for (uint64_t i = 0; i < copy_count_pieces(copy, most); i++) {
        Copy piece = copy_piece(copy, most, i);
        uint64_t row_items =
            divide_up(piece.extent[0] * per_pixel + method->lead_width, method->item_width);
        size_t items[3] = {
            round_up(row_items, group[0]),
            round_up(divide_up(piece.extent[1], MAX(method->item_height, 1)), group[1]),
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
    Copy simplified = *copy;

    if (copy_to_rows(&simplified) && simplified.extent[0] == copy_bytes(copy))
        return buffer_copy(array->on.queue, to, simplified.to.offset, from, simplified.from.offset,
                           simplified.extent[0], span);
    simplified = *copy;
    Method method = method_choose(copier_device(array->copier), &simplified);
    return run_method(array, &method, &simplified, to, from, span);
}
