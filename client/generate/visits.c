/* The statements of a kernel that run the body: for a whole block where that exists and is aligned,
 * and otherwise pixel by pixel. */
#include "client/generate/printer.h"

#include <string.h>

bool has_block_path(const Printer *printer) {
    bool wider = false;

    if (printer->kernel->form == FORM_GROUP)
        return false;
    EACH_ARRAY (printer, array)
        wider |= array->held || (array->covers && runs_aligned(array, array->run));
    return wider || block_pixels(printer->code.block) > 1;
}

void fits_print(Printer *printer) {
    print(printer, "/* Whether the arrays can move whole runs of blocks that end by `end`. */\n"
                   "lt_inline bool $k_fits($P, lt_index end) {\n"
                   "bool fits = true;");
    EACH_ARRAY (printer, array) {
        const char *aligned = runs_aligned(array, array->run);

        if (!array->covers)
            continue;
        if (array->per_point[0] > 1)
            print_for(array, "fits &= end * %u <= $A.lt_width;", array->per_point[0]);
        if (array->per_point[1] > 1)
            print_for(array, "fits &= (here->lt_y0 + %u) * %u <= $A.lt_height;",
                      printer->code.block[AXIS_Y], array->per_point[1]);
        if (aligned && !array->staged)
            print_for(array, "fits &= %s;", aligned);
        if (printer->code.loop && array->code.packed && array_is_written(array))
            print_for(array,
                      "fits = false; /* a loop's blocks start anywhere, unlike $n's texels */");
    }
    print(printer, "return fits;\n}\n");
}

const char *domain_begin(Printer *printer, unsigned axis) {
    return printer->code.region ? snippet(printer, "region.s%u", axis) : "0";
}

const char *from_origin(Printer *printer, unsigned axis, const char *position) {
    return printer->code.region ? plus(printer, snippet(printer, "region.s%u", 4 + axis), position)
                                : position;
}

/* Backwards, that is its complement plus the grid's size. */
const char *grid_id(Printer *printer, unsigned axis) {
    const char *id = snippet(printer, "(lt_index)get_global_id(%u)", axis);

    return printer->code.reversible && axis == MIN(printer->code.axes, 3) - 1
               ? snippet(printer, "((%s ^ launch.s5) + launch.s6)", id)
               : id;
}

const char *grid_position(Printer *printer, unsigned axis) {
    return printer->code.shares > 1 && axis == printer->code.share_axis
               ? snippet(printer, "(lt_index)((lt_uindex)%s / %u)", grid_id(printer, axis),
                         printer->code.shares)
               : grid_id(printer, axis);
}

const char *and_slab_exists(Printer *printer) {
    return printer->code.axes > 3                                         ? " && w < launch.s3"
           : printer->code.axes > 2 || printer->code.share_axis == AXIS_Z ? " && z0 < launch.s2"
                                                                          : "";
}

/* Along x a loop decides for itself. */
const char *block_fits(Printer *printer) {
    const char *condition = "";

    for (unsigned axis = printer->code.loop; axis < 3; axis++) {
        const unsigned pixels = printer->code.block[axis];

        if (pixels > 1)
            condition = snippet(printer, "%s%s0 + %u <= launch.s%u && ", condition,
                                axis_names[axis], pixels, axis);
        if (pixels > 1 && printer->code.region)
            condition =
                snippet(printer, "%s%s0 >= region.s%u && ", condition, axis_names[axis], axis);
    }
    return printer->code.loop
               ? snippet(printer, "%s$k_fits($H, edge)", condition)
               : snippet(printer, "%s$k_fits($H, x0 + %u)", condition, printer->code.block[AXIS_X]);
}

void origin_print(Printer *printer, const char *x) {
    print(printer, "$k_move(here, %s, y0, z0);", x);
}

static void body_print(Printer *printer, const char *state) {
    CLEANUP(text_clear) Text arguments = {0};

    text_printf(&arguments, "%s", state ? state : "0");
    for (unsigned i = 0; i < printer->kernel->n_parameters; i++) {
        const Parameter *parameter = &printer->kernel->parameters[i];

        if (parameter->kind == PARAMETER_LOCAL)
            text_printf(&arguments, ", local%u", i);
        if (parameter->kind == PARAMETER_SCALAR) {
            const Scalar *scalar = &printer->workload->scalars[parameter->index];

            text_printf(&arguments, ", %s%s_argument%s", scalar->rank > 1 ? "(const void *)" : "",
                        scalar->name, scalar->rank ? ".entries" : "");
        }
    }
    printer->text->failed |= arguments.failed;
    EACH_ARRAY (printer, array)
        if (array_is_written(array))
            print_for(array, "$a_begin($H);");
    print(printer, "$k_body($H, %s);", arguments.failed ? "" : arguments.bytes);
}

static void writers_call(Printer *printer, const char *function) {
    EACH_ARRAY (printer, array)
        if (array_is_written(array))
            print_for(array, "$a_%s($H);", function);
}

void visit_pixel_print(Printer *printer, const Visit *visit, const char *x, const char *y,
                       const char *z) {
    const unsigned depth = printer->depth;

    print(printer, "$k_move(here, %s, %s, %s);", x, y, z);
    body_print(printer, visit->state);
    if (visit->dry)
        return;
    if (printer->kernel->form == FORM_GROUP)
        print(printer, "if (here->lt_exists) {");
    writers_call(printer, "store_pixel");
    close_to(printer, depth);
}

static bool has_accumulator(const Printer *printer) {
    EACH_ARRAY (printer, array)
        if (array->declared->reduction == REDUCTION_ACCUMULATOR && array_is_total(array))
            return true;
    return false;
}

static void lanes_open(Printer *printer) {
    const unsigned *block = printer->code.block;
    const char *i = NULL;

    if (printer->code.loop && !has_accumulator(printer)) {
        print(printer,
              "LT_HINT(\"clang loop vectorize(enable) vectorize_width(%u) unroll(disable)\")\n"
              "for (int i = 0; i < %u; i++) {",
              block[AXIS_X], block[AXIS_X]);
        i = "i";
    }
    const char *k = open_unrolled(printer, "k", block[AXIS_Z]);
    const char *j = open_unrolled(printer, "j", block[AXIS_Y]);
    if (!i)
        i = open_unrolled(printer, "i", block[AXIS_X]);
    print(printer, "here->lt_i = %s, here->lt_j = %s, here->lt_k = %s;", i, j, k);
}

/* *here is at the block's start. The caller has opened a scope. */
void visit_block_print(Printer *printer, const Visit *visit) {
    const unsigned depth = printer->depth;
    bool held = visit->held;

    EACH_ARRAY (printer, array)
        held |= array->held && printer->code.loop;
    print(printer, "const int path = LT_PATH_%s;", held ? "HELD" : "BLOCK");
    EACH_ARRAY (printer, array)
        if (array->held && printer->code.loop)
            print_for(array, "$a_hold($H, $n_held);");
    lanes_open(printer);
    body_print(printer, visit->per_lane && printer->code.block[AXIS_X] > 1
                            ? snippet(printer, "%s + i", visit->state)
                            : visit->state);
    if (!visit->dry)
        writers_call(printer, "collect");
    close_to(printer, depth);
    if (!visit->dry && !visit->unstored)
        writers_call(printer, "store_block");
}

const char *open_pixels(Printer *printer, unsigned axis) {
    static const char *const starts[] = {"x0", "y0", "z0"};
    const char *name = axis_names[axis], *start = starts[axis];

    if (printer->code.block[axis] == 1)
        return start;
    print(printer, "LT_ROLLED for (lt_index %s = %s; %s < lt_least(%s + %u, launch.s%u); %s++) {",
          name,
          printer->code.region ? snippet(printer, "lt_most(%s, region.s%u)", start, axis) : start,
          name, start, printer->code.block[axis], axis, name);
    return name;
}

/* Unrolled, so that the states can stay in registers. */
void visit_lanes_print(Printer *printer, const Visit *visit) {
    Visit lane = *visit;

    print(printer,
          "LT_UNROLL for (int i = 0; i < %u; i++) {\n"
          "if (x0 + i >= %s && x0 + i < launch.s0) {",
          printer->code.block[AXIS_X], domain_begin(printer, AXIS_X));
    lane.state = snippet(printer, "%s + i", visit->state);
    visit_pixel_print(printer, &lane, "x0 + i", "y0", "z0");
}

void visit_any_print(Printer *printer, const Visit *visit) {
    const unsigned depth = printer->depth;

    if (has_block_path(printer)) {
        origin_print(printer, "x0");
        print(printer, "if (%s) {", block_fits(printer));
        visit_block_print(printer, visit);
        print(printer, "} else {");
    }
    const char *z = open_pixels(printer, AXIS_Z), *y = open_pixels(printer, AXIS_Y);
    visit_pixel_print(printer, visit, open_pixels(printer, AXIS_X), y, z);
    close_to(printer, depth);
}
