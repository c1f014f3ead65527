/* Fills, poisons and compares arrays of any strides. A work-group takes one piece of one row.
 * It is one kernel, because each kernel costs a compile. The build options give Bits, an unsigned
 * type as wide as an element, and REAL_BYTES, which is 0 for integers. */

/* As in verify.c. */
enum { FILL, POISON, COMPARE, LOCATE };

typedef struct {
    ulong extent[4], stride[4], channel_stride; /* strides count elements */
    ulong low, span;                            /* of random values; for floats, a Value's bits */
    ulong n_samples;
    uint action, channels, piece_pixels, pieces_a_row, seed;
    float relative, absolute;
    uint unused;
} Task;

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

Value value_of(Bits bits) {
    return vload_half(0, (half *)&bits);
}

/* A value too small to be a normal half becomes 0. */
Bits bits_of(Value value) {
    Bits bits;

    vstore_half_rtz(fabs(value) < 0x1p-14f ? 0 : value, 0, (half *)&bits);
    return bits;
}
#else
#define value_unpack(word) (word)
#define bits_of(value) ((Bits)(value))
#endif

uint scramble(ulong index, uint seed) {
    uint bits = ((uint)index + seed + (uint)(index >> 32) * 0x632be5abU) * 0x9e3779b1U;

    bits = (bits ^ bits >> 15) * 0x85ebca6bU;
    return bits ^ bits >> 13;
}

#if REAL_BYTES
Bits random_element(Task task, ulong index) {
    Value unit = (int)(scramble(index, task.seed) >> 8) * 0x1p-24f;

    return bits_of(value_unpack(task.low) + unit * value_unpack(task.span));
}

/* All bits set are a NaN. */
Bits poison_for(Bits right) {
    return isnan(value_of(right)) ? 0 : ~(Bits)0;
}

bool is_close(Task task, Bits got, Bits right) {
    Value a = value_of(got), b = value_of(right);

    return (isnan(a) && isnan(b)) || a == b ||
           (isfinite(b) && fabs(a - b) <= task.absolute + task.relative * fabs(b));
}
#else
Bits random_element(Task task, ulong index) {
    return task.low + (scramble(index, task.seed) * task.span >> 32);
}

#define poison_for(right) (~(right))
#define is_close(task, got, right) false
#endif

/* A work-item's share of one channel of a piece. */
typedef struct {
    __global Bits *data;
    ulong index; /* of its first element, in packed order */
    uint count, step, packed_step;
} Walk;

void fill_samples(Task task, Walk walk, __global const ulong *samples) {
    ulong n = task.n_samples, at = walk.index % n, step = walk.packed_step % n;

#pragma unroll 1
    for (uint i = 0; i < walk.count; i++, at += at + step < n ? step : step - n)
        walk.data[i * walk.step] = bits_of(value_unpack(samples[at]));
}

void fill_random(Task task, Walk walk) {
    for (uint i = 0; i < walk.count; i++)
        walk.data[i * walk.step] = random_element(task, walk.index + i * walk.packed_step);
}

void poison(Walk walk, __global const Bits *right) {
    for (uint i = 0; i < walk.count; i++)
        walk.data[i * walk.step] = poison_for(right[i * walk.packed_step]);
}

/* The position of the first wrong element in the walk, or UINT_MAX. */
uint compare(Task task, Walk walk, __global const Bits *right) {
    Bits differences = 0;

    /* With no branch in it, this first pass runs at the memory's speed. */
    for (uint i = 0; i < walk.count; i++)
        differences |= walk.data[i * walk.step] ^ right[i * walk.packed_step];
#pragma unroll 1
    for (uint i = 0; differences && i < walk.count; i++) {
        Bits got = walk.data[i * walk.step], wanted = right[i * walk.packed_step];

        if (got != wanted && !is_close(task, got, wanted))
            return i;
    }
    return UINT_MAX;
}

/* `other` is the samples, or the right answer. COMPARE leaves the first wrong piece in verdict[0],
 * and LOCATE then leaves the first wrong element of that piece in verdict[1]. */
__kernel void verify(Task task, __global Bits *data, __global const Bits *other,
                     __global uint *verdict) {
    uint piece = get_group_id(0), lane = get_local_id(0), lanes = get_local_size(0);
    uint row = piece / task.pieces_a_row, slice = row / (uint)task.extent[1];
    ulong start = (ulong)(piece % task.pieces_a_row) * task.piece_pixels, x = start + lane;
    uint pixels = min((ulong)task.piece_pixels, task.extent[0] - start);
    Walk walk = {data + x * task.stride[0] + row % (uint)task.extent[1] * task.stride[1] +
                     slice % (uint)task.extent[2] * task.stride[2] +
                     slice / (uint)task.extent[2] * task.stride[3],
                 (row * task.extent[0] + x) * task.channels, (pixels - lane + lanes - 1) / lanes,
                 lanes * (uint)task.stride[0], lanes * task.channels};

    if (lane >= pixels || (task.action == LOCATE && piece != verdict[0]))
        return;
#pragma unroll 1
    for (uint channel = 0; channel < task.channels; channel++) {
        uint wrong = UINT_MAX;

        if (task.action == FILL && task.n_samples > 0)
            fill_samples(task, walk, (__global const ulong *)other);
        else if (task.action == FILL)
            fill_random(task, walk);
        else if (task.action == POISON)
            poison(walk, other + walk.index);
        else
            wrong = compare(task, walk, other + walk.index);
        if (wrong != UINT_MAX && task.action == COMPARE)
            atomic_min(verdict, piece);
        else if (wrong != UINT_MAX)
            atomic_min(verdict + 1, (wrong * lanes + lane) * task.channels + channel);
        walk.data += task.channel_stride;
        walk.index++;
    }
}
