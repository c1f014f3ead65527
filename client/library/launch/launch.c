#include "client/library/launch/launch.h"

#include "schema/plan/options.h"

#include <math.h>
#include <string.h>

/* The header's int8 or long8. */
typedef struct {
    uint64_t field[8];
} Indexes;

typedef struct {
    cl_kernel kernel;
    cl_uint count;
    bool wide;
} Arguments;

static const struct {
    size_t bytes;
    double least, beyond; /* both 0 for a real */
    const char *name;
} scalar_types[] = {
    [SCALAR_INT] = {4, -0x1p31, 0x1p31, "an int"},  [SCALAR_UINT] = {4, 0, 0x1p32, "a uint"},
    [SCALAR_LONG] = {8, -0x1p63, 0x1p63, "a long"}, [SCALAR_ULONG] = {8, 0, 0x1p64, "a ulong"},
    [SCALAR_FLOAT] = {4, 0, 0, "a float"},          [SCALAR_DOUBLE] = {8, 0, 0, "a double"},
};

int scalar_convert(const Scalar *scalar, long double value, ScalarValue *ret) {
    double least = scalar_types[scalar->type].least, beyond = scalar_types[scalar->type].beyond;

    if (beyond > 0 && !(value >= least && value < beyond && value == truncl(value)))
        return fail(ERANGE, "%s is %s, which cannot hold %Lg", scalar->name,
                    scalar_types[scalar->type].name, value);
    switch (scalar->type) {
    case SCALAR_INT:
        ret->as_int = (cl_int)value;
        break;
    case SCALAR_UINT:
        ret->as_uint = (cl_uint)value;
        break;
    case SCALAR_LONG:
        ret->as_long = (cl_long)value;
        break;
    case SCALAR_ULONG:
        ret->as_ulong = (cl_ulong)value;
        break;
    case SCALAR_FLOAT:
        ret->as_float = (cl_float)value;
        break;
    case SCALAR_DOUBLE:
        ret->as_double = (cl_double)value;
        break;
    }
    return 0;
}

int scalars_from_manifest(const Workload *workload, ScalarValue ret[MAX_SCALARS]) {
    TRY(workload_check_scalars(workload));
    for (unsigned i = 0; i < workload->n_scalars; i++)
        TRY(scalar_convert(&workload->scalars[i], workload->scalars[i].value, &ret[i]));
    return 0;
}

static int add_argument(Arguments *arguments, size_t size, const void *value) {
    return opencl_check(clSetKernelArg(arguments->kernel, arguments->count++, size, value),
                        "setting a kernel's argument");
}

static int add_indexes(Arguments *arguments, Indexes indexes) {
    cl_long8 wide;
    cl_int8 narrow;

    for (unsigned i = 0; i < COUNT_OF(indexes.field); i++) {
        wide.s[i] = (cl_long)indexes.field[i];
        narrow.s[i] = (cl_int)indexes.field[i];
    }
    return arguments->wide ? add_argument(arguments, sizeof wide, &wide)
                           : add_argument(arguments, sizeof narrow, &narrow);
}

/* As kernels/header/layouttune/memory.cl reads it. */
static Indexes array_geometry(const Layout *layout, bool as_buffer) {
    const Shape *shape = &layout->format.shape;
    bool image_2d = !as_buffer && layout->recipe.storage != STORAGE_IMAGE_BUFFER;
    uint64_t unit = 1;
    Indexes geometry;

    if (image_2d && shape->rank > 1)
        unit = layout->image.pitch_bytes;
    else if (!as_buffer)
        unit = (uint64_t)layout->image.components * type_bytes(layout->format.type);
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        geometry.field[axis] = shape->extent[axis];
    for (unsigned axis = 1; axis < MAX_RANK; axis++)
        geometry.field[3 + axis] = layout->stride_bytes[axis] / unit;
    geometry.field[7] = layout->channel_stride_bytes / unit;
    if (image_2d && shape->rank == 1)
        geometry.field[4] = (uint64_t)__builtin_ctz(layout->recipe.fold_texels);
    return geometry;
}

typedef struct {
    size_t global[3], local[3];
    uint64_t each[3]; /* vectors across and rows down that one work-item visits */
} Grid;

static Grid grid_make(const Plan *plan, unsigned index) {
    const KernelRecipe *recipe = &plan->recipe.kernels[index];
    const KernelForm form = plan->workload->kernels[index].form;
    const Shape domain = plan_domain(plan, index);
    const uint64_t points[3] = {
        form == FORM_ROW ? 1 : divide_up(domain.extent[0], recipe->vector_width),
        form == FORM_COLUMN ? 1 : domain.extent[1], domain.extent[2] * domain.extent[3]};
    Grid grid = {.each = {1, 1, 1}};

    grid.each[domain.rank > 1] = recipe->steps;
    for (unsigned axis = 0; axis < 3; axis++) {
        /* With a loop, one work-item stands in for the whole group. */
        grid.local[axis] = recipe->lanes == LANES_LOOP ? 1 : recipe->work_group[axis];
        if (recipe->lanes == LANES_LOOP && axis < 2)
            grid.each[axis] *= recipe->work_group[axis];
        grid.global[axis] = round_up(divide_up(points[axis], grid.each[axis]), grid.local[axis]);
    }
    return grid;
}

static int set_arguments(cl_kernel compiled, const Plan *plan, unsigned index, const Grid *grid,
                         ltune_array *const *arrays, const ScalarValue *scalars) {
    const Kernel *kernel = &plan->workload->kernels[index];
    const KernelRecipe *recipe = &plan->recipe.kernels[index];
    Arguments arguments = {.kernel = compiled, .wide = plan_needs_wide_index(plan)};
    const Shape domain = plan_domain(plan, index);
    const TileSize tile = plan_tile_size(plan, index);

    TRY(add_indexes(&arguments, (Indexes){{domain.extent[0], domain.extent[1], domain.extent[2],
                                           domain.extent[3], grid->each[1], tile.pitch_elements,
                                           tile.plane_elements, grid->each[0]}}));
    if (recipe->tile.used || kernel->form == FORM_SUM)
        TRY(add_argument(&arguments, MAX(plan_local_bytes(plan, index), 8), NULL));
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter->kind == PARAMETER_SCALAR) {
            ScalarType type = plan->workload->scalars[parameter->index].type;
            TRY(add_argument(&arguments, scalar_types[type].bytes, &scalars[parameter->index]));
        } else if (parameter_is_array(parameter)) {
            const ltune_array *array = arrays[parameter->index];
            const Layout *layout = &plan->layouts[parameter->index];
            bool as_buffer = parameter_uses_buffer(parameter, &layout->recipe);

            TRY(add_argument(&arguments, sizeof(cl_mem),
                             as_buffer ? &array->buffer : &array->image));
            TRY(add_indexes(&arguments, array_geometry(layout, as_buffer)));
        }
    }
    return 0;
}

static int check_work_group(const Grid *grid, size_t most) {
    if (grid->local[0] * grid->local[1] * grid->local[2] > most)
        return fail(E2BIG, "this kernel allows a work-group of at most %zu items", most);
    return 0;
}

static int check_launch(const Plan *plan, unsigned index, size_t most, const Limits *limits) {
    const Grid grid = grid_make(plan, index);

    if (plan_local_bytes(plan, index) > limits->local_memory_bytes)
        return fail(E2BIG, "its tile or sums need more local memory than the device has");
    return check_work_group(&grid, most);
}

int launch_fit(cl_command_queue queue, cl_kernel compiled, const Limits *limits, Plan *plan,
               unsigned index) {
    const Kernel *kernel = &plan->workload->kernels[index];
    size_t most;
    int result;

    TRY(kernel_group_limit(queue, compiled, &most));
    do
        result = check_launch(plan, index, most, limits);
    while (result < 0 && kernel_recipe_halve(kernel, &plan->recipe.kernels[index]));
    return fail_within("kernel", kernel->name, result);
}

static int zero_totals(cl_command_queue queue, const Kernel *kernel, ltune_array *const *arrays,
                       Span *span) {
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const cl_uint zero = 0;
        cl_event event;

        if (kernel->parameters[i].kind != PARAMETER_SUM)
            continue;
        const ltune_array *total = arrays[kernel->parameters[i].index];
        TRY(opencl_check(clEnqueueFillBuffer(queue, total->buffer, &zero, sizeof zero, 0,
                                             total->public.layout.size_bytes, AFTER(span), &event),
                         "zeroing a total"));
        span_add(span, event);
    }
    return 0;
}

static int copy_to_images(const Kernel *kernel, ltune_array *const *arrays, Span *span) {
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        if (!parameter_is_written(&kernel->parameters[i]))
            continue;
        ltune_array *array = arrays[kernel->parameters[i].index];
        if (array->public.layout.recipe.handoff == HANDOFF_COPY)
            TRY(array_buffer_to_image(array->buffer, array, span));
    }
    return 0;
}

/* Halves the grid's longest axis, in whole groups, until each part has at most `most_items`. */
static int enqueue_parts(cl_command_queue queue, cl_kernel compiled, const Grid *grid,
                         uint64_t most_items, Span *span) {
    size_t part[3], offset[3] = {0}, size[3];

    memcpy(part, grid->global, sizeof part);
    while ((double)part[0] * (double)part[1] * (double)part[2] > (double)most_items) {
        unsigned longest = 0;

        for (unsigned axis = 1; axis < 3; axis++)
            if (part[axis] / grid->local[axis] > part[longest] / grid->local[longest])
                longest = axis;
        if (part[longest] == grid->local[longest])
            break;
        part[longest] = round_up(divide_up(part[longest], 2), grid->local[longest]);
    }
    for (unsigned carry = 0; carry < 3;) {
        cl_event event;

        for (unsigned axis = 0; axis < 3; axis++)
            size[axis] = MIN(part[axis], grid->global[axis] - offset[axis]);
        TRY(opencl_check(clEnqueueNDRangeKernel(queue, compiled, 3, offset, size, grid->local,
                                                AFTER(span), span ? &event : NULL),
                         "launching the kernel"));
        if (span)
            span_add(span, event);
        for (carry = 0; carry < 3 && (offset[carry] += part[carry]) >= grid->global[carry]; carry++)
            offset[carry] = 0;
    }
    return 0;
}

int launch_in_parts(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
                    ltune_array *const *arrays, const ScalarValue *scalars, uint64_t most_items,
                    Span *span) {
    const Kernel *kernel = &plan->workload->kernels[index];
    const Grid grid = grid_make(plan, index);
    size_t most;

    TRY(kernel_group_limit(queue, compiled, &most));
    TRY(check_work_group(&grid, most));
    TRY(set_arguments(compiled, plan, index, &grid, arrays, scalars));
    TRY(zero_totals(queue, kernel, arrays, span));
    TRY(enqueue_parts(queue, compiled, &grid, most_items, span));
    return copy_to_images(kernel, arrays, span);
}

int launch(cl_command_queue queue, cl_kernel compiled, const Plan *plan, unsigned index,
           ltune_array *const *arrays, const ScalarValue *scalars, Span *span) {
    /* ROCm refuses a larger grid. */
    return launch_in_parts(queue, compiled, plan, index, arrays, scalars, UINT32_MAX, span);
}
