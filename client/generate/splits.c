/* Walks that several work-items share. In each turn these *members* take adjacent batches, so that
 * their loads and stores lie side by side. */
#include "client/generate/scans.h"

const char *batch_is_whole(Printer *printer, const Walk *walk, const char *start) {
    const char *begun =
        printer->code.region ? snippet(printer, " && %s >= region.s%u", start, walk->axis) : "";

    return snippet(printer, "aligned && %s + %u <= launch.s%u%s", start,
                   batch_blocks(printer) * walk->stride, walk->axis, begun);
}

void batch_pixels_print(Printer *printer, const Walk *walk, Visit visit) {
    const unsigned depth = printer->depth, axis = walk->axis;

    print(printer,
          "LT_ROLLED for (lt_index %s = lt_most(start, %s); %s < lt_least(start + %u, launch.s%u); "
          "%s++) {",
          walk->position, domain_begin(printer, axis), walk->position,
          batch_blocks(printer) * walk->stride, axis, walk->position);
    if (visit.per_lane)
        visit_lanes_print(printer, &visit);
    else
        visit_pixel_print(printer, &visit, "x0", "y0", "z0");
    close_to(printer, depth);
}

static void own_batch_print(Printer *printer, const Walk *walk, Visit visit) {
    if (has_block_path(printer)) {
        print(printer, "if (%s) {", batch_is_whole(printer, walk, "start"));
        batch_visit_print(printer, walk, "start", visit);
    }
    print(printer, "%sif (exists) {", has_block_path(printer) ? "} else " : "");
    batch_pixels_print(printer, walk, visit);
    print(printer, "}");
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

static void ahead_print(Printer *printer, const Walk *walk, const char *start) {
    print(printer, "if (%s) {", batch_is_whole(printer, walk, start));
    batch_load_print(printer, walk, start);
    print(printer, "}");
}

/* Opens the loop of turns, in which the member's batch begins at `start` and has been loaded. */
static void turns_open(Printer *printer, const Walk *walk) {
    const unsigned axis = walk->axis, batch = batch_blocks(printer) * walk->stride;
    const unsigned turn = printer->code.split * batch;

    print(printer, "lt_index start = %s;",
          from_origin(printer, axis, scaled(printer, "member", batch)));

    if (holds_any(printer)) {
        batches_declare(printer);
        ahead_print(printer, walk, "start");
    }
    print(printer,
          "LT_ROLLED for (lt_index turn = %s; turn < launch.s%u; turn += %u, start += %u) {",
          from_origin(printer, axis, "0"), axis, turn, turn);
    if (holds_any(printer)) {
        print(printer, "const lt_index next = start + %u;", turn);
        batch_advance_print(printer);
        ahead_print(printer, walk, "next");
    }
}

/* With a state that is only added to, all members work at once. Each runs its batch twice: from
 * zero to learn what it adds, and then from the sum of all that comes before. */
static void sums_print(Printer *printer, const Walk *walk) {
    const unsigned across = !walk->axis, parts = printer->code.state_parts * walk->states;
    const TypeInfo *type = &element_types[printer->code.state_type];
    const char *part = type->kind == NUMBER_FLOAT ? type->opencl_value : type->opencl_bits;
    Visit dry = walk->visit;

    print(printer,
          "const int item = get_local_id(2) * lt_items() + lt_item();\n"
          "const int walks = get_local_size(%u) * get_local_size(2), pitch = walks * %u | 1;\n"
          "__local %s *shared = (__local %s *)scratch, *own = shared + member * pitch + walk;\n"
          "%s carried[%u] = {0};",
          across, parts, part, part, part, (unsigned)divide_up(parts, printer->code.split));
    turns_open(printer, walk);
    print(printer, "$k_State states[%u] = {0};\n%s *parts = (%s *)states;", walk->states, part,
          part);
    dry.dry = true;
    own_batch_print(printer, walk, dry);
    exchange_print(printer, part, parts);
    own_batch_print(printer, walk, walk->visit);
    print(printer, "}");
}

/* In a relay down columns the state is handed from member to member, so the body sees its pixels in
 * order. Only the arithmetic waits for its turn: all load before it and store after it. */
static void baton_print(Printer *printer, const Walk *walk) {
    const unsigned split = printer->code.split;
    Visit visit = walk->visit;

    print(printer,
          "typedef struct { $k_State states[%u]; } Baton;\n"
          "__local Baton batons[%u];\n"
          "if (member == 0) {\nconst Baton zero = {0};\nbatons[walk] = zero;\n}",
          walk->states, MAX_RELAY_ITEMS / split);
    turns_open(printer, walk);
    if (has_block_path(printer))
        batch_results_declare(printer);
    print(printer,
          "LT_ROLLED for (int leg = 0; leg < %u; leg++) {\n"
          "if (leg == member) {\n"
          "Baton baton = batons[walk];\n"
          "$k_State *const states = baton.states;",
          split);
    visit.unstored = true;
    own_batch_print(printer, walk, visit);
    print(printer, "batons[walk] = baton;\n}\nbarrier(CLK_LOCAL_MEM_FENCE);\n}");
    if (has_block_path(printer)) {
        print(printer, "if (%s) {", batch_is_whole(printer, walk, "start"));
        EACH_ARRAY (printer, array)
            if (array_is_written(array))
                batch_store_print(array, walk, "start");
        print(printer, "}");
    }
    print(printer, "}");
}

void split_print(Printer *printer, const Walk *walk) {
    print(printer,
          "const int member = get_local_id(%u);\n"
          "const int walk = get_local_id(2) * get_local_size(%u) + get_local_id(%u);",
          walk->axis, !walk->axis, !walk->axis);
    if (has_block_path(printer))
        print(printer, "const bool aligned = exists && %s;",
              walk->axis == AXIS_Y ? block_fits(printer) : "$k_fits($H, 0)");
    if (!printer->code.relay)
        sums_print(printer, walk);
    else if (walk->axis == AXIS_Y)
        baton_print(printer, walk);
    else
        shelves_print(printer, walk);
}
