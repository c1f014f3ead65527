/* lt_read_at and lt_read_near for one array. Wherever offsets are constants, the compiler keeps
 * only one of the ways to an element. */
#include "client/generate/printer.h"

#include <string.h>

static const char *const firsts[MAX_RANK] = {"here->lt_x0", "here->lt_y0", "here->lt_z0",
                                             "here->lt_w0"};
static const char *const lanes[MAX_RANK] = {"here->lt_i", "here->lt_j", "here->lt_k", "0"};
static const char *const offsets[MAX_RANK] = {"i", "j", "k", "l"};

static bool has_constant_border(const Array *array) {
    return array->declared->border == BORDER_CONSTANT;
}

static bool has_axis(const Array *array, unsigned axis) {
    return own_axis(array, axis) < array->code.rank;
}

/* Which share a work-item has is no constant, but a channel's place within the share is. So where
 * an array has the shares' channels, `c` counts from this share's first. */
static void channel_print(const Array *array) {
    const unsigned channels = array->code.channels, share = array->printer->code.share;

    if (!array_counts_from_share(array)) {
        print_for(array, "const int c = (int)lt_clamp(channel, %u);", channels);
        return;
    }
    print_for(
        array,
        "const lt_uindex within = (lt_uindex)channel - here->lt_channel0;\n"
        "const int c = within < %u ? (int)within : (int)lt_clamp(channel, %u) - here->lt_channel0;",
        share, channels);
}

static void fetch_print(const Array *array) {
    Printer *printer = array->printer;
    const char *at[MAX_RANK], *inside = "";

    print_for(array, "lt_inline $b $a_fetch($P, int c, lt_index x, lt_index y, lt_index z, "
                     "lt_index w) {");
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        at[axis] = axis >= array->code.rank
                       ? "0"
                       : snippet(printer, "%s(%s, %s)", border_functions(array), axis_names[axis],
                                 extent_of(axis));
    print_for(array, "const $b bits = $a_load($H, c, %s, %s, %s, %s);", at[0], at[1], at[2], at[3]);
    for (unsigned axis = 0; axis < array->code.rank; axis++)
        inside = snippet(printer, "%s%s(lt_uindex)%s < %s", inside, axis ? " && " : "",
                         axis_names[axis], extent_of(axis));
    if (has_constant_border(array))
        print_for(array, "return %s ? bits : %s;\n}\n", inside, border_bits(array));
    else
        print_for(array, "return bits;\n}\n");
}

/* An array that is changed in place has the latest value of the body's pixel in private memory. */
static void own_pixel_print(const Array *array) {
    Printer *printer = array->printer;

    print_for(array, "bool is_own = true;");
    for (unsigned axis = 0; axis < array->code.rank; axis++) {
        const char *own = plus(printer, firsts[axis], lanes[axis]), *name = axis_names[axis];

        if (has_constant_border(array))
            print_for(array, "is_own &= %s == %s;", name, own);
        else
            print_for(array, "is_own &= %s(%s, %s) == %s(%s, %s);", border_functions(array), name,
                      extent_of(axis), border_functions(array), own, extent_of(axis));
    }
    print_for(array, "if (is_own)\n    return %s;", decoded(array, "$A.own[c]"));
}

static void read_at_print(const Array *array) {
    print_for(array, "lt_inline $v $a_read_at($P, lt_index channel, lt_index x, lt_index y, "
                     "lt_index z, lt_index w) {");
    channel_print(array);
    if (array->parameter->kind == PARAMETER_INOUT)
        own_pixel_print(array);
    print_for(array, "return %s;\n}\n", decoded(array, "$a_fetch($H, c, x, y, z, w)"));
}

static const char *first_of(const Array *array, unsigned axis) {
    return scaled(array->printer, firsts[axis], axis < 2 ? array->per_point[axis] : 1);
}

static void offsets_print(const Array *array) {
    Printer *printer = array->printer;

    print_for(array, "/* From the block's first pixel. */");
    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        const char *lane = axis == AXIS_X && printer->code.loop        ? "($o)here->lt_i"
                           : axis < 3 && printer->code.block[axis] > 1 ? lanes[axis]
                                                                       : "0";
        const char *by = snippet(printer, "%s_offset(d%s, %s)", border_functions(array),
                                 axis_names[axis], extent_of(own_axis(array, axis)));

        if (has_axis(array, axis))
            print_for(
                array, "const $o %s = %s;", offsets[axis],
                plus(printer, scaled(printer, lane, axis < 2 ? array->per_point[axis] : 1), by));
    }
}

/* How many pixels from the block's first are known to exist. A loop's lane is no constant. */
static const char *known_pixels(const Array *array, unsigned axis) {
    Printer *printer = array->printer;

    if (!array->covers || printer->kernel->form == FORM_GROUP)
        return "0";
    if (axis == AXIS_W || array->block[axis] == 1 || (axis == AXIS_X && printer->code.loop))
        return "1";
    return snippet(printer, "path >= LT_PATH_BLOCK ? %u : 1", array->block[axis]);
}

/* A loop first runs the body dry to learn how far aside it reads, which folds to a constant, and
 * then keeps its blocks that far from the ends of a row. */
static void reach_print(const Array *array) {
    print_for(array,
              "const lt_index before = -lt_clamp_offset(dx, 0), after = %s;\n"
              "if (path == LT_PATH_DRY && before > *here->reach && before <= 1 << 20)\n"
              "    *here->reach = (int)before;\n"
              "if (path == LT_PATH_DRY && after > *here->reach && after <= 1 << 20)\n"
              "    *here->reach = (int)after;\n"
              "const bool interior = path >= LT_PATH_BLOCK && before <= *here->reach && after <= "
              "*here->reach;",
              array->per_point[AXIS_X] > 1
                  ? snippet(array->printer, "-before - %u", array->per_point[AXIS_X] - 1)
                  : "-before");
}

static bool has_interior(const Array *array) {
    return array->printer->code.loop && array->covers;
}

static void positions_print(const Array *array) {
    Printer *printer = array->printer;

    if (has_interior(array))
        reach_print(array);
    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        const unsigned own = own_axis(array, axis);
        const char *first = first_of(array, axis);

        if (!has_axis(array, axis))
            continue;
        print_for(array, "const $o %s = %s%s_near(%s, %s, %s, %s%s);", axis_names[axis],
                  has_interior(array) && axis == AXIS_X
                      ? snippet(printer, "interior ? %s + i : ", first)
                      : "",
                  border_functions(array), first, offsets[axis], extent_of(own),
                  known_pixels(array, axis),
                  border_is_periodic(array->declared->border)
                      ? snippet(printer, ", %u", array->code.margins[own])
                      : "");
    }
}

/* The array's own x, y, z and w, with another position along the axis of its runs. */
static const char *position_list(const Array *array, const char *along) {
    const char *at[MAX_RANK];

    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        at[own_axis(array, axis)] = !has_axis(array, axis)          ? "0"
                                    : along && axis == array->along ? along
                                                                    : axis_names[axis];
    return snippet(array->printer, "%s, %s, %s, %s", at[0], at[1], at[2], at[3]);
}

static const char *within_run(const Array *array) {
    const char *offset = offsets[array->along];

    return array->run == array->block[array->along]
               ? offset
               : snippet(array->printer, "%s %% %u", offset, array->run);
}

static void from_held_print(const Array *array) {
    Printer *printer = array->printer;
    const unsigned group = array->code.group, step = array->code.step;
    const char *condition = "path == LT_PATH_HELD";

    for (unsigned axis = 0; axis < MAX_RANK && has_axis(array, axis); axis++)
        condition = axis == AXIS_X && printer->code.loop
                        ? snippet(printer, "%s && dx == 0", condition)
                    : axis == AXIS_W || array->block[axis] == 1
                        ? snippet(printer, "%s && %s == 0", condition, offsets[axis])
                        : snippet(printer, "%s && %s >= 0 && %s < %u", condition, offsets[axis],
                                  offsets[axis], array->block[axis]);
    print_for(array, "if (%s) {", condition);
    const char *plane = snippet(printer, "c / %u", group);
    const char *const square[] = {"0", "0", has_axis(array, AXIS_Z) ? "k" : "0"};
    if (printer->code.loop)
        print_for(array, "const $o element = %s + (j * %u + c %% %u) * %u + i;",
                  scaled(printer, run_number(array, plane, square), array->run * step), step, group,
                  array->block[AXIS_X]);
    else
        print_for(
            array, "const $o element = %s + c %% %u;",
            scaled(printer,
                   plus(printer, scaled(printer, run_number(array, plane, offsets), array->run),
                        within_run(array)),
                   step),
            group);
    print_for(array, "return %s;\n}",
              chunk_element(
                  array, printer->code.loop ? array->type->bytes : chunk_bytes(array, array->run),
                  "$A.held", "element"));
}

static bool loads_runs(const Array *array) {
    const Printer *printer = array->printer;

    if (!array->covers || array->staged || printer->code.loop ||
        printer->kernel->form == FORM_GROUP)
        return false;
    if (!array_is_buffer(array))
        return array->code.packed && array->along == AXIS_X && array->run % 4 == 0;
    return array->run > 1 || chunk_bytes(array, 1) > array->code.alignment;
}

static const char *element_of(const Array *array) {
    Printer *printer = array->printer;
    const char *offset = offsets[array->along];
    const char *lone = snippet(printer, "$a_load($H, c, %s)", position_list(array, NULL));

    if (!loads_runs(array))
        return lone;
    const char *start = first_of(array, array->along);
    if (array->run < array->block[array->along])
        start = snippet(printer, "%s + %s / %u * %u", start, offset, array->run, array->run);
    return snippet(printer,
                   "path >= LT_PATH_BLOCK && %s >= 0 && %s < %u\n"
                   "    ? $a_load_run($H, c, %s, %s)\n    : %s",
                   offset, offset, array->block[array->along], position_list(array, start),
                   within_run(array), lone);
}

static void from_tile_print(const Array *array) {
    const unsigned *halo = array->parameter->halo;

    print_for(array, "if (dx >= -%u && dx <= %u && dy >= -%u && dy <= %u && dz == 0 && dw == 0)",
              halo[0], halo[0], halo[1], halo[1]);
    if (array->transposed)
        print_for(array, "    return *$a_tile($H, c, here->lt_y0 - here->tile_y0, j, "
                         "here->lt_x0 - here->tile_x0 + i);");
    else
        print_for(array,
                  "    return *$a_tile($H, c, here->lt_x0 - here->tile_x0, i + %u, "
                  "here->lt_y0 - here->tile_y0 + j + %u);",
                  halo[0], halo[1]);
}

static void fetch_near_print(const Array *array) {
    print_for(array, "lt_inline $b $a_fetch_near($P, int c, lt_index dx, lt_index dy, lt_index dz, "
                     "lt_index dw) {");
    offsets_print(array);
    if (array->staged)
        from_tile_print(array);
    if (array->held)
        from_held_print(array);
    positions_print(array);
    if (!has_constant_border(array)) {
        print_for(array, "return %s;\n}\n", element_of(array));
        return;
    }
    print_for(array, "const $b bits = %s;\nbool inside = true;", element_of(array));
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        if (has_axis(array, axis))
            print_for(array, "inside &= %slt_exists_near(%s, %s, %s, %s);",
                      axis == AXIS_X && has_interior(array) ? "interior || " : "",
                      first_of(array, axis), offsets[axis], extent_of(own_axis(array, axis)),
                      known_pixels(array, axis));
    print_for(array, "return inside ? bits : %s;\n}\n", border_bits(array));
}

static void read_near_print(const Array *array) {
    Printer *printer = array->printer;
    const char *at[MAX_RANK];

    print_for(array, "lt_inline $v $a_read_near($P, lt_index channel, lt_index dx, lt_index dy, "
                     "lt_index dz, lt_index dw) {");
    channel_print(array);
    if (array->parameter->kind != PARAMETER_INOUT) {
        print_for(array, "return %s;\n}\n", decoded(array, "$a_fetch_near($H, c, dx, dy, dz, dw)"));
        return;
    }
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        at[axis] = snippet(printer, "%s + %s_offset(d%s, %s)",
                           has_axis(array, axis) ? plus(printer, firsts[axis], lanes[axis]) : "0",
                           border_functions(array), axis_names[axis], extent_of(axis));
    print_for(array,
              "if (dx == 0 && dy == 0 && dz == 0 && dw == 0)\n    return %s;\n"
              "return $a_read_at($H, c, %s,\n    %s,\n    %s,\n    %s);\n}\n",
              decoded(array, "$A.own[c]"), at[0], at[1], at[2], at[3]);
}

void reads_print(const Array *array) {
    fetch_print(array);
    if (array->staged) {
        tile_element_print(array);
        tile_stage_print(array);
    }
    if (array->held)
        hold_print(array);
    fetch_near_print(array);
    if (!array->parameter->partial) {
        read_at_print(array);
        read_near_print(array);
    }
}
