/* Where a pixel is, in each kind of memory.
 *
 * An array's geometry holds its four extents, the strides of y, z and w, and the stride of a plane.
 * Strides count bytes in lt_buffer, rows in lt_image, and texels in lt_linear (a 1D image) and
 * lt_folded (a 1D array in a 2D image, where log2 of the fold stands in for the stride of y). */

#define lt_interleaved 0
#define lt_padded 1
#define lt_planar 2

#define LT_IS_PLANAR(a) (LT_##a##_ORDER == lt_planar)
#define LT_STORED(a) (LT_##a##_ORDER == lt_padded ? 4 : LT_##a##_CHANNELS)
#define LT_PLANES(a) (LT_IS_PLANAR(a) ? LT_##a##_CHANNELS : 1)

/* Elements and bytes from one pixel to the next. */
#define LT_STEP(a) (LT_IS_PLANAR(a) ? 1 : LT_STORED(a))
#define LT_STEP_BYTES(a) (LT_STEP(a) * LT_BYTES(a))

/* The largest chunk that divides a run of pixels. A loop's vectoriser wants scalars, and what a loop
 * changes in place is loaded as the type that it is stored as. */
#define LT_CHUNK(a, pixels) \
    LT_MIN((pixels)*LT_STEP_BYTES(a) & -((pixels)*LT_STEP_BYTES(a)), \
           !LT_LOOP ? 16 \
           : LT_BYTES(a) == 8 || (LT_BYTES(a) == 2 && LT_KIND(a) == LT_KIND_INOUT) ? LT_BYTES(a) \
                                                                                   : 4)

#define LT_ROW(a, plane, y, z, w) \
    ((LT_IS_PLANAR(a) ? (plane)*a##_lt_geometry.s7 : 0) + \
     (LT_##a##_RANK > 1 ? (y)*a##_lt_geometry.s4 : 0) + \
     (LT_##a##_RANK > 2 ? (z)*a##_lt_geometry.s5 : 0) + \
     (LT_##a##_RANK > 3 ? (w)*a##_lt_geometry.s6 : 0))

#define LT_IN_MEMORY(a, operation) LT_PASTE(LT_##a##_MEMORY, operation)
#define LT_IS_BUFFER(a) LT_IN_MEMORY(a, _IS_BUFFER)

/* Whether every row starts on a chunk of such a run. */
#define LT_IS_ALIGNED(a, pixels) \
    (!LT_IS_BUFFER(a) || LT_CHUNK(a, pixels) == LT_CHUNK(a, 1) || \
     !(((LT_IS_PLANAR(a) ? a##_lt_geometry.s7 : 0) | a##_lt_geometry.s4 | \
        (LT_##a##_RANK > 2 ? a##_lt_geometry.s5 | a##_lt_geometry.s6 : 0)) & \
       (LT_CHUNK(a, pixels) - 1)))

/* Channel c of pixel i of the run of `pixels` that starts at x + skip, a multiple of `pixels`. */
#define LT_FETCH(a, row, x, skip, pixels, i, c) \
    LT_IN_MEMORY(a, _FETCH)(a, row, x, skip, pixels, i, (LT_IS_PLANAR(a) ? 0 : (c)))

/* Stores one plane of pixel x + skip from `from`. */
#define LT_PUT(a, row, x, skip, plane, from) LT_IN_MEMORY(a, _PUT)(a, row, x, skip, plane, from)

/* Stores one plane of a run. Images take theirs pixel by pixel instead. */
#define LT_PUT_RUN(a, row, x, pixels, from) LT_IN_MEMORY(a, _PUT_RUN)(a, row, x, pixels, from)

/* A GPU adds narrow offsets faster. A CPU's loop wants the row's address to stand alone. */
#define LT_ADDRESS(a, row, x, skip) \
    (a##_lt_memory + ((row) + (LT_LOOP ? 0 : (x)*LT_STEP_BYTES(a))) + \
     ((ptrdiff_t)(LT_LOOP ? (x) : 0) + (skip)) * LT_STEP_BYTES(a))

#define lt_buffer_IS_BUFFER 1
#define lt_buffer_UNSHARED restrict
#define lt_buffer_READER(a) const __global uchar *
#define lt_buffer_WRITER(a) __global uchar *
#define lt_buffer_FETCH(a, row, x, skip, pixels, i, c) \
    LT_PASTE(lt_load_, LT_RAW(a)) \
    (LT_ADDRESS(a, row, x, skip), ((i)*LT_STEP(a) + (c)) * LT_BYTES(a), LT_CHUNK(a, pixels))
#define lt_buffer_PUT(a, row, x, skip, plane, from) LT_PUT_CHUNKS(a, row, x, skip, 1, from)
#define lt_buffer_PUT_RUN(...) LT_PASTE(LT_PUT_RUN_, LT_LOOP)(__VA_ARGS__)
#define LT_PUT_RUN_0(a, row, x, pixels, from) LT_PUT_CHUNKS(a, row, x, 0, pixels, from)
#define LT_PUT_RUN_1(a, row, x, pixels, from) \
    LT_UNROLL for (int lt_at = 0; lt_at < LT_STEP(a) * LT_BLOCK_X(a); lt_at++) \
        LT_PASTE(vstore, LT_WIDTH)(LT_PASTE(vload, LT_WIDTH)(lt_at, from), lt_at, \
                                   (__global LT_RAW(a) *)LT_ADDRESS(a, row, x, 0))
#define LT_PUT_CHUNKS(a, row, x, skip, pixels, from) \
    LT_UNROLL for (int lt_at = 0; lt_at < (pixels)*LT_STEP_BYTES(a); lt_at += LT_CHUNK(a, pixels)) \
        LT_PASTE(lt_store_, LT_RAW(a))(LT_ADDRESS(a, row, x, skip) + lt_at, \
                                       (from) + lt_at / LT_BYTES(a), LT_CHUNK(a, pixels))

#define LT_ACCESS(a, usual) LT_PASTE(LT_ACCESS_, LT_##a##_READ_WRITE)(usual)
#define LT_ACCESS_0(usual) usual
#define LT_ACCESS_1(usual) __read_write
#define LT_TEXEL(a, row, x) LT_IN_MEMORY(a, _TEXEL)(a, row, (x))

#define LT_FETCH_TEXEL(a, row, x, skip, pixels, i, c) \
    (LT_RAW(a))( \
        !LT_##a##_PACKED \
            ? lt_component(read_imageui(a##_lt_memory, LT_TEXEL(a, row, (x) + (skip) + (i))), c) \
        : (pixels) % 4 == 0 \
            ? lt_component(read_imageui(a##_lt_memory, LT_TEXEL(a, row, ((x) >> 2) + ((i) >> 2))), \
                           (i)&3) \
            : lt_component( \
                  read_imageui(a##_lt_memory, LT_TEXEL(a, row, ((x) + (skip) + (i)) >> 2)), \
                  ((x) + (skip) + (i)) & 3))

/* A packed texel collects its four pixels and goes out with the last. */
#define LT_PUT_TEXEL(a, row, x, skip, plane, from) \
    if (!LT_##a##_PACKED) { \
        write_imageui(a##_lt_memory, LT_TEXEL(a, row, (x) + (skip)), \
                      (uint4)((from)[0], LT_STEP(a) > 1 ? (from)[1] : 0, \
                              LT_STEP(a) > 2 ? (from)[2] : 0, LT_STEP(a) > 2 ? (from)[3] : 0)); \
    } else { \
        const int lt_slot = (lt_path == LT_PATH_VECTOR ? (skip) : (x)) & 3; \
        a##_lt_texels[plane] = select(a##_lt_texels[plane], (uint4)((from)[0]), \
                                      (int4)(0, 1, 2, 3) == (int4)(lt_slot)); \
        if (lt_slot == 3 || (lt_path != LT_PATH_VECTOR && (x) == lt_width(a) - 1)) \
            write_imageui(a##_lt_memory, LT_TEXEL(a, row, ((x) + (skip)) >> 2), \
                          a##_lt_texels[plane]); \
    }

#define lt_image_IS_BUFFER 0
#define lt_image_UNSHARED
#define lt_image_READER(a) LT_ACCESS(a, __read_only) image2d_t
#define lt_image_WRITER(a) LT_ACCESS(a, __write_only) image2d_t
#define lt_image_TEXEL(a, row, x) (int2)((int)(x), (int)(row))
#define lt_image_FETCH LT_FETCH_TEXEL
#define lt_image_PUT LT_PUT_TEXEL
#define lt_image_PUT_RUN(...)

#define lt_folded_IS_BUFFER 0
#define lt_folded_UNSHARED
#define lt_folded_READER lt_image_READER
#define lt_folded_WRITER lt_image_WRITER
#define lt_folded_TEXEL(a, row, x) \
    (int2)((int)((row) + x) & ((1 << a##_lt_geometry.s4) - 1), \
           (int)(((row) + x) >> a##_lt_geometry.s4))
#define lt_folded_FETCH LT_FETCH_TEXEL
#define lt_folded_PUT LT_PUT_TEXEL
#define lt_folded_PUT_RUN(...)

#define lt_linear_IS_BUFFER 0
#define lt_linear_UNSHARED
#define lt_linear_READER(a) LT_ACCESS(a, __read_only) image1d_buffer_t
#define lt_linear_WRITER(a) LT_ACCESS(a, __write_only) image1d_buffer_t
#define lt_linear_TEXEL(a, row, x) (int)((row) + x)
#define lt_linear_FETCH LT_FETCH_TEXEL
#define lt_linear_PUT LT_PUT_TEXEL
#define lt_linear_PUT_RUN(...)
