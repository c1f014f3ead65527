/* Where a MemoryLayout puts each byte. The rewriter and the conversions both take it from here. */
#include "schema/ordinary/recipe.h"

#include <CL/cl.h>
#include <stdio.h>

/* Every device with images takes this width and height. */
#define IMAGE_MAX_SIDE 16384

int memory_layout_check(const MemoryLayout *layout, const LaunchArgument *memory) {
    if (layout->kind == LAYOUT_PLAIN || layout->kind == LAYOUT_BUFFER) {
        if (layout->unit_bytes || layout->row_units || layout->pad_units || layout->block_rows)
            return fail(EINVAL, "this layout takes no sizes");
        if (layout->kind == LAYOUT_BUFFER && memory->kind != ARGUMENT_IMAGE)
            return fail(EINVAL, "only an image can be turned into a buffer");
        return 0;
    }
    if (memory->kind != ARGUMENT_BUFFER)
        return fail(EINVAL, "only a buffer can take this layout");
    if (!is_power_of_two(layout->unit_bytes) || layout->unit_bytes > LAYOUT_MAX_UNIT_BYTES)
        return fail(EINVAL, "a layout's unit must be a power of two up to %d bytes",
                    LAYOUT_MAX_UNIT_BYTES);
    uint64_t row_bytes = (uint64_t)layout->unit_bytes * layout->row_units;
    if (row_bytes == 0 || row_bytes > memory->size_bytes)
        return fail(EINVAL, "a layout's row must hold a unit and fit the buffer");
    if (memory->size_bytes % MIN(layout->unit_bytes, 16))
        return fail(EINVAL, "the buffer is not a whole number of units");
    if (layout->block_rows && (layout->kind != LAYOUT_TRANSPOSED || layout->block_rows < 2 ||
                               !is_power_of_two(layout->block_rows)))
        return fail(EINVAL, "only a transposed layout has blocks, of 2, 4, 8 or more rows");
    if (layout->kind != LAYOUT_IMAGE)
        return 0;
    if (layout->unit_bytes > 16 || layout->pad_units || memory->size_bytes % row_bytes)
        return fail(EINVAL, "an image needs whole, unpadded rows of pixels of up to 16 bytes");
    if (layout->row_units > IMAGE_MAX_SIDE || memory->size_bytes / row_bytes > IMAGE_MAX_SIDE)
        return fail(EINVAL, "an image can have %d pixels on a side", IMAGE_MAX_SIDE);
    return 0;
}

LayoutStrides memory_layout_strides(const MemoryLayout *layout, uint64_t plain_bytes) {
    uint64_t rows = divide_up(plain_bytes, (uint64_t)layout->unit_bytes * layout->row_units);
    if (layout->kind != LAYOUT_TRANSPOSED)
        return (LayoutStrides){rows, (uint64_t)layout->row_units + layout->pad_units, 1, 0, 0};
    if (!layout->block_rows)
        return (LayoutStrides){rows, 1, rows + layout->pad_units, 0, 0};
    uint64_t column = layout->block_rows + layout->pad_units;
    return (LayoutStrides){rows, 1, column, column * layout->row_units,
                           __builtin_ctz(layout->block_rows)};
}

uint64_t memory_layout_bytes(const MemoryLayout *layout, uint64_t plain_bytes) {
    if (layout->kind != LAYOUT_PITCHED && layout->kind != LAYOUT_TRANSPOSED)
        return plain_bytes;
    LayoutStrides strides = memory_layout_strides(layout, plain_bytes);
    uint64_t units = layout->kind == LAYOUT_PITCHED ? strides.rows * strides.row
                     : layout->block_rows
                         ? divide_up(strides.rows, layout->block_rows) * strides.block
                         : strides.column * layout->row_units;
    return units * layout->unit_bytes;
}

ImageDescription memory_layout_image(const MemoryLayout *layout, uint64_t plain_bytes) {
    unsigned bytes = layout->unit_bytes;
    return (ImageDescription){
        .type = CL_MEM_OBJECT_IMAGE2D,
        .channel_order = bytes <= 4 ? CL_R : CL_RGBA,
        .channel_type = bytes == 1                 ? CL_UNSIGNED_INT8
                        : bytes == 2 || bytes == 8 ? CL_UNSIGNED_INT16
                                                   : CL_UNSIGNED_INT32,
        .pixel_bytes = bytes,
        .extent = {layout->row_units, memory_layout_strides(layout, plain_bytes).rows, 1},
    };
}

void memory_layout_describe(const MemoryLayout *layout, char *ret, size_t size) {
    unsigned units = layout->row_units, bytes = layout->unit_bytes;
    bool tiles = !rows_make_planes(units, bytes) && blocks_make_tiles(layout->block_rows, bytes);
    int used = 0;
    if (layout->kind == LAYOUT_PLAIN)
        used = snprintf(ret, size, "as the program has it");
    else if (layout->kind == LAYOUT_BUFFER)
        used = snprintf(ret, size, "in a buffer instead of an image");
    else if (layout->kind == LAYOUT_IMAGE)
        used = snprintf(ret, size, "in an image %u pixels of %u bytes wide", units, bytes);
    else if (layout->kind == LAYOUT_PITCHED)
        used = snprintf(ret, size, "in rows of %u x %u bytes", units, bytes);
    else if (rows_make_planes(units, bytes))
        used = snprintf(ret, size, "in %u planes of %u-byte values", units, bytes);
    else if (tiles)
        used = snprintf(ret, size, "in tiles of %u bytes by %u rows", bytes, layout->block_rows);
    else
        used = snprintf(ret, size, "transposed, from rows of %u x %u bytes", units, bytes);
    if (layout->block_rows && !tiles && (size_t)used < size)
        used += snprintf(ret + used, size - used, ", in blocks of %u", layout->block_rows);
    if (layout->pad_units && (size_t)used < size)
        snprintf(ret + used, size - used, ", padded by %u bytes", layout->pad_units * bytes);
}

/* A work-item copies one piece, of up to 16 bytes, from each of 4 rows. Groups are square so that
 * both sides use whole cache lines. */
#define CONVERSION_ROWS 4
const char layout_conversion_source[] =
    "#define CONVERT(NAME, T) \\\n"
    "__kernel void NAME(__global const T *restrict from, __global T *restrict to, ulong8 s) { \\\n"
    "    const ulong row_pieces = s.s0, pieces = s.s1, unit_shift = s.s2, block_shift = s.s3; \\\n"
    "    const ulong x = get_global_id(0), within = x & ((1ul << unit_shift) - 1); \\\n"
    "    if (x >= row_pieces) return; \\\n"
    "    for (ulong row = get_global_id(1) * 4, end = row + 4; row < end; row++) { \\\n"
    "        const ulong plain = row * row_pieces + x, block = row >> block_shift; \\\n"
    "        const ulong unit = block * s.s4 + (row - (block << block_shift)) * s.s5 \\\n"
    "                           + (x >> unit_shift) * s.s6; \\\n"
    "        const ulong tuned = (unit << unit_shift) + within; \\\n"
    "        if (plain < pieces) to[s.s7 ? plain : tuned] = from[s.s7 ? tuned : plain]; \\\n"
    "    } \\\n"
    "}\n"
    "CONVERT(lt_convert_1, uchar)\n"
    "CONVERT(lt_convert_2, ushort)\n"
    "CONVERT(lt_convert_4, uint)\n"
    "CONVERT(lt_convert_8, uint2)\n"
    "CONVERT(lt_convert_16, uint4)\n";

LayoutConversion memory_layout_conversion(const MemoryLayout *layout, uint64_t plain_bytes,
                                          bool to_plain) {
    static const char *const kernels[] = {"lt_convert_1", "lt_convert_2", "lt_convert_4",
                                          "lt_convert_8", "lt_convert_16"};
    LayoutStrides strides = memory_layout_strides(layout, plain_bytes);
    unsigned piece = MIN(layout->unit_bytes, 16);
    uint64_t row_pieces = (uint64_t)layout->row_units * (layout->unit_bytes / piece);
    size_t width = row_pieces > 8 ? 16 : 4;
    size_t height = 64 / width;
    return (LayoutConversion){
        .kernel = kernels[__builtin_ctz(piece)],
        .shape = {row_pieces, plain_bytes / piece, __builtin_ctz(layout->unit_bytes / piece),
                  strides.block_shift ? strides.block_shift : 63, strides.block, strides.row,
                  strides.column, to_plain},
        .global = {round_up(row_pieces, width),
                   round_up(divide_up(strides.rows, CONVERSION_ROWS), height)},
        .local = {width, height},
    };
}
