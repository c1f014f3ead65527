/* Fills, poisons and compares arrays of any layout. A work-group takes one piece of one row.
 * It is one kernel, because each kernel costs a compile. The build options give Bits, an unsigned
 * type as wide as an element; REAL_BYTES, which is 0 for integers; and SPLIT_X.
 * verify_as_c.c compiles it as C too, and defines each part of OpenCL C that is used here. */

#ifdef __OPENCL_VERSION__
typedef uint Step;
#endif

/* As in verify.c. */
enum { FILL, POISON, COMPARE, LOCATE };
typedef struct {
    ulong block, stride, block_stride;
} AxisMap;
typedef struct {
    ulong extent[4];
    AxisMap x, y, z, w, channel;
    ulong low, high, span; /* of random values; for floats, a Value's bits */
    ulong n_samples;
    uint action, channels, piece_pixels, pieces_a_row;
    uint seed, random_mask, level_mask, quarters_flipped, edges_only, shuffled;
    int exponent, exponent_step;
    float relative;
    uint unused;
} Task;
typedef struct {
    float absolute[32];
    uint piece, element;
} Findings;

#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Value;
#define value_unpack(word) as_double(word)
#define value_of(bits) as_double(bits)
#define bits_of(value) as_ulong(value)
#elif REAL_BYTES == 4
typedef float Value;
#define value_unpack(word) as_float((uint)(word))
#define value_of(bits) as_float(bits)
#define bits_of(value) as_uint(value)
#elif REAL_BYTES == 2
typedef float Value;
#define value_unpack(word) as_float((uint)(word))

static Value value_of(Bits bits) {
    return vload_half(0, (half *)&bits);
}

/* A value too small to be a normal half becomes 0. */
static Bits bits_of(Value value) {
    Bits bits;
    vstore_half_rtz(fabs(value) < 0x1p-14f ? 0 : value, 0, (half *)&bits);
    return bits;
}
#else
#define value_unpack(word) (word)
#define bits_of(value) ((Bits)(value))
#endif

static uint scramble(ulong index, uint seed) {
    uint bits = ((uint)index + seed + (uint)(index >> 32) * 0x632be5abU) * 0x9e3779b1U;
    bits = (bits ^ bits >> 15) * 0x85ebca6bU;
    return bits ^ bits >> 13;
}

#if REAL_BYTES
static Bits random_element(Task task, uint random, int exponent, bool flipped) {
    float power = exponent < -100 ? 0 : as_float((exponent + 127 - 24) << 23);
    Value offset = (int)(random >> 8) * power * value_unpack(task.span);

    return bits_of(flipped ? value_unpack(task.high) - offset : value_unpack(task.low) + offset);
}

/* All bits set are a NaN. */
static Bits poison_for(Bits right) {
    return isnan(value_of(right)) ? 0 : ~(Bits)0;
}

static bool is_close(Task task, float absolute, Bits got, Bits right) {
    Value a = value_of(got), b = value_of(right);

    return (isnan(a) && isnan(b)) || a == b ||
           (isfinite(b) && fabs(a - b) <= absolute + task.relative * fabs(b));
}
#else
static Bits random_element(Task task, uint random, int exponent, bool flipped) {
    Bits offset = sizeof(Bits) == 8 ? mul_hi(upsample(random, random * 0x9e3779b1U), task.span)
                                    : random * task.span >> 32;

    offset = -exponent < 8 * (int)sizeof(Bits) ? offset >> -exponent : 0;
    return flipped ? (Bits)task.high - offset : (Bits)task.low + offset;
}

#define poison_for(right) (~(right))
#define is_close(task, absolute, got, right) false
#endif

static ulong offset_of(AxisMap axis, ulong index) {
    if (axis.block == 0)
        return index * axis.stride;
    return index % axis.block * axis.stride + index / axis.block * axis.block_stride;
}

/* A work-item's elements: every x_step-th pixel of a piece, in one channel. */
typedef struct {
    __global Bits *row;
    ulong x, index; /* of the first; the index counts in packed order */
    Step x_step, packed_step;
    uint count, patch_row;
    bool at_edge; /* the whole row is */
} Share;

#define ELEMENT(i) \
    (*(SPLIT_X ? share.row + offset_of(task.x, share.x + (i) * share.x_step) \
               : share.row + share.x * task.x.stride + (i) * share.x_step * (Step)task.x.stride))

static void fill_samples(Task task, Share share, uint channel, __global const ulong *samples) {
    ulong n = task.n_samples, at = share.index % n, step = share.packed_step % n;

#pragma unroll 1
    for (uint i = 0; i < share.count; i++, at += at + step < n ? step : step - n) {
        if (task.shuffled)
            at = (scramble(share.index - channel + i * share.packed_step, task.seed) *
                      (ulong)task.channels +
                  channel) % n;
        ELEMENT(i) = bits_of(value_unpack(samples[at]));
    }
}

static void fill_random(Task task, Share share) {
    uint last = task.extent[0] - 1;
    bool only_ends = task.edges_only && !share.at_edge;

    for (uint i = 0; i < share.count; i++) {
        uint x = (uint)share.x + i * share.x_step, patch = scramble(x >> 3, share.patch_row);
        uint random = scramble(share.index + i * share.packed_step, task.seed) & task.random_mask;

        ELEMENT(i) = random_element(
            task, (only_ends & (x != 0) & (x != last)) ? 0 : random,
            task.exponent + (int)(patch >> 8 & task.level_mask) * task.exponent_step,
            patch >> 30 < task.quarters_flipped);
    }
}

/* The position of the first wrong element in the share, or UINT_MAX. */
static uint compare(Task task, Share share, float absolute, __global const Bits *right) {
    Bits differences = 0;

    /* With no branch in it, this first pass runs at the memory's speed. */
    for (uint i = 0; i < share.count; i++)
        differences |= ELEMENT(i) ^ right[i * share.packed_step];
#pragma unroll 1
    for (uint i = 0; differences && i < share.count; i++) {
        Bits got = ELEMENT(i), wanted = right[i * share.packed_step];

        if (got != wanted && !is_close(task, absolute, got, wanted))
            return i;
    }
    return UINT_MAX;
}

static bool is_end(ulong index, ulong extent) {
    return extent > 1 && (index == 0 || index == extent - 1);
}

/* `other` is the samples or the right answer. COMPARE leaves the first wrong piece
 * in the findings, and LOCATE then adds the first wrong element of that piece. */
static void verify_piece(Task task, __global Bits *data, __global const Bits *other,
                         __global Findings *findings, uint piece, uint lane, uint lanes) {
    uint row = piece / task.pieces_a_row, slice = row / (uint)task.extent[1];
    uint y = row % (uint)task.extent[1], z = slice % (uint)task.extent[2];
    uint w = slice / (uint)task.extent[2];
    ulong start = (ulong)(piece % task.pieces_a_row) * task.piece_pixels, x = start + lane;
    uint pixels = min((ulong)task.piece_pixels, task.extent[0] - start);
    Share share = {0, x, (row * task.extent[0] + x) * task.channels,
                   lanes, lanes * task.channels, (pixels - lane + lanes - 1) / lanes,
                   scramble(upsample(slice >> 2, y >> 2), task.seed),
                   is_end(y, task.extent[1]) || is_end(z, task.extent[2]) ||
                       is_end(w, task.extent[3])};

    if (lane >= pixels || (task.action == LOCATE && piece != findings->piece))
        return;
    data += offset_of(task.y, y) + offset_of(task.z, z) + offset_of(task.w, w);
#pragma unroll 1
    for (uint channel = 0; channel < task.channels; channel++, share.index++) {
        uint wrong = UINT_MAX;

        share.row = data + offset_of(task.channel, channel);
        if (task.action == FILL && task.n_samples > 0)
            fill_samples(task, share, channel, (__global const ulong *)other);
        else if (task.action == FILL)
            fill_random(task, share);
        else if (task.action == POISON)
            for (uint i = 0; i < share.count; i++)
                ELEMENT(i) = poison_for((other + share.index)[i * share.packed_step]);
        else
            wrong = compare(task, share, findings->absolute[channel], other + share.index);
        if (wrong != UINT_MAX && task.action == COMPARE)
            atomic_min(&findings->piece, piece);
        else if (wrong != UINT_MAX)
            atomic_min(&findings->element, (wrong * lanes + lane) * task.channels + channel);
    }
}

#ifdef __OPENCL_VERSION__
__kernel void verify(Task task, __global Bits *data, __global const Bits *other,
                     __global Findings *findings) {
    verify_piece(task, data, other, findings, get_group_id(0), get_local_id(0), get_local_size(0));
}
#endif
