/* The start of every program: the macros that users write, and the functions that variants share.
 * An accessor's name is the array's, then LT_SUFFIX, which numbers the variant, then its job. */
#include "client/generate/printer.h"

#include <string.h>

static void basics_print(Printer *printer) {
    const char *index = printer->code.wide ? "long" : "int";

    print(printer,
          "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
          "#ifdef cl_khr_int64_base_atomics\n"
          "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n#endif\n\n"
          "#define LAYOUTTUNE_CL\n"
          "#define lt_inline static inline __attribute__((always_inline))\n"
          "#define lt_index %s\n#define lt_uindex u%s\n\n"
          "/* An index of any type. It saturates, so that it stays on its side of an array. */\n"
          "#define lt_whole(i) \\\n"
          "    (%s(0 ? (i) : -1) / 2 == 0 ? (%s)(i) : convert_%s_sat((i) + 0))\n",
          index, index, printer->code.wide ? "" : "sizeof((i) + 0) == 4 && ", index, index);
    print(printer, "/* Mesa hands unoptimised SPIR-V to a reader that aborts on these hints. */\n"
                   "#if (__SPIR32__ || __SPIR64__ || __SPIRV32__ || __SPIRV64__) && !__OPTIMIZE__\n"
                   "#define LT_TAKES_HINTS 0\n#define LT_HINT(text)\n#else\n"
                   "#define LT_TAKES_HINTS 1\n#define LT_HINT(text) _Pragma(text)\n#endif\n"
                   "#define LT_UNROLL _Pragma(\"unroll\")\n"
                   "#define LT_ROLLED LT_HINT(\"unroll 1\")\n\n"
                   "/* What a copy of the body may assume: that nothing is kept, that its pixel "
                   "exists, that its\n"
                   " * whole block exists, or that the block is in private memory too. */\n"
                   "enum { LT_PATH_DRY, LT_PATH_PIXEL, LT_PATH_BLOCK, LT_PATH_HELD };\n");
}

static void vocabulary_print(Printer *printer) {
    print(printer,
          "#define lt_join(a, b) a##b\n"
          "#define lt_paste(a, b) lt_join(a, b)\n"
          "#define lt_array(a) lt_paste(a, LT_SUFFIX)\n"
          "#define lt_of(a, job) lt_paste(lt_array(a), job)\n\n"
          "#define lt_x (lt_here->lt_x0 + lt_here->lt_i)\n"
          "#define lt_y (lt_here->lt_y0 + lt_here->lt_j)\n"
          "#define lt_z (lt_here->lt_z0 + lt_here->lt_k)\n"
          "#define lt_w (lt_here->lt_w0)\n"
          "#define lt_inside (lt_here->lt_exists)\n"
          "#define lt_width(a) (lt_here->lt_array(a).lt_width)\n"
          "#define lt_height(a) (lt_here->lt_array(a).lt_height)\n"
          "#define lt_depth(a) (lt_here->lt_array(a).lt_depth)\n"
          "#define lt_count(a) (lt_here->lt_array(a).lt_count)\n"
          "#define lt_channels(a) lt_of(a, _channels)\n"
          "#define lt_rank(a) lt_of(a, _rank)\n"
          "#define lt_value(a) lt_of(a, _value)\n"
          "#define lt_wide(a) lt_of(a, _wide)\n"
          "#define lt_pixel(a) struct { lt_wide(a) channel[lt_channels(a)]; }\n"
          "#define lt_all_channels(a, c) LT_UNROLL for (int c = 0; c < lt_channels(a); c++)\n"
          "#define LT_EACH_CHANNEL lt_all_channels\n"
          "#define lt_read(a, c) lt_of(a, _read_near)(lt_context, lt_whole(c), 0, 0, 0, 0)\n"
          "#define lt_write(a, c, value) "
          "lt_of(a, _write)(lt_context, lt_whole(c), 0, 0, (lt_value(a))(value))\n"
          "#define lt_write_block(a, c, dx, dy, value) \\\n"
          "    lt_of(a, _write)(lt_context, lt_whole(c), lt_whole(dx), lt_whole(dy), "
          "(lt_value(a))(value))");
    for (const char *const *job = (const char *const[]){"add", "minimum", "maximum", NULL}; *job;
         job++)
        print(printer, "#define lt_%s(a, c, value) lt_of(a, _%s)(lt_context, lt_whole(c), value)",
              *job, *job);
}

/* Positions that a read leaves out have been added to its text, unless a macro hides them. */
static void positions_print(Printer *printer, bool variadic) {
    for (unsigned near = 0; near < 2; near++)
        print(printer,
              "#define lt_read_%s%s(a, c, x, y, z, w%s) lt_of(a, _read_%s)( \\\n"
              "    lt_context, lt_whole(c), lt_whole(x), lt_whole(y), lt_whole(z), lt_whole(w))",
              near ? "near" : "at", variadic ? "4" : "", variadic && near ? ", ..." : "",
              near ? "near" : "at");
    if (variadic)
        print(printer,
              "#define lt_fifth(a, b, c, d, e, ...) e\n"
              "#define lt_read_near(a, c, ...) lt_read_near4(a, c, __VA_ARGS__, 0, 0, 0, 0)\n"
              "#define lt_read_at(a, c, ...) \\\n"
              "    lt_fifth(__VA_ARGS__, lt_read_at4, lt_read_at3, lt_read_at2, lt_read_at1, 0)(a, "
              "c, __VA_ARGS__)\n"
              "#define lt_read_at3(a, c, x, y, z) lt_read_at4(a, c, x, y, z, lt_w)\n"
              "#define lt_read_at2(a, c, x, y) lt_read_at4(a, c, x, y, lt_z, lt_w)\n"
              "#define lt_read_at1(a, c, x) lt_read_at4(a, c, x, lt_y, lt_z, lt_w)");
    print(printer,
          "#define lt_add_at%s(a, c, value, x, y, z, w%s) lt_of(a, _add_at)( \\\n"
          "    lt_context, lt_whole(c), value, lt_whole(x), lt_whole(y), lt_whole(z), "
          "lt_whole(w))\n%s",
          variadic ? "4" : "", variadic ? ", ..." : "",
          variadic ? "#define lt_add_at(a, c, value, ...) lt_add_at4(a, c, value, __VA_ARGS__, 0, "
                     "0, 0, 0)\n"
                   : "");
}

static void work_items_print(Printer *printer) {
    print(printer,
          "lt_inline lt_index lt_least(lt_index a, lt_index b) { return a < b ? a : b; }\n"
          "lt_inline lt_index lt_most(lt_index a, lt_index b) { return a > b ? a : b; }\n"
          "lt_inline uint lt_item(void) { return get_local_id(1) * get_local_size(0) + "
          "get_local_id(0); }\n"
          "lt_inline uint lt_items(void) { return get_local_size(0) * get_local_size(1); }\n\n"
          "/* A large grid is launched in parts, with offsets. */\n"
          "lt_inline lt_index lt_group_start(uint axis) {\n"
          "return get_group_id(axis) * get_local_size(axis) + get_global_offset(axis);\n"
          "}\n");
}

static void chunks_print(Printer *printer) {
    print(printer,
          "/* The element at that byte of a chunk, in the low bits. */\n"
          "lt_inline uint lt_pick_uint(uint chunk, int byte) { return chunk >> (byte & 3) * 8; }\n"
          "lt_inline uint lt_pick_ushort(ushort chunk, int byte) { return lt_pick_uint(chunk, "
          "byte); }\n"
          "lt_inline uint lt_pick_uint2(uint2 chunk, int byte) {\n"
          "return lt_pick_uint(byte & 4 ? chunk.y : chunk.x, byte);\n}\n"
          "lt_inline uint lt_pick_uint4(uint4 chunk, int byte) {\n"
          "return lt_pick_uint(byte < 4 ? chunk.x : byte < 8 ? chunk.y : byte < 12 ? chunk.z : "
          "chunk.w, byte);\n}\n"
          "lt_inline ulong lt_pick_ulong2(ulong2 chunk, int byte) { return byte ? chunk.y : "
          "chunk.x; }\n\n"
          "/* Shifts, because NVIDIA's compiler splits the store of a uchar16 into four. */\n"
          "lt_inline uint lt_word_uchar(const uchar *from, int i) {\n"
          "return from[i] | (uint)from[i + 1] << 8 | (uint)from[i + 2] << 16 | (uint)from[i + 3] "
          "<< 24;\n}\n"
          "lt_inline uint lt_word_ushort(const ushort *from, int i) { return from[i] | "
          "(uint)from[i + 1] << 16; }\n"
          "lt_inline uint lt_word_uint(const uint *from, int i) { return from[i]; }\n");
}

static void unpack_print(Printer *printer, Unpack unpack) {
    if (unpack == UNPACK_VECTOR)
        print(printer, "lt_inline uint lt_component(uint word, int byte) {\n"
                       "const uchar4 bytes = as_uchar4(word);\n"
                       "return byte == 0 ? bytes.x : byte == 1 ? bytes.y : byte == 2 ? bytes.z : "
                       "bytes.w;\n}\n");
    if (unpack == UNPACK_PERMUTE)
        print(
            printer,
            "#ifdef __has_builtin\n#if __has_builtin(__nvvm_prmt)\n"
            "#define LT_PTX\n#endif\n#endif\n"
            "lt_inline uint lt_permuted(uint word, int byte) {\n"
            "#ifdef LT_PTX\n"
            "if (byte == 1 || byte == 2)\n"
            "    return __nvvm_prmt(word, 0, 0x4440 + byte);\n"
            "#endif\n"
            "return word >> byte * 8;\n}\n\n"
            "/* The multiplier packs, which leaves the integer unit to the kernel's own work. */\n"
            "lt_inline uint lt_word_summed(const uchar *from, int i) {\n"
            "#ifdef LT_PTX\n"
            "uint word = from[i];\n"
            "LT_UNROLL\n"
            "for (int k = 1; k < 4; k++)\n"
            "    __asm__(\"mad.lo.u32 %%0, %%1, %%2, %%0;\" : \"+r\"(word) : "
            "\"r\"((uint)from[i + k]), \"r\"(1U << 8 * k));\n"
            "return word;\n"
            "#else\n"
            "return lt_word_uchar(from, i);\n"
            "#endif\n}\n");
}

/* A loop's vectoriser cannot follow vload_half and vstore_half. The arithmetic gives the same bits,
 * but for what a NaN carries. */
static void halves_print(Printer *printer, bool loop) {
    if (!loop) {
        print(printer, "lt_inline float lt_from_half(ushort bits) {\n"
                       "return vload_half(0, (const __private half *)&bits);\n}\n\n"
                       "lt_inline ushort lt_to_half(float value) {\n"
                       "ushort bits;\nvstore_half(value, 0, (__private half *)&bits);\n"
                       "return bits;\n}\n");
        return;
    }
    print(
        printer,
        "lt_inline float lt_looped_from_half(ushort bits) {\n"
        "const uint size = bits & 0x7fff, sign = (uint)(bits & 0x8000) << 16;\n"
        "const uint normal = (size << 13) + (size < 0x7c00 ? 112U << 23 : 224U << 23);\n"
        "const uint quiet = size > 0x7c00 ? 0x400000 : 0;\n"
        "return as_float(sign | quiet | (size < 0x400 ? as_uint((int)size * 0x1p-24f) : normal));\n"
        "}\n\n"
        "/* To the nearest, and ties to even. Adding a half rounds what is below the normal range. "
        "*/\n"
        "lt_inline ushort lt_looped_to_half(float value) {\n"
        "const uint size = as_uint(value) & 0x7fffffff, sign = as_uint(value) >> 16 & 0x8000;\n"
        "const uint small = as_uint(as_float(size) + 0.5f) - as_uint(0.5f);\n"
        "const uint normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;\n"
        "const uint large = size > 0x7f800000 ? 0x7e00 | (size >> 13 & 0x3ff) : 0x7c00;\n"
        "return (ushort)(sign | (size < 113U << 23 ? small : size < 143U << 23 ? normal : "
        "large));\n"
        "}\n");
}

void macros_print(Printer *printers, size_t n, bool variadic) {
    Printer *first = printers;
    bool loops = false, halves[2] = {false, false};
    unsigned borders = 0, unpacks = 0;

    for (const Printer *printer = printers; printer < printers + n; printer++) {
        loops |= printer->code.loop;
        unpacks |= 1U << printer->code.unpack;
        EACH_ARRAY (printer, array) {
            borders |= 1U << array->declared->border;
            halves[0] |= array->code.type == TYPE_F16;
            halves[1] |= array->code.type == TYPE_F16 && printer->code.loop;
        }
    }
    basics_print(first);
    if (loops)
        print(
            first,
            "/* A loop that cannot be vectorised is merely slow, and the tuner finds that out. */\n"
            "#pragma clang diagnostic ignored \"-Wpass-failed\"\n"
            "#define LT_SCALAR_LOOP LT_HINT(\"clang loop vectorize(disable) unroll(disable)\")\n\n"
            "/* Otherwise Clang keeps to half of each register. */\n"
            "#if defined __AVX512F__ && __clang_major__ >= 7\n"
            "#define LT_WIDEST __attribute__((min_vector_width(512)))\n"
            "#else\n#define LT_WIDEST\n#endif\n");
    work_items_print(first);
    chunks_print(first);
    for (Unpack unpack = 0; unpack < UNPACK_COUNT; unpack++)
        if (unpacks >> unpack & 1)
            unpack_print(first, unpack);
    for (unsigned loop = 0; loop < 2; loop++)
        if (halves[loop])
            halves_print(first, loop);
    borders_print(first, borders);
    vocabulary_print(first);
    positions_print(first, variadic);
}
