/* The probe's kernels. Every kernel takes the same arguments; `count` work-items have work. */

#define PROBE_KERNEL(name, Type) \
    kernel void name(global Type *restrict to, global const Type *restrict from, uint count, \
                     uint first, uint step)

/* Floats from `first` on, `step` apart. */
PROBE_KERNEL(strided, float) {
    size_t i = get_global_id(0);

    if (i < count)
        to[first + i * step] = from[first + i * step];
}

#define VECTOR_KERNEL(name, Type) \
    PROBE_KERNEL(name, Type) { \
        size_t i = get_global_id(0); \
        if (i < count) \
            to[first + i] = from[first + i]; \
    }

VECTOR_KERNEL(width_1, float)
VECTOR_KERNEL(width_2, float2)
VECTOR_KERNEL(width_4, float4)
VECTOR_KERNEL(width_8, float8)
VECTOR_KERNEL(width_16, float16)

/* Each work-item walks down one column of a band of `first` rows that lie `step` apart. */
PROBE_KERNEL(columns, float) {
    size_t i = get_global_id(0);
    size_t at = i / COLUMNS * first * step + i % COLUMNS;

    if (i < count)
        for (uint row = 0; row < first; row++, at += step)
            to[at] = from[at];
}

/* Reads round and round `step` vectors, a power of two, so that a small set still fills the device.
 * The sum is never `first`, but the compiler cannot know. */
PROBE_KERNEL(cycle, uint4) {
    uint at = get_group_id(0) * get_local_size(0) * CYCLE_READS + get_local_id(0);
    uint4 sum = 0;

#pragma unroll
    for (uint read = 0; read < CYCLE_READS; read++, at += get_local_size(0))
        sum |= from[at & (step - 1)];
    if ((sum.x | sum.y | sum.z | sum.w) == first)
        to[0] = sum;
}
