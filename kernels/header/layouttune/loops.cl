/* The walks for CPUs. Where a GPU runs a work-group, one work-item covers the same block of pixels
 * with loops that the compiler vectorises. Nothing is paid per vector, no alignment is needed, and
 * a driver that compiles for each work-group size compiles once. */

/* A loop that cannot be vectorised is merely slow, and the tuner finds that out. */
#pragma clang diagnostic ignored "-Wpass-failed"

#define LT_VECTORISED \
    LT_HINT("clang loop vectorize(assume_safety) vectorize_width(LT_WIDTH) unroll(disable)")
#define LT_SCALAR_LOOP LT_HINT("clang loop vectorize(disable) unroll(disable)")

/* Runs the body once and keeps nothing but its reach, which the compiler folds to a constant. */
#define LT_SCOUT(body, ...) \
    if (lt_tile_x0 < lt_launch.s0 && lt_tile_y0 < lt_launch.s1 && LT_SLAB_EXISTS) { \
        const int lt_path = LT_PATH_SCOUT, lt_lane = 0; \
        const lt_index lt_x0 = lt_tile_x0, lt_y = lt_tile_y0; \
        lt_State lt_states[1] = {0}; \
        LT_EACH(_DECLARE, __VA_ARGS__) \
        LT_VISIT(body, lt_states, __VA_ARGS__) \
    } else \
        return;

/* Visits [from, to) of row lt_y: by vectors away from the row's ends, else pixel by pixel. Where a
 * pixel may be visited twice, the last vector steps back instead of leaving a remainder. */
#define LT_VISIT_STRETCH(body, state, repeats, from, to, ...) \
    { \
        const lt_index lt_edge = \
            lt_launch.s0 - *lt_reach - !LT_FITS(lt_launch.s0, __VA_ARGS__); \
        const lt_index lt_inner = LT_FITS(lt_edge, __VA_ARGS__) ? LT_MIN(to, lt_edge) : 0; \
        const lt_index lt_last = lt_inner - LT_WIDTH; \
        const lt_index lt_stop = repeats LT_EACH(_REPEATS, __VA_ARGS__) ? lt_inner : lt_last + 1; \
        LT_SCALAR_LOOP for (lt_index lt_next = from; lt_next < to;) { \
            if (lt_next >= *lt_reach && lt_next <= lt_last) { \
                const int lt_path = LT_PATH_VECTOR; \
                LT_SCALAR_LOOP do { \
                    const lt_index lt_x0 = LT_MIN(lt_next, lt_last); \
                    LT_VECTORISED for (int lt_lane = 0; lt_lane < LT_WIDTH; lt_lane++) \
                        LT_VISIT(body, state, __VA_ARGS__) \
                    LT_EACH(_FLUSH, __VA_ARGS__) \
                    lt_next = lt_x0 + LT_WIDTH; \
                } \
                while (lt_next < lt_stop) \
                    ; \
            } else { \
                const int lt_path = LT_PATH_PIXEL, lt_lane = 0; \
                const lt_index lt_x0 = lt_next++; \
                LT_VISIT(body, state, __VA_ARGS__) \
            } \
        } \
    }

#define LT_WALK_PIXELS_1(body, ...) \
    const lt_index lt_right = LT_MIN(lt_tile_x0 + LT_ACROSS, lt_launch.s0); \
    const lt_index lt_bottom = LT_MIN(lt_tile_y0 + LT_STEPS, lt_launch.s1); \
    LT_EACH(_STAGE, __VA_ARGS__) \
    LT_SCOUT(body, __VA_ARGS__) \
    LT_SCALAR_LOOP for (lt_index lt_y = lt_tile_y0; lt_y < lt_bottom; lt_y++) \
        LT_VISIT_STRETCH(body, 0, true, lt_tile_x0, lt_right, __VA_ARGS__)

#define LT_WALK_SUM_1(body, ...) \
    LT_WALK_PIXELS_1(body, __VA_ARGS__) \
    LT_EACH(_FINISH, __VA_ARGS__)

/* Many columns advance together, so that memory is read along its rows. Mesa takes most of a
 * minute to compile that many states. */
#define LT_COLUMNS \
    (sizeof(lt_State) > 512 || !LT_TAKES_HINTS ? LT_WIDTH : sizeof(lt_State) > 32 ? 64 : 1024)

#define LT_WALK_COLUMN_1(body, ...) \
    const lt_index lt_limit = LT_MIN(lt_tile_x0 + LT_ACROSS, lt_launch.s0); \
    LT_SCOUT(body, __VA_ARGS__) \
    for (lt_index lt_left = lt_tile_x0; lt_left < lt_limit; lt_left += LT_COLUMNS) { \
        const lt_index lt_right = LT_MIN(lt_left + LT_COLUMNS, lt_limit); \
        lt_State lt_states[LT_COLUMNS] = {0}; \
        LT_SCALAR_LOOP for (lt_index lt_y = 0; lt_y < lt_launch.s1; lt_y++) \
            LT_VISIT_STRETCH(body, lt_states + (lt_x0 - lt_left) + lt_lane, false, lt_left, \
                             lt_right, __VA_ARGS__) \
    }
