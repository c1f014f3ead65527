#include "client/library/array/array.h"

ltune_type ltune_layout_type(const ltune_layout *layout) {
    return (ltune_type)layout->layout.format.type;
}

unsigned ltune_layout_channels(const ltune_layout *layout) {
    return layout->layout.format.channels;
}

unsigned ltune_layout_rank(const ltune_layout *layout) {
    return layout->layout.format.shape.rank;
}

uint64_t ltune_layout_extent(const ltune_layout *layout, unsigned axis) {
    return axis < ltune_layout_rank(layout) ? layout->layout.format.shape.extent[axis] : 1;
}

ltune_storage ltune_layout_storage(const ltune_layout *layout) {
    return (ltune_storage)(1U << layout->layout.recipe.storage);
}

ltune_order ltune_layout_order(const ltune_layout *layout) {
    return (ltune_order)(1U << layout->layout.order_asked);
}

uint64_t ltune_layout_stride_bytes(const ltune_layout *layout, unsigned axis) {
    return axis < MAX_RANK ? layout->layout.stride_bytes[axis] : 0;
}

uint64_t ltune_layout_channel_stride_bytes(const ltune_layout *layout) {
    return layout->layout.channel_stride_bytes;
}

uint64_t ltune_layout_offset_bytes(const ltune_layout *layout) {
    return layout->layout.offset_bytes;
}

uint64_t ltune_layout_size_bytes(const ltune_layout *layout) {
    return layout->layout.size_bytes;
}

static AxisMap axis_of(const ltune_layout *layout, unsigned axis) {
    return axis < N_AXES ? layout->layout.map.axes[axis] : (AxisMap){0};
}

uint64_t ltune_layout_block_size(const ltune_layout *layout, unsigned axis) {
    return axis_of(layout, axis).block;
}

uint64_t ltune_layout_block_stride_bytes(const ltune_layout *layout, unsigned axis) {
    return axis_of(layout, axis).block_stride * type_bytes(layout->layout.format.type);
}
