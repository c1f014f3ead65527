/* What a read past an edge gives. Each border has three functions, named as for clamp:
 *
 *   lt_clamp(at, extent)             the position that any `at` stands for
 *   lt_clamp_offset(by, extent)      an offset to the same effect that cannot overflow
 *   lt_clamp_near(first, by, ...)    lt_clamp(first + by), where `known` pixels from `first` exist
 *
 * With constant offsets the last folds to at most one comparison. */
#include "client/generate/printer.h"

#include <string.h>

/* Each repeats with that period, and folds a position that is at most extent - 1 outside. */
static const struct {
    const char *period, *below, *above;
} periodic[BORDER_COUNT] = {
    [BORDER_WRAP] = {"extent", "at + extent", "at - extent"},
    [BORDER_MIRROR] = {"(extent > 1 ? 2 * extent - 2 : 1)", "-at", "2 * extent - 2 - at"},
    [BORDER_REFLECT] = {"(2 * extent)", "-1 - at", "2 * extent - 1 - at"},
};

static void clamp_print(Printer *printer) {
    print(printer, "lt_inline lt_index lt_clamp(lt_index at, lt_index extent) {\n"
                   "at = at < extent - 1 ? at : extent - 1;\n"
                   "return at > 0 ? at : 0;\n"
                   "}\n\n"
                   "lt_inline lt_index lt_clamp_offset(lt_index by, lt_index extent) {\n"
                   "return by > LT_FAR ? LT_FAR : by < -LT_FAR ? -LT_FAR : by;\n"
                   "}\n\n"
                   "/* lt_clamp(first + by), given that so many pixels from `first` exist. */\n"
                   "lt_inline lt_index lt_clamp_near(lt_index first, lt_index by, lt_index extent, "
                   "int known) {\n"
                   "lt_index at = first + by;\n"
                   "if (known == 0 || by >= known)\n"
                   "    at = at < extent - 1 ? at : extent - 1;\n"
                   "if (known == 0 || by < 0)\n"
                   "    at = at > 0 ? at : 0;\n"
                   "return at;\n"
                   "}\n");
}

/* NVIDIA's compiler for the H100 can take clamp(at) == at for true past the end, so that is never
 * asked. */
static void constant_print(Printer *printer) {
    print(
        printer,
        "lt_inline bool lt_exists_near(lt_index first, lt_index by, lt_index extent, int known) {\n"
        "return (by >= 0 && by < known) || (lt_uindex)(first + by) < (lt_uindex)extent;\n"
        "}\n");
}

static void periodic_print(Printer *printer, Border border) {
    const char *name = border_names.names[border], *period = periodic[border].period;

    print(printer,
          "lt_inline lt_index lt_%s(lt_index at, lt_index extent) {\n"
          "if (at >= 0 && at < extent)\n"
          "    return at;\n"
          "at %%= %s;\n"
          "at += at < 0 ? %s : 0;\n"
          "return at < extent ? at : %s;\n"
          "}\n",
          name, period, period, periodic[border].above);
    print(printer,
          "lt_inline lt_index lt_%s_offset(lt_index by, lt_index extent) {\n"
          "return by > LT_FAR || by < -LT_FAR ? by %% %s : by;\n"
          "}\n",
          name, period);
    print(printer,
          "/* The extent is more than `margin`, so a position that near needs no division. */\n"
          "lt_inline lt_index lt_%s_near(lt_index first, lt_index by, lt_index extent, int known, "
          "int margin) {\n"
          "const lt_index at = first + by;\n"
          "if (known == 0 || by < -margin || by >= known + margin)\n"
          "    return lt_%s(at, extent);\n"
          "if (by < 0)\n"
          "    return at < 0 ? %s : at;\n"
          "return by >= known && at >= extent ? %s : at;\n"
          "}\n",
          name, name, periodic[border].below, periodic[border].above);
}

void borders_print(Printer *printer, unsigned borders) {
    print(printer,
          "/* An offset that is past any edge, and can be added to any position. */\n"
          "#define LT_FAR ((lt_index)1 << %d)\n",
          printer->code.wide ? 61 : 30);
    clamp_print(printer);
    if (borders >> BORDER_CONSTANT & 1)
        constant_print(printer);
    for (Border border = 0; border < BORDER_COUNT; border++)
        if (borders >> border & 1 && border_is_periodic(border))
            periodic_print(printer, border);
}

/* A constant border loads the edge's pixel, and then takes its value instead. */
const char *border_functions(const Array *array) {
    const Border border = array->declared->border;

    return snippet(array->printer, "lt_%s",
                   border_names.names[border_is_periodic(border) ? border : BORDER_CLAMP]);
}

/* Floats are printed as bits, which are exact and the same in every locale. */
const char *border_bits(const Array *array) {
    const double value = array->declared->border_value;
    const float single = (float)value;
    uint32_t word;
    uint64_t bits;

    memcpy(&word, &single, sizeof word);
    memcpy(&bits, &value, sizeof bits);
    if (array->code.type == TYPE_F16)
        return snippet(array->printer, "lt_to_half(as_float(0x%08xU))", word);
    if (array->code.type == TYPE_F32)
        return snippet(array->printer, "0x%08xU", word);
    if (array->code.type != TYPE_F64)
        bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    return snippet(array->printer, "($b)0x%llxUL", LLU(bits));
}
