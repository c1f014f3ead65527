#include "schema/plan/options.h"

#include "schema/base/text.h"

#include <string.h>

/* The largest position that a kernel computes, which in a small array of blocks is past its end. */
static uint64_t kernel_last_position(const Plan *plan, unsigned kernel) {
    const Kernel *declared = &plan->workload->kernels[kernel];
    const Shape domain = plan_domain(plan, kernel);
    uint64_t last = 0;

    for (unsigned i = 0; i < declared->n_parameters; i++)
        for (unsigned axis = 0; axis < 2; axis++)
            last = MAX(last, domain.extent[axis] * declared->parameters[i].block[axis]);
    return last;
}

static bool plan_needs_wide_index(const Plan *plan) {
    /* Leaves room for a launch that is rounded up to whole groups. */
    const uint64_t most = INT32_MAX - (UINT64_C(1) << 26);

    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        if (plan->layouts[i].offset_bytes + plan->layouts[i].size_bytes > most)
            return true;
    for (unsigned k = 0; k < plan->workload->n_kernels; k++)
        if (kernel_last_position(plan, k) > most)
            return true;
    return false;
}

/* Generated code adds offsets of up to 2^30 to positions, and doubles an extent for a border. */
static bool has_long_axis(const Plan *plan) {
    uint64_t longest = 0;

    for (unsigned k = 0; k < plan->workload->n_kernels; k++)
        longest = MAX(longest, kernel_last_position(plan, k));
    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        for (unsigned axis = 0; axis < MAX_RANK; axis++)
            longest = MAX(longest, plan->layouts[i].format.shape.extent[axis]);
    return longest > 1 << 29;
}

bool parameter_uses_buffer(const Parameter *parameter, const ArrayRecipe *recipe) {
    return recipe->storage == STORAGE_BUFFER ||
           (parameter_is_written(parameter) &&
            (recipe->handoff == HANDOFF_COPY || recipe->handoff == HANDOFF_VIEW));
}

Shape plan_domain(const Plan *plan, unsigned kernel) {
    const Parameter *domain = kernel_domain(&plan->workload->kernels[kernel]);

    return parameter_points(domain, plan->layouts[domain->index].format.shape);
}

static Memory parameter_memory(const Parameter *parameter, const Layout *layout) {
    if (parameter_uses_buffer(parameter, &layout->recipe))
        return MEMORY_BUFFER;
    if (layout->recipe.storage == STORAGE_IMAGE_BUFFER)
        return MEMORY_LINEAR;
    return layout->format.shape.rank == 1 ? MEMORY_FOLDED : MEMORY_IMAGE;
}

static const Parameter *find_parameter(const Kernel *kernel, unsigned array) {
    for (unsigned i = 0; i < kernel->n_parameters; i++)
        if (parameter_is_array(&kernel->parameters[i]) && kernel->parameters[i].index == array)
            return &kernel->parameters[i];
    return NULL;
}

static bool parameter_follows(const Plan *plan, unsigned kernel, const Parameter *parameter) {
    Shape domain = plan_domain(plan, kernel);
    Shape points = parameter_points(parameter, plan->layouts[parameter->index].format.shape);

    return parameter->kind != PARAMETER_TRANSPOSED &&
           memcmp(domain.extent, points.extent, sizeof domain.extent) == 0;
}

static void array_code_place(const Layout *layout, ArrayCode *code) {
    const ArrayRecipe *recipe = &layout->recipe;
    const unsigned element = type_bytes(code->type);

    code->group = code->order == ORDER_PLANAR ? MAX(recipe->channel_block, 1) : code->channels;
    code->step = code->order == ORDER_PADDED ? 4 : code->group;
    code->run_axis = recipe->swap_axes ? AXIS_Y : AXIS_X;
    code->tile[AXIS_X] = recipe->tile_width;
    code->tile[AXIS_Y] = recipe->tile_height;
    code->alignment = MIN((code->step & -code->step) * element, 16);
    code->foreign = layout->foreign;
    if (layout->foreign)
        code->alignment = element;
    if (!layout_rows_follow_recipe(layout)) {
        code->group = code->step = 1;
        code->run_axis = NO_RUNS;
    }
}

static ArrayCode array_code(const Plan *plan, unsigned kernel, unsigned array) {
    const Parameter *parameter = find_parameter(&plan->workload->kernels[kernel], array);
    const Layout *layout = &plan->layouts[array];
    ArrayCode code = {.type = layout->format.type,
                      .channels = layout->format.channels,
                      .rank = layout->format.shape.rank};

    if (!parameter)
        return code;
    code.memory = parameter_memory(parameter, layout);
    code.order = code.channels > 1 ? layout->recipe.order : ORDER_INTERLEAVED;
    code.follows = parameter_follows(plan, kernel, parameter);
    array_code_place(layout, &code);
    for (unsigned axis = 0; axis < code.rank; axis++)
        if (border_is_periodic(plan->workload->arrays[array].border) &&
            layout->format.shape.extent[axis] > 1)
            code.margins[axis] =
                (unsigned)power_of_two_below(MIN(layout->format.shape.extent[axis] - 1, 64));
    if (code.memory != MEMORY_BUFFER) {
        code.texels = layout->image.texels;
        code.packed = layout->recipe.packed_texels;
        code.read_write = layout->recipe.handoff == HANDOFF_READ_WRITE;
    }
    return code;
}

static ElementType state_type(const Plan *plan, const Additive *additive) {
    return additive->array < 0 ? additive->type
                               : type_widened(plan->layouts[additive->array].format.type);
}

static unsigned state_parts(const Plan *plan, const Additive *additive) {
    return additive->per_channel ? plan->layouts[additive->array].format.channels : 1;
}

/* Floats are then added in another order, which only float outputs and a stated tolerance allow. */
bool plan_may_split(const Plan *plan, const Kernel *kernel) {
    const Additive *additive = &kernel->additive;
    bool adds_reals = additive->may_be_real;
    bool tolerant =
        plan->workload->relative_tolerance_given && plan->workload->relative_tolerance > 0;

    for (unsigned i = 0; i < plan->workload->n_arrays; i++) {
        const bool real = type_is_float(plan->layouts[i].format.type);

        adds_reals |= real && additive->real_if >> i & 1;
        tolerant &= real || !plan->workload->arrays[i].written;
    }
    return additive->holds && (type_is_float(state_type(plan, additive)) ? tolerant : !adds_reals);
}

unsigned plan_shared_channels(const Plan *plan, const Kernel *kernel) {
    const unsigned channels = plan->layouts[kernel->channelwise.array].format.channels;

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter_is_written(parameter) &&
            (parameter->kind != PARAMETER_OUT ||
             plan->layouts[parameter->index].format.channels != channels))
            return 1;
    }
    return kernel->channelwise.holds && kernel->form == FORM_PIXEL && !kernel->counts_work_items &&
                   !kernel->fixed_work_group[0]
               ? channels
               : 1;
}

bool kernel_may_run_backwards(const Kernel *kernel, const KernelRecipe *recipe) {
    return kernel->form == FORM_PIXEL && !kernel->counts_work_items && !recipe->tile.used &&
           recipe->lanes == LANES_UNROLLED;
}

bool plan_reads_bytes(const Plan *plan, unsigned kernel) {
    const Kernel *declared = &plan->workload->kernels[kernel];

    for (unsigned i = 0; i < declared->n_parameters; i++) {
        const Parameter *parameter = &declared->parameters[i];

        if (parameter_is_array(parameter) && parameter->kind != PARAMETER_OUT &&
            parameter->kind != PARAMETER_SUM &&
            type_bytes(plan->layouts[parameter->index].format.type) == 1)
            return true;
    }
    return false;
}

void plan_work_group(const Plan *plan, unsigned kernel, uint64_t ret[3]) {
    const KernelRecipe *recipe = &plan->recipe.kernels[kernel];

    for (unsigned axis = 0; axis < 3; axis++)
        ret[axis] = recipe->work_group[axis];
    ret[plan->workload->kernels[kernel].form == FORM_COLUMN] *= MAX(recipe->split, 1);
}

/* A deep work-group reaches past a 2D domain, so its work-items must ask whether they exist. */
static unsigned grid_axes(const Plan *plan, unsigned kernel) {
    const unsigned rank = plan_domain(plan, kernel).rank;

    return plan->recipe.kernels[kernel].work_group[AXIS_Z] > 1 ? MAX(rank, 3) : rank;
}

KernelCode plan_kernel_code(const Plan *plan, unsigned kernel) {
    const KernelRecipe *recipe = &plan->recipe.kernels[kernel];
    KernelCode code = {
        .kernel = kernel,
        .block = {recipe->vector_width, MAX(recipe->block_y, 1), MAX(recipe->block_z, 1)},
        .loop = recipe->lanes == LANES_LOOP,
        .wide = plan_needs_wide_index(plan) || has_long_axis(plan),
        .axes = grid_axes(plan, kernel),
        .tiled = recipe->tile.used,
        .tile_order = recipe->tile.used ? recipe->tile.order : ORDER_INTERLEAVED,
        .region = plan->region.used,
        .prefetch = recipe->prefetch,
        .split = MAX(recipe->split, 1),
        .relay = recipe->relay,
        .copies = recipe->copies,
        .unpack = recipe->unpack,
        .reversible =
            kernel > 0 && kernel_may_run_backwards(&plan->workload->kernels[kernel], recipe),
        .share = recipe->block_channels,
        .shares = 1};

    if (code.split > 1 && !code.relay) {
        code.state_type = state_type(plan, &plan->workload->kernels[kernel].additive);
        code.state_parts = state_parts(plan, &plan->workload->kernels[kernel].additive);
    }

    for (unsigned array = 0; array < plan->workload->n_arrays; array++)
        code.arrays[array] = array_code(plan, kernel, array);
    if (code.share) {
        const ArrayCode *domain =
            &code.arrays[kernel_domain(&plan->workload->kernels[kernel])->index];

        code.shares = domain->channels / code.share;
        code.share_axis = domain->group > code.share ? AXIS_X : AXIS_Z;
    }
    return code;
}

bool kernel_code_equal(const KernelCode *a, const KernelCode *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

const char *memory_name(Memory memory) {
    return (const char *[]){"buffer", "image", "folded", "linear"}[memory];
}

static void print_array(Text *out, const char *name, const ArrayCode *array) {
    text_append(out, " -DLT_", name, "_TYPE=lt_", type_names.names[array->type]);
    text_printf(out, " -DLT_%s_CHANNELS=%u -DLT_%s_RANK=%u", name, array->channels, name,
                array->rank);
    text_append(out, " -DLT_", name, "_MEMORY=lt_", memory_name(array->memory));
    text_append(out, " -DLT_", name, "_ORDER=lt_", order_names.names[array->order]);
    text_append(out, " -DLT_", name, array->follows ? "_FOLLOWS=1" : "_FOLLOWS=0");
    text_append(out, " -DLT_", name, array->packed ? "_PACKED=1" : "_PACKED=0");
    if (array->memory != MEMORY_BUFFER)
        text_append(out, " -DLT_", name, array->read_write ? "_READ_WRITE=1" : "_READ_WRITE=0");
}

static bool plan_suits_header(const Plan *plan) {
    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        if (plan->layouts[i].format.type >= HEADER_TYPE_COUNT ||
            array_recipe_features(&plan->layouts[i].recipe))
            return false;
    return workload_suits_header(plan->workload);
}

char *plan_build_options(const Plan *plan, unsigned kernel) {
    const KernelCode code = plan_kernel_code(plan, kernel);
    Text *out = &(Text){0};

    if (!plan_suits_header(plan))
        return strdup("");
    text_printf(out, "-DLT_WIDTH=%u -DLT_LOOP=%u -DLT_INDEX=%s -DLT_AXES=%u", code.block[AXIS_X],
                code.loop, plan_needs_wide_index(plan) ? "long" : "int", code.axes);
    text_printf(out, " -DLT_TILED=%u -DLT_TILING=lt_%s", code.tiled,
                order_names.names[code.tile_order]);
    for (unsigned array = 0; array < plan->workload->n_arrays; array++)
        print_array(out, plan->workload->arrays[array].name, &code.arrays[array]);
    return text_take(out);
}

TileSize plan_tile_size(const Plan *plan, unsigned kernel) {
    const KernelRecipe *recipe = &plan->recipe.kernels[kernel];
    const Parameter *tiled = kernel_tiled(&plan->workload->kernels[kernel]);

    if (!recipe->tile.used || !tiled)
        return (TileSize){0};

    const Format *format = &plan->layouts[tiled->index].format;
    bool swap = tiled->kind == PARAMETER_TRANSPOSED, planar = recipe->tile.order == ORDER_PLANAR;
    uint64_t across = (uint64_t)recipe->work_group[0] * recipe->vector_width;
    uint64_t down = (uint64_t)recipe->work_group[1] * recipe->steps;
    uint64_t columns = round_up(swap ? down : across, recipe->vector_width) + 2UL * tiled->halo[0];
    uint64_t rows = (swap ? across : down) + 2UL * tiled->halo[1];
    unsigned step = planar ? 1 : recipe->tile.order == ORDER_PADDED ? 4 : format->channels;
    TileSize size = {.pitch_elements = columns * step + recipe->tile.padding_elements};

    size.plane_elements = size.pitch_elements * rows;
    size.size_bytes =
        size.plane_elements * (planar ? format->channels : 1) * type_bytes(format->type);
    return size;
}

/* Each row has a turn's blocks of each array that is read, and of each that is written. A gap after
 * them keeps rows in different banks, and another before it all makes room to align them. */
static uint64_t shelves_bytes(const Plan *plan, unsigned kernel, uint64_t rows) {
    const Kernel *declared = &plan->workload->kernels[kernel];
    const KernelRecipe *recipe = &plan->recipe.kernels[kernel];
    const uint64_t pixels =
        (uint64_t)recipe->vector_width * recipe->split * MAX(recipe->prefetch, 1);
    uint64_t bytes = 16;

    for (unsigned i = 0; i < declared->n_parameters; i++) {
        const Parameter *parameter = &declared->parameters[i];

        if (!parameter_is_array(parameter) || parameter->kind == PARAMETER_SUM)
            continue;
        const ArrayCode code = array_code(plan, kernel, parameter->index);
        const uint64_t elements = divide_up(code.channels, code.group) * code.step;
        if (code.memory == MEMORY_BUFFER &&
            (code.follows || parameter->kind == PARAMETER_TRANSPOSED))
            bytes += (parameter->kind == PARAMETER_INOUT ? 2 : 1) *
                     round_up(rows * (pixels * elements * type_bytes(code.type) + 16), 16);
    }
    return bytes;
}

uint64_t plan_local_bytes(const Plan *plan, unsigned kernel) {
    const Kernel *declared = &plan->workload->kernels[kernel];
    const KernelRecipe *recipe = &plan->recipe.kernels[kernel];
    uint64_t bytes = round_up(plan_tile_size(plan, kernel).size_bytes, 8), group[3];

    plan_work_group(plan, kernel, group);
    const uint64_t items = group[0] * group[1] * group[2];
    if (recipe->relay && declared->form == FORM_ROW)
        bytes += shelves_bytes(plan, kernel, items / recipe->split);
    if (recipe->split && !recipe->relay)
        bytes += (items * state_parts(plan, &declared->additive) *
                      (declared->form == FORM_COLUMN ? recipe->vector_width : 1) +
                  recipe->split) *
                 type_bytes(state_type(plan, &declared->additive));
    for (unsigned i = 0; i < declared->n_parameters; i++)
        if (declared->parameters[i].kind == PARAMETER_SUM) {
            const unsigned array = declared->parameters[i].index;
            const uint64_t copies =
                array_is_accumulator(&plan->workload->arrays[array]) ? recipe->copies : items;

            bytes += round_up(copies * format_packed_bytes(&plan->layouts[array].format), 8);
        }
    return bytes;
}
