/* Element types. Elements travel as raw unsigned bits, so that no layout changes a float. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define LT_PASTE(a, b) LT_PASTE_NOW(a, b)
#define LT_PASTE_NOW(a, b) a##b
#define LT_FIFTH(a, b, c, d, e, ...) e
#define LT_INLINE static inline __attribute__((always_inline))
#define LT_MIN(a, b) ((a) < (b) ? (a) : (b))

/* An index of any type as an int or long. It saturates, so that it stays on its side of an array. */
#define LT_WHOLE(Type, index) \
    ({ \
        const __typeof__((index) + 0) lt_given = (index); \
        sizeof lt_given <= sizeof(Type) && (__typeof__(lt_given))-1 / 2 == 0 \
            ? (Type)lt_given \
            : LT_PASTE(convert_, LT_PASTE(Type, _sat))(lt_given); \
    })

/* Mesa hands unoptimised SPIR-V to a reader that aborts on these hints. */
#if (__SPIR32__ || __SPIR64__ || __SPIRV32__ || __SPIRV64__) && !__OPTIMIZE__
#define LT_TAKES_HINTS 0
#define LT_HINT(text)
#else
#define LT_TAKES_HINTS 1
#define LT_HINT(text) _Pragma(text)
#endif

#define LT_ELEMENT(a, property) LT_PASTE(LT_##a##_TYPE, property)
#define LT_RAW(a) LT_ELEMENT(a, _RAW)
#define LT_BYTES(a) ((int)sizeof(LT_RAW(a)))
#define LT_DECODE(a, raw) (LT_ELEMENT(a, _DECODE)(raw))
#define LT_ENCODE(a, value) (LT_ELEMENT(a, _ENCODE)((lt_value(a))(value)))

#define lt_u8_RAW uchar
#define lt_u8_VALUE uchar
#define lt_u8_WIDE uint
#define lt_u8_DECODE
#define lt_u8_ENCODE

#define lt_u16_RAW ushort
#define lt_u16_VALUE ushort
#define lt_u16_WIDE uint
#define lt_u16_DECODE
#define lt_u16_ENCODE

#define lt_u32_RAW uint
#define lt_u32_VALUE uint
#define lt_u32_WIDE uint
#define lt_u32_DECODE
#define lt_u32_ENCODE
#define lt_u32_ADD(total, value) atomic_add(total, value)

#define lt_f16_RAW ushort
#define lt_f16_VALUE float
#define lt_f16_WIDE float
#define lt_f16_DECODE lt_decode_half
#define lt_f16_ENCODE lt_encode_half

#define lt_f32_RAW uint
#define lt_f32_VALUE float
#define lt_f32_WIDE float
#define lt_f32_DECODE as_float
#define lt_f32_ENCODE as_uint
#define lt_f32_ADD(total, value) LT_ADD_BY_SWAPS(atomic_xchg, as_float, as_uint, total, value)

#define lt_f64_RAW ulong
#define lt_f64_VALUE double
#define lt_f64_WIDE double
#define lt_f64_DECODE as_double
#define lt_f64_ENCODE as_ulong
#define lt_f64_ADD(total, value) LT_ADD_BY_SWAPS(atom_xchg, as_double, as_ulong, total, value)

/* Takes the total out, and puts the sum back. Whatever that displaces is added next. Unlike a
 * compare-and-swap loop, contending groups all make progress. */
#define LT_ADD_BY_SWAPS(swap, decode, encode, total, value) \
    while (value != 0) \
    value = decode(swap(total, encode(decode(swap(total, 0)) + value)))

/* Macros, so that only f16 kernels need a compiler that declares these calls. */
#define lt_decode_half(raw) \
    ({ \
        const ushort lt_half = (raw); \
        vload_half(0, (const __private half *)&lt_half); \
    })
#define lt_encode_half(value) \
    ({ \
        ushort lt_half; \
        vstore_half(value, 0, (__private half *)&lt_half); \
        lt_half; \
    })

/* Elements move in aligned chunks of 1 to 16 bytes. Each read loads its whole chunk and picks one
 * element; the compiler merges the repeated loads. */

LT_INLINE uint lt_component(uint4 vector, int i) {
    return i == 0 ? vector.x : i == 1 ? vector.y : i == 2 ? vector.z : vector.w;
}

LT_INLINE uint lt_load_uint(const __global uchar *run, int offset, int chunk) {
    run += offset & -chunk;
    if (chunk == 16)
        return lt_component(*(const __global uint4 *)run, offset >> 2 & 3) >> (offset & 3) * 8;
    if (chunk == 8) {
        uint2 words = *(const __global uint2 *)run;
        return (offset & 4 ? words.y : words.x) >> (offset & 3) * 8;
    }
    if (chunk == 4)
        return *(const __global uint *)run >> (offset & 3) * 8;
    if (chunk == 2)
        return (uint) * (const __global ushort *)run >> (offset & 1) * 8;
    return *run;
}

#define lt_load_uchar (uchar) lt_load_uint
#define lt_load_ushort (ushort) lt_load_uint

LT_INLINE ulong lt_load_ulong(const __global uchar *run, int offset, int chunk) {
    run += offset & -chunk;
    if (chunk == 16) {
        ulong2 words = *(const __global ulong2 *)run;
        return offset & 8 ? words.y : words.x;
    }
    return *(const __global ulong *)run;
}

/* Shifts, because NVIDIA's compiler splits the store of a uchar16 into four. */
#define LT_WORD_uchar(v, i) \
    (v[4 * i] | (uint)v[4 * i + 1] << 8 | (uint)v[4 * i + 2] << 16 | (uint)v[4 * i + 3] << 24)
#define LT_WORD_ushort(v, i) (v[2 * i] | (uint)v[2 * i + 1] << 16)
#define LT_WORD_uint(v, i) v[i]
#define LT_WORD_ulong(v, i) (uint)(v[i / 2] >> i % 2 * 32)

#define LT_DEFINE_STORE(Raw) \
    LT_INLINE void lt_store_##Raw(__global uchar *to, const __private Raw *v, int chunk) { \
        if (chunk == sizeof(Raw)) \
            *(__global Raw *)to = v[0]; \
        else if (chunk == 2) \
            *(__global ushort *)to = (ushort)(v[0] | v[1] << 8); \
        else if (chunk == 4) \
            *(__global uint *)to = LT_WORD_##Raw(v, 0); \
        else if (chunk == 8) \
            *(__global uint2 *)to = (uint2)(LT_WORD_##Raw(v, 0), LT_WORD_##Raw(v, 1)); \
        else \
            *(__global uint4 *)to = (uint4)(LT_WORD_##Raw(v, 0), LT_WORD_##Raw(v, 1), \
                                            LT_WORD_##Raw(v, 2), LT_WORD_##Raw(v, 3)); \
    }

LT_DEFINE_STORE(uchar)
LT_DEFINE_STORE(ushort)
LT_DEFINE_STORE(uint)
LT_DEFINE_STORE(ulong)
