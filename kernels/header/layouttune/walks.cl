/* The __kernel around a body: which pixels a work-item visits, and by which path.
 * lt_launch holds the domain's four extents, the rows that a work-item visits, the tile's strides,
 * and the vectors that it visits across. A walk's name ends in its value of LT_LOOP. */

#define LT_DEFINE(walk, scratch, name, State, ...) \
    LT_DEFINE_NAMED(walk, scratch, LT_PASTE(name, LT_SUFFIX), State, __VA_ARGS__)

#define LT_DEFINE_NAMED(walk, scratch, name, State, ...) \
    typedef State LT_PASTE(name, _lt_state); \
    LT_BODY(name, __VA_ARGS__); \
    __kernel void name(const LT_GEOMETRY lt_launch LT_PASTE(LT_SCRATCH_PARAMETER_, scratch) \
                           LT_EACH(_SIGNATURE, __VA_ARGS__)) { \
        typedef LT_PASTE(name, _lt_state) lt_State; \
        LT_PASTE(LT_SCRATCH_VARIABLE_, scratch) \
        LT_EACH(_DECLARE, __VA_ARGS__) \
        const lt_index lt_slab = LT_AXES > 2 ? (lt_index)get_global_id(2) : 0; \
        const lt_index lt_z = LT_AXES > 3 ? lt_slab % lt_launch.s2 : lt_slab; \
        const lt_index lt_w = LT_AXES > 3   ? lt_slab / lt_launch.s2 \
                              : LT_AXES > 2 ? lt_slab >= lt_launch.s2 \
                                            : 0; \
        const lt_index lt_tile_x0 = LT_GROUP_START(0) * (LT_LOOP ? LT_ACROSS : LT_WIDTH); \
        const lt_index lt_tile_y0 = LT_GROUP_START(1) * LT_STEPS; \
        int lt_reach[1] = {0}; \
        LT_PASTE(walk, LT_PASTE(_, LT_LOOP))(LT_PASTE(name, _lt_body), __VA_ARGS__) \
    } \
    LT_BODY(name, __VA_ARGS__)

#define LT_BODY(name, ...) \
    LT_INLINE void LT_PASTE(name, _lt_body)( \
        const int lt_path, const lt_index lt_x0, const int lt_lane, const lt_index lt_y, \
        const lt_index lt_z, const lt_index lt_w, const LT_GEOMETRY lt_launch, \
        __local ulong *lt_scratch, const lt_index lt_tile_x0, const int lt_tile_y, \
        __private int *lt_reach, \
        __private LT_PASTE(name, _lt_state) * lt_state LT_EACH(_RECEIVE, __VA_ARGS__))

/* The library numbers a kernel's variants with this. */
#ifndef LT_SUFFIX
#define LT_SUFFIX
#endif

#define LT_SCRATCH_PARAMETER_0
#define LT_SCRATCH_PARAMETER_1 , __local ulong *lt_scratch
#define LT_SCRATCH_VARIABLE_0 __local ulong *lt_scratch = 0;
#define LT_SCRATCH_VARIABLE_1

/* The global id of the group's first work-item. A large grid is launched in parts, with offsets. */
#define LT_GROUP_START(axis) \
    (lt_index)(LT_LOOP ? get_global_id(axis) \
                       : get_group_id(axis) * get_local_size(axis) + get_global_offset(axis))

#define LT_STEPS ((int)lt_launch.s4)
#define LT_DOWN ((int)(LT_LOOP ? 1 : get_local_size(1)) * LT_STEPS)
#define LT_ACROSS ((int)(LT_LOOP ? lt_launch.s7 : get_local_size(0)) * LT_WIDTH)
#define LT_ITEM ((uint)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define LT_ITEMS ((uint)(get_local_size(0) * get_local_size(1)))
#define LT_GLOBAL_X ((lt_index)get_global_id(0) * LT_WIDTH)
#define LT_GLOBAL_Y (LT_AXES > 1 ? (lt_index)get_global_id(1) : 0)
#define LT_SLAB_EXISTS (LT_AXES < 3 || lt_w < lt_launch.s3)

#define LT_ROLLED LT_HINT("unroll 1")

#define LT_VISIT(body, state, ...) \
    { \
        LT_EACH(_BEFORE, __VA_ARGS__) \
        body(lt_path, lt_x0, lt_lane, lt_y, lt_z, lt_w, lt_launch, lt_scratch, lt_tile_x0, \
             (int)(lt_y - lt_tile_y0), lt_reach, state LT_EACH(_PASS, __VA_ARGS__)); \
        if (lt_path != LT_PATH_SCOUT) { \
            LT_EACH(_AFTER, __VA_ARGS__) \
        } \
    }

#define LT_FITS(end, ...) \
    ({ \
        const lt_index lt_end = (end); \
        lt_end <= lt_launch.s0 LT_EACH(_FITS, __VA_ARGS__); \
    })

#define LT_HAS_VECTOR(...) (LT_WIDTH > 1 && LT_FITS(lt_x0 + LT_WIDTH, __VA_ARGS__))

#define LT_VISIT_VECTOR(body, state, ...) \
    { \
        const int lt_path = LT_PATH_VECTOR; \
        LT_UNROLL for (int lt_lane = 0; lt_lane < LT_WIDTH; lt_lane++) \
            LT_VISIT(body, state, __VA_ARGS__) LT_EACH(_FLUSH, __VA_ARGS__) \
    }

/* Runs `statement` with lt_x0 on each pixel of a vector that may be cut short or misaligned. */
#define LT_ONE_BY_ONE(statement) \
    { \
        const int lt_path = LT_PATH_PIXEL, lt_lane = 0; \
        const lt_index lt_begin = lt_x0, lt_end = LT_MIN(lt_x0 + LT_WIDTH, lt_launch.s0); \
        lt_index lt_x0 = lt_begin; \
        LT_ROLLED do statement while (LT_WIDTH > 1 && ++lt_x0 < lt_end); \
    }

#define LT_VISIT_SPAN(body, state, ...) \
    if (LT_HAS_VECTOR(__VA_ARGS__)) \
        LT_VISIT_VECTOR(body, state, __VA_ARGS__) \
    else \
        LT_ONE_BY_ONE(LT_VISIT(body, state, __VA_ARGS__))

#define LT_WALK_PIXELS_0(body, ...) \
    const lt_index lt_x0 = LT_GLOBAL_X; \
    int lt_step = 0; \
    LT_EACH(_STAGE, __VA_ARGS__) \
    LT_ROLLED do { \
        const lt_index lt_y = \
            LT_TILED ? lt_tile_y0 + (int)(lt_step * get_local_size(1) + get_local_id(1)) \
                     : LT_GLOBAL_Y; \
        if (lt_x0 < lt_launch.s0 && lt_y < lt_launch.s1 && LT_SLAB_EXISTS) { \
            LT_VISIT_SPAN(body, 0, __VA_ARGS__) \
        } \
    } \
    while (LT_TILED && ++lt_step < LT_STEPS) \
        ;

#define LT_SUM_STEPS (LT_AXES > 1 ? LT_STEPS : (int)lt_launch.s7)

#define LT_WALK_SUM_0(body, ...) \
    for (int lt_step = 0; lt_step < LT_SUM_STEPS; lt_step++) { \
        const lt_index lt_x0 = \
            LT_AXES > 1 ? LT_GLOBAL_X \
                        : lt_tile_x0 * LT_SUM_STEPS + \
                              (int)(lt_step * get_local_size(0) + get_local_id(0)) * LT_WIDTH; \
        const lt_index lt_y = \
            LT_AXES > 1 ? lt_tile_y0 + (int)(lt_step * get_local_size(1) + get_local_id(1)) : 0; \
        if (lt_x0 < lt_launch.s0 && lt_y < lt_launch.s1 && LT_SLAB_EXISTS) { \
            LT_VISIT_SPAN(body, 0, __VA_ARGS__) \
        } \
    } \
    LT_EACH(_FINISH, __VA_ARGS__)

#define LT_WALK_COLUMN_0(body, ...) \
    const lt_index lt_x0 = LT_GLOBAL_X; \
    lt_index lt_y = 0; \
    if (lt_x0 >= lt_launch.s0 || LT_GLOBAL_Y > 0 || !LT_SLAB_EXISTS) \
        return; \
    if (LT_HAS_VECTOR(__VA_ARGS__)) { \
        lt_State lt_states[LT_WIDTH] = {0}; \
        for (; lt_y < lt_launch.s1; lt_y++) \
            LT_VISIT_VECTOR(body, &lt_states[lt_lane], __VA_ARGS__) \
    } else \
        LT_ONE_BY_ONE({ \
            lt_State lt_states[1] = {0}; \
            for (lt_y = 0; lt_y < lt_launch.s1; lt_y++) \
                LT_VISIT(body, lt_states, __VA_ARGS__) \
        })

#define LT_WALK_ROW_0(body, ...) \
    const lt_index lt_y = LT_GLOBAL_Y; \
    lt_State lt_states[1] = {0}; \
    if (lt_y >= lt_launch.s1 || !LT_SLAB_EXISTS) \
        return; \
    for (lt_index lt_x0 = 0; lt_x0 < lt_launch.s0; lt_x0 += LT_WIDTH) { \
        LT_VISIT_SPAN(body, lt_states, __VA_ARGS__) \
    }

/* Each round the group covers adjacent pixels, as it would at width 1. */
#define LT_WALK_GROUP_0(body, ...) \
    const int lt_path = LT_PATH_ANYWHERE, lt_lane = 0; \
    const lt_index lt_y = LT_GLOBAL_Y; \
    LT_ROLLED for (int lt_round = 0; lt_round < LT_WIDTH; lt_round++) { \
        const lt_index lt_x0 = lt_tile_x0 + (int)(lt_round * get_local_size(0) + get_local_id(0)); \
        LT_VISIT(body, 0, __VA_ARGS__) \
        if (LT_WIDTH > 1) \
            barrier(CLK_LOCAL_MEM_FENCE); \
    }
