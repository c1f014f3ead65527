#include "client/library/array/geometry.h"

#include <inttypes.h>
#include <string.h>

/* Makes the element that lies `steps` further along the axis the first. */
static void view_advance(View *view, unsigned axis, uint64_t steps) {
    uint64_t size = view->block[axis].size, index = view->block[axis].phase + steps;

    view->offset += (int64_t)steps * view->stride[axis];
    if (size == 0)
        return;
    view->offset += (int64_t)(index / size) * view->block[axis].gap;
    view->block[axis].phase = (uint32_t)(index % size);
}

/* Blocks of one index are only a stride. */
static void view_drop_single_blocks(View *view, unsigned axis) {
    if (view->block[axis].size != 1)
        return;
    view->stride[axis] += view->block[axis].gap;
    memset(&view->block[axis], 0, sizeof view->block[axis]);
}

static View view_of_layout(const Layout *layout) {
    uint64_t element_bytes = type_bytes(layout->format.type);
    View view = {.offset = (int64_t)layout->offset_bytes, .foreign = layout->foreign};

    for (unsigned i = 0; i < N_AXES; i++) {
        const AxisMap *axis = &layout->map.axes[i];

        view.stride[i] = (int64_t)(axis->stride * element_bytes);
        view.block[i].size = (uint32_t)axis->block;
        view.block[i].gap =
            (int64_t)((axis->block_stride - axis->block * axis->stride) * element_bytes);
        view_drop_single_blocks(&view, i);
    }
    return view;
}

int copy_from_region(const Layout *layout, const uint64_t *origin, const uint64_t *extent,
                     Copy *ret) {
    const Format *format = &layout->format;
    Copy copy = {.element_bytes = type_bytes(format->type), .extent = {1, 1, 1, 1, 1}};

    copy.to = view_of_layout(layout);
    for (unsigned axis = 0; axis < format->shape.rank; axis++) {
        uint64_t size = format->shape.extent[axis], start = origin ? origin[axis] : 0;
        uint64_t length = extent ? extent[axis] : size - MIN(start, size);

        if (start > size || length > size - start)
            return fail(EINVAL,
                        "the region leaves the array: on axis %u it starts at %" PRIu64
                        " and is %" PRIu64 " long, but the array's extent is %" PRIu64,
                        axis, start, length, size);
        copy.extent[axis] = length;
        view_advance(&copy.to, axis, start);
    }
    copy.extent[CHANNEL_AXIS] = format->channels;
    copy.from = copy.to;
    *ret = copy;
    return copy_bytes(&copy) > 0;
}

uint64_t copy_bytes(const Copy *copy) {
    uint64_t bytes = copy->element_bytes;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        bytes *= copy->extent[axis];
    return bytes;
}

Copy copy_reversed(const Copy *copy) {
    Copy reversed = *copy;

    reversed.to = copy->from;
    reversed.from = copy->to;
    return reversed;
}

bool copy_has_blocks(const Copy *copy) {
    for (unsigned axis = 0; axis < N_AXES; axis++)
        if (copy->to.block[axis].size || copy->from.block[axis].size)
            return true;
    return false;
}

View copy_tight_view(const Copy *copy, bool planar) {
    View view = {0};
    int64_t stride = copy->element_bytes;

    for (unsigned i = 0; i < N_AXES; i++) {
        unsigned axis = planar ? i : (i + CHANNEL_AXIS) % N_AXES;

        view.stride[axis] = stride;
        stride *= (int64_t)copy->extent[axis];
    }
    return view;
}

uint64_t copy_reach_bytes(const Copy *copy, const View *view) {
    View last = *view;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        view_advance(&last, axis, copy->extent[axis] - 1);
    return (uint64_t)(last.offset - view->offset) + copy->element_bytes;
}

static bool continues(const View *view, unsigned axis, unsigned inner, uint64_t inner_extent) {
    return (uint64_t)view->stride[axis] == (uint64_t)view->stride[inner] * inner_extent;
}

/* The axes that are left go to the front. */
static void join_axes(Copy *copy, unsigned n_axes) {
    unsigned last = 0;

    for (unsigned axis = 1; axis < n_axes; axis++) {
        uint64_t extent = copy->extent[axis];

        copy->extent[axis] = 1;
        if (extent == 1 || (continues(&copy->to, axis, last, copy->extent[last]) &&
                            continues(&copy->from, axis, last, copy->extent[last]))) {
            copy->extent[last] *= extent;
            continue;
        }
        copy->extent[++last] = extent;
        copy->to.stride[last] = copy->to.stride[axis];
        copy->from.stride[last] = copy->from.stride[axis];
    }
    for (unsigned axis = last + 1; axis < n_axes; axis++)
        copy->to.stride[axis] = copy->from.stride[axis] = 0;
}

void copy_join_axes(Copy *copy) {
    join_axes(copy, MAX_RANK);
}

static bool both_strides_are(const Copy *copy, unsigned axis, uint64_t bytes) {
    return copy->to.stride[axis] == (int64_t)bytes && copy->from.stride[axis] == (int64_t)bytes;
}

bool copy_to_rows(Copy *copy) {
    uint64_t pixel_bytes = copy->element_bytes * copy->extent[CHANNEL_AXIS];

    if (copy_has_blocks(copy))
        return false;
    if (both_strides_are(copy, 0, copy->element_bytes)) {
        copy->extent[0] *= copy->element_bytes;
    } else if (both_strides_are(copy, 0, pixel_bytes) &&
               both_strides_are(copy, CHANNEL_AXIS, copy->element_bytes)) {
        copy->extent[0] *= pixel_bytes;
        copy->extent[CHANNEL_AXIS] = 1;
    } else {
        return false;
    }
    copy->element_bytes = 1;
    copy->to.stride[0] = copy->from.stride[0] = 1;
    join_axes(copy, N_AXES);
    return true;
}

static View view_swap_axes(const View *view) {
    View swapped = *view;

    for (unsigned axis = AXIS_X; axis <= AXIS_Y; axis++) {
        swapped.stride[axis] = view->stride[!axis];
        swapped.block[axis] = view->block[!axis];
    }
    return swapped;
}

Copy copy_swap_axes(const Copy *copy) {
    Copy swapped = *copy;

    swapped.extent[AXIS_X] = copy->extent[AXIS_Y];
    swapped.extent[AXIS_Y] = copy->extent[AXIS_X];
    swapped.to = view_swap_axes(&copy->to);
    swapped.from = view_swap_axes(&copy->from);
    return swapped;
}

static bool view_holds_pairs(const Copy *copy, const View *view, unsigned along) {
    int64_t starts = view->offset;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        if (copy->extent[axis] > 1)
            starts |= view->block[axis].gap | (axis == along ? 0 : view->stride[axis]);
    return view->stride[along] == copy->element_bytes && !(starts & copy->element_bytes) &&
           (copy->extent[along] | view->block[along].size | view->block[along].phase) % 2 == 0;
}

static void view_pair(View *view, unsigned axis) {
    view->stride[axis] *= 2;
    view->block[axis].size /= 2;
    view->block[axis].phase /= 2;
    view_drop_single_blocks(view, axis);
}

void copy_widen(Copy *copy, unsigned axis, unsigned most_bytes) {
    while (copy->element_bytes < most_bytes && view_holds_pairs(copy, &copy->to, axis) &&
           view_holds_pairs(copy, &copy->from, axis)) {
        view_pair(&copy->to, axis);
        view_pair(&copy->from, axis);
        copy->extent[axis] /= 2;
        copy->element_bytes *= 2;
    }
}

void copy_fold_channels(Copy *copy) {
    uint32_t channels = (uint32_t)copy->extent[CHANNEL_AXIS];
    View *views[] = {&copy->to, &copy->from};

    if (!both_strides_are(copy, CHANNEL_AXIS, copy->element_bytes) ||
        !both_strides_are(copy, AXIS_X, (uint64_t)channels * copy->element_bytes) ||
        copy->to.block[CHANNEL_AXIS].size || copy->from.block[CHANNEL_AXIS].size)
        return;
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i]->stride[AXIS_X] = copy->element_bytes;
        views[i]->block[AXIS_X].size *= channels;
        views[i]->block[AXIS_X].phase *= channels;
    }
    copy->extent[AXIS_X] *= channels;
    copy->extent[CHANNEL_AXIS] = 1;
}

uint64_t copy_count_pieces(const Copy *copy, const uint64_t most[N_AXES]) {
    uint64_t count = 1;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        count *= divide_up(copy->extent[axis], most[axis]);
    return count;
}

Copy copy_piece(const Copy *copy, const uint64_t most[N_AXES], uint64_t index) {
    Copy piece = *copy;

    for (unsigned axis = 0; axis < N_AXES; axis++) {
        uint64_t count = divide_up(copy->extent[axis], most[axis]);
        uint64_t start = index % count * most[axis];

        piece.extent[axis] = MIN(most[axis], copy->extent[axis] - start);
        view_advance(&piece.to, axis, start);
        view_advance(&piece.from, axis, start);
        index /= count;
    }
    return piece;
}

/* Inlined with a constant size, each memcpy becomes one load and one store. */
static inline void copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void copy_row(const Copy *copy, char *to, const char *from) {
    int64_t to_stride = copy->to.stride[0], from_stride = copy->from.stride[0];
    int64_t count = (int64_t)copy->extent[0];

    if (both_strides_are(copy, 0, copy->element_bytes))
        memcpy(to, from, copy->extent[0] * copy->element_bytes);
    else if (copy->element_bytes == 1)
        copy_strided(to, to_stride, from, from_stride, count, 1);
    else if (copy->element_bytes == 2)
        copy_strided(to, to_stride, from, from_stride, count, 2);
    else if (copy->element_bytes == 4)
        copy_strided(to, to_stride, from, from_stride, count, 4);
    else
        copy_strided(to, to_stride, from, from_stride, count, 8);
}

static int64_t row_offset(const View *view, int64_t y, int64_t z, int64_t w, int64_t channel) {
    return view->offset + y * view->stride[1] + z * view->stride[2] + w * view->stride[3] +
           channel * view->stride[CHANNEL_AXIS];
}

void copy_on_host(const Copy *copy, void *to, const void *from) {
    Copy rows = *copy;

    copy_to_rows(&rows);
    for (int64_t w = 0; w < (int64_t)rows.extent[3]; w++)
        for (int64_t z = 0; z < (int64_t)rows.extent[2]; z++)
            for (int64_t y = 0; y < (int64_t)rows.extent[1]; y++)
                for (int64_t c = 0; c < (int64_t)rows.extent[CHANNEL_AXIS]; c++)
                    copy_row(&rows, (char *)to + row_offset(&rows.to, y, z, w, c),
                             (const char *)from + row_offset(&rows.from, y, z, w, c));
}
