/* Where each element of an array lies. Every layout is a value of this one description: split an
 * axis into an inner and an outer part, order the parts, pad some. With the fastest part first:
 *
 *   interleaved      C, X, Y              channel blocks   C in 4s, X, Y, C
 *   pitched          C, X aligned, Y      8x8 tiles        C, X in 8s, Y in 8s, X, Y
 *   3 channels as 4  C aligned, X, Y      swapped axes     C, Y, X
 *   planar           X, Y, C
 *
 * Everything here counts elements, not bytes. */
#pragma once

#include "schema/base/text.h"

#define MAX_RANK 4
#define MAX_PART_BLOCK 65536

/* The axes of pixels, fastest first as in a Shape, then the channels. */
enum { AXIS_X, AXIS_Y, AXIS_Z, AXIS_W, CHANNEL_AXIS, N_AXES };

typedef struct {
    unsigned axis;
    unsigned
        block; /* makes this the axis's inner part, of so many indexes; its outer one follows */
    /* Padding of what this part and the faster ones span, which is the next part's stride: */
    unsigned align; /* up to a multiple of this, unless 0 */
    bool odd;       /* ...an odd multiple */
    unsigned extra; /* then this much more */
} IndexPart;

/* Index i adds i * stride, or if the axis is split i % block * stride + i / block * block_stride.
 */
typedef struct {
    uint64_t block; /* 0 unless split; a block that covers the axis splits nothing */
    uint64_t stride, block_stride;
} AxisMap;

typedef struct {
    AxisMap axes[N_AXES];
    uint64_t size; /* padding and the unused end of each last block included */
} IndexMap;

/* An axis that no part names must have extent 1, and gets stride 0. */
int index_map_make(const uint64_t extents[N_AXES], const IndexPart *parts, unsigned n_parts,
                   IndexMap *ret);

static inline uint64_t axis_map_offset(const AxisMap *axis, uint64_t index) {
    if (axis->block == 0)
        return index * axis->stride;
    return index % axis->block * axis->stride + index / axis->block * axis->block_stride;
}

uint64_t index_map_offset(const IndexMap *map, const uint64_t index[N_AXES]);

/* Whether no axis is split, so that strides alone describe the map. */
bool index_map_is_strided(const IndexMap *map);

/* Whether both put every element of an array of those extents in the same place. */
bool index_map_same(const IndexMap *a, const IndexMap *b, const uint64_t extents[N_AXES]);

/* OpenCL C expressions for one axis. An index must not be negative, and is evaluated twice if the
 * axis is split. The sum has the type of its operands, so pass long ones for a large array. */
typedef struct {
    const char *index;                 /* NULL leaves the axis out */
    const char *stride, *block_stride; /* for code that serves any size; NULL prints the number */
} AxisNames;

/* Adds the offset as an OpenCL C sum, slowest axis first and with no outer parentheses, such as
 * "y * 5760 + x * 3 + c". Blocks are always numbers. If the map's size is beyond an int, its
 * numbers are long. */
void index_map_print(Text *text, const IndexMap *map, const AxisNames names[N_AXES]);
