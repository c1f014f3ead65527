/* Plans that nobody measured: plain, the rule of thumb, and a neighbour's recipe made to fit. */
#include "schema/plan/plan.h"

#include "schema/plan/repair.h"

#include <stdio.h>
#include <string.h>

#define BYTES_PER_ITEM 16
#define BYTES_PER_LOOP_TURN 128
#define SUM_STEPS 16
#define SMALL_ACCUMULATOR_BYTES 16384

static void guess_work_group(const Kernel *kernel, unsigned rank, const Device *device,
                             unsigned ret[3]) {
    static const Limits modest = {.max_work_group_items = 64, .max_work_group = {64, 64, 1}};
    const Limits *limits = device ? &device->limits : &modest;
    const Parameter *tiled = kernel_tiled(kernel);
    unsigned x = 64, y = 4;

    if (kernel->fixed_work_group[0]) {
        memcpy(ret, kernel->fixed_work_group, sizeof kernel->fixed_work_group);
        return;
    }
    if (kernel->form == FORM_ROW) {
        x = 1;
        y = rank > 1 ? 64 : 1;
    } else if (kernel->form == FORM_COLUMN || rank == 1) {
        x = rank > 1 ? 64 : 256;
        y = 1;
    } else if (tiled && tiled->kind == PARAMETER_TRANSPOSED) {
        x = 8;
        y = 32;
    }
    while (y > 1 &&
           (y > limits->max_work_group[1] || (uint64_t)x * y > limits->max_work_group_items))
        y /= 2;
    while (x > 1 && x > MIN(limits->max_work_group[0], limits->max_work_group_items))
        x /= 2;
    ret[0] = x;
    ret[1] = y;
    ret[2] = 1;
}

static Recipe plain_recipe(const Workload *workload, const Format *formats, const Device *device) {
    Recipe recipe = {.n_arrays = workload->n_arrays, .n_kernels = workload->n_kernels};

    for (unsigned i = 0; i < workload->n_kernels; i++) {
        const Kernel *kernel = &workload->kernels[i];

        recipe.kernels[i] = (KernelRecipe){.vector_width = 1, .steps = 1};
        guess_work_group(kernel, formats[kernel_domain(kernel)->index].shape.rank, device,
                         recipe.kernels[i].work_group);
    }
    return recipe;
}

int plan_plain(const Workload *workload, const Format *format, const Device *device, Plan *ret) {
    Format formats[MAX_ARRAYS];

    TRY(workload_formats(workload, format, formats));
    Recipe recipe = plain_recipe(workload, formats, device);
    return plan_make(workload, format, &recipe, ret);
}

/* False if there is nothing left to take away. */
static bool lessen_padding(Recipe *recipe) {
    bool lessened = false;

    for (unsigned i = 0; i < recipe->n_arrays; i++) {
        ArrayRecipe *array = &recipe->arrays[i];

        lessened |= array->align_bytes > 0 || array->fold_texels > 1;
        array->align_bytes /= 2;
        array->odd_pitch &= array->align_bytes > 0;
        array->fold_texels -= array->fold_texels / 2;
    }
    return lessened;
}

bool kernel_recipe_halve(const Kernel *kernel, KernelRecipe *recipe) {
    unsigned *largest = &recipe->work_group[0];

    for (unsigned axis = 1; axis < 3; axis++)
        if (recipe->work_group[axis] >= *largest)
            largest = &recipe->work_group[axis];
    if (recipe->tile.used && recipe->steps > 1)
        largest = &recipe->steps;
    else if (kernel->fixed_work_group[0] || *largest == 1)
        return false;
    *largest = (unsigned)divide_up(*largest, 2);
    return true;
}

void plan_echo_orders(Plan *plan, const Constraints *accept) {
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        Layout *layout = &plan->layouts[i];

        if (layout->format.channels == 1 && !(accept->orders >> layout->order_asked & 1))
            layout->order_asked = (Order)__builtin_ctz(accept->orders);
    }
}

int plan_take(const Workload *workload, const Problem *problem, const Device *device,
              const Recipe *recipe, Plan *ret) {
    Plan plan;

    TRY(plan_make(workload, &problem->format, recipe, &plan));
    TRY(plan_runs_with(&plan, problem));
    TRY(plan_accepted(&plan, &problem->accept));
    if (device)
        TRY(plan_fits(&plan, &device->limits));
    for (unsigned i = 0; device && i < recipe->n_kernels; i++)
        if (recipe->kernels[i].lanes == LANES_LOOP && device_refuses_loops(device))
            return fail(EOPNOTSUPP, "%s", device_refuses_loops(device));
    plan_echo_orders(&plan, &problem->accept);
    *ret = plan;
    return 0;
}

int plan_adapt(const Workload *workload, const Problem *problem, const Device *device,
               const Recipe *recipe, Plan *ret) {
    Format formats[MAX_ARRAYS];
    Recipe lessened = *recipe;
    int result;

    TRY(workload_formats(workload, &problem->format, formats));
    do {
        Recipe repaired = lessened;

        recipe_repair(workload, formats, device ? &device->limits : NULL, &problem->accept, 0,
                      &repaired);
        result = plan_take(workload, problem, device, &repaired, ret);
    } while (result < 0 && lessen_padding(&lessened));
    return result;
}

/* The accepted width nearest below that many bytes of the widest pixel, else the narrowest. */
static unsigned guess_width(const Kernel *kernel, const Format *formats, unsigned accepted,
                            unsigned bytes) {
    unsigned pixel_bytes = 1, width = accepted & -accepted;

    if (kernel->fixed_work_group[0])
        return 1;
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter_is_array(parameter) && parameter->kind != PARAMETER_SUM)
            pixel_bytes =
                MAX(pixel_bytes, type_bytes(formats[parameter->index].type) *
                                     formats[parameter->index].channels * parameter->block[0]);
    }
    for (unsigned wider = width; wider * pixel_bytes <= bytes; wider *= 2)
        if (accepted & wider)
            width = wider;
    return width;
}

int plan_graft(const Workload *workload, const Problem *problem, const Device *device,
               const Recipe *recipe, const ArrayRecipe *layout, Plan *ret) {
    Format formats[MAX_ARRAYS];
    Recipe grafted = *recipe;
    unsigned first = workload->first_input, reorder = 0;

    TRY(workload_formats(workload, &problem->format, formats));
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        if (workload->arrays[i].layout_of != workload->arrays[first].layout_of)
            continue;
        grafted.arrays[i] = *layout;
        grafted.arrays[i].handoff = handoff_simplest(layout->storage, workload->arrays[i].in_place);
        if (!order_has_meaning(layout->order, layout->storage, formats[i].channels))
            reorder |= 1U << i;
    }

    /* With another fold or pitch the stages would no longer share a layout. */
    Recipe repaired = grafted;
    recipe_repair(workload, formats, NULL, &problem->accept, reorder, &repaired);
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        repaired.arrays[i].fold_texels = grafted.arrays[i].fold_texels;
        repaired.arrays[i].align_bytes = grafted.arrays[i].align_bytes;
        repaired.arrays[i].odd_pitch = grafted.arrays[i].odd_pitch;
    }
    return plan_take(workload, problem, device, &repaired, ret);
}

bool accumulators_are_small(const Workload *workload, const Kernel *kernel, const Format *formats) {
    uint64_t bytes = 0;

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter->kind == PARAMETER_SUM &&
            array_is_accumulator(&workload->arrays[parameter->index]))
            bytes += format_packed_bytes(&formats[parameter->index]);
    }
    return bytes > 0 && bytes <= SMALL_ACCUMULATOR_BYTES;
}

static Recipe default_recipe(const Workload *workload, const Problem *problem,
                             const Format *formats, const Device *device, ArrayRecipe wanted) {
    Recipe recipe = plain_recipe(workload, formats, device);

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        ArrayRecipe *array = &recipe.arrays[i];

        if (workload->arrays[i].total)
            continue;
        *array = wanted;
        if (wanted.storage == STORAGE_BUFFER && workload->n_kernels > 0)
            array->align_bytes = BYTES_PER_ITEM;
        array->handoff = handoff_simplest(wanted.storage, workload->arrays[i].in_place);
    }
    recipe_repair(workload, formats, NULL, &problem->accept, ~(1U << workload->first_input),
                  &recipe);
    for (unsigned i = 0; i < workload->n_kernels; i++) {
        const Kernel *kernel = &workload->kernels[i];
        KernelRecipe *launch = &recipe.kernels[i];
        const bool loops = device && device->kind == DEVICE_CPU && kernel_may_loop(kernel) &&
                           !device_refuses_loops(device);

        launch->vector_width = guess_width(kernel, formats, problem->accept.vector_widths,
                                           loops ? BYTES_PER_LOOP_TURN : BYTES_PER_ITEM);
        if (loops && launch->vector_width > 1)
            launch->lanes = LANES_LOOP;
        if (kernel->form == FORM_SUM)
            launch->steps = SUM_STEPS;
        if (kernel->form == FORM_SUM && problem->features & FEATURE_GENERATED_KERNELS)
            launch->copies = accumulators_are_small(workload, kernel, formats);
    }
    return recipe;
}

int plan_default(const Workload *workload, const Problem *problem, const Device *device,
                 Plan *ret) {
    Format formats[MAX_ARRAYS];
    char reason[512] = "no storage or order is accepted";
    int code = 0;

    TRY(workload_formats(workload, &problem->format, formats));
    for (unsigned choice = 0; choice < STORAGE_COUNT * ORDER_COUNT; choice++) {
        ArrayRecipe wanted = {.storage = choice / ORDER_COUNT, .order = choice % ORDER_COUNT};

        if (!(problem->accept.storages >> wanted.storage & problem->accept.orders >> wanted.order &
              1))
            continue;
        Recipe recipe = default_recipe(workload, problem, formats, device, wanted);
        int result = plan_adapt(workload, problem, device, &recipe, ret);
        if (result == 0)
            return 0;
        /* What the device lacks says more than which of the choices has no meaning. */
        if (code == 0 || (code == EINVAL && result != -EINVAL)) {
            code = -result;
            snprintf(reason, sizeof reason, "%s", failure());
        }
    }
    return fail(code ? code : EINVAL, "%s", reason);
}
