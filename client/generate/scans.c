/* Row and column kernels, which visit their pixels in order and carry a state. */
#include "client/generate/scans.h"

/* One work-item has little company here, so only its own loads can hide each other's latency. This
 * takes as many whole batches as there are, and loads each while the one before is visited. */
static void batches_print(Printer *printer, const Walk *walk) {
    const unsigned depth = printer->depth, batch = batch_blocks(printer) * walk->stride;
    const char *at = walk->position;

    print(printer, "if (%s + %u <= launch.s%u && $k_fits($H, x0)) {", at, batch, walk->axis);
    batches_declare(printer);
    batch_load_print(printer, walk, at);
    print(printer,
          "LT_ROLLED for (; %s + %u <= launch.s%u; %s += %u) {\n"
          "const lt_index next = %s + %u <= launch.s%u ? %s + %u : %s;",
          at, batch, walk->axis, at, batch, at, 2 * batch, walk->axis, at, batch, at);
    batch_advance_print(printer);
    batch_load_print(printer, walk, "next");
    print(printer, "{");
    batch_visit_print(printer, walk, at, walk->visit);
    close_to(printer, depth);
}

static void row_print(Printer *printer, const Walk *walk) {
    const unsigned depth = printer->depth;

    print(printer, "$k_State states[1] = {0};\nlt_index x0 = %s;",
          from_origin(printer, AXIS_X, "0"));
    if (holds_any(printer) && printer->code.region) {
        print(printer, "if (x0 < region.s0) {");
        visit_pixel_print(printer, &walk->visit, open_pixels(printer, AXIS_X), "y0", "z0");
        close_to(printer, depth + 1);
        print(printer, "x0 += %u;\n}", walk->stride);
    }
    if (holds_any(printer))
        batches_print(printer, walk);
    print(printer, "for (; x0 < launch.s0; x0 += %u) {", walk->stride);
    visit_any_print(printer, &walk->visit);
    close_to(printer, depth);
}

static void column_print(Printer *printer, const Walk *walk) {
    const unsigned depth = printer->depth;

    print(printer, "lt_index y0 = %s;", domain_begin(printer, AXIS_Y));
    if (has_block_path(printer)) {
        print(printer, "if (%s) {\n$k_State states[%u] = {0};", block_fits(printer), walk->states);
        if (holds_any(printer))
            batches_print(printer, walk);
        print(printer, "for (; y0 < launch.s1; y0++) {");
        origin_print(printer, "x0");
        visit_block_print(printer, &walk->visit);
        print(printer, "}\nreturn;\n}");
    }
    const char *x = open_pixels(printer, AXIS_X);
    print(printer, "$k_State states[1] = {0};\nfor (lt_index y = y0; y < launch.s1; y++) {");
    visit_pixel_print(printer, &walk->visit, x, "y", "z0");
    close_to(printer, depth);
}

void scan_walk_print(Printer *printer) {
    const bool row = printer->kernel->form == FORM_ROW;
    const unsigned width = printer->code.block[AXIS_X], across = row;
    const Walk walk = row ? (Walk){AXIS_X, "x0", width, 1, {.state = "states"}}
                          : (Walk){AXIS_Y, "y0", 1, width, {.state = "states", .per_lane = true}};
    const char *id =
        across < printer->code.axes ? snippet(printer, "(lt_index)get_global_id(%u)", across) : "0";

    print(printer, "const lt_index %s0 = %s;\nconst bool exists = %s0 < launch.s%u%s;",
          axis_names[across], from_origin(printer, across, scaled(printer, id, row ? 1 : width)),
          axis_names[across], across, and_slab_exists(printer));
    if (printer->code.split > 1) {
        split_print(printer, &walk);
        return;
    }
    print(printer, "if (!exists)\n    return;");
    if (row)
        row_print(printer, &walk);
    else
        column_print(printer, &walk);
}
