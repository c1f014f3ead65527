/* Which blocks a work-item visits when their order does not matter. */
#include "client/generate/printer.h"

static bool has_copies(const Array *array) {
    return array_is_total(array) && array->declared->reduction == REDUCTION_ACCUMULATOR &&
           array->printer->code.copies > 0;
}

static bool has_parts(const Array *array) {
    return array_is_total(array) && array->declared->reduction != REDUCTION_ACCUMULATOR;
}

/* The group covers `across` by `down` pixels from left and top. */
void group_start_print(Printer *printer, const char *across, const char *down) {
    EACH_ARRAY (printer, array) {
        if (array->staged)
            print_for(array,
                      "here->tile_x0 = left, here->tile_y0 = top, here->lt_z0 = z0;\n"
                      "$a_stage($H, %s, %s);",
                      across, down);
        if (has_parts(array))
            print_for(array, "$a_start($H);");
        if (has_copies(array))
            print_for(array,
                      "$A.copies = (__local $b *)scratch;\nscratch = $a_start($H, scratch);");
    }
}

void group_finish_print(Printer *printer) {
    EACH_ARRAY (printer, array) {
        if (has_parts(array))
            print_for(array, "scratch = $a_finish($H, scratch);");
        if (has_copies(array))
            print_for(array, "$a_finish($H);");
    }
}

static const char *own_start(Printer *printer, unsigned axis) {
    if (axis >= printer->code.axes)
        return "0";
    return from_origin(printer, axis,
                       scaled(printer, grid_position(printer, axis), printer->code.block[axis]));
}

/* At each step the group covers adjacent blocks: further down, or in 1D further along. */
static void steps_open(Printer *printer) {
    const unsigned *block = printer->code.block, axis = printer->code.axes > 1;
    const char *steps = axis ? "launch.s4" : "launch.s7";
    const char *starts[2] = {"left", "top"};

    for (unsigned i = 0; i <= axis; i++) {
        const char *start = scaled(printer, snippet(printer, "lt_group_start(%u)", i), block[i]);

        print(
            printer, "const lt_index %s = %s;", starts[i],
            from_origin(printer, i, i == axis ? snippet(printer, "%s * %s", start, steps) : start));
    }
    group_start_print(printer, scaled(printer, "(int)get_local_size(0)", block[AXIS_X]),
                      scaled(printer, "(int)get_local_size(1) * (int)launch.s4", block[AXIS_Y]));
    print(printer, "%sfor (int step = 0; step < %s; step++) {",
          printer->code.tiled ? "LT_ROLLED " : "", steps);
    print(
        printer, "const lt_index %s0 = %s + %s;", axis_names[axis], starts[axis],
        scaled(printer,
               snippet(printer, "(int)(step * get_local_size(%u) + get_local_id(%u))", axis, axis),
               block[axis]));
    print(printer, "const lt_index %s0 = %s;", axis_names[!axis], own_start(printer, !axis));
}

void pixel_walk_print(Printer *printer) {
    const unsigned depth = printer->depth;

    if (printer->code.tiled || printer->kernel->form == FORM_SUM)
        steps_open(printer);
    else
        print(printer, "const lt_index x0 = %s, y0 = %s;", own_start(printer, AXIS_X),
              own_start(printer, AXIS_Y));
    print(printer, "if (x0 < launch.s0 && y0 < launch.s1%s) {", and_slab_exists(printer));
    visit_any_print(printer, &(Visit){0});
    close_to(printer, depth);
    group_finish_print(printer);
}

/* Each round the group covers adjacent pixels, as it would at width 1. */
void group_walk_print(Printer *printer) {
    const unsigned rounds = printer->code.block[AXIS_X];

    print(printer,
          "const lt_index left = %s, y0 = %s;\n"
          "LT_ROLLED for (int turn = 0; turn < %u; turn++) {\n"
          "const lt_index x0 = left + (int)(turn * get_local_size(0) + get_local_id(0));\n"
          "here->lt_exists = x0 < launch.s0 && y0 < launch.s1%s%s;",
          from_origin(printer, AXIS_X, scaled(printer, "lt_group_start(0)", rounds)),
          own_start(printer, AXIS_Y), rounds, and_slab_exists(printer),
          printer->code.region ? " && x0 >= region.s0 && y0 >= region.s1 && z0 >= region.s2" : "");
    visit_pixel_print(printer, &(Visit){0}, "x0", "y0", "z0");
    if (rounds > 1)
        print(printer, "barrier(CLK_LOCAL_MEM_FENCE);");
    print(printer, "}");
}
