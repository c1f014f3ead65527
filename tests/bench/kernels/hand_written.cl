/* The patterns map and stencil, specialised by hand for a buffer.
 *
 * A row is `length` elements, a multiple of N, and a pixel's neighbours lie STEP elements away:
 * 1 in a plane, else the stored channels. A work-item takes one aligned vector of N elements. */
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define load_any JOIN(vload, N)
#define store_any JOIN(vstore, N)

#if FLOATS
typedef float element;
typedef JOIN(float, N) vector;
typedef vector unit;
typedef float4 quad;
#define as_vector(v) (v)
#define as_unit(v) (v)
#define as_quad(v) (v)
#define widen(v) (v)
#define eighth(v) ((v)*0.125f)
#else
/* Bytes move as words, since some compilers split the load of a long byte vector. */
#define WORDS_8 uint2
#define WORDS_16 uint4
typedef uchar element;
typedef JOIN(uchar, N) vector;
typedef JOIN(WORDS_, N) unit;
typedef uint quad;
#define as_vector JOIN(as_uchar, N)
#define as_unit JOIN(as_, JOIN(WORDS_, N))
#define as_quad as_uchar4
#define widen JOIN(convert_ushort, N)
#define eighth(v) JOIN(convert_uchar, N)((v) >> (ushort)3)
#endif

#define load(p) as_vector(*(global const unit *)(p))
#define store(p, v) (*(global unit *)(p) = as_unit(v))

kernel void map(global const element *restrict src, global element *restrict dst, int length,
                int height, int pitch, int plane) {
    int x = get_global_id(0) * N, y = get_global_id(1);
    if (x >= length || y >= height)
        return;
    int at = (int)get_global_id(2) * plane + y * pitch + x;
#if GPU && !FLOATS
    /* Four additions in one word, with no carry between the bytes. */
    unit v = *(global const unit *)(src + at);
    *(global unit *)(dst + at) = ((v & 0x7f7f7f7fu) + 0x01010101u) ^ (v & 0x80808080u);
#else
    store(dst + at, load(src + at) + (element)1);
#endif
}

kernel void stencil(global const element *restrict src, global element *restrict dst, int length,
                    int height, int pitch, int plane) {
    int x = get_global_id(0) * N, y = get_global_id(1);
    if (x >= length || y >= height)
        return;
    int at = (int)get_global_id(2) * plane + y * pitch + x;
    global const element *p = src + at;
    bool first = x == 0, last = x + N == length;
    vector centre = load(p), left, right;
    vector up = load(y > 0 ? p - pitch : p), down = load(y < height - 1 ? p + pitch : p);

    if (!GPU && !first && !last) {
        left = load_any(0, p - STEP);
        right = load_any(0, p + STEP);
    } else {
        element window[4 + N + 4];
        store_any(centre, 0, window + 4);
#if STEP == 1
        window[3] = p[first ? 0 : -1];
        window[4 + N] = p[last ? N - 1 : N];
#else
        vstore4(as_quad(*(global const quad *)(first ? p : p - 4)), 0, window);
        vstore4(as_quad(*(global const quad *)(last ? p : p + N)), 0, window + 4 + N);
#pragma unroll
        for (int i = 0; i < STEP; i++) {
            window[4 - STEP + i] = first ? window[4 + i] : window[4 - STEP + i];
            window[4 + N + i] = last ? window[4 + N - STEP + i] : window[4 + N + i];
        }
#endif
        left = load_any(0, window + 4 - STEP);
        right = load_any(0, window + 4 + STEP);
    }
    store(dst + at, eighth(widen(centre) + widen(left) + widen(right) + widen(up) + widen(down)));
}
