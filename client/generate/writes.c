/* lt_write for one array. The body writes to private memory, `own`. When it returns that is stored,
 * or collected into the block's runs, which are stored once, so that no store can alias a load. */
#include "client/generate/printer.h"

static unsigned stored_channels(const Array *array) {
    return array->planes * array->code.step;
}

static void write_print(const Array *array) {
    Printer *printer = array->printer;
    const unsigned *pixels = array->per_point;
    const char *pixel = plus(printer, scaled(printer, pixels[1] > 1 ? "dy" : "0", pixels[0]),
                             pixels[0] > 1 ? "dx" : "0");
    const char *element = plus(printer, scaled(printer, pixel, stored_channels(array)), "c");

    print_for(array,
              "lt_inline void $a_write($P, lt_uindex c, lt_uindex dx, lt_uindex dy, $v value) {\n"
              "%s"
              "if (c < %u && dx < %u && dy < %u)\n"
              "    $A.own[%s] = %s%s;\n}\n",
              array->shared ? "c -= here->lt_channel0;\n" : "", array->code.channels, pixels[0],
              pixels[1], element, encoded(array, "value"),
              array_is_marked(array) ? ", $A.own_marks[c] = 1" : "");
}

static void begin_print(const Array *array) {
    Printer *printer = array->printer;

    print_for(array, "lt_inline void $a_begin($P) {");
    const char *n =
        open_unrolled(printer, "n", block_pixels(array->per_point) * stored_channels(array));
    print_for(array, "$A.own[%s] = 0;", n);
    if (array_is_marked(array))
        print_for(array, "$A.own_marks[%s] = 0;", n);
    close_to(printer, 1);
    if (array_is_read(array)) {
        if (printer->kernel->form == FORM_GROUP)
            print_for(array, "if (here->lt_exists) {");
        const char *c = open_unrolled(printer, "c", array->code.channels);
        print_for(array, "$A.own[%s] = $a_fetch_near($H, %s, 0, 0, 0, 0);", c, c);
    }
    close_to(printer, 0);
    print(printer, "%s", "");
}

typedef struct {
    const char *plane, *dx, *dy;
    const char *from; /* its elements in `own` */
} OwnPixel;

static OwnPixel own_pixels_open(const Array *array) {
    Printer *printer = array->printer;
    OwnPixel own;

    own.dy = open_unrolled(printer, "dy", array->per_point[1]);
    own.plane = open_unrolled(printer, "plane", array->planes);
    own.dx = open_unrolled(printer, "dx", array->per_point[0]);
    const char *pixel = plus(printer, scaled(printer, own.dy, array->per_point[0]), own.dx);
    own.from = plus(printer, "$A.own",
                    plus(printer, scaled(printer, pixel, stored_channels(array)),
                         scaled(printer, own.plane, array->code.step)));
    return own;
}

static const char *texel_of(const Array *array, unsigned components) {
    return snippet(array->printer, "(uint4)(from[0], %s, %s)", components > 1 ? "from[1]" : "0",
                   components > 2 ? "from[2], from[3]" : "0, 0");
}

/* A packed texel collects its four pixels, and goes out with the last. */
static void packed_pixel_print(const Array *array, const OwnPixel *own) {
    print_for(array,
              "uint4 *texel = $A.texels + %s;\n"
              "*texel = select(*texel, (uint4)(*(%s)), (int4)(0, 1, 2, 3) == (int4)((int)x & 3));\n"
              "if ((x & 3) == 3 || x == $A.lt_width - 1)\n"
              "    $a_store_texel($H, %s, x >> 2, 0, 0, 0, *texel);",
              own->plane, own->from, own->plane);
}

/* `marks` is where those of the elements start. Padding has none. */
static void marked_store_print(const Array *array, const char *address, const char *from,
                               const char *marks, unsigned pixels) {
    const unsigned elements = MAX(pixels, 1) * array->code.step, depth = array->printer->depth;

    print_for(array,
              "const $b *marks = %s;\n$b all_marked = 1;\n"
              "LT_UNROLL for (int n = 0; n < %u; n++)\n"
              "    all_marked &= marks[n]%s;\n"
              "if (all_marked) {",
              marks, elements, array->code.step > array->code.group ? " | (n % 4 == 3)" : "");
    chunks_store_print(array, address, from, pixels);
    print_for(array,
              "} else {\n__global $b *to = (__global $b *)%s;\n"
              "%s for (int n = 0; n < %u; n++)\n"
              "    if (marks[n])\n"
              "        to[n] = (%s)[n];",
              address,
              array->printer->code.loop && pixels
                  ? "LT_HINT(\"clang loop vectorize(enable) unroll(disable)\")"
                  : "LT_UNROLL",
              elements, from);
    close_to(array->printer, depth);
}

static void store_pixel_print(const Array *array) {
    Printer *printer = array->printer;

    print_for(array, "lt_inline void $a_store_pixel($P) {");
    const OwnPixel own = own_pixels_open(array);
    print_for(array, "const lt_index x = %s, y = %s;",
              plus(printer, scaled(printer, "here->lt_x0", array->per_point[0]), own.dx),
              plus(printer, scaled(printer, "here->lt_y0", array->per_point[1]), own.dy));
    if (block_pixels(array->per_point) > 1)
        print_for(array, "if (x < $A.lt_width && y < $A.lt_height) {");
    const char *place = snippet(printer, "$H, %s, x, y, here->lt_z0, here->lt_w0", own.plane);
    if (array_is_marked(array))
        marked_store_print(
            array, snippet(printer, "$a_address(%s)", place), own.from,
            plus(printer, "$A.own_marks", scaled(printer, own.plane, array->code.step)), 0);
    else if (array_is_buffer(array))
        chunks_store_print(array, snippet(printer, "$a_address(%s)", place), own.from, 0);
    else if (array->code.packed)
        packed_pixel_print(array, &own);
    else
        print_for(array, "const $b *from = %s;\n$a_store_texel(%s, %s);", own.from, place,
                  texel_of(array, array->code.step));
    close_to(printer, 0);
    print(printer, "%s", "");
}

static void collect_print(const Array *array) {
    Printer *printer = array->printer;
    const char *along = array->along == AXIS_X ? "i" : "j";

    print_for(array, "lt_inline void $a_collect($P) {");
    const OwnPixel own = own_pixels_open(array);
    print_for(array, "const $b *from = %s;", own.from);
    print_for(array, "const $o i = %s, j = %s;",
              plus(printer, scaled(printer, "($o)here->lt_i", array->per_point[0]), own.dx),
              plus(printer, scaled(printer, "here->lt_j", array->per_point[1]), own.dy));

    /* The runs of one line follow each other. */
    const char *line[3] = {"i", "j", "here->lt_k"};
    line[array->along] = "0";
    const char *start = scaled(printer, run_number(array, own.plane, line), array->run);
    print_for(array, "const $o first = %s;",
              scaled(printer, plus(printer, start, along), array->code.step));
    const char *n = open_unrolled(printer, "n", array->code.step);
    print_for(array, "$A.block[%s] = from[%s];", plus(printer, "first", n), n);
    if (array_is_marked(array))
        print_for(array, "$A.block_marks[%s] = $A.own_marks[%s];", plus(printer, "first", n),
                  plus(printer, scaled(printer, own.plane, array->code.step), n));
    close_to(printer, 0);
    print(printer, "%s", "");
}

static void store_texels_print(const Array *array, const char *from) {
    Printer *printer = array->printer;
    const unsigned pixels = array->code.packed ? 4 : 1, components = array->code.step * pixels;

    print_for(array, "const $b *run = %s;", from);
    const char *n = open_unrolled(printer, "n", array->run / pixels);
    print_for(array,
              "const $b *from = %s;\n"
              "$a_store_texel($H, at_plane, %s, at_y, at_z, at_w, %s);",
              plus(printer, "run", scaled(printer, n, components)),
              plus(printer, array->code.packed ? "(at_x >> 2)" : "at_x", n),
              texel_of(array, components));
}

static void store_block_print(const Array *array) {
    Printer *printer = array->printer;
    const char *place, *number;

    print_for(array, "lt_inline void $a_store_run($P, int at_plane, $o at_x, $o at_y, "
                     "$o at_z, $o at_w, int number) {");
    const char *first = scaled(printer, "number", array->run * array->code.step);
    const char *from = plus(printer, "$A.block", first);
    const char *address = "$a_address($H, at_plane, at_x, at_y, at_z, at_w)";
    if (array_is_marked(array))
        marked_store_print(array, address, from, plus(printer, "$A.block_marks", first),
                           array->run);
    else if (array_is_buffer(array))
        chunks_store_print(array, address, from, array->run);
    else
        store_texels_print(array, from);
    close_to(printer, 0);

    print_for(array, "\nlt_inline void $a_store_block($P) {");
    runs_open(array, &place, &number);
    print_for(array, "$a_store_run($H, %s, %s);", place, number);
    close_to(printer, 0);
    print(printer, "%s", "");
}

void writes_print(const Array *array) {
    write_print(array);
    begin_print(array);
    store_pixel_print(array);
    if (has_block_path(array->printer)) {
        collect_print(array);
        store_block_print(array);
    }
}
