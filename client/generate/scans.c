/* Row and column kernels, which visit their pixels in order and carry a state. */
#include "client/generate/printer.h"

typedef struct {
    unsigned axis;        /* that is walked */
    const char *position; /* x0 or y0 */
    unsigned stride;      /* from one block to the next */
    unsigned states;
    Visit visit;
} Walk;

/* A batch is so many blocks, which arrays load at once. Each has room for this one and the next. */
static unsigned batch_blocks(const Printer *printer) {
    return MAX(printer->code.prefetch, 1);
}

static void batches_declare(Printer *printer) {
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "%s $n_now[%u], $n_next[%u] = {0};",
                      chunk_type(array, chunk_bytes(array, array->run)),
                      batch_blocks(printer) * held_chunks(array),
                      batch_blocks(printer) * held_chunks(array));
}

static const char *batch_open(Printer *printer, const Walk *walk, const char *start) {
    const char *n = open_unrolled(printer, "n", batch_blocks(printer));
    const char *at = plus(printer, start, scaled(printer, n, walk->stride));

    print(printer, "$k_move(here, %s, %s, z0);", walk->axis == AXIS_X ? at : "x0",
          walk->axis == AXIS_Y ? at : "y0");
    return n;
}

static void batch_load_print(Printer *printer, const Walk *walk, const char *start) {
    const unsigned depth = printer->depth;
    const char *n = batch_open(printer, walk, start);

    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "$a_hold($H, %s);",
                      plus(printer, "$n_next", scaled(printer, n, held_chunks(array))));
    close_to(printer, depth);
}

static void batch_advance_print(Printer *printer) {
    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "LT_UNROLL for (int n = 0; n < %u; n++)\n    $n_now[n] = $n_next[n];",
                      batch_blocks(printer) * held_chunks(array));
}

static void batch_visit_print(Printer *printer, const Walk *walk, const char *start, bool dry) {
    const unsigned depth = printer->depth;
    const char *n = batch_open(printer, walk, start);
    Visit visit = walk->visit;

    EACH_ARRAY (printer, array)
        if (array->held)
            print_for(array, "$A.held = %s;",
                      plus(printer, "$n_now", scaled(printer, n, held_chunks(array))));
    visit.held = true;
    visit.dry = dry;
    visit_block_print(printer, &visit);
    close_to(printer, depth);
}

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
    batch_visit_print(printer, walk, at, false);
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

/* Whether a member's batch from that start can go by whole blocks. */
static const char *batch_is_whole(Printer *printer, const Walk *walk, const char *start) {
    const char *begun =
        printer->code.region ? snippet(printer, " && %s >= region.s%u", start, walk->axis) : "";

    return snippet(printer, "aligned && %s + %u <= launch.s%u%s", start,
                   batch_blocks(printer) * walk->stride, walk->axis, begun);
}

static void share_print(Printer *printer, const Walk *walk, bool dry) {
    const unsigned depth = printer->depth, axis = walk->axis;
    Visit visit = walk->visit;

    if (has_block_path(printer)) {
        print(printer, "if (%s) {", batch_is_whole(printer, walk, "start"));
        batch_visit_print(printer, walk, "start", dry);
    }
    print(printer,
          "%sif (exists) {\n"
          "LT_ROLLED for (lt_index %s = lt_most(start, %s); %s < lt_least(start + %u, launch.s%u); "
          "%s++) {",
          has_block_path(printer) ? "} else " : "", walk->position, domain_begin(printer, axis),
          walk->position, batch_blocks(printer) * walk->stride, axis, walk->position);
    visit.dry = dry;
    if (visit.per_lane)
        visit_lanes_print(printer, &visit);
    else
        visit_pixel_print(printer, &visit, "x0", "y0", "z0");
    close_to(printer, depth);
}

/* A chain is one part of one walk's state, as each member has it. One work-item turns a chain into
 * the sums of all that comes before each member, and carries the total to the next turn. */
static void exchange_print(Printer *printer, const char *part, unsigned parts) {
    const unsigned split = printer->code.split;

    print(printer,
          "LT_UNROLL for (int p = 0; p < %u; p++)\n"
          "    own[p * walks] = parts[p];\n"
          "barrier(CLK_LOCAL_MEM_FENCE);\n"
          "LT_UNROLL for (int n = 0; n < %u; n++) {\n"
          "const int chain = item + n * walks * %u;\n"
          "if (chain < walks * %u) {\n"
          "%s added[%u];\n"
          "LT_UNROLL for (int m = 0; m < %u; m++)\n"
          "    added[m] = shared[m * pitch + chain];\n"
          "LT_UNROLL for (int m = 0; m < %u; m++)\n"
          "    shared[m * pitch + chain] = carried[n], carried[n] += added[m];\n"
          "}\n}\n"
          "barrier(CLK_LOCAL_MEM_FENCE);\n"
          "LT_UNROLL for (int p = 0; p < %u; p++)\n"
          "    parts[p] = own[p * walks];",
          parts, (unsigned)divide_up(parts, split), split, parts, part, split, split, split, parts);
}

/* A state that is only added to lets work-items share a walk. Each member takes a batch, and runs
 * it twice: from zero to learn what it adds, and then from the sum of all that comes before. */
static void split_print(Printer *printer, const Walk *walk) {
    const unsigned split = printer->code.split, axis = walk->axis;
    const unsigned batch = batch_blocks(printer) * walk->stride;
    const unsigned parts = printer->code.state_parts * walk->states;
    const TypeInfo *type = &element_types[printer->code.state_type];
    const char *part = type->kind == NUMBER_FLOAT ? type->opencl_value : type->opencl_bits;

    print(printer,
          "const int member = get_local_id(%u), item = get_local_id(2) * lt_items() + lt_item();\n"
          "const int walks = get_local_size(%u) * get_local_size(2), pitch = walks * %u | 1;\n"
          "__local %s *shared = (__local %s *)scratch;\n"
          "__local %s *own = shared + member * pitch + get_local_id(2) * get_local_size(%u) + "
          "get_local_id(%u);\n"
          "%s carried[%u] = {0};\n"
          "lt_index start = %s;",
          axis, !axis, parts, part, part, part, !axis, !axis, part,
          (unsigned)divide_up(parts, split),
          from_origin(printer, axis, scaled(printer, "member", batch)));
    if (has_block_path(printer))
        print(printer, "const bool aligned = exists && %s;",
              axis == AXIS_Y ? block_fits(printer) : "$k_fits($H, 0)");
    if (holds_any(printer)) {
        batches_declare(printer);
        print(printer, "if (%s) {", batch_is_whole(printer, walk, "start"));
        batch_load_print(printer, walk, "start");
        print(printer, "}");
    }
    print(printer,
          "LT_ROLLED for (lt_index turn = %s; turn < launch.s%u; turn += %u) {\n"
          "const lt_index next = start + %u;\n"
          "$k_State states[%u] = {0};\n"
          "%s *parts = (%s *)states;",
          from_origin(printer, axis, "0"), axis, split * batch, split * batch, walk->states, part,
          part);
    if (holds_any(printer)) {
        batch_advance_print(printer);
        print(printer, "if (%s) {", batch_is_whole(printer, walk, "next"));
        batch_load_print(printer, walk, "next");
        print(printer, "}");
    }
    share_print(printer, walk, true);
    exchange_print(printer, part, parts);
    share_print(printer, walk, false);
    print(printer, "start = next;\n}");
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
