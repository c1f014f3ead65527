#include "tuner/rewrite/parse/standard.h"

static const struct {
    const char *text, *names;
} macros[] = {
    {"1.0f", "MAXFLOAT HUGE_VALF INFINITY NAN FLT_MAX FLT_MIN FLT_EPSILON M_E_F M_LOG2E_F "
             "M_LOG10E_F M_LN2_F M_LN10_F M_PI_F M_PI_2_F M_PI_4_F M_1_PI_F M_2_PI_F "
             "M_2_SQRTPI_F M_SQRT2_F M_SQRT1_2_F"},
    {"1.0", "HUGE_VAL DBL_MAX DBL_MIN DBL_EPSILON M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 "
            "M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2"},
    {"((half)1)", "HALF_MAX HALF_MIN HALF_EPSILON"},
    {"((void*)0)", "NULL"},
    {"0", "CLK_ADDRESS_NONE CLK_NORMALIZED_COORDS_FALSE"},
    {"1", "CLK_NORMALIZED_COORDS_TRUE CLK_LOCAL_MEM_FENCE FP_ILOGB0 FP_ILOGBNAN CLK_R CLK_A CLK_RG "
          "CLK_RA CLK_RGB CLK_RGBA CLK_BGRA CLK_ARGB CLK_INTENSITY CLK_LUMINANCE CLK_SNORM_INT8 "
          "CLK_SNORM_INT16 CLK_UNORM_INT8 CLK_UNORM_INT16 CLK_SIGNED_INT8 CLK_SIGNED_INT16 "
          "CLK_SIGNED_INT32 CLK_UNSIGNED_INT8 CLK_UNSIGNED_INT16 CLK_UNSIGNED_INT32 "
          "CLK_HALF_FLOAT CLK_FLOAT"},
    {"2", "CLK_ADDRESS_CLAMP_TO_EDGE CLK_GLOBAL_MEM_FENCE FLT_RADIX"},
    {"4", "CLK_ADDRESS_CLAMP CLK_IMAGE_MEM_FENCE"},
    {"6", "CLK_ADDRESS_REPEAT FLT_DIG"},
    {"8", "CLK_ADDRESS_MIRRORED_REPEAT CHAR_BIT"},
    {"16", "CLK_FILTER_NEAREST"},
    {"32", "CLK_FILTER_LINEAR"},
    {"24", "FLT_MANT_DIG"},
    {"38", "FLT_MAX_10_EXP"},
    {"128", "FLT_MAX_EXP"},
    {"(-37)", "FLT_MIN_10_EXP"},
    {"(-125)", "FLT_MIN_EXP"},
    {"15", "DBL_DIG"},
    {"53", "DBL_MANT_DIG"},
    {"308", "DBL_MAX_10_EXP"},
    {"1024", "DBL_MAX_EXP"},
    {"(-307)", "DBL_MIN_10_EXP"},
    {"(-1021)", "DBL_MIN_EXP"},
    {"127", "CHAR_MAX SCHAR_MAX"},
    {"(-128)", "CHAR_MIN SCHAR_MIN"},
    {"255", "UCHAR_MAX"},
    {"32767", "SHRT_MAX"},
    {"(-32768)", "SHRT_MIN"},
    {"65535", "USHRT_MAX"},
    {"2147483647", "INT_MAX"},
    {"(-2147483647-1)", "INT_MIN"},
    {"0xffffffff", "UINT_MAX"},
    {"0x7fffffffffffffffL", "LONG_MAX"},
    {"(-0x7fffffffffffffffL-1)", "LONG_MIN"},
    {"0xffffffffffffffffUL", "ULONG_MAX"},
    {"100", "CL_VERSION_1_0"},
    {"110", "CL_VERSION_1_1"},
    {"120", "CL_VERSION_1_2"},
};

const char *standard_macro(const char *name) {
    if (name[0] < 'A' || name[0] > 'Z' || strlen(name) < 3)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        if (is_among(name, macros[i].names))
            return macros[i].text;
    return NULL;
}

static const char scalar_declarations[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable\n"
    "typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned int uint;\n"
    "typedef unsigned long ulong, size_t, uintptr_t; typedef long ptrdiff_t, intptr_t;\n"
    "typedef uint cl_mem_fence_flags;\n"
    "typedef enum { memory_scope_work_item, memory_scope_work_group, memory_scope_device,\n"
    "    memory_scope_all_svm_devices, memory_scope_sub_group } memory_scope;\n"
    "typedef enum { memory_order_relaxed, memory_order_acquire = 2, memory_order_release,\n"
    "    memory_order_acq_rel, memory_order_seq_cst } memory_order;\n"
    "int printf(__constant const char *, ...);\n";

const char *standard_declarations(void) {
    static const char *const types[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                        "long", "ulong", "half",  "float",  "double"};
    static const unsigned widths[] = {2, 3, 4, 8, 16};
    Text text = {0};

    text_printf(&text, "%s", scalar_declarations);
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        const char *name = types[t];
        if (equal(name, "double"))
            text_printf(&text, "#ifdef cl_khr_fp64\n");
        text_printf(&text, "%s __attribute__((overloadable)) as_%s(...);\n", name, name);
        for (size_t w = 0; w < COUNT_OF(widths); w++) {
            const char *vector = format("%s%u", name, widths[w]);
            text_printf(&text, "typedef %s %s __attribute__((ext_vector_type(%u)));\n", name,
                        vector, widths[w]);
            text_printf(&text, "%s __attribute__((overloadable)) as_%s(...);\n", vector, vector);
        }
    }
    text_printf(&text, "#endif\n");
    return text_keep(&text);
}
