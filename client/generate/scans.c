/* Row and column kernels, which visit their pixels in order and carry a state. */
#include "client/generate/printer.h"

typedef struct {
    unsigned axis;        /* that is walked */
    const char *position; /* x0 or y0 */
    unsigned stride;      /* from one block to the next */
    unsigned states;
    Visit visit;
} Walk;

static void hold_batch_print(Printer *printer, const Walk *walk, const char *start,
                             const char *to) {
    const unsigned depth = printer->depth;
    const char *n = open_unrolled(printer, "n", printer->code.prefetch);

    print(printer, "here->lt_%s = %s;", walk->position,
          plus(printer, start, scaled(printer, n, walk->stride)));
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "$a_hold($H, %s);",
                      plus(printer, snippet(printer, "$n_%s", to),
                           scaled(printer, n, held_chunks(array))));
    close_to(printer, depth);
}

/* One work-item has little company here, so only its own loads can hide each other's latency. This
 * takes as many whole batches as there are, and loads each while the one before is visited. */
static void batches_print(Printer *printer, const Walk *walk) {
    const unsigned depth = printer->depth, ahead = printer->code.prefetch;
    const unsigned batch = ahead * walk->stride;
    const char *at = walk->position;
    Visit visit = walk->visit;

    print(printer, "if (%s + %u <= launch.s%u && $k_fits($H, x0)) {", at, batch, walk->axis);
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "%s $n_now[%u], $n_next[%u];",
                      chunk_type(array, chunk_bytes(array, array->run)), ahead * held_chunks(array),
                      ahead * held_chunks(array));
    origin_print(printer, "x0");
    hold_batch_print(printer, walk, at, "now");
    print(printer,
          "LT_ROLLED for (; %s + %u <= launch.s%u; %s += %u) {\n"
          "const lt_index next = %s + %u <= launch.s%u ? %s + %u : %s;",
          at, batch, walk->axis, at, batch, at, 2 * batch, walk->axis, at, batch, at);
    hold_batch_print(printer, walk, "next", "next");
    print(printer, "LT_UNROLL for (int n = 0; n < %u; n++) {\nhere->lt_%s = %s + %s;", ahead, at,
          at, scaled(printer, "n", walk->stride));
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "$A.held = $n_now + %s;", scaled(printer, "n", held_chunks(array)));
    visit.held = true;
    visit_block_print(printer, &visit);
    print(printer, "}");
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "LT_UNROLL for (int n = 0; n < %u; n++)\n    $n_now[n] = $n_next[n];",
                      ahead * held_chunks(array));
    close_to(printer, depth);
}

static bool holds_any(const Printer *printer) {
    EACH_ARRAY (printer, array)
        if (array->held)
            return true;
    return false;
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

static void segment_print(Printer *printer, const Walk *walk, bool dry) {
    const unsigned depth = printer->depth;
    Visit visit = walk->visit;

    visit.dry = dry;
    print(printer, "for (int n = 0; n < %u; n++) {\nconst lt_index %s = start + %s;",
          MAX(printer->code.prefetch, 1), walk->position, scaled(printer, "n", walk->stride));
    print(printer, "if (exists && %s < launch.s%u) {", walk->position, walk->axis);
    visit_any_print(printer, &visit);
    close_to(printer, depth);
}

/* A state that is only added to lets work-items share a walk. Each takes a segment, and runs it
 * twice: from zero to learn what it adds, and then from the sum of all that comes before. */
static void split_print(Printer *printer, const Walk *walk) {
    const unsigned split = printer->code.split, axis = walk->axis;
    const unsigned segment = MAX(printer->code.prefetch, 1) * walk->stride;
    const unsigned parts = printer->code.state_parts * walk->states;
    const char *part = type_is_float(printer->code.state_type)
                           ? element_types[printer->code.state_type].opencl_value
                           : element_types[printer->code.state_type].opencl_bits;

    print(printer,
          "const int member = get_local_id(%u), walks = lt_items() / %u * get_local_size(2);\n"
          "__local %s *shared = (__local %s *)scratch + get_local_id(2) * get_local_size(%u) + "
          "get_local_id(%u);\n"
          "%s carried[%u] = {0};",
          axis, split, part, part, !axis, !axis, part, parts);
    print(printer,
          "for (lt_index turn = %s; turn < launch.s%u; turn += %u) {\n"
          "const lt_index start = turn + member * %u;\n"
          "$k_State states[%u] = {0};\n"
          "%s *parts = (%s *)states;",
          from_origin(printer, axis, "0"), axis, split * segment, segment, walk->states, part,
          part);
    segment_print(printer, walk, true);
    print(printer,
          "LT_UNROLL for (int p = 0; p < %u; p++)\n"
          "    shared[(p * %u + member) * walks] = parts[p];\n"
          "barrier(CLK_LOCAL_MEM_FENCE);\n"
          "LT_UNROLL for (int p = 0; p < %u; p++) {\n"
          "for (int other = 0; other < %u; other++) {\n"
          "parts[p] = other == member ? carried[p] : parts[p];\n"
          "carried[p] += shared[(p * %u + other) * walks];\n"
          "}\n}\n"
          "barrier(CLK_LOCAL_MEM_FENCE);",
          parts, split, parts, split, split);
    segment_print(printer, walk, false);
    print(printer, "}");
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
