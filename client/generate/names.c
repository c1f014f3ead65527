/* Users' names that OpenCL C has too. */
#include "client/generate/printer.h"
#include "schema/workload/tokens.h"

#define BUILT_INS \
    "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh " \
    "atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees " \
    "distance dot erf erfc exp exp10 exp2 expm1 fabs fast_distance fast_length fast_normalize " \
    "fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb isequal isfinite isgreater " \
    "isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered " \
    "isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat " \
    "main max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount " \
    "pow pown powr prefetch printf radians remainder remquo rhadd rint rootn rotate round rsqrt " \
    "select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan " \
    "tanh tanpi tgamma trunc upsample"

bool is_built_in(const char *name, size_t length) {
    return token_among(&(Token){name, .length = (unsigned)length}, BUILT_INS);
}

void alias_print(const Printer *printer, const char *name, const char *suffix, unsigned array) {
    const char *target = printer->workload->arrays[array].name;
    const bool is_own = strcmp(name, target) == 0 && strcmp(suffix, "_lt_passed") != 0;

    /* PoCL's built-ins are macros, which add this prefix. */
    for (unsigned i = is_own; i <= is_built_in(name, strlen(name)); i++)
        text_printf(printer->text, "#undef %s%s%s\n#define %s%s%s %s_lt%zu\n", i ? "_cl_" : "",
                    name, suffix, i ? "_cl_" : "", name, suffix, target, printer->number);
}
