#include "tuner/search/settings.h"

#include "schema/plan/repair.h"
#include "tuner/search/groups.h"
#include "tuner/search/setting_rows.h"

static unsigned stored_channels(const Format *format, Order order) {
    return format->channels == 3 && order == ORDER_PADDED ? 4 : format->channels;
}

/* From one pixel to the next. */
static unsigned pixel_bytes(const Format *format, Order order) {
    return type_bytes(format->type) * (order == ORDER_PLANAR ? 1 : stored_channels(format, order));
}

static void repair(const Space *space, unsigned reorder, Recipe *recipe) {
    const Request *request = space->request;
    Format formats[MAX_ARRAYS];

    for (unsigned i = 0; i < recipe->n_arrays; i++)
        formats[i] = *format_of(space, i);
    recipe_repair(request->workload, formats, &request->device->limits, &request->problem.accept,
                  reorder, recipe);
}

static bool set_transfer(unsigned value, Recipe *recipe) {
    if (recipe->n_kernels > 0)
        return false;
    recipe->transfer = TRANSFER_RECT + value / 2;
    recipe->pinned = value % 2;
    return true;
}

static const SettingRow transfer_row = {6, 6, .set_pass = set_transfer};

static const SettingRow *row_of(Setting setting) {
    if (setting == SETTING_TRANSFER)
        return &transfer_row;
    return array_settings[setting].values ? &array_settings[setting] : &kernel_settings[setting];
}

unsigned setting_values(Setting setting) {
    return row_of(setting)->values;
}

unsigned setting_brief_values(Setting setting) {
    return row_of(setting)->brief_values;
}

bool setting_is_of_arrays(Setting setting) {
    return row_of(setting)->set_array;
}

bool array_leads(const Workload *workload, unsigned array) {
    return workload->arrays[array].layout_of == array && !workload->arrays[array].total;
}

bool setting_apply(const Space *space, Setting setting, unsigned value, unsigned parts,
                   Recipe *recipe) {
    const WorkloadArray *arrays = workload_of(space)->arrays;
    bool applied = row_of(setting)->set_pass && row_of(setting)->set_pass(value, recipe);
    unsigned changed = 0;

    for (unsigned i = 0; row_of(setting)->set_kernel && i < recipe->n_kernels; i++)
        if (parts & 1U << i)
            applied |= row_of(setting)->set_kernel(space, i, value, &recipe->kernels[i]);
    for (unsigned i = 0; row_of(setting)->set_array && i < recipe->n_arrays; i++)
        if ((parts & 1U << arrays[i].layout_of) && !arrays[i].total &&
            row_of(setting)->set_array(space, i, value, &recipe->arrays[i]))
            changed |= 1U << i;
    if (changed)
        repair(space, changed, recipe);
    return applied || changed;
}

void recipe_set_layout(const Space *space, const ArrayRecipe *layout, Recipe *recipe) {
    const Workload *workload = workload_of(space);
    unsigned first = workload->first_input;

    for (unsigned i = 0; i < recipe->n_arrays; i++)
        if (workload->arrays[i].layout_of == workload->arrays[first].layout_of)
            recipe->arrays[i] = *layout;
    repair(space, ~(1U << first), recipe);
}

uint64_t recipe_held_bytes(const Space *space, const Recipe *recipe, unsigned kernel) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];
    const KernelRecipe *launch = &recipe->kernels[kernel];
    uint64_t most = 0;

    if (launch->lanes != LANES_UNROLLED || launch->vector_width == 1)
        return 0;
    for (unsigned i = 0; i < declared->n_parameters; i++) {
        const Parameter *parameter = &declared->parameters[i];

        if (!parameter_is_array(parameter) || parameter->kind == PARAMETER_SUM)
            continue;
        const Format *format = format_of(space, parameter->index);
        uint64_t pixels = (uint64_t)launch->vector_width * parameter->block[0] *
                          parameter->block[1] * MAX(launch->block_y, 1) * MAX(launch->block_z, 1);
        unsigned channels = stored_channels(format, recipe->arrays[parameter->index].order);

        most = MAX(most, pixels * type_bytes(format->type) *
                             (launch->block_channels ? launch->block_channels : channels));
    }
    return most;
}

bool recipe_step_width(const Space *space, bool wider, unsigned parts, Recipe *recipe) {
    bool changed = false;

    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        unsigned value = __builtin_ctz(recipe->kernels[i].vector_width);
        bool done = !(parts & 1U << i);

        while (!done && (wider ? ++value < row_of(SETTING_WIDTH)->values : value-- > 0))
            changed |= done =
                row_of(SETTING_WIDTH)->set_kernel(space, i, value, &recipe->kernels[i]);
    }
    return changed;
}

static unsigned likely_width(const Space *space, const Recipe *recipe) {
    unsigned first = workload_of(space)->first_input;
    const ArrayRecipe *input = &recipe->arrays[first];
    unsigned bytes = pixel_bytes(format_of(space, first), input->order);
    unsigned width = power_of_two_below(VECTOR_BYTES / bytes);

    if (input->packed_texels)
        return 4;
    /* Neighbouring work-items had best write neighbouring texels. */
    if (input->storage != STORAGE_BUFFER)
        return 1;
    return on_cpu(space) ? MAX_VECTOR_WIDTH : width;
}

void recipe_guess_kernels(const Space *space, Recipe *recipe) {
    unsigned likely = likely_width(space, recipe);
    Format formats[MAX_ARRAYS];

    for (unsigned i = 0; i < recipe->n_arrays; i++)
        formats[i] = *format_of(space, i);
    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        KernelRecipe *kernel = &recipe->kernels[i];
        const Kernel *declared = &workload_of(space)->kernels[i];
        bool narrowed = true;

        while (recipe_step_width(space, true, 1U << i, recipe))
            continue;
        while (narrowed && (kernel->vector_width > likely ||
                            recipe_held_bytes(space, recipe, i) > LIKELY_HELD_BYTES))
            narrowed = recipe_step_width(space, false, 1U << i, recipe);
        row_of(SETTING_GROUP)
            ->set_kernel(space, i, kernel_transposes(declared) ? GROUP_SQUARE : 0, kernel);
        row_of(SETTING_STEPS)->set_kernel(space, i, 0, kernel);
        if (accumulators_are_small(workload_of(space), declared, formats))
            row_of(SETTING_COPIES)->set_kernel(space, i, 0, kernel);
    }
}

bool recipe_halve_launch(const Space *space, Recipe *recipe) {
    bool halved = false;

    for (unsigned i = 0; i < recipe->n_kernels; i++)
        halved |= kernel_recipe_halve(&workload_of(space)->kernels[i], &recipe->kernels[i]);
    return halved;
}
