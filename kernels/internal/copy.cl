/* Copies between buffers. The build options choose one kernel, so that no more is compiled than is
 * used. Strides are in bytes: x, y and z between pixels, and w between channels. */

#define COPY_KERNEL(...) \
    kernel void copy(global uchar *restrict to, ulong to_offset, ulong4 to_stride, \
                     ulong16 to_blocks, global const uchar *restrict from, ulong from_offset, \
                     ulong4 from_stride, ulong16 from_blocks, uint width, uint height, __VA_ARGS__)

#define UNROLLED _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))

/* A side's `blocks` holds four sizes, four phases and four gaps, as the library's View does. Most
 * kernels get the sizes as constants too, and so need not divide. */
#ifdef COPY_ELEMENTS
#define TO_SIZES convert_uint4(to_blocks.s0123)
#define FROM_SIZES convert_uint4(from_blocks.s0123)
#elif !defined(TO_SIZES)
#define TO_SIZES 0
#define FROM_SIZES 0
#endif

INLINE ulong along(uint index, ulong stride, uint size, ulong phase, ulong gap) {
    return index * stride + (size ? (index + (uint)phase) / size * gap : 0);
}

INLINE ulong position(ulong4 stride, uint4 sizes, ulong16 blocks, uint x, uint y) {
    return along(x, stride.x, sizes.x, blocks.s4, blocks.s8) +
           along(y, stride.y, sizes.y, blocks.s5, blocks.s9) +
           along(get_global_id(2), stride.z, sizes.z, blocks.s6, blocks.sa);
}

#define TO_PIXEL(x, y) (to_offset + position(to_stride, (uint4)(TO_SIZES), to_blocks, x, y))
#define FROM_PIXEL(x, y) \
    (from_offset + position(from_stride, (uint4)(FROM_SIZES), from_blocks, x, y))
#define TO_CHANNEL(c) along(c, to_stride.w, ((uint4)(TO_SIZES)).w, to_blocks.s7, to_blocks.sb)
#define FROM_CHANNEL(c) \
    along(c, from_stride.w, ((uint4)(FROM_SIZES)).w, from_blocks.s7, from_blocks.sb)

/* Memory is reached in words, which are vectors of UNITs. On a CPU a unit is an element, so that
 * reordering becomes vector shuffles. On a GPU it packs small elements, or the compiler would split
 * the words. A run is PIXELS pixels of so many ELEMENTs. */
#define RUN(Word, channels) \
    union { \
        UNIT unit[sizeof(ELEMENT) * PIXELS * (channels) / sizeof(UNIT)]; \
        Word word[sizeof(ELEMENT) * PIXELS * (channels) / sizeof(Word)]; \
    }

#define PER_UNIT (sizeof(UNIT) / sizeof(ELEMENT))
#ifdef __ENDIAN_LITTLE__
#define SHIFT(i) ((i) % PER_UNIT * sizeof(ELEMENT) * 8)
#else
#define SHIFT(i) (~(i) % PER_UNIT * sizeof(ELEMENT) * 8)
#endif
#define GET(run, i) ((ELEMENT)((run).unit[(i) / PER_UNIT] >> SHIFT(i)))
#define PUT(run, i, value) ((run).unit[(i) / PER_UNIT] |= (UNIT)(value) << SHIFT(i))

#define EACH_CHANNEL UNROLLED for (uint c = 0; c < CHANNELS; c++)
#define EACH_ELEMENT EACH_CHANNEL UNROLLED for (uint p = 0; p < PIXELS; p++)
#define EACH_WORD(run) UNROLLED for (uint w = 0; w < sizeof(run) / sizeof((run).word[0]); w++)
#define LOAD(Word, run, at) EACH_WORD(run)(run).word[w] = ((global const Word *)(at))[w]
#define STORE(Word, run, at) EACH_WORD(run)((global Word *)(at))[w] = (run).word[w]

/* What lies so many bytes, from 1 to 3, into two neighbouring words. */
#ifdef __ENDIAN_LITTLE__
#define STRADDLING(first, next, bytes) ((first) >> 8 * (bytes) | (next) << (32 - 8 * (bytes)))
#else
#define STRADDLING(first, next, bytes) ((first) << 8 * (bytes) | (next) >> (32 - 8 * (bytes)))
#endif

#if defined(COPY_ELEMENTS)

/* Any type and any layouts, a pixel to a work-item. For copies too small to repay a compile. */
COPY_KERNEL(uint channels, uint element_bytes) {
    uint x = get_global_id(0), y = get_global_id(1);

    if (x >= width || y >= height)
        return;
    to += TO_PIXEL(x, y);
    from += FROM_PIXEL(x, y);
    for (uint c = 0; c < channels; c++)
        for (uint i = 0; i < element_bytes; i++)
            to[TO_CHANNEL(c) + i] = from[FROM_CHANNEL(c) + i];
}

#elif defined(COPY_WORDS)

/* The same for one type, which the library makes as wide as both sides' blocks allow. */
COPY_KERNEL(uint unused, uint also_unused) {
    uint x = get_global_id(0), y = get_global_id(1);

    if (x >= width || y >= height)
        return;
    to += TO_PIXEL(x, y);
    from += FROM_PIXEL(x, y);
    EACH_CHANNEL {
        *(global ELEMENT *)(to + TO_CHANNEL(c)) = *(global const ELEMENT *)(from + FROM_CHANNEL(c));
    }
}

#elif defined(COPY_CHANNELS)

/* The same with a work-item for each channel, so that neighbours fill an interleaved pixel. */
COPY_KERNEL(uint unused, uint also_unused) {
    uint x = (uint)get_global_id(0) / CHANNELS, c = (uint)get_global_id(0) % CHANNELS;
    uint y = get_global_id(1);

    if (x < width && y < height)
        *(global ELEMENT *)(to + TO_PIXEL(x, y) + TO_CHANNEL(c)) =
            *(global const ELEMENT *)(from + FROM_PIXEL(x, y) + FROM_CHANNEL(c));
}

#elif defined(COPY_SQUARES)

/* The source runs along x and the destination along y. A work-item turns a square of pixels. */
typedef RUN(WORD, CHANNELS) Line;

COPY_KERNEL(uint unused, uint also_unused) {
    uint x = get_global_id(0) * PIXELS, y = get_global_id(1) * PIXELS;

    if (x >= width || y >= height)
        return;
    to += TO_PIXEL(x, y);
    from += FROM_PIXEL(x, y);
    if (x + PIXELS > width || y + PIXELS > height) {
        for (uint i = 0; i < min(width - x, (uint)PIXELS); i++)
            for (uint j = 0; j < min(height - y, (uint)PIXELS); j++)
                EACH_CHANNEL {
                    ((global ELEMENT *)(to + i * to_stride.x))[j * CHANNELS + c] =
                        ((global const ELEMENT *)(from + j * from_stride.y))[i * CHANNELS + c];
                }
        return;
    }

    Line rows[PIXELS];
    UNROLLED for (uint j = 0; j < PIXELS; j++) {
        LOAD(WORD, rows[j], from + j * from_stride.y);
    }
    UNROLLED for (uint i = 0; i < PIXELS; i++) {
        Line column = {{0}};

        EACH_ELEMENT PUT(column, p * CHANNELS + c, GET(rows[p], i * CHANNELS + c));
        STORE(WORD, column, to + i * to_stride.x);
    }
}

#elif defined(COPY_STAGED_SQUARES)

/* The same for small pixels on a GPU, where a square's line would fill only part of a memory
 * sector. A group of up to SIDE by SIDE work-items joins its lines in local memory first. Both sides
 * are reached in aligned words, wherever their rows start. */
typedef RUN(uint, CHANNELS) Line;

#define PIXEL_BYTES ((uint)sizeof(ELEMENT) * CHANNELS)
#define LINE_WORDS (PIXELS * PIXEL_BYTES / 4)
#define PITCH_WORDS (SIDE * LINE_WORDS + 1)

/* It may read 3 bytes on either side. */
INLINE Line load_line(global const uchar *buffer, ulong at) {
    global const uint *words = (global const uint *)buffer + at / 4;
    uint skew = at % 4, loaded[LINE_WORDS + 1];
    Line line;

    EACH_WORD(line) loaded[w] = words[w];
    loaded[LINE_WORDS] = skew ? words[LINE_WORDS] : 0;
    EACH_WORD(line) line.word[w] = skew ? STRADDLING(loaded[w], loaded[w + 1], skew) : loaded[w];
    return line;
}

INLINE Line load_last_line(global const ELEMENT *from, uint pixels) {
    Line line = {{0}};

    EACH_ELEMENT PUT(line, p * CHANNELS + c, from[min(p, pixels - 1) * CHANNELS + c]);
    return line;
}

/* The work-items of one row of the group share this. */
INLINE void store_joined(global uchar *buffer, ulong at, local const uint *joined, uint bytes) {
    uint head = min((uint)(-at % 4), bytes), words = (bytes - head) / 4;
    global uint *to = (global uint *)buffer + (at + head) / 4;

    for (uint w = get_local_id(0); w < words; w += get_local_size(0))
        to[w] = head ? STRADDLING(joined[w], joined[w + 1], head) : joined[w];
    for (uint n = get_local_id(0); n < bytes - 4 * words; n += get_local_size(0)) {
        uint i = n < head ? n : n + 4 * words;

        buffer[at + i] = ((local const uchar *)joined)[i];
    }
}

COPY_KERNEL(uint unused, uint also_unused) {
    local uint stage[SIDE * PIXELS * PITCH_WORDS];
    uint across = get_local_size(0) * PIXELS, down = get_local_size(1) * PIXELS;
    uint left = get_group_id(0) * across, top = get_group_id(1) * down;
    uint x = get_global_id(0) * PIXELS, y = get_global_id(1) * PIXELS;

    if (x < width && y < height) {
        local uint *own = stage + (x - left) * PITCH_WORDS + get_local_id(1) * LINE_WORDS;
        ulong at = FROM_PIXEL(x, y);
        Line rows[PIXELS];

        if (x + PIXELS + 3 <= width && y + PIXELS <= height)
            UNROLLED for (uint j = 0; j < PIXELS; j++) {
                rows[j] = load_line(from, at + j * from_stride.y);
            }
        else
            UNROLLED for (uint j = 0; j < PIXELS; j++) {
                ulong row = at + min(j, height - 1 - y) * from_stride.y;

                rows[j] = load_last_line((global const ELEMENT *)(from + row), width - x);
            }
        UNROLLED for (uint i = 0; i < PIXELS; i++) {
            Line column = {{0}};

            EACH_ELEMENT PUT(column, p * CHANNELS + c, GET(rows[p], i * CHANNELS + c));
            EACH_WORD(column) own[i * PITCH_WORDS + w] = column.word[w];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(1); i < min(across, width - left); i += get_local_size(1))
        store_joined(to, TO_PIXEL(left + i, top), stage + i * PITCH_WORDS,
                     min(down, height - top) * PIXEL_BYTES);
}

#elif defined(COPY_ROWS)

/* 16 bytes from any address, in aligned loads that may reach 3 bytes past them. */
uint4 load_anywhere(global const uchar *buffer, ulong at) {
    if (at % 16 == 0)
        return *(global const uint4 *)(buffer + at);

    global const uint *words = (global const uint *)buffer + at / 4;
    uint4 first = vload4(0, words);
    uint skew = at % 4;

    return skew ? STRADDLING(first, (uint4)(first.yzw, words[4]), skew) : first;
}

/* Rows of `width` bytes. A work-item fills one aligned 16 bytes of the destination, wherever the
 * rows start. */
COPY_KERNEL(uint unused, uint also_unused) {
    ulong to_row = TO_PIXEL(0, get_global_id(1));
    ulong from_row = FROM_PIXEL(0, get_global_id(1));
    int x = (int)get_global_id(0) * 16 - (int)(to_row % 16);
    int reach = (from_row + x) % 4 ? 19 : 16;

    if (x >= (int)width || get_global_id(1) >= height)
        return;
    if (x >= 0 && x + reach <= (int)width) {
        *(global uint4 *)(to + (to_row + x)) = load_anywhere(from, from_row + x);
        return;
    }

    /* All loads go first, so that a row's end waits for memory once. */
    uchar bytes[16];
    UNROLLED for (int i = 0; i < 16; i++) {
        bytes[i] = from[from_row + clamp(x + i, 0, (int)width - 1)];
    }
    UNROLLED for (int i = 0; i < 16; i++) {
        if ((uint)(x + i) < width)
            to[to_row + (x + i)] = bytes[i];
    }
}

#elif defined(COPY_PIXELS)

/* How a side is reached: in aligned words if it is in one of the orders, else element by element. */
enum { INTERLEAVED, PADDED, PLANAR };

/* A work-item's pixels in each order. They never cross the edge of a tile. */
typedef RUN(INTERLEAVED_WORD, CHANNELS) Interleaved;
typedef RUN(PADDED_WORD, 4) Padded;
typedef RUN(PLANE_WORD, 1) Plane;

INLINE void load_pixels(Plane *planes, global const uchar *from, ulong4 stride, uint access) {
    if (access == PLANAR) {
        EACH_CHANNEL LOAD(PLANE_WORD, planes[c], from + c * stride.w);
    } else if (access == INTERLEAVED) {
        Interleaved run;
        LOAD(INTERLEAVED_WORD, run, from);
        EACH_ELEMENT PUT(planes[c], p, GET(run, p * CHANNELS + c));
    } else if (CHANNELS == 3 && access == PADDED) {
        Padded run;
        LOAD(PADDED_WORD, run, from);
        EACH_ELEMENT PUT(planes[c], p, GET(run, p * 4 + c));
    } else {
        EACH_ELEMENT PUT(planes[c], p, *(global const ELEMENT *)(from + p * stride.x + c * stride.w));
    }
}

INLINE void store_pixels(const Plane *planes, global uchar *to, ulong4 stride, uint access) {
    if (access == PLANAR) {
        EACH_CHANNEL STORE(PLANE_WORD, planes[c], to + c * stride.w);
    } else if (access == INTERLEAVED) {
        Interleaved run = {{0}};
        EACH_ELEMENT PUT(run, p * CHANNELS + c, GET(planes[c], p));
        STORE(INTERLEAVED_WORD, run, to);
    } else if (CHANNELS == 3 && access == PADDED) {
        Padded run = {{0}};
        EACH_ELEMENT PUT(run, p * 4 + c, GET(planes[c], p));
        STORE(PADDED_WORD, run, to);
    } else {
        EACH_ELEMENT {
            *(global ELEMENT *)(to + p * stride.x + c * stride.w) = GET(planes[c], p);
        }
    }
}

#define REORDER(to_access, from_access) \
    do { \
        Plane planes[CHANNELS] = {{{0}}}; \
        load_pixels(planes, from, from_stride, from_access); \
        store_pixels(planes, to, to_stride, to_access); \
    } while (0)

/* Every pair of orders is in this one kernel: a branch that all work-items take alike costs far
 * less than a compile for each pair. The common pairs get code with no branch inside. */
COPY_KERNEL(uint to_access, uint from_access) {
    uint x = get_global_id(0) * PIXELS;

    if (x >= width || get_global_id(1) >= height)
        return;
    to += TO_PIXEL(x, get_global_id(1));
    from += FROM_PIXEL(x, get_global_id(1));
    if (x + PIXELS > width) {
        for (; x < width; x++, to += to_stride.x, from += from_stride.x)
            EACH_CHANNEL {
                *(global ELEMENT *)(to + c * to_stride.w) =
                    *(global const ELEMENT *)(from + c * from_stride.w);
            }
    } else if (to_access == PLANAR && from_access == INTERLEAVED) {
        REORDER(PLANAR, INTERLEAVED);
    } else if (to_access == INTERLEAVED && from_access == PLANAR) {
        REORDER(INTERLEAVED, PLANAR);
    } else if (CHANNELS == 3 && to_access == PADDED && from_access == INTERLEAVED) {
        REORDER(PADDED, INTERLEAVED);
    } else if (CHANNELS == 3 && to_access == INTERLEAVED && from_access == PADDED) {
        REORDER(INTERLEAVED, PADDED);
    } else {
        REORDER(to_access, from_access);
    }
}

#endif
