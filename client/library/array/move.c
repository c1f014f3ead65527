#include "client/library/array/move.h"

#include <inttypes.h>
#include <string.h>

int move_from_region(const Layout *layout, const uint64_t *origin, const uint64_t *extent,
                     Move *ret) {
    const Format *format = &layout->format;
    Move move = {.element_bytes = type_bytes(format->type), .extent = {1, 1, 1, 1, 1}};

    for (unsigned axis = 0; axis < format->shape.rank; axis++) {
        uint64_t size = format->shape.extent[axis], start = origin ? origin[axis] : 0;
        uint64_t length = extent ? extent[axis] : size - MIN(start, size);

        if (start > size || length > size - start)
            return fail(EINVAL,
                        "the region leaves the array: on axis %u it starts at %" PRIu64
                        " and is %" PRIu64 " long, but the array's extent is %" PRIu64,
                        axis, start, length, size);
        move.extent[axis] = length;
        move.to.stride[axis] = (int64_t)layout->stride_bytes[axis];
        move.to.offset += (int64_t)(start * layout->stride_bytes[axis]);
    }
    move.extent[CHANNEL_AXIS] = format->channels;
    move.to.stride[CHANNEL_AXIS] = (int64_t)layout->channel_stride_bytes;
    move.from = move.to;
    *ret = move;
    return move_bytes(&move) > 0;
}

uint64_t move_bytes(const Move *move) {
    uint64_t bytes = move->element_bytes;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        bytes *= move->extent[axis];
    return bytes;
}

Move move_reversed(const Move *move) {
    Move reversed = *move;

    reversed.to = move->from;
    reversed.from = move->to;
    return reversed;
}

View move_tight_view(const Move *move, bool planar) {
    View view = {0};
    int64_t stride = move->element_bytes;

    for (unsigned i = 0; i < N_AXES; i++) {
        unsigned axis = planar ? i : (i + CHANNEL_AXIS) % N_AXES;

        view.stride[axis] = stride;
        stride *= (int64_t)move->extent[axis];
    }
    return view;
}

uint64_t move_reach_bytes(const Move *move, const View *view) {
    uint64_t bytes = move->element_bytes;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        bytes += (move->extent[axis] - 1) * (uint64_t)view->stride[axis];
    return bytes;
}

static bool continues(const View *view, unsigned axis, unsigned inner, uint64_t inner_extent) {
    return (uint64_t)view->stride[axis] == (uint64_t)view->stride[inner] * inner_extent;
}

/* The axes that are left move to the front. */
static void join_axes(Move *move, unsigned n_axes) {
    unsigned last = 0;

    for (unsigned axis = 1; axis < n_axes; axis++) {
        uint64_t extent = move->extent[axis];

        move->extent[axis] = 1;
        if (extent == 1 || (continues(&move->to, axis, last, move->extent[last]) &&
                            continues(&move->from, axis, last, move->extent[last]))) {
            move->extent[last] *= extent;
            continue;
        }
        move->extent[++last] = extent;
        move->to.stride[last] = move->to.stride[axis];
        move->from.stride[last] = move->from.stride[axis];
    }
    for (unsigned axis = last + 1; axis < n_axes; axis++)
        move->to.stride[axis] = move->from.stride[axis] = 0;
}

void move_join_axes(Move *move) {
    join_axes(move, MAX_RANK);
}

static bool both_strides_are(const Move *move, unsigned axis, uint64_t bytes) {
    return move->to.stride[axis] == (int64_t)bytes && move->from.stride[axis] == (int64_t)bytes;
}

bool move_to_rows(Move *move) {
    uint64_t pixel_bytes = move->element_bytes * move->extent[CHANNEL_AXIS];

    if (both_strides_are(move, 0, move->element_bytes)) {
        move->extent[0] *= move->element_bytes;
    } else if (both_strides_are(move, 0, pixel_bytes) &&
               both_strides_are(move, CHANNEL_AXIS, move->element_bytes)) {
        move->extent[0] *= pixel_bytes;
        move->extent[CHANNEL_AXIS] = 1;
    } else {
        return false;
    }
    move->element_bytes = 1;
    move->to.stride[0] = move->from.stride[0] = 1;
    join_axes(move, N_AXES);
    return true;
}

uint64_t move_count_pieces(const Move *move, const uint64_t most[N_AXES]) {
    uint64_t count = 1;

    for (unsigned axis = 0; axis < N_AXES; axis++)
        count *= divide_up(move->extent[axis], most[axis]);
    return count;
}

Move move_piece(const Move *move, const uint64_t most[N_AXES], uint64_t index) {
    Move piece = *move;

    for (unsigned axis = 0; axis < N_AXES; axis++) {
        uint64_t count = divide_up(move->extent[axis], most[axis]);
        uint64_t start = index % count * most[axis];

        piece.extent[axis] = MIN(most[axis], move->extent[axis] - start);
        piece.to.offset += (int64_t)start * move->to.stride[axis];
        piece.from.offset += (int64_t)start * move->from.stride[axis];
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

static void copy_row(const Move *move, char *to, const char *from) {
    int64_t to_stride = move->to.stride[0], from_stride = move->from.stride[0];
    int64_t count = (int64_t)move->extent[0];

    if (both_strides_are(move, 0, move->element_bytes))
        memcpy(to, from, move->extent[0] * move->element_bytes);
    else if (move->element_bytes == 1)
        copy_strided(to, to_stride, from, from_stride, count, 1);
    else if (move->element_bytes == 2)
        copy_strided(to, to_stride, from, from_stride, count, 2);
    else if (move->element_bytes == 4)
        copy_strided(to, to_stride, from, from_stride, count, 4);
    else
        copy_strided(to, to_stride, from, from_stride, count, 8);
}

static int64_t row_offset(const View *view, int64_t y, int64_t z, int64_t w, int64_t channel) {
    return view->offset + y * view->stride[1] + z * view->stride[2] + w * view->stride[3] +
           channel * view->stride[CHANNEL_AXIS];
}

void move_on_host(const Move *move, void *to, const void *from) {
    Move rows = *move;

    move_to_rows(&rows);
    for (int64_t w = 0; w < (int64_t)rows.extent[3]; w++)
        for (int64_t z = 0; z < (int64_t)rows.extent[2]; z++)
            for (int64_t y = 0; y < (int64_t)rows.extent[1]; y++)
                for (int64_t c = 0; c < (int64_t)rows.extent[CHANNEL_AXIS]; c++)
                    copy_row(&rows, (char *)to + row_offset(&rows.to, y, z, w, c),
                             (const char *)from + row_offset(&rows.from, y, z, w, c));
}
