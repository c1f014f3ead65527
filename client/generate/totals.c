/* Sums, minima, maxima and accumulators. Each has a start, which every work-item of a group runs
 * before its first pixel, and a finish, which brings the group's share into global memory. Both
 * take the part of the scratch memory that is theirs, and return what follows it. */
#include "client/generate/printer.h"

/* A loop's vectoriser may not reorder a float sum, so there each lane keeps its own. */
unsigned total_lanes(const Array *array) {
    return array->printer->code.loop ? array->printer->code.block[AXIS_X] : 1;
}

static bool adds(const Array *array) {
    return array->declared->reduction != REDUCTION_MINIMUM &&
           array->declared->reduction != REDUCTION_MAXIMUM;
}

static const char *identity(const Array *array) {
    return decoded(array,
                   snippet(array->printer, "($b)0x%llxUL",
                           LLU(reduction_identity(array->declared->reduction, array->code.type))));
}

static const char *comparison(const Array *array) {
    return array->declared->reduction == REDUCTION_MINIMUM ? "<" : ">";
}

/* Integers wrap. A NaN is never the minimum or the maximum. */
static void combine_print(const Array *array) {
    print_for(array, "lt_inline $v $a_combine($v total, $v value) {");
    if (!adds(array))
        print_for(array, "return value %s total ? value : total;", comparison(array));
    else if (type_is_float(array->code.type) || !array->type->is_signed)
        print_for(array, "return total + value;");
    else
        print_for(array, "return ($v)(($b)total + ($b)value);");
    print_for(array, "}\n");
}

static void atomic_print(const Array *array, const char *space) {
    const bool wide = array->type->bytes == 8, real = type_is_float(array->code.type);
    const char *atomic = wide ? "atom" : "atomic";

    print_for(array, "lt_inline void $a_merge_%s(volatile __%s $b *total, $v value) {", space,
              space);
    if (adds(array) && real) {
        print_for(
            array,
            "/* Takes the total out and puts the sum back, then adds whatever that displaced.\n"
            " * Unlike with compare-and-swap, all who contend make progress. */\n"
            "while (value != 0)\n"
            "    value = as_$v(%s_xchg(total, as_$b(as_$v(%s_xchg(total, 0)) + value)));",
            atomic, atomic);
    } else if (adds(array) && wide) {
        print_for(array,
                  "/* By halves, which needs no 64-bit atomics. */\n"
                  "volatile __%s uint *halves = (volatile __%s uint *)total;\n"
                  "const uint low = (uint)value, before = atomic_add(halves, low);\n"
                  "const uint high = (uint)((ulong)value >> 32) + (before + low < before);\n"
                  "if (high != 0)\n"
                  "    atomic_add(halves + 1, high);",
                  space, space);
    } else if (!real && !wide) {
        print_for(array, "atomic_%s((volatile __%s $v *)total, value);",
                  adds(array)                                       ? "add"
                  : array->declared->reduction == REDUCTION_MINIMUM ? "min"
                                                                    : "max",
                  space);
    } else {
        print_for(array,
                  "for ($v seen = %s; value %s seen;) {\n"
                  "const $b found = %s_cmpxchg(total, %s, %s);\n"
                  "seen = found == %s ? value : %s;\n"
                  "}",
                  identity(array), comparison(array), atomic, encoded(array, "seen"),
                  encoded(array, "value"), encoded(array, "seen"), decoded(array, "found"));
    }
    print_for(array, "}\n");
}

static void total_print(const Array *array) {
    const unsigned lanes = total_lanes(array), channels = array->code.channels;

    print_for(array,
              "lt_inline void $a_%s($P, lt_uindex c, $v value) {\n"
              "if (c < %u && path != LT_PATH_DRY) {\n"
              "$v *part = $A.parts + %s;\n"
              "*part = $a_combine(*part, value);\n"
              "}\n}\n",
              adds(array) ? "add" : reduction_names.names[array->declared->reduction], channels,
              lanes > 1 ? snippet(array->printer, "c * %u + here->lt_i", lanes) : "c");
    print_for(array,
              "lt_inline void $a_start($P) {\n"
              "LT_UNROLL for (int n = 0; n < %u; n++)\n"
              "    $A.parts[n] = %s;\n"
              "}\n",
              channels * lanes, identity(array));
    print_for(array,
              "lt_inline __local ulong *$a_finish($P, __local ulong *scratch) {\n"
              "__local $v *shared = (__local $v *)scratch;\n"
              "LT_UNROLL for (int c = 0; c < %u; c++) {\n"
              "$v total = %s;\n"
              "LT_UNROLL for (int lane = 0; lane < %u; lane++)\n"
              "    total = $a_combine(total, $A.parts[c * %u + lane]);\n"
              "shared[lt_item() * %u + c] = total;\n"
              "}\n"
              "barrier(CLK_LOCAL_MEM_FENCE);",
              channels, identity(array), lanes, lanes, channels);
    print_for(array,
              "for (uint c = lt_item(); c < %u; c += lt_items()) {\n"
              "$v total = %s;\n"
              "for (uint item = 0; item < lt_items(); item++)\n"
              "    total = $a_combine(total, shared[item * %u + c]);\n"
              "$a_merge_global((__global $b *)$A.memory + c, total);\n"
              "}\n"
              "return scratch + (lt_items() * %u + 7) / 8;\n"
              "}\n",
              channels, identity(array), channels, channels * array->type->bytes);
}

/* The copies of an element lie side by side. A loop is its group's only work-item, so it needs no
 * atomics for them. */
static void add_at_print(const Array *array) {
    const KernelCode *code = &array->printer->code;

    print_for(array,
              "lt_inline void $a_add_at($P, lt_uindex c, $v value, lt_uindex x, lt_uindex y, "
              "lt_uindex z, lt_uindex w) {\n"
              "if (path == LT_PATH_DRY || !here->lt_exists || c >= %u)\n    return;",
              array->code.channels);
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        if (axis < array->code.rank)
            print_for(array, "if (%s >= (lt_uindex)%s)\n    return;", axis_names[axis],
                      extent_of(axis));
        else
            print_for(array, "if (%s > 0)\n    return;", axis_names[axis]);
    print_for(
        array,
        "const lt_uindex element = (((w * $A.lt_depth + z) * $A.lt_height + y) * $A.lt_width + "
        "x) * %u + c;",
        array->code.channels);
    if (code->copies == 0)
        print_for(array, "$a_merge_global((__global $b *)$A.memory + element, value);");
    else if (code->loop)
        print_for(array,
                  "__local $b *copy = $A.copies + (element * %u + here->lt_i %% %uU);\n"
                  "*copy = %s;",
                  code->copies, code->copies,
                  encoded(array, snippet(array->printer, "$a_combine(%s, value)",
                                         decoded(array, "*copy"))));
    else
        print_for(array, "$a_merge_local($A.copies + (element * %u + lt_item() %% %u), value);",
                  code->copies, code->copies);
    print_for(array, "}\n");
}

static void copies_print(const Array *array) {
    const unsigned copies = array->printer->code.copies;

    print_for(array,
              "lt_inline uint $a_elements($P) {\n"
              "return $A.lt_width * $A.lt_height * $A.lt_depth * $A.lt_count * %u;\n"
              "}\n\n"
              "lt_inline __local ulong *$a_start($P, __local ulong *scratch) {\n"
              "for (uint n = lt_item(); n < $a_elements($H) * %u; n += lt_items())\n"
              "    $A.copies[n] = 0;\n"
              "barrier(CLK_LOCAL_MEM_FENCE);\n"
              "return scratch + ($a_elements($H) * %u + 7) / 8;\n"
              "}\n",
              array->code.channels, copies, copies * array->type->bytes);
    print_for(array,
              "lt_inline void $a_finish($P) {\n"
              "barrier(CLK_LOCAL_MEM_FENCE);\n"
              "for (uint n = lt_item(); n < $a_elements($H); n += lt_items()) {\n"
              "$v total = 0;\n"
              "for (uint copy = 0; copy < %u; copy++)\n"
              "    total = $a_combine(total, %s);\n"
              "if (total != 0)\n"
              "    $a_merge_global((__global $b *)$A.memory + n, total);\n"
              "}\n}\n",
              copies,
              decoded(array, snippet(array->printer, "$A.copies[n * %u + (copy + n) %% %u]", copies,
                                     copies)));
}

void totals_print(const Array *array) {
    const KernelCode *code = &array->printer->code;

    combine_print(array);
    atomic_print(array, "global");
    if (array->declared->reduction != REDUCTION_ACCUMULATOR) {
        total_print(array);
        return;
    }
    if (code->copies > 0 && !code->loop)
        atomic_print(array, "local");
    add_at_print(array);
    if (code->copies > 0)
        copies_print(array);
}
