/* The local tile of an LT_IN_TILED or LT_IN_TRANSPOSED array. It holds what reads would give, so
 * its halo already has the border's pixels. */
#include "client/generate/printer.h"

void tile_element_print(const Array *array) {
    Printer *printer = array->printer;
    const Order order = printer->code.tile_order;
    const unsigned step = order == ORDER_PLANAR   ? 1
                          : order == ORDER_PADDED ? 4
                                                  : array->code.channels;

    print_for(array,
              "lt_inline __local $b *$a_tile($P, int c, int x, $o skip, $o y) {\n"
              "return (__local $b *)here->scratch + (y * here->tile_pitch + %s%s) + (%s%s);\n"
              "}\n",
              scaled(printer, "x", step), order == ORDER_PLANAR ? " + c * here->tile_plane" : "",
              scaled(printer, "skip", step), order == ORDER_PLANAR ? "" : " + c");
}

static void stage_pixel_print(const Array *array, const char *column, const char *x) {
    Printer *printer = array->printer;
    const unsigned depth = printer->depth;
    const char *c = open_unrolled(printer, "c", array->code.channels);

    print_for(array, "*$a_tile($H, %s, %s, 0, row) = $a_fetch($H, %s, %s, top + row, z, w);", c,
              column, c, x);
    close_to(printer, depth);
}

static bool stages_runs(const Array *array) {
    const unsigned width = array->printer->code.block[AXIS_X];

    return array_is_buffer(array) && width > 1 && array->code.run_axis == AXIS_X &&
           array->code.tile[AXIS_X] % width == 0;
}

static void stage_run_print(const Array *array) {
    Printer *printer = array->printer;
    const unsigned width = printer->code.block[AXIS_X], channels = array->code.channels;
    const char *aligned = runs_aligned(array, width), *border = border_functions(array);

    print_for(
        array,
        "const lt_index y = %s(top + row, $A.lt_height);\n"
        "const lt_index at_z = %s(z, $A.lt_depth), at_w = %s(w, $A.lt_count);\n"
        "if (left + i + %u <= $A.lt_width && left %% %u == 0%s%s%s) {",
        border, border, border, width, width, aligned ? " && " : "", aligned ? aligned : "",
        array->declared->border == BORDER_CONSTANT
            ? " && (lt_uindex)(top + row) < $A.lt_height && z < $A.lt_depth && w < $A.lt_count"
            : "");
    print_for(array,
              "$b loaded[%u];\n"
              "LT_UNROLL for (int e = 0; e < %u; e++)\n"
              "    loaded[e] = $a_load_run($H, e %% %u, left + i, y, at_z, at_w, e / %u);\n"
              "LT_UNROLL for (int e = 0; e < %u; e++)\n"
              "    *$a_tile($H, e %% %u, i, %u + e / %u, row) = loaded[e];\n"
              "} else {",
              width * channels, width * channels, channels, channels, width * channels, channels,
              array->parameter->halo[0], channels);
}

/* The group loads its region vector by vector, and then the halo's columns. */
void tile_stage_print(const Array *array) {
    Printer *printer = array->printer;
    const unsigned width = printer->code.block[AXIS_X], *halo = array->parameter->halo;
    const bool swap = array->transposed;

    print_for(array, "lt_inline void $a_stage($P, int across, int down) {");
    print_for(array, "const uint vectors = (%s + %u) / %u, rows = %s + %u;",
              swap ? "down" : "across", width - 1, width, swap ? "across" : "down", 2 * halo[1]);
    print_for(array, "const lt_index left = here->tile_%s0, top = here->tile_%s0 - %u;",
              axis_names[swap], axis_names[!swap], halo[1]);
    print_for(array, "const lt_index z = %s, w = %s;", array->code.rank > 2 ? "here->lt_z0" : "0",
              array->code.rank > 3 ? "here->lt_w0" : "0");
    print_for(array,
              "for (uint n = lt_item(); n < rows * vectors; n += lt_items()) {\n"
              "const int row = n / vectors, i = n %% vectors * %u;",
              width);
    if (stages_runs(array))
        stage_run_print(array);
    print_for(array, "LT_ROLLED for (int j = i; j < i + %u; j++) {", width);
    stage_pixel_print(array, snippet(printer, "%u + j", halo[0]), "left + j");
    close_to(printer, 1);
    if (halo[0] > 0) {
        print_for(array,
                  "for (uint n = lt_item(); n < rows * %u; n += lt_items()) {\n"
                  "const int row = n / %u, side = n %% %u, j = side < %u ? side : side + across;",
                  2 * halo[0], 2 * halo[0], 2 * halo[0], halo[0]);
        stage_pixel_print(array, "j", snippet(printer, "left - %u + j", halo[0]));
        close_to(printer, 1);
    }
    print_for(array, "barrier(CLK_LOCAL_MEM_FENCE);\n}\n");
}
