/* verify.cl as a function of the worker. The build gives its options, and ENTRY for its name. */
#include "tuner/measure/verify_on_host.h"

#include <limits.h>
#include <stdatomic.h>
#include <tgmath.h>

/* As much of OpenCL C as verify.cl uses. The C library's own ulong may be narrower. */
#define uint uint32_t
#define ulong uint64_t
#define half uint16_t
#define __global
#define min MIN
#define upsample(high, low) ((ulong)(high) << 32 | (low))
#define REINTERPRET(From, To, value) \
    ((union { \
         From from; \
         To to; \
     }){value} \
         .to)
#define as_float(value) REINTERPRET(uint, float, value)
#define as_uint(value) REINTERPRET(float, uint, value)
#define as_double(value) REINTERPRET(ulong, double, value)
#define as_ulong(value) REINTERPRET(double, ulong, value)

static void atomic_min(uint *place, uint value) {
    _Atomic uint *least = (_Atomic uint *)place;

    for (uint old = *least; value < old && !atomic_compare_exchange_weak(least, &old, value);)
        continue;
}

#if REAL_BYTES == 0
static ulong mul_hi(ulong a, ulong b) {
    ulong middle = (a >> 32) * (uint)b + ((ulong)(uint)a * (uint)b >> 32);

    return (a >> 32) * (b >> 32) + (middle >> 32) + (((uint)a * (b >> 32) + (uint)middle) >> 32);
}
#elif REAL_BYTES == 2
static float vload_half(size_t i, const half *halves) {
    uint size = halves[i] & 0x7fff;
    float value =
        size >= 0x7c00 ? as_float(size << 13 | 0x7f800000) : as_float(size << 13) * 0x1p112f;

    return halves[i] >> 15 ? -value : value;
}

/* For 0 and for finite values that are not too small for a normal half. */
static void vstore_half_rtz(float value, size_t i, half *halves) {
    halves[i] =
        (as_uint(value) >> 16 & 0x8000) | as_uint(MIN(fabs(value), 65504.0f) * 0x1p-112f) >> 13;
}
#endif

/* The vectoriser needs offsets that cannot wrap around. */
typedef size_t Step;
#define SPLIT_X (task.x.block > 0)

#define AxisMap TaskAxisMap /* the host has its own */
#include "tuner/measure/verify.cl"

/* Whether a row can be taken for one channel's, with its elements side by side. */
static bool is_one_run(Task task) {
    bool alike_in_every_pixel = task.n_samples == 0 && task.level_mask == 0 &&
                                task.quarters_flipped == 0 && !task.edges_only;

    if (SPLIT_X || task.x.stride != task.channels || task.action == LOCATE)
        return false;
    return task.channels == 1 || (task.channel.block == 0 && task.channel.stride == 1 &&
                                  (task.action != FILL || alike_in_every_pixel));
}

/* These two state what is known as constants, so that each call gets loops of its own. */
static Task as_unsplit(Task task) {
    task.x.block = 0;
    return task;
}

static Task as_one_run(Task task) {
    task.extent[0] *= task.channels;
    task.piece_pixels *= task.channels;
    task.x = (AxisMap){.stride = 1};
    task.channels = 1;
    return task;
}

static void verify_pieces(Task task, void *const *memory, uint begin, uint end) {
    Bits *data = memory[VERIFIED_DATA];
    const Bits *other = memory[VERIFIED_OTHER];
    Findings *findings = memory[VERIFIED_FINDINGS];
    Findings strictest = {.absolute = {INFINITY}};

    for (uint channel = 0; task.action == COMPARE && channel < task.channels; channel++)
        strictest.absolute[0] = fmin(strictest.absolute[0], findings->absolute[channel]);
    for (uint piece = begin; piece < end; piece++) {
        /* Most pieces are settled at full speed. A doubtful one goes channel by channel. */
        strictest.piece = piece;
        if (is_one_run(task)) {
            strictest.piece = UINT_MAX;
            verify_piece(as_one_run(task), data, other, &strictest, piece, 0, 1);
        }
        if (strictest.piece != piece)
            continue;
        if (SPLIT_X)
            verify_piece(task, data, other, findings, piece, 0, 1);
        else
            verify_piece(as_unsplit(task), data, other, findings, piece, 0, 1);
    }
}

#ifdef __x86_64__
/* The baseline has no vector multiplication of 32 bits, which is most of a fill. */
__attribute__((flatten, target("avx2"))) static void
verify_pieces_avx2(Task task, void *const *memory, uint begin, uint end) {
    verify_pieces(task, memory, begin, end);
}
#endif

__attribute__((flatten)) void ENTRY(const void *task, void *const memory[VERIFIED_BUFFERS],
                                    uint begin, uint end) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        verify_pieces_avx2(*(const Task *)task, memory, begin, end);
    else
#endif
        verify_pieces(*(const Task *)task, memory, begin, end);
}
