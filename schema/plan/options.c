#include "schema/plan/options.h"

#include "schema/base/text.h"

#include <string.h>

bool plan_needs_wide_index(const Plan *plan) {
    /* Leaves room for a launch that is rounded up to whole groups. */
    const uint64_t most = INT32_MAX - (UINT64_C(1) << 26);

    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        if (plan->layouts[i].size_bytes > most)
            return true;
    return false;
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

static const char *memory_name(const Parameter *parameter, const Layout *layout) {
    if (!parameter || parameter_uses_buffer(parameter, &layout->recipe))
        return "buffer";
    if (layout->recipe.storage == STORAGE_IMAGE_BUFFER)
        return "linear";
    return layout->format.shape.rank == 1 ? "folded" : "image";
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

/* Another kernel's array is described as plain: enough for that kernel to compile, and no reason
 * to compile this one again. */
static void print_array(Text *out, const Plan *plan, unsigned kernel, unsigned array) {
    const char *name = plan->workload->arrays[array].name;
    const Parameter *parameter = find_parameter(&plan->workload->kernels[kernel], array);
    const Layout *layout = &plan->layouts[array];
    bool image = parameter && !parameter_uses_buffer(parameter, &layout->recipe);
    bool ordered = parameter && layout->format.channels > 1;

    text_add(out, " -DLT_%s_TYPE=lt_%s", name, type_names.names[layout->format.type]);
    text_add(out, " -DLT_%s_CHANNELS=%u", name, layout->format.channels);
    text_add(out, " -DLT_%s_RANK=%u", name, layout->format.shape.rank);
    text_add(out, " -DLT_%s_MEMORY=lt_%s", name, memory_name(parameter, layout));
    text_add(out, " -DLT_%s_ORDER=lt_%s", name,
             order_names.names[ordered ? layout->recipe.order : ORDER_INTERLEAVED]);
    text_add(out, " -DLT_%s_FOLLOWS=%u", name,
             parameter && parameter_follows(plan, kernel, parameter));
    text_add(out, " -DLT_%s_PACKED=%u", name, image && layout->recipe.packed_texels);
    if (image)
        text_add(out, " -DLT_%s_READ_WRITE=%u", name, layout->recipe.handoff == HANDOFF_READ_WRITE);
}

char *plan_build_options(const Plan *plan, unsigned kernel) {
    const KernelRecipe *recipe = &plan->recipe.kernels[kernel];
    Text *out = &(Text){0};

    text_add(out, "-DLT_WIDTH=%u -DLT_LOOP=%u -DLT_INDEX=%s -DLT_AXES=%u", recipe->vector_width,
             recipe->lanes == LANES_LOOP, plan_needs_wide_index(plan) ? "long" : "int",
             plan_domain(plan, kernel).rank);
    text_add(out, " -DLT_TILED=%u -DLT_TILING=lt_%s", recipe->tile.used,
             order_names.names[recipe->tile.used ? recipe->tile.order : ORDER_INTERLEAVED]);
    for (unsigned array = 0; array < plan->workload->n_arrays; array++)
        print_array(out, plan, kernel, array);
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

uint64_t plan_local_bytes(const Plan *plan, unsigned kernel) {
    const Kernel *declared = &plan->workload->kernels[kernel];
    const unsigned *group = plan->recipe.kernels[kernel].work_group;
    uint64_t bytes = round_up(plan_tile_size(plan, kernel).size_bytes, 8);

    for (unsigned i = 0; i < declared->n_parameters; i++)
        if (declared->parameters[i].kind == PARAMETER_SUM) {
            const Format *total = &plan->layouts[declared->parameters[i].index].format;
            bytes += round_up((uint64_t)group[0] * group[1] * format_packed_bytes(total), 8);
        }
    return bytes;
}
