/* layouttune's accessor header: write a kernel for one pixel, and let build options choose the
 * layout. This file is what a kernel may use. Everything under layouttune/ is private.
 *
 * It is frozen: the library generates its kernels, and new features are only there.
 *
 * Options are read only where a macro is used, never by #if, so one program can hold a kernel in
 * several recipes by redefining them in between. */
#ifndef LAYOUTTUNE_CL
#define LAYOUTTUNE_CL

#include "layouttune/elements.cl"
#include "layouttune/loops.cl"
#include "layouttune/memory.cl"
#include "layouttune/parameters.cl"
#include "layouttune/pixels.cl"
#include "layouttune/walks.cl"

/* Kernels. Each is followed by its body in braces. */

/* Runs once for each pixel of the first array that it writes. */
#define LT_KERNEL(name, ...) LT_DEFINE(LT_WALK_PIXELS, LT_TILED, name, char, __VA_ARGS__)

/* Visit a column from the top or a row from the left. *lt_state is a `State` that starts at zero. */
#define LT_COLUMN_KERNEL(name, State, ...) LT_DEFINE(LT_WALK_COLUMN, 0, name, State, __VA_ARGS__)
#define LT_ROW_KERNEL(name, State, ...) LT_DEFINE(LT_WALK_ROW, 0, name, State, __VA_ARGS__)

/* As LT_KERNEL, and may add to LT_SUM totals. */
#define LT_SUM_KERNEL(name, ...) LT_DEFINE(LT_WALK_SUM, 1, name, char, __VA_ARGS__)

/* Every work-item of a group runs the body, even past the edge, so it may hold barriers. */
#define LT_GROUP_KERNEL(name, ...) LT_DEFINE(LT_WALK_GROUP, 0, name, char, __VA_ARGS__)

/* Parameters */

#define LT_IN(a) (LT_READER, a, LT_KIND_IN, 1, 1, 0, 0)
#define LT_OUT(a) (LT_WRITER, a, LT_KIND_OUT, 1, 1, 0, 0)
#define LT_INOUT(a) (LT_WRITER, a, LT_KIND_INOUT, 1, 1, 0, 0)

/* The array has nx by ny pixels for each run of the body. */
#define LT_IN_BLOCK(a, nx, ny) (LT_READER, a, LT_KIND_IN, nx, ny, 0, 0)
#define LT_OUT_BLOCK(a, nx, ny) (LT_WRITER, a, LT_KIND_OUT, nx, ny, 0, 0)

/* The tuner may stage these in local memory. A transposed array is read with x and y swapped. */
#define LT_IN_TILED(a, halo_x, halo_y) (LT_READER, a, LT_KIND_TILED, 1, 1, halo_x, halo_y)
#define LT_IN_TRANSPOSED(a) (LT_READER, a, LT_KIND_TRANSPOSED, 1, 1, 0, 0)

#define LT_SUM(a) (LT_TOTAL, a, LT_KIND_SUM, 1, 1, 0, 0)
#define LT_ARG(type, name) (LT_SCALAR, type, name)
#define LT_LOCAL(type, name, count) (LT_SHARED, type, name, count)

/* Position: lt_x, lt_y, lt_z and lt_w, of the signed type lt_index. */

#define lt_index LT_INDEX
#define lt_uindex LT_PASTE(u, LT_INDEX)
#define lt_x (lt_x0 + lt_lane)
#define lt_inside (lt_x < lt_launch.s0 && lt_y < lt_launch.s1 && lt_w < lt_launch.s3)

/* About an array */

#define lt_channels(a) LT_##a##_CHANNELS
#define lt_rank(a) LT_##a##_RANK
#define lt_width(a) (a##_lt_geometry.s0)
#define lt_height(a) (a##_lt_geometry.s1)
#define lt_depth(a) (a##_lt_geometry.s2)
#define lt_count(a) (a##_lt_geometry.s3)

/* What a read gives, a type to add those up in, and a struct of one of them per channel. */
#define lt_value(a) LT_ELEMENT(a, _VALUE)
#define lt_wide(a) LT_ELEMENT(a, _WIDE)
#define lt_pixel(a) \
    struct { \
        lt_wide(a) channel[lt_channels(a)]; \
    }

#define LT_UNROLL _Pragma("unroll")
#define LT_EACH_CHANNEL(a, c) LT_UNROLL for (int c = 0; c < lt_channels(a); c++)

/* Reading channel c. Positions past an edge give the edge's pixel, and channels the last one. */

#define lt_read(a, c) lt_read_near(a, c, 0)

/* At dx[, dy[, dz[, dw]]] from here. Constant offsets are the fast ones. */
#define lt_read_near(a, c, ...) LT_READ_NEAR(a, c, __VA_ARGS__, 0, 0, 0, 0)

/* At x[, y[, z[, w]]]. An axis left out stays as it is here. */
#define lt_read_at(a, c, ...) \
    LT_FIFTH(__VA_ARGS__, LT_READ_AT, LT_READ_AT3, LT_READ_AT2, LT_READ_AT1, 0)(a, c, __VA_ARGS__)

/* Writing channel c. A channel of an LT_OUT pixel that is not written becomes 0, and a write past
 * the last channel or the block is dropped. */

#define lt_write(a, c, value) lt_write_block(a, c, 0, 0, value)
#define lt_write_block(a, c, dx, dy, value) \
    ({ \
        _Static_assert(LT_IS_WRITER(a), #a " is not LT_OUT or LT_INOUT"); \
        const uint lt_to_c = LT_WHOLE(int, c); \
        const uint lt_to_x = LT_WHOLE(int, dx), lt_to_y = LT_WHOLE(int, dy); \
        const LT_RAW(a) lt_written = LT_ENCODE(a, value); \
        if (lt_to_c < lt_channels(a) && lt_to_x < LT_BLOCK_X(a) && lt_to_y < LT_BLOCK_Y(a)) \
            LT_OWN(a, lt_to_c, lt_to_x, lt_to_y) = lt_written; \
    })

#define lt_add(a, c, value) \
    ({ \
        _Static_assert(LT_KIND(a) == LT_KIND_SUM, #a " is not LT_SUM"); \
        const uint lt_to_c = LT_WHOLE(int, c), lt_to = lt_to_c * LT_SUM_LANES; \
        const lt_value(a) lt_added = (value); \
        if (lt_to_c < lt_channels(a)) \
            a##_lt_own[lt_to] = LT_ENCODE(a, LT_DECODE(a, a##_lt_own[lt_to]) + lt_added); \
    })

#endif
