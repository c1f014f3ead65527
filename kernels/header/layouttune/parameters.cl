/* What each kind of parameter adds to each phase of a kernel. A parameter is a tuple whose first
 * member names its row of macros below. */

#define LT_KIND_IN 1
#define LT_KIND_TILED 2
#define LT_KIND_TRANSPOSED 3
#define LT_KIND_INOUT 4
#define LT_KIND_OUT 5
#define LT_KIND_SUM 6

/* The body's braces are the user's, so no constant can be declared inside them. A declaration's
 * numbers reach it as the dimensions of a parameter's type instead. */
#define LT_FACTS(a, kind, nx, ny, hx, hy) \
    const __private char(*a##_lt_facts)[kind][nx][ny][hx + 1][hy + 1]
#define LT_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define LT_KIND(a) LT_LENGTH(a##_lt_facts[0])
#define LT_BLOCK_X(a) LT_LENGTH(a##_lt_facts[0][0])
#define LT_BLOCK_Y(a) LT_LENGTH(a##_lt_facts[0][0][0])
#define LT_HALO_X(a) (LT_LENGTH(a##_lt_facts[0][0][0][0]) - 1)
#define LT_HALO_Y(a) (LT_LENGTH(a##_lt_facts[0][0][0][0][0]) - 1)
#define LT_IS_WRITER(a) (LT_KIND(a) == LT_KIND_OUT || LT_KIND(a) == LT_KIND_INOUT)

#define LT_GEOMETRY LT_PASTE(LT_INDEX, 8)
#define LT_ARRAY_NAMES(a) a##_lt_memory, const LT_GEOMETRY a##_lt_geometry

/* _FITS says whether vectors that end by lt_end can take the fast path, and _REPEATS whether a
 * pixel may be visited twice. */
#define LT_VECTOR_FITS(a) \
    (LT_BLOCK_X(a) == 1 || lt_end * LT_BLOCK_X(a) <= lt_width(a)) && \
        (LT_LOOP || LT_IS_ALIGNED(a, LT_RUN_PIXELS(a)))

#define LT_READER_SIGNATURE(a, ...) \
    , LT_IN_MEMORY(a, _READER)(a) LT_IN_MEMORY(a, _UNSHARED) LT_ARRAY_NAMES(a)
#define LT_READER_RECEIVE(a, ...) \
    , LT_IN_MEMORY(a, _READER)(a) LT_ARRAY_NAMES(a), __private LT_RAW(a) *a##_lt_own, \
        LT_FACTS(a, __VA_ARGS__)
#define LT_READER_PASS(a, ...) , a##_lt_memory, a##_lt_geometry, 0, 0
#define LT_READER_DECLARE(a, ...) LT_FACTS(a, __VA_ARGS__);
#define LT_READER_STAGE(a, ...) LT_PASTE(LT_STAGE_IF_, LT_TILED)(a)
#define LT_READER_FITS(a, ...) &&(!LT_##a##_FOLLOWS || LT_IS_STAGED(a) || (LT_VECTOR_FITS(a)))
#define LT_READER_REPEATS(...)
#define LT_READER_BEFORE(...)
#define LT_READER_AFTER(...)
#define LT_READER_FLUSH(...)
#define LT_READER_FINISH(...)
#define LT_STAGE_IF_0(a)
#define LT_STAGE_IF_1(a) LT_STAGE(a)

#define LT_WRITER_SIGNATURE(a, ...) \
    , LT_IN_MEMORY(a, _WRITER)(a) LT_IN_MEMORY(a, _UNSHARED) LT_ARRAY_NAMES(a)
#define LT_WRITER_RECEIVE(a, ...) \
    , LT_IN_MEMORY(a, _WRITER)(a) LT_ARRAY_NAMES(a), __private LT_RAW(a) *a##_lt_own, \
        LT_FACTS(a, __VA_ARGS__)
#define LT_WRITER_PASS(a, ...) , a##_lt_memory, a##_lt_geometry, a##_lt_own, 0
#define LT_WRITER_DECLARE(a, ...) \
    LT_FACTS(a, __VA_ARGS__); \
    LT_RAW(a) a##_lt_runs[LT_BLOCK_Y(a) * LT_RUN_PIXELS(a) * LT_STORED(a)]; \
    uint4 a##_lt_texels[LT_PLANES(a)]; \
    if (LT_##a##_PACKED) { \
        LT_UNROLL for (int lt_k = 0; lt_k < LT_PLANES(a); lt_k++) a##_lt_texels[lt_k] = 0; \
    }
#define LT_WRITER_STAGE(...)
#define LT_WRITER_FITS(a, ...) \
    &&LT_VECTOR_FITS(a) && !(LT_LOOP && LT_##a##_PACKED) && \
        (LT_BLOCK_Y(a) == 1 || (lt_y + 1) * LT_BLOCK_Y(a) <= lt_height(a))
#define LT_WRITER_REPEATS(a, kind, ...) &&kind == LT_KIND_OUT
#define LT_WRITER_BEFORE(a, kind, ...) \
    LT_RAW(a) a##_lt_own[LT_BLOCK_Y(a) * LT_BLOCK_X(a) * LT_STORED(a)]; \
    LT_UNROLL for (int lt_k = 0; lt_k < LT_LENGTH(a##_lt_own); lt_k++) a##_lt_own[lt_k] = 0; \
    LT_PASTE(LT_PRELOAD_, kind)(a)
#define LT_WRITER_AFTER(a, ...) LT_STORE_OWN(a)
#define LT_WRITER_FLUSH(a, ...) LT_STORE_RUNS(a)
#define LT_WRITER_FINISH(...)
#define LT_PRELOAD_4(a) /* LT_KIND_INOUT */ \
    if (lt_path != LT_PATH_ANYWHERE || lt_inside) { \
        LT_EACH_CHANNEL (a, lt_c) \
            a##_lt_own[lt_c] = LT_RAW_NEAR(a, lt_c, 0, 0, 0, 0); \
    }
#define LT_PRELOAD_5(a) /* LT_KIND_OUT */

/* A loop's vectoriser may not reorder a float sum, so there each lane keeps its own. */
#define LT_SUM_LANES (LT_LOOP ? LT_WIDTH : 1)
#define LT_TOTAL_SIGNATURE LT_WRITER_SIGNATURE
#define LT_TOTAL_RECEIVE LT_WRITER_RECEIVE
#define LT_TOTAL_PASS(a, ...) , a##_lt_memory, a##_lt_geometry, a##_lt_sums + lt_lane % LT_SUM_LANES, 0
#define LT_TOTAL_DECLARE(a, ...) \
    LT_RAW(a) a##_lt_sums[lt_channels(a) * LT_SUM_LANES]; \
    LT_UNROLL for (int lt_k = 0; lt_k < LT_LENGTH(a##_lt_sums); lt_k++) a##_lt_sums[lt_k] = 0;
#define LT_TOTAL_STAGE(...)
#define LT_TOTAL_FITS(...)
#define LT_TOTAL_REPEATS(...) &&false
#define LT_TOTAL_BEFORE(...)
#define LT_TOTAL_AFTER(...)
#define LT_TOTAL_FLUSH(...)
#define LT_TOTAL_FINISH(a, ...) \
    { \
        __local lt_value(a) *lt_parts = (__local lt_value(a) *)lt_scratch; \
        LT_EACH_CHANNEL (a, lt_c) { \
            lt_value(a) lt_part = 0; \
            LT_UNROLL for (int lt_k = 0; lt_k < LT_SUM_LANES; lt_k++) lt_part += \
                LT_DECODE(a, a##_lt_sums[lt_c * LT_SUM_LANES + lt_k]); \
            lt_parts[LT_ITEM * lt_channels(a) + lt_c] = lt_part; \
        } \
        barrier(CLK_LOCAL_MEM_FENCE); \
        for (uint lt_c = LT_ITEM; lt_c < lt_channels(a); lt_c += LT_ITEMS) { \
            lt_value(a) lt_part = 0; \
            for (uint lt_k = 0; lt_k < LT_ITEMS; lt_k++) \
                lt_part += lt_parts[lt_k * lt_channels(a) + lt_c]; \
            LT_ELEMENT(a, _ADD)((volatile __global LT_RAW(a) *)a##_lt_memory + lt_c, lt_part); \
        } \
        lt_scratch += (LT_ITEMS * lt_channels(a) * LT_BYTES(a) + 7) / 8; \
    }

#define LT_SCALAR_SIGNATURE(type, name) , const type name
#define LT_SCALAR_RECEIVE(type, name) , type name
#define LT_SCALAR_PASS(type, name) , name
#define LT_SCALAR_DECLARE(...)
#define LT_SCALAR_STAGE(...)
#define LT_SCALAR_FITS(...)
#define LT_SCALAR_REPEATS(...)
#define LT_SCALAR_BEFORE(...)
#define LT_SCALAR_AFTER(...)
#define LT_SCALAR_FLUSH(...)
#define LT_SCALAR_FINISH(...)

#define LT_SHARED_SIGNATURE(...)
#define LT_SHARED_RECEIVE(type, name, count) , __local type *name
#define LT_SHARED_PASS(type, name, count) , name
#define LT_SHARED_DECLARE(type, name, count) __local type name[count];
#define LT_SHARED_BEFORE(...)
#define LT_SHARED_AFTER(...)

/* Expands one phase for each of up to 24 parameters. */
#define LT_EACH(phase, ...) \
    LT_PASTE(LT_EACH_, LT_COUNT(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))(phase, __VA_ARGS__)
#define LT_COUNT(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, count, ...) count
#define LT_OPEN(...) __VA_ARGS__
#define LT_APPLY(phase, ...) LT_APPLY_NOW(phase, __VA_ARGS__)
#define LT_APPLY_NOW(phase, row, ...) row##phase(__VA_ARGS__)
#define LT_EACH_1(phase, p) LT_APPLY(phase, LT_OPEN p)
#define LT_EACH_2(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_1(phase, __VA_ARGS__)
#define LT_EACH_3(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_2(phase, __VA_ARGS__)
#define LT_EACH_4(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_3(phase, __VA_ARGS__)
#define LT_EACH_5(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_4(phase, __VA_ARGS__)
#define LT_EACH_6(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_5(phase, __VA_ARGS__)
#define LT_EACH_7(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_6(phase, __VA_ARGS__)
#define LT_EACH_8(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_7(phase, __VA_ARGS__)
#define LT_EACH_9(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_8(phase, __VA_ARGS__)
#define LT_EACH_10(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_9(phase, __VA_ARGS__)
#define LT_EACH_11(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_10(phase, __VA_ARGS__)
#define LT_EACH_12(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_11(phase, __VA_ARGS__)
#define LT_EACH_13(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_12(phase, __VA_ARGS__)
#define LT_EACH_14(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_13(phase, __VA_ARGS__)
#define LT_EACH_15(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_14(phase, __VA_ARGS__)
#define LT_EACH_16(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_15(phase, __VA_ARGS__)
#define LT_EACH_17(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_16(phase, __VA_ARGS__)
#define LT_EACH_18(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_17(phase, __VA_ARGS__)
#define LT_EACH_19(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_18(phase, __VA_ARGS__)
#define LT_EACH_20(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_19(phase, __VA_ARGS__)
#define LT_EACH_21(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_20(phase, __VA_ARGS__)
#define LT_EACH_22(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_21(phase, __VA_ARGS__)
#define LT_EACH_23(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_22(phase, __VA_ARGS__)
#define LT_EACH_24(phase, p, ...) LT_APPLY(phase, LT_OPEN p) LT_EACH_23(phase, __VA_ARGS__)
