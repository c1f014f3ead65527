/* The walks for CPUs. Where a GPU runs a work-group, one work-item covers the same pixels with
 * loops that the compiler vectorises. Nothing is paid per vector, no alignment is needed, and a
 * driver that compiles for each work-group size compiles once. */
#include "client/generate/printer.h"

/* Only a kernel that leaves no other trace than its outputs may visit a pixel twice. */
static bool may_repeat(const Printer *printer) {
    EACH_ARRAY (printer, array)
        if (parameter_is_written(array->parameter) && array->parameter->kind != PARAMETER_OUT)
            return false;
    return printer->kernel->form != FORM_COLUMN;
}

static void scout_print(Printer *printer) {
    print(printer, "{\n/* Learns how far aside the body reads. */\n"
                   "const int path = LT_PATH_DRY;\n$k_State states[1] = {0};");
    visit_pixel_print(printer, &(Visit){.state = "states", .dry = true}, "first",
                      printer->code.region ? "lt_most(top, region.s1)" : "top",
                      printer->code.region ? "lt_most(z0, region.s2)" : "z0");
    print(printer, "}");
}

/* Visits the blocks at y0 from one x to another: whole away from a row's ends, else by pixels. If
 * it may, the last block steps back instead of leaving a remainder. */
static void stretch_print(Printer *printer, const char *from, const char *to, bool has_states) {
    const unsigned depth = printer->depth, width = printer->code.block[AXIS_X];
    Visit visit = {.state = has_states ? "states + (x0 - strip)" : NULL, .per_lane = has_states};

    origin_print(printer, from);
    print(printer,
          "const lt_index edge = launch.s0 - reach - !$k_fits($H, launch.s0);\n"
          "const lt_index inner = %s ? lt_least(%s, edge) : 0, last = inner - %u;\n"
          "LT_SCALAR_LOOP for (lt_index next = %s; next < %s;) {\n"
          "if (next >= reach && next <= last) {\n"
          "LT_SCALAR_LOOP do {\n"
          "const lt_index x0 = next;",
          block_fits(printer), to, width, from, to);
    origin_print(printer, "x0");
    visit_block_print(printer, &visit);
    print(printer, "next += %u;\n} while (next <= last);", width);
    if (may_repeat(printer))
        print(printer, "next = next < inner ? last : next;");
    print(printer, "} else {\nconst lt_index x0 = next++;");
    const char *z = open_pixels(printer, AXIS_Z), *y = open_pixels(printer, AXIS_Y);
    visit_pixel_print(printer, &visit, "x0", y, z);
    close_to(printer, depth);
}

/* Many columns advance together, so that memory is read along its rows. Mesa takes most of a minute
 * to compile that many states. */
static void columns_print(Printer *printer) {
    print(printer,
          "enum { size = LT_TAKES_HINTS ? sizeof($k_State) : 1024 };\n"
          "enum { columns = size > 512 ? %u : size > 32 ? 64 : 1024 };\n"
          "for (lt_index strip = first; strip < right; strip += columns) {\n"
          "const lt_index strip_end = lt_least(strip + columns, right);\n"
          "$k_State states[columns] = {0};\n"
          "LT_SCALAR_LOOP for (lt_index y0 = top; y0 < launch.s1; y0++) {",
          printer->code.block[AXIS_X]);
    stretch_print(printer, "strip", "strip_end", true);
}

void loop_walk_print(Printer *printer) {
    const unsigned depth = printer->depth, *block = printer->code.block;

    print(printer, "const int across = %s, down = %s;",
          scaled(printer, "(int)launch.s7", block[AXIS_X]),
          scaled(printer, "(int)launch.s4", block[AXIS_Y]));
    print(printer, "const lt_index left = %s, top = %s;",
          from_origin(printer, AXIS_X, "(lt_index)get_global_id(0) * across"),
          from_origin(printer, AXIS_Y, "(lt_index)get_global_id(1) * down"));
    print(printer,
          "const lt_index first = %s, right = lt_least(left + across, launch.s0);\n"
          "if (!(first < right && top < launch.s1%s))\n    return;",
          printer->code.region ? "lt_most(left, region.s0)" : "left", and_slab_exists(printer));
    group_start_print(printer, "across", "down");
    scout_print(printer);
    if (printer->kernel->form == FORM_COLUMN) {
        columns_print(printer);
    } else {
        print(printer,
              "LT_SCALAR_LOOP for (lt_index y0 = top; y0 < lt_least(top + down, launch.s1); y0 += "
              "%u) {",
              block[AXIS_Y]);
        stretch_print(printer, "first", "right", false);
    }
    close_to(printer, depth);
    group_finish_print(printer);
}
