/* Where an array's elements lie, and the loads and stores of one pixel or run. Elements travel as
 * unsigned bits, so that no layout changes a float. */
#include "client/generate/printer.h"

#include <string.h>

#define POSITION "$o x, $o y, $o z, $o w"

const char *extent_of(unsigned own) {
    return (const char *[]){"$A.lt_width", "$A.lt_height", "$A.lt_depth", "$A.lt_count"}[own];
}

const char *image_type(const Array *array) {
    static const char *const types[][2] = {
        {"__read_only image2d_t", "__read_only image1d_buffer_t"},
        {"__write_only image2d_t", "__write_only image1d_buffer_t"},
        {"__read_write image2d_t", "__read_write image1d_buffer_t"}};

    return types[array->code.read_write ? 2 : array_is_written(array)]
                [array->code.memory == MEMORY_LINEAR];
}

const char *chunk_type(const Array *array, unsigned bytes) {
    if (bytes == array->type->bytes)
        return array->type->opencl_bits;
    if (array->type->bytes == 8)
        return "ulong2";
    return bytes == 2 ? "ushort" : bytes == 4 ? "uint" : bytes == 8 ? "uint2" : "uint4";
}

/* Each read loads its whole chunk and picks one element. The compiler merges the repeated loads. */
const char *chunk_element(const Array *array, unsigned bytes, const char *chunks,
                          const char *element) {
    Printer *printer = array->printer;
    const unsigned size = array->type->bytes, count = bytes / size;

    if (count == 1)
        return snippet(printer, "%s[%s]", chunks, element);
    const char *chunk = snippet(printer, "%s[%s >> %d]", chunks, element, __builtin_ctz(count));
    if (size > 1 || printer->code.unpack == UNPACK_SHIFT)
        return snippet(printer, "($b)lt_pick_%s(%s, %s)", chunk_type(array, bytes), chunk,
                       scaled(printer, snippet(printer, "(%s & %u)", element, count - 1), size));
    return snippet(printer, "($b)lt_%s(lt_pick_%s(%s, %s & %u), %s & %u)",
                   printer->code.unpack == UNPACK_VECTOR ? "component" : "permuted",
                   chunk_type(array, bytes), chunk, element, (count - 1) & ~3U, element,
                   (count - 1) & 3);
}

/* The layout's index map, with its channels as planes and all that depends on the size by name. An
 * image's map leaves out x, and counts rows or texels. */
static void offset_add(const Array *array, Text *text) {
    static const char *const strides[] = {"$A.x_stride", "$A.y_stride", "$A.z_stride",
                                          "$A.w_stride"};
    static const char *const tile_strides[] = {"$A.x_tile_stride", "$A.y_tile_stride"};
    AxisNames names[N_AXES] = {0};
    IndexMap map = {0};

    for (unsigned axis = !array_is_buffer(array); axis < array->code.rank; axis++) {
        names[axis] = (AxisNames){axis_names[axis], strides[axis], NULL};
        if (axis <= AXIS_Y) {
            map.axes[axis].block = array->code.tile[axis];
            names[axis].block_stride = tile_strides[axis];
        }
        if (axis == array->code.run_axis) {
            map.axes[axis].stride = (uint64_t)array->pixel_step * array->type->bytes;
            names[axis].stride = NULL;
        }
    }
    if (array->planes > 1)
        names[CHANNEL_AXIS] = (AxisNames){"($o)plane", "$A.plane_stride", NULL};
    index_map_print(text, &map, names);
}

static void address_print(const Array *array) {
    const char *constant = parameter_is_written(array->parameter) ? "" : "const ";
    CLEANUP(text_clear) Text offset = {0};

    offset_add(array, &offset);
    array->printer->text->failed |= offset.failed;
    if (offset.failed)
        return;
    if (array_is_buffer(array)) {
        print_for(array,
                  "lt_inline %s__global uchar *$a_address($P, int plane, " POSITION ") {\n"
                  "return $A.memory + (%s);\n}\n",
                  constant, offset.bytes);
        return;
    }
    print_for(array, "lt_inline %s $a_texel($P, int plane, " POSITION ") {",
              array->code.memory == MEMORY_LINEAR ? "int" : "int2");
    print_for(array, "const $o start = %s;", offset.bytes);
    if (array->code.memory == MEMORY_IMAGE)
        print_for(array, "return (int2)((int)x, (int)start);");
    else if (array->code.memory == MEMORY_LINEAR)
        print_for(array, "return (int)(start + x);");
    else
        print_for(array, "const int fold = (int)$A.y_stride; /* log2 of the image's width */\n"
                         "return (int2)((int)(start + x) & ((1 << fold) - 1), "
                         "(int)((start + x) >> fold));");
    print_for(array, "}\n");
}

/* The value of a normalised texel that is all ones, or all but the sign. */
static unsigned texel_scale(const Array *array) {
    return (1U << (8 * array->type->bytes - (array->code.texels == TEXELS_SNORM))) - 1;
}

static void texel_load_print(const Array *array) {
    const char *texel = array->code.packed ? "(x >> 2) + (i >> 2)" : "x + i";
    const char *component = array->code.packed ? "i & 3" : array->code.group > 1 ? "c" : "0";

    print_for(array, "const %s at = $a_texel($H, c, %s, y, z, w);",
              array->code.memory == MEMORY_LINEAR ? "int" : "int2", texel);
    if (array->code.texels == TEXELS_UNSIGNED)
        print_for(array, "const uint4 texel = read_imageui($a_image, at);");
    else if (array->code.texels == TEXELS_SIGNED)
        print_for(array, "const uint4 texel = as_uint4(read_imagei($a_image, at));");
    else if (array->code.texels == TEXELS_FLOAT)
        print_for(array, "const uint4 texel = as_uint4(read_imagef($a_image, at));");
    else
        print_for(array,
                  "const uint4 texel = as_uint4(convert_int4_rte(read_imagef($a_image, at) * %u));",
                  texel_scale(array));
    print_for(array,
              array->code.type == TYPE_F16 && array->code.texels == TEXELS_FLOAT
                  ? "return lt_to_half(as_float(lt_pick_uint4(texel, (%s) * 4)));"
                  : "return ($b)lt_pick_uint4(texel, (%s) * 4);",
              component);
}

static void buffer_load_print(const Array *array, unsigned chunk, bool in_run) {
    Printer *printer = array->printer;
    const unsigned group = array->code.group, share = printer->code.share;
    const char *plane = array->planes == 1 ? "0"
                        : group == 1       ? "c"
                                           : snippet(printer, "c / %u", group);
    const char *channel = group == 1           ? "0"
                          : array->planes == 1 ? "c"
                                               : snippet(printer, "c %% %u", group);
    const char *skipped = "0";

    if (array_counts_from_share(array)) {
        const unsigned unit = MIN(group, share);

        print_for(array, "const uint first = here->lt_channel0 + (c & -%u);", unit);
        plane = array->planes == 1 ? "0" : snippet(printer, "first / %u", group);
        channel = snippet(printer, "(c & %u)", unit - 1);
        if (group > unit) {
            skipped = scaled(printer,
                             array->planes == 1 ? "first" : snippet(printer, "first %% %u", group),
                             array->type->bytes);
            chunk = MIN(chunk, unit * array->type->bytes);
        }
    }
    const char *address =
        plus(printer, snippet(printer, "$a_address($H, %s, x, y, z, w)", plane), skipped);
    const char *type = chunk_type(array, chunk);
    print_for(array, "const __global %s *chunks = (const __global %s *)(%s);", type, type, address);
    print_for(array, "const int element = %s;",
              plus(printer, scaled(printer, in_run ? "i" : "0", array->code.step), channel));
    print_for(array, "return %s;", chunk_element(array, chunk, "chunks", "element"));
}

static void loads_print(const Array *array) {
    const unsigned width = array->printer->code.block[AXIS_X];

    if (!array_is_buffer(array)) {
        print_for(array, "lt_inline $b $a_load_run($P, int c, " POSITION ", int i) {");
        texel_load_print(array);
        print_for(array,
                  "}\n\nlt_inline $b $a_load($P, int c, " POSITION ") {\n"
                  "return $a_load_run($H, c, %s);\n}\n",
                  array->code.packed ? "x, y, z, w, (int)x & 3" : "x, y, z, w, 0");
        return;
    }
    print_for(array, "lt_inline $b $a_load($P, int c, " POSITION ") {");
    buffer_load_print(array, MIN(chunk_bytes(array, 1), array->code.alignment), false);
    print_for(array, "}\n");
    print_for(array, "/* Pixel i of the run that starts there. */\n"
                     "lt_inline $b $a_load_run($P, int c, " POSITION ", int i) {");
    buffer_load_print(array, chunk_bytes(array, array->staged ? width : array->run), true);
    print_for(array, "}\n");
}

const char *chunk_packed(const Array *array, unsigned bytes, const char *start) {
    Printer *printer = array->printer;
    const unsigned size = array->type->bytes, word = 4 / MIN(size, 4);

    if (bytes == size)
        return snippet(printer, "*(%s)", start);
    if (bytes == 2)
        return snippet(printer, "(ushort)((%s)[0] | (%s)[1] << 8)", start, start);
    if (size == 8)
        return snippet(printer, "(ulong2)((%s)[0], (%s)[1])", start, start);

    const char *pack =
        size == 1 && printer->code.unpack == UNPACK_PERMUTE ? "lt_word_summed" : "lt_word_$b";
    const char *words = snippet(printer, "%s(%s, 0)", pack, start);
    for (unsigned i = 1; i < bytes / 4; i++)
        words = snippet(printer, "%s, %s(%s, %u)", words, pack, start, i * word);
    return bytes == 4 ? words : snippet(printer, "(uint%u)(%s)", bytes / 4, words);
}

/* With 0 pixels it stores one, and counts on no alignment beyond a pixel's. */
void chunks_store_print(const Array *array, const char *address, const char *from,
                        unsigned pixels) {
    Printer *printer = array->printer;
    const unsigned elements = MAX(pixels, 1) * array->code.step, depth = printer->depth;
    const unsigned bytes =
        pixels ? chunk_bytes(array, pixels) : MIN(chunk_bytes(array, 1), array->code.alignment);
    const unsigned per_chunk = bytes / array->type->bytes;

    print_for(array, "const $b *from = %s;", from);
    if (printer->code.loop && pixels > 1) {
        /* A struct's copy needs no alignment, and is never taken apart as a vstoren can be. */
        print_for(
            array,
            "typedef struct { $b elements[%u]; } Run;\n*(__global Run *)%s = *(const Run *)from;",
            elements, address);
    } else {
        const char *type = chunk_type(array, bytes);

        print_for(array, "__global %s *to = (__global %s *)%s;", type, type, address);
        const char *n = open_unrolled(printer, "n", elements / per_chunk);
        if (per_chunk == 1)
            print_for(array, "to[%s] = from[%s];", n, n);
        else
            print_for(array, "const $b *part = %s;\nto[%s] = %s;",
                      plus(printer, "from", scaled(printer, n, per_chunk)), n,
                      chunk_packed(array, bytes, "part"));
    }
    close_to(printer, depth);
}

static void texel_store_print(const Array *array) {
    const char *at = "$a_image, $a_texel($H, plane, x, y, z, w)";

    print_for(array, "lt_inline void $a_store_texel($P, int plane, " POSITION ", uint4 texel) {");
    if (array->type->is_signed && !type_is_float(array->code.type) &&
        array->code.texels != TEXELS_UNSIGNED)
        print_for(array, "texel = as_uint4(as_int4(texel << %u) >> %u);",
                  32 - 8 * array->type->bytes, 32 - 8 * array->type->bytes);
    if (array->code.texels == TEXELS_UNSIGNED)
        print_for(array, "write_imageui(%s, texel);", at);
    else if (array->code.texels == TEXELS_SIGNED)
        print_for(array, "write_imagei(%s, as_int4(texel));", at);
    else if (array->code.texels != TEXELS_FLOAT)
        print_for(array, "write_imagef(%s, convert_float4(as_int4(texel)) / %u);", at,
                  texel_scale(array));
    else if (array->code.type == TYPE_F16)
        print_for(array,
                  "write_imagef(%s, (float4)(lt_from_half(texel.x), lt_from_half(texel.y), "
                  "lt_from_half(texel.z), lt_from_half(texel.w)));",
                  at);
    else
        print_for(array, "write_imagef(%s, as_float4(texel));", at);
    print_for(array, "}\n");
}

void memory_print(const Array *array) {
    address_print(array);
    if (array_is_read(array))
        loads_print(array);
    if (array_is_written(array) && !array_is_buffer(array))
        texel_store_print(array);
}

const char *runs_aligned(const Array *array, unsigned pixels) {
    Printer *printer = array->printer;
    const unsigned bytes = chunk_bytes(array, pixels);
    const char *strides = array->code.foreign ? " | (lt_index)(size_t)$A.memory" : "";

    if (!array_is_buffer(array) || bytes <= array->code.alignment)
        return NULL;
    for (unsigned axis = 0; axis < array->code.rank; axis++) {
        if (axis != array->code.run_axis)
            strides = snippet(printer, "%s | $A.%s_stride", strides, axis_names[axis]);
        if (axis <= AXIS_Y && array->code.tile[axis])
            strides = snippet(printer, "%s | $A.%s_tile_stride", strides, axis_names[axis]);
    }
    if (array->planes > 1)
        strides = snippet(printer, "%s | $A.plane_stride", strides);
    return *strides ? snippet(printer, "((%s) & %u) == 0", strides + strlen(" | "), bytes - 1)
                    : NULL;
}

unsigned runs_count(const Array *array) {
    return array->planes * block_pixels(array->block) / array->run;
}

/* Runs are numbered by plane, slice, the axis across them and then their own. */
static const char *number_of(const Array *array, const char *plane, const char *slice,
                             const char *across, const char *piece) {
    Printer *printer = array->printer;
    const unsigned pieces = array->block[array->along] / array->run;
    const unsigned per_slice = pieces * array->block[!array->along];
    const char *outer = plus(printer, scaled(printer, plane, per_slice * array->block[AXIS_Z]),
                             scaled(printer, slice, per_slice));

    return plus(printer, outer, plus(printer, scaled(printer, across, pieces), piece));
}

const char *run_number(const Array *array, const char *plane, const char *const offsets[3]) {
    const char *along = offsets[array->along];
    const char *piece = array->run == array->block[array->along] ? "0"
                        : array->run == 1                        ? along
                                          : snippet(array->printer, "%s / %u", along, array->run);

    return number_of(array, array->planes > 1 ? plane : "0",
                     array->block[AXIS_Z] > 1 ? offsets[AXIS_Z] : "0",
                     array->block[!array->along] > 1 ? offsets[!array->along] : "0", piece);
}

void runs_open(const Array *array, const char **ret_place, const char **ret_number) {
    Printer *printer = array->printer;
    const char *plane = open_unrolled(printer, "plane", array->planes);
    const char *slice = open_unrolled(printer, "slice", array->block[AXIS_Z]);
    const char *across = open_unrolled(printer, "across", array->block[!array->along]);
    const char *piece = open_unrolled(printer, "piece", array->block[array->along] / array->run);
    const char *at[2];

    for (unsigned axis = 0; axis < 2; axis++)
        at[own_axis(array, axis)] = plus(
            printer, scaled(printer, axis ? "here->lt_y0" : "here->lt_x0", array->per_point[axis]),
            axis == array->along ? scaled(printer, piece, array->run) : across);
    *ret_place = snippet(printer, "%s, %s, %s, %s, here->lt_w0", plane, at[0], at[1],
                         plus(printer, "here->lt_z0", slice));
    *ret_number = number_of(array, plane, slice, across, piece);
}
