/* A variant's types, and the __kernel with its arguments. call.c passes them in this order. */
#include "client/generate/printer.h"

static bool collects_texels(const Array *array) {
    return array_is_written(array) && array->code.packed;
}

static const char *held_type(const Array *array) {
    return array->printer->code.loop ? "$b" : chunk_type(array, chunk_bytes(array, array->run));
}

/* Of every array of the workload, since any code may ask. */
static void formats_print(Printer *printer) {
    for (unsigned i = 0; i < printer->workload->n_arrays; i++) {
        const ArrayCode *code = &printer->code.arrays[i];
        const char *prefix =
            snippet(printer, "%s_lt%zu", printer->workload->arrays[i].name, printer->number);

        print(printer, "#define %s_channels %u\n#define %s_rank %u", prefix, code->channels, prefix,
              code->rank);
        print(printer, "#define %s_value %s\n#define %s_wide %s", prefix,
              element_types[code->type].opencl_value, prefix,
              element_types[type_widened(code->type)].opencl_value);
        alias_print(printer, printer->workload->arrays[i].name,
                    snippet(printer, "_lt%zu", printer->number), i);
    }
}

static void member_print(const Array *array) {
    print_for(array, "struct {");
    if (array_is_buffer(array))
        print_for(array, "%s__global uchar *memory;",
                  parameter_is_written(array->parameter) ? "" : "const ");
    print_for(array, "lt_index lt_width, lt_height, lt_depth, lt_count;\n"
                     "lt_index y_stride, z_stride, w_stride, plane_stride;");
    if (array_code_has_more_strides(&array->code))
        print_for(array, "lt_index x_stride, x_tile_stride, y_tile_stride;");
    if (array_is_written(array))
        print_for(array, "$b *own, *block;");
    if (array_is_marked(array))
        print_for(array, "$b *own_marks, *block_marks;");
    if (collects_texels(array))
        print_for(array, "uint4 *texels;");
    if (array->held)
        print_for(array, "const %s *held;", held_type(array));
    if (array_is_total(array))
        print_for(array,
                  array_is_accumulator(array->declared) ? "__local $b *copies;" : "$v *parts;");
    print_for(array, "} $a;");
}

static void place_print(Printer *printer) {
    print(printer,
          "\n/* Where the body is running. All of it ends up in registers or constants. */\n"
          "typedef struct {\n"
          "lt_index lt_x0, lt_y0, lt_z0, lt_w0; /* the block's first pixel */\n"
          "int lt_i, lt_j, lt_k;                /* the body's pixel within the block */\n"
          "int lt_exists;");
    if (printer->code.loop)
        print(printer, "int *reach;");
    if (printer->code.shares > 1)
        print(printer, "int lt_channel0; /* the first that this work-item does */");
    if (printer->code.tiled)
        print(printer,
              "__local ulong *scratch;\nlt_index tile_x0, tile_y0;\nint tile_pitch, tile_plane;");
    EACH_ARRAY (printer, array)
        member_print(array);
    print(printer, "} $k_Place;\n\n"
                   "lt_inline void $k_move($k_Place *here, lt_index x, lt_index y, lt_index z) {\n"
                   "here->lt_x0 = x, here->lt_y0 = y, here->lt_z0 = z;\n"
                   "here->lt_i = here->lt_j = here->lt_k = 0;\n"
                   "}\n");
}

/* The entries are flat, since Mesa gets the size of a nested array wrong. */
static void argument_types_print(Printer *printer) {
    for (unsigned i = 0; i < printer->kernel->n_parameters; i++) {
        const Parameter *parameter = &printer->kernel->parameters[i];
        char declaration[SCALAR_TEXT_SIZE];

        if (parameter->kind != PARAMETER_SCALAR ||
            !printer->workload->scalars[parameter->index].rank)
            continue;
        Scalar flat = printer->workload->scalars[parameter->index];
        flat.extents[0] = scalar_count(&flat) / flat.lanes;
        flat.rank = 1;
        print(printer, "typedef struct {\n%s;\n} $k_Argument%u;\n",
              scalar_declare(&flat, "entries", declaration), i);
    }
}

void accessors_print(Printer *printer) {
    print(printer, "/* The arrays of %s, for vectors of %u. */\n", printer->prefix,
          printer->code.block[AXIS_X]);
    formats_print(printer);
    place_print(printer);
    argument_types_print(printer);
    EACH_ARRAY (printer, array) {
        if (array_is_total(array)) {
            totals_print(array);
            continue;
        }
        memory_print(array);
        if (array_is_read(array))
            reads_print(array);
        if (array_is_written(array))
            writes_print(array);
    }
    if (has_block_path(printer))
        fits_print(printer);
}

static void array_parameter_print(const Array *array, const char *index, const char *end) {
    const char *more = array_code_has_more_strides(&array->code)
                           ? snippet(array->printer, ", const %s4 $n_more", index)
                           : "";

    if (array_is_buffer(array))
        print_for(array, "    %s__global uchar *restrict $n_memory, const %s8 $n_geometry%s%s",
                  parameter_is_written(array->parameter) ? "" : "const ", index, more, end);
    else
        print_for(array, "    %s $a_image, const %s8 $n_geometry%s", image_type(array), index, end);
}

static void signature_print(Printer *printer, const char *name) {
    const Kernel *kernel = printer->kernel;
    const char *index = printer->code.wide ? "long" : "int";
    const Array *array = printer->arrays;
    unsigned last = kernel->n_parameters - 1;

    while (kernel->parameters[last].kind == PARAMETER_LOCAL)
        last--;
    print(printer, "__kernel %svoid %s(\n    const %s8 launch,",
          printer->code.loop ? "LT_WIDEST " : "", name, index);
    if (printer->code.region)
        print(printer, "    const %s8 region,", index);
    if (kernel_code_has_scratch(&printer->code, kernel))
        print(printer, "    __local ulong *scratch,");
    for (unsigned i = 0; i <= last; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        const char *end = i == last ? ") {" : ",";
        char declaration[SCALAR_TEXT_SIZE];

        if (parameter_is_array(parameter))
            array_parameter_print(array++, index, end);
        if (parameter->kind != PARAMETER_SCALAR)
            continue;
        const Scalar *scalar = &printer->workload->scalars[parameter->index];
        if (scalar->rank)
            print(printer, "    $k_Argument%u %s_argument%s", i, scalar->name, end);
        else
            print(printer, "    const %s_argument%s",
                  scalar_declare(scalar, scalar->name, declaration), end);
    }
}

static void private_memory_print(const Array *array) {
    const unsigned stored = array->planes * array->code.step;

    if (array_is_written(array))
        print_for(array, "$b $n_own[%u], $n_block[%u];\n$A.own = $n_own, $A.block = $n_block;",
                  block_pixels(array->per_point) * stored, block_elements(array));
    if (array_is_marked(array))
        print_for(array,
                  "$b $n_own_marks[%u], $n_block_marks[%u];\n$A.own_marks = $n_own_marks, "
                  "$A.block_marks = $n_block_marks;",
                  stored, block_elements(array));
    if (collects_texels(array))
        print_for(array, "uint4 $n_texels[%u] = {0};\n$A.texels = $n_texels;", array->planes);
    if (array->held && array->printer->code.loop)
        print_for(array, "$b $n_held[%u] __attribute__((aligned(%u)));\n$A.held = $n_held;",
                  held_chunks(array), 16 * array->type->bytes);
    if (array_is_total(array) && !array_is_accumulator(array->declared))
        print_for(array, "$v $n_parts[%u];\n$A.parts = $n_parts;",
                  array->code.channels * total_lanes(array));
}

static void array_bind_print(const Array *array) {
    const bool more = array_code_has_more_strides(&array->code);
    const unsigned group = array->printer->code.arrays[array->parameter->index].group;

    if (array_is_buffer(array))
        print_for(array, "$A.memory = $n_memory%s;", array->code.foreign ? " + $n_more.s0" : "");
    print_for(array, "$A.lt_width = $n_geometry.s0, $A.lt_height = $n_geometry.s1;\n"
                     "$A.lt_depth = $n_geometry.s2, $A.lt_count = $n_geometry.s3;\n"
                     "$A.y_stride = $n_geometry.s4, $A.z_stride = $n_geometry.s5;\n"
                     "$A.w_stride = $n_geometry.s6, $A.plane_stride = $n_geometry.s7;");
    if (more)
        print_for(array, "$A.x_stride = $n_more.s1;\n"
                         "$A.x_tile_stride = $n_more.s2, $A.y_tile_stride = $n_more.s3;");
    if (array->shared)
        print_for(
            array,
            "$A.memory += here->lt_channel0 / %u * $A.plane_stride + here->lt_channel0 %% %u * %u;",
            group, group, array->type->bytes);
    private_memory_print(array);
}

/* The grid's third axis counts the blocks of z, for each w in turn. */
static void slab_print(Printer *printer) {
    const unsigned slices = printer->code.block[AXIS_Z];
    const bool deep = printer->code.axes > 2 || printer->code.share_axis == AXIS_Z;
    const char *slab = deep ? grid_position(printer, AXIS_Z) : "0", *w = "0";

    if (printer->code.axes > 3) {
        const char *depth = printer->code.region ? "launch.s2 - region.s6" : "launch.s2";

        print(printer, "const lt_index slab = %s, slabs = %s;", slab,
              slices > 1 ? snippet(printer, "(%s + %u) / %u", depth, slices - 1, slices) : depth);
        slab = "slab % slabs";
        w = from_origin(printer, AXIS_W, "slab / slabs");
    }
    print(printer, "const lt_index z0 = %s, w = %s;\nhere->lt_w0 = w, here->lt_exists = true;",
          from_origin(printer, AXIS_Z, scaled(printer, slab, slices)), w);
}

void kernel_print(Printer *printer, const char *name) {
    const KernelForm form = printer->kernel->form;

    signature_print(printer, name);
    for (unsigned i = 0; i < printer->kernel->n_parameters; i++)
        if (printer->kernel->parameters[i].kind == PARAMETER_LOCAL)
            print(printer, "__local $k_Local%u local%u;", i, i);
    print(printer, "const int path = LT_PATH_PIXEL;\n$k_Place place, *const here = &place;");
    if (printer->code.shares > 1)
        print(printer, "here->lt_channel0 = (lt_uindex)%s %% %u * launch.s7;",
              grid_id(printer, printer->code.share_axis), printer->code.shares);
    EACH_ARRAY (printer, array)
        array_bind_print(array);
    if (printer->code.loop)
        print(printer, "int reach = 0;\nhere->reach = &reach;");
    if (printer->code.tiled)
        print(printer, "here->scratch = scratch;\n"
                       "here->tile_pitch = (int)launch.s5, here->tile_plane = (int)launch.s6;");
    slab_print(printer);
    print(printer, "%s", "");
    if (printer->code.loop)
        loop_walk_print(printer);
    else if (form == FORM_ROW || form == FORM_COLUMN)
        scan_walk_print(printer);
    else if (form == FORM_GROUP)
        group_walk_print(printer);
    else
        pixel_walk_print(printer);
    print(printer, "}");
}
