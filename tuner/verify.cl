/* Fills, poisons and compares arrays of any type and strides. It is one kernel, because each kernel
 * costs a compile. A work-group takes one piece of one row. tuner/verify.c mirrors the types. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum { FILL, POISON, COMPARE, LOCATE };

typedef struct {
    ulong extent[4], stride[4], channel_stride; /* strides count elements */
    ulong low, span;                            /* of random values; bits, if they are floats */
    ulong n_samples;
    uint action, bytes, is_float, channels, piece_pixels, pieces_a_row, seed;
    float relative, absolute;
    uint unused;
} Task;

/* A work-item's share of one channel of a piece. */
typedef struct {
    __global uchar *data;
    __global const uchar *packed;
    ulong index; /* of its first element, in packed order */
    uint count, step, packed_step;
} Walk;

#define EACH(T, statement) \
    for (uint i = 0; i < walk.count; i++) { \
        __global T *element = (__global T *)walk.data + i * walk.step; \
        __global const T *right = (__global const T *)walk.packed + i * walk.packed_step; \
        ulong index = walk.index + i * walk.packed_step; \
        statement; \
    }

uint scramble(ulong index, uint seed) {
    uint bits = ((uint)index + seed + (uint)(index >> 32) * 0x632be5abU) * 0x9e3779b1U;

    bits = (bits ^ bits >> 15) * 0x85ebca6bU;
    return bits ^ bits >> 13;
}

/* Values too small to be normal become 0. */
ushort half_from_float(float value) {
    ushort bits;

    vstore_half_rtz(fabs(value) < 0x1p-14f ? 0 : value, 0, (half *)&bits);
    return bits;
}

float float_from_half(ushort bits) {
    return vload_half(0, (half *)&bits);
}

/* Samples are as wide as the widest element. Those for a half are floats. */
void fill_samples(Task task, Walk walk, __global const ulong *samples) {
    ulong at = walk.index % task.n_samples, step = walk.packed_step % task.n_samples;

#define NEXT at += at + step < task.n_samples ? step : step - task.n_samples
    if (task.bytes == 1)
        EACH(uchar, *element = samples[at]; NEXT)
    else if (task.bytes == 2)
        EACH(ushort, *element = task.is_float ? half_from_float(as_float((uint)samples[at]))
                                              : (ushort)samples[at];
             NEXT)
    else if (task.bytes == 4)
        EACH(uint, *element = samples[at]; NEXT)
    else
        EACH(ulong, *element = samples[at]; NEXT)
}

#define INTEGER (task.low + (scramble(index, task.seed) * task.span >> 32))
#define UNIT ((int)(scramble(index, task.seed) >> 8) * 0x1p-24f)
#define REAL (as_float((uint)task.low) + UNIT * as_float((uint)task.span))

void fill(Task task, Walk walk) {
    if (task.bytes == 1)
        EACH(uchar, *element = INTEGER)
    else if (task.bytes == 2 && !task.is_float)
        EACH(ushort, *element = INTEGER)
    else if (task.bytes == 2)
        EACH(ushort, *element = half_from_float(REAL))
    else if (task.bytes == 4 && !task.is_float)
        EACH(uint, *element = INTEGER)
    else if (task.bytes == 4)
        EACH(float, *element = REAL)
#ifdef cl_khr_fp64
    else
        EACH(double, *element = as_double(task.low) +
                                scramble(index, task.seed) * 0x1p-32 * as_double(task.span))
#endif
}

/* An integer gets the opposite of the right value. A float gets a NaN, or 0 where a NaN is right. */
void poison(Task task, Walk walk) {
    if (task.bytes == 1)
        EACH(uchar, *element = ~*right)
    else if (task.bytes == 2)
        EACH(ushort, *element = !task.is_float ? ~*right : (*right & 0x7fff) > 0x7c00 ? 0 : 0x7fff)
    else if (task.bytes == 4)
        EACH(uint, *element = !task.is_float ? ~*right : isnan(as_float(*right)) ? 0 : 0x7fffffff)
    else
        EACH(ulong, *element = (*right & LONG_MAX) > 0x7ff0000000000000UL ? 0 : LONG_MAX)
}

#define CLOSE(a, b) \
    ((isnan(a) && isnan(b)) || (a) == (b) || \
     (isfinite(b) && fabs((a) - (b)) <= task.absolute + task.relative * fabs(b)))

/* Whether two floats with different bits are close enough. */
bool close(Task task, ulong got, ulong right) {
#ifdef cl_khr_fp64
    if (task.bytes == 8)
        return CLOSE(as_double(got), as_double(right));
#endif
    float a = task.bytes == 2 ? float_from_half(got) : as_float((uint)got);
    float b = task.bytes == 2 ? float_from_half(right) : as_float((uint)right);
    /* The least that rounding can move a half is far above a float's tolerance. */
    if (task.bytes == 2 && task.relative > 0)
        task.relative = fmax(task.relative, 0x1p-10f);
    return CLOSE(a, b);
}

/* The position of the first wrong element in the walk, or UINT_MAX. */
uint compare(Task task, Walk walk) {
    ulong differences = 0;

#define EACH_WIDTH(statement) \
    if (task.bytes == 1) \
        EACH(uchar, statement) \
    else if (task.bytes == 2) \
        EACH(ushort, statement) \
    else if (task.bytes == 4) \
        EACH(uint, statement) \
    else \
        EACH(ulong, statement)
    /* With no branch in it, this first pass runs at the memory's speed. */
    EACH_WIDTH(differences |= *element ^ *right)
    if (differences == 0)
        return UINT_MAX;
    EACH_WIDTH(if (*element != *right && !(task.is_float && close(task, *element, *right))) return i)
    return UINT_MAX;
}

/* `other` is the samples, or the right answer. COMPARE leaves the first wrong piece in verdict[0],
 * and LOCATE then leaves the first wrong element of that piece in verdict[1]. */
__kernel void verify(Task task, __global uchar *data, __global const uchar *other,
                     __global uint *verdict) {
    uint piece = get_group_id(0), lane = get_local_id(0), lanes = get_local_size(0);
    uint row = piece / task.pieces_a_row, y = row % (uint)task.extent[1];
    uint slice = row / (uint)task.extent[1];
    ulong start = (ulong)(piece % task.pieces_a_row) * task.piece_pixels, x = start + lane;
    uint pixels = min((ulong)task.piece_pixels, task.extent[0] - start);
    ulong offset = x * task.stride[0] + y * task.stride[1] +
                   slice % (uint)task.extent[2] * task.stride[2] +
                   slice / (uint)task.extent[2] * task.stride[3];

    if (lane >= pixels || (task.action == LOCATE && piece != verdict[0]))
        return;
    for (uint channel = 0; channel < task.channels; channel++) {
        ulong index = (row * task.extent[0] + x) * task.channels + channel;
        Walk walk = {data + (offset + channel * task.channel_stride) * task.bytes,
                     other + (task.action == FILL ? 0 : index * task.bytes),
                     index,
                     (pixels - lane + lanes - 1) / lanes,
                     lanes * (uint)task.stride[0],
                     lanes * task.channels};
        uint wrong = UINT_MAX;

        if (task.action == FILL && task.n_samples > 0)
            fill_samples(task, walk, (__global const ulong *)other);
        else if (task.action == FILL)
            fill(task, walk);
        else if (task.action == POISON)
            poison(task, walk);
        else
            wrong = compare(task, walk);
        if (wrong != UINT_MAX && task.action == COMPARE)
            atomic_min(verdict, piece);
        else if (wrong != UINT_MAX)
            atomic_min(verdict + 1, (wrong * lanes + lane) * task.channels + channel);
    }
}
