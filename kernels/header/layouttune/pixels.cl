/* Reading and writing around the body's own pixel, directly or through the local tile. */

/* What the copy of the body that is running may assume. */
#define LT_PATH_ANYWHERE 0 /* nothing */
#define LT_PATH_PIXEL 1    /* its pixel exists */
#define LT_PATH_VECTOR 2   /* the whole vector exists: aligned, or in a loop *lt_reach from the ends */
#define LT_PATH_SCOUT 3    /* as LT_PATH_PIXEL, and it notes in *lt_reach how far aside it reads */

/* In a loop, narrow arithmetic on the lane would cost a check for overflow at every vector. */
#define LT_SKIP LT_PASTE(LT_SKIP_, LT_LOOP)
#define LT_SKIP_0 int
#define LT_SKIP_1 ptrdiff_t

#define LT_IS_UNROLLED (LT_WIDTH > 1 && !LT_LOOP && lt_path == LT_PATH_VECTOR)

/* Offsets up to this can be added to any position without overflow. */
#define LT_SMALL_OFFSET (1 << 20)

/* lt_move gives the position `by` from `from`, clamped. Where `from` is known to be inside, only the
 * side that it moves towards is checked. lt_shorten ends a large offset just past the edge. */
#define LT_DEFINE_MOVE(Index) \
    LT_INLINE Index lt_move_##Index(Index from, Index by, Index extent, bool inside) { \
        Index to = from + by; \
        if (!inside || by > 0) \
            to = to < extent - 1 ? to : extent - 1; \
        if (!inside || by < 0) \
            to = to > 0 ? to : 0; \
        return to; \
    } \
    LT_INLINE Index lt_shorten_##Index(Index from, Index by, Index extent) { \
        if (by > LT_SMALL_OFFSET) \
            return by < extent - from ? by : extent - from; \
        if (by < -LT_SMALL_OFFSET) \
            return by > -1 - from ? by : -1 - from; \
        return by; \
    }

LT_DEFINE_MOVE(int)
LT_DEFINE_MOVE(long)

#define LT_MOVE LT_PASTE(lt_move_, LT_INDEX)

#define LT_CHANNEL(a, c) lt_move_int(LT_WHOLE(int, c), 0, lt_channels(a), false)
#define LT_OFFSET(from, by, extent) \
    LT_PASTE(lt_shorten_, LT_INDEX)(from, LT_WHOLE(LT_INDEX, by), extent)

/* Whether a position clamps to the body's own pixel, whose latest value is in private memory. */
#define LT_IS_OWN(a, x, y, z, w) \
    (LT_KIND(a) == LT_KIND_INOUT && LT_CLAMP_ALIKE(x, lt_x, lt_width(a)) && \
     LT_CLAMP_ALIKE(y, lt_y, lt_height(a)) && LT_CLAMP_ALIKE(z, lt_z, lt_depth(a)) && \
     LT_CLAMP_ALIKE(w, lt_w, lt_count(a)))
#define LT_CLAMP_ALIKE(one, other, extent) \
    (LT_MOVE(one, 0, extent, false) == LT_MOVE(other, 0, extent, false))

#define LT_ROW_NEAR(a, c, y, dy, z, dz, w, dw, inside) \
    LT_ROW(a, c, LT_MOVE(y, dy, lt_height(a), inside), LT_MOVE(z, dz, lt_depth(a), inside), \
           LT_MOVE(w, dw, lt_count(a), inside))

#define LT_RAW_AT(a, c, x, y, z, w) \
    ({ \
        const lt_index lt_row = LT_ROW_NEAR(a, c, y, 0, z, 0, w, 0, false); \
        const lt_index lt_column = LT_MOVE(x, 0, lt_width(a), false); \
        LT_FETCH(a, lt_row, lt_column, 0, 1, 0, c); \
    })

/* An array that follows has a block for every point of the domain, so vectors line up with it. */
#define LT_RAW_NEAR(a, c, dx, dy, dz, dw) \
    ({ \
        const bool lt_known = LT_##a##_FOLLOWS && lt_path != LT_PATH_ANYWHERE; \
        const lt_index lt_row = \
            LT_ROW_NEAR(a, c, lt_y * LT_BLOCK_Y(a), dy, lt_z, dz, lt_w, dw, lt_known); \
        const lt_index lt_first = lt_x0 * LT_BLOCK_X(a); \
        const LT_SKIP lt_i = (LT_SKIP)lt_lane * LT_BLOCK_X(a) + (dx); \
        const lt_index lt_beyond = (dx) - (LT_BLOCK_X(a) - 1); \
        if (LT_LOOP && LT_##a##_FOLLOWS && lt_path == LT_PATH_SCOUT) { \
            if ((dx) < -*lt_reach && (dx) >= -LT_SMALL_OFFSET) \
                *lt_reach = -(int)(dx); \
            if (lt_beyond > *lt_reach && lt_beyond <= LT_SMALL_OFFSET) \
                *lt_reach = (int)lt_beyond; \
        } \
        LT_##a##_FOLLOWS && LT_IS_UNROLLED && !LT_IS_STAGED(a) && lt_i >= 0 && \
                lt_i < LT_WIDTH * LT_BLOCK_X(a) \
            ? LT_FETCH(a, lt_row, lt_first, 0, LT_WIDTH * LT_BLOCK_X(a), lt_i, c) \
        : LT_##a##_FOLLOWS && LT_LOOP && lt_path == LT_PATH_VECTOR && (dx) >= -*lt_reach && \
                lt_beyond <= *lt_reach \
            ? LT_FETCH(a, lt_row, lt_first, lt_i, 1, 0, c) \
            : LT_FETCH(a, lt_row, LT_MOVE(lt_first, lt_i, lt_width(a), lt_known), 0, 1, 0, c); \
    })

#define LT_READ_NEAR(a, c, dx, dy, dz, dw, ...) \
    ({ \
        _Static_assert(LT_KIND(a) < LT_KIND_OUT, #a " cannot be read: it is LT_OUT or LT_SUM"); \
        const int lt_c = LT_CHANNEL(a, c); \
        const bool lt_swapped = LT_KIND(a) == LT_KIND_TRANSPOSED; \
        const lt_index lt_dx = \
            LT_OFFSET(lt_x * LT_BLOCK_X(a), dx, lt_swapped ? lt_height(a) : lt_width(a)); \
        const lt_index lt_dy = \
            LT_OFFSET(lt_y * LT_BLOCK_Y(a), dy, lt_swapped ? lt_width(a) : lt_height(a)); \
        const lt_index lt_dz = LT_OFFSET(lt_z, dz, lt_depth(a)); \
        const lt_index lt_dw = LT_OFFSET(lt_w, dw, lt_count(a)); \
        LT_RAW(a) lt_raw; \
        if (LT_IS_OWN(a, lt_x + lt_dx, lt_y + lt_dy, lt_z + lt_dz, lt_w + lt_dw)) \
            lt_raw = LT_OWN(a, lt_c, 0, 0); \
        else if (LT_IS_STAGED(a) && !(lt_dz | lt_dw) && lt_dx >= -LT_HALO_X(a) && \
                 lt_dx <= LT_HALO_X(a) && lt_dy >= -LT_HALO_Y(a) && lt_dy <= LT_HALO_Y(a)) \
            lt_raw = LT_KIND(a) == LT_KIND_TRANSPOSED \
                         ? LT_TILE_ELEMENT(a, lt_c, lt_tile_y, 0, lt_x - lt_tile_x0) \
                         : LT_TILE_ELEMENT(a, lt_c, lt_x0 - lt_tile_x0, \
                                           lt_lane + LT_HALO_X(a) + lt_dx, \
                                           lt_tile_y + LT_HALO_Y(a) + lt_dy); \
        else if (LT_KIND(a) == LT_KIND_TRANSPOSED) \
            lt_raw = LT_RAW_TRANSPOSED(a, lt_c, lt_dx, lt_dy, lt_dz, lt_dw); \
        else \
            lt_raw = LT_RAW_NEAR(a, lt_c, lt_dx, lt_dy, lt_dz, lt_dw); \
        LT_DECODE(a, lt_raw); \
    })

#define LT_RAW_TRANSPOSED(a, c, dx, dy, dz, dw) \
    LT_FETCH(a, \
             LT_LOOP && !(dx) ? LT_ROW_NEAR(a, c, 0, 0, lt_z, dz, lt_w, dw, true) + \
                                    ((LT_SKIP)lt_x0 + lt_lane) * a##_lt_geometry.s4 \
                              : LT_ROW_NEAR(a, c, lt_x, dx, lt_z, dz, lt_w, dw, true), \
             LT_MOVE(lt_y, dy, lt_width(a), true), 0, 1, 0, c)

#define LT_READ_AT(a, c, x, y, z, w) \
    ({ \
        _Static_assert(LT_KIND(a) < LT_KIND_OUT, #a " cannot be read: it is LT_OUT or LT_SUM"); \
        const int lt_at_c = LT_CHANNEL(a, c); \
        const lt_index lt_at_x = LT_WHOLE(LT_INDEX, x), lt_at_y = LT_WHOLE(LT_INDEX, y); \
        const lt_index lt_at_z = LT_WHOLE(LT_INDEX, z), lt_at_w = LT_WHOLE(LT_INDEX, w); \
        const LT_RAW(a) lt_raw = LT_IS_OWN(a, lt_at_x, lt_at_y, lt_at_z, lt_at_w) \
                                     ? LT_OWN(a, lt_at_c, 0, 0) \
                                     : LT_RAW_AT(a, lt_at_c, lt_at_x, lt_at_y, lt_at_z, lt_at_w); \
        LT_DECODE(a, lt_raw); \
    })
#define LT_READ_AT3(a, c, x, y, z) LT_READ_AT(a, c, x, y, z, lt_w)
#define LT_READ_AT2(a, c, x, y) LT_READ_AT(a, c, x, y, lt_z, lt_w)
#define LT_READ_AT1(a, c, x) LT_READ_AT(a, c, x, lt_y, lt_z, lt_w)

/* The body writes to private memory. That is stored when it returns or, in a vector, collected
 * into runs that are stored once, so that no store can alias another. A run is one plane of one row of a block. */

#define LT_OWN(a, c, dx, dy) a##_lt_own[((dy)*LT_BLOCK_X(a) + (dx)) * LT_STORED(a) + (c)]
#define LT_RUN_PIXELS(a) (LT_WIDTH * LT_BLOCK_X(a))
#define LT_RUN(a, run) (a##_lt_runs + (run)*LT_RUN_PIXELS(a) * LT_STEP(a))
#define LT_RUN_ROW(a, run) \
    LT_ROW(a, (run) % LT_PLANES(a), lt_y *LT_BLOCK_Y(a) + (run) / LT_PLANES(a), lt_z, lt_w)

#define LT_STORE_OWN(a) \
    LT_UNROLL for (int lt_k = 0; lt_k < LT_BLOCK_Y(a) * LT_PLANES(a) * LT_BLOCK_X(a); lt_k++) { \
        const int lt_run = lt_k / LT_BLOCK_X(a), lt_dx = lt_k % LT_BLOCK_X(a); \
        const int lt_plane = lt_run % LT_PLANES(a), lt_dy = lt_run / LT_PLANES(a); \
        const LT_SKIP lt_i = (LT_SKIP)lt_lane * LT_BLOCK_X(a) + lt_dx; \
        const __private LT_RAW(a) *lt_from = &LT_OWN(a, lt_plane, lt_dx, lt_dy); \
        if (LT_IS_BUFFER(a) && lt_path == LT_PATH_VECTOR) { \
            LT_UNROLL for (int lt_e = 0; lt_e < LT_STEP(a); lt_e++) \
                LT_RUN(a, lt_run)[lt_i * LT_STEP(a) + lt_e] = lt_from[lt_e]; \
        } else if (lt_path == LT_PATH_ANYWHERE \
                       ? lt_inside \
                       : LT_BLOCK_X(a) * LT_BLOCK_Y(a) == 1 || lt_path == LT_PATH_VECTOR || \
                             (lt_x * LT_BLOCK_X(a) + lt_dx < lt_width(a) && \
                              lt_y * LT_BLOCK_Y(a) + lt_dy < lt_height(a))) { \
            LT_PUT(a, LT_RUN_ROW(a, lt_run), lt_x0 *LT_BLOCK_X(a), lt_i, lt_plane, lt_from); \
        } \
    }

#define LT_STORE_RUNS(a) \
    if (LT_IS_BUFFER(a)) { \
        LT_UNROLL for (int lt_run = 0; lt_run < LT_BLOCK_Y(a) * LT_PLANES(a); lt_run++) { \
            LT_PUT_RUN(a, LT_RUN_ROW(a, lt_run), lt_x0 *LT_BLOCK_X(a), LT_RUN_PIXELS(a), \
                       LT_RUN(a, lt_run)); \
        } \
    }

/* The tile. lt_launch.s5 and s6 are the elements from one of its rows, and planes, to the next. */

#define LT_IS_STAGED(a) \
    (LT_TILED && (LT_KIND(a) == LT_KIND_TILED || LT_KIND(a) == LT_KIND_TRANSPOSED))
#define LT_TILE_STEP(a) (LT_TILING == lt_planar ? 1 : LT_TILING == lt_padded ? 4 : lt_channels(a))
#define LT_TILE_ELEMENT(a, c, x, skip, y) \
    ((__local LT_RAW(a) *)lt_scratch + \
     ((int)(y) * (int)lt_launch.s5 + (int)(x)*LT_TILE_STEP(a) + \
      (LT_TILING == lt_planar ? (c) * (int)lt_launch.s6 : 0))) \
        [(skip)*LT_TILE_STEP(a) + (LT_TILING == lt_planar ? 0 : (c))]

#define LT_STAGE_PIXEL(a, x, y, tile_x, tile_y) \
    LT_EACH_CHANNEL (a, lt_c) \
    LT_TILE_ELEMENT(a, lt_c, tile_x, 0, tile_y) = LT_RAW_AT(a, lt_c, x, y, lt_z, lt_w)

/* The group loads its region vector by vector, and then the halo's columns. */
#define LT_STAGE(a) \
    if (LT_IS_STAGED(a)) { \
        const bool lt_swap = LT_KIND(a) == LT_KIND_TRANSPOSED; \
        const int lt_across = LT_ACROSS, lt_down = LT_DOWN; \
        const uint lt_vectors = ((lt_swap ? lt_down : lt_across) + LT_WIDTH - 1) / LT_WIDTH; \
        const uint lt_rows = (lt_swap ? lt_across : lt_down) + 2 * LT_HALO_Y(a); \
        const lt_index lt_left = lt_swap ? lt_tile_y0 : lt_tile_x0; \
        const lt_index lt_top = (lt_swap ? lt_tile_x0 : lt_tile_y0) - LT_HALO_Y(a); \
        for (uint lt_n = LT_ITEM; lt_n < lt_rows * lt_vectors; lt_n += LT_ITEMS) { \
            const int lt_r = lt_n / lt_vectors, lt_i = lt_n % lt_vectors * LT_WIDTH; \
            if (lt_left + lt_i + LT_WIDTH <= lt_width(a) && lt_left % LT_WIDTH == 0 && \
                LT_IS_ALIGNED(a, LT_WIDTH)) { \
                LT_RAW(a) lt_loaded[LT_WIDTH * lt_channels(a)]; \
                LT_UNROLL for (int lt_e = 0; lt_e < LT_WIDTH * lt_channels(a); lt_e++) \
                    lt_loaded[lt_e] = LT_FETCH( \
                        a, LT_ROW_NEAR(a, lt_e % lt_channels(a), lt_top, lt_r, lt_z, 0, lt_w, 0, 0), \
                        lt_left + lt_i, 0, LT_WIDTH, lt_e / lt_channels(a), lt_e % lt_channels(a)); \
                LT_UNROLL for (int lt_e = 0; lt_e < LT_WIDTH * lt_channels(a); lt_e++) \
                    LT_TILE_ELEMENT(a, lt_e % lt_channels(a), lt_i, \
                                    LT_HALO_X(a) + lt_e / lt_channels(a), lt_r) = \
                        lt_loaded[lt_e]; \
            } else { \
                LT_ROLLED for (int lt_j = lt_i; lt_j < lt_i + LT_WIDTH; lt_j++) \
                    LT_STAGE_PIXEL(a, lt_left + lt_j, lt_top + lt_r, LT_HALO_X(a) + lt_j, lt_r); \
            } \
        } \
        if (LT_HALO_X(a) > 0) { \
            const uint lt_columns = LT_HALO_X(a) > 0 ? 2 * LT_HALO_X(a) : 1; \
            for (uint lt_n = LT_ITEM; lt_n < lt_rows * lt_columns; lt_n += LT_ITEMS) { \
                const int lt_r = lt_n / lt_columns, lt_h = lt_n % lt_columns; \
                const int lt_j = lt_h < LT_HALO_X(a) ? lt_h : lt_h + lt_across; \
                LT_STAGE_PIXEL(a, lt_left - LT_HALO_X(a) + lt_j, lt_top + lt_r, lt_j, lt_r); \
            } \
        } \
        barrier(CLK_LOCAL_MEM_FENCE); \
    }
