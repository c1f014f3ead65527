/* The twin of the signature in kernel.c. */
#include "client/generate/call.h"

static CallArgument *argument_add(KernelCall *call, CallArgumentKind kind, unsigned index,
                                  size_t size) {
    call->arguments[call->n_arguments] = (CallArgument){kind, index, .size = size};
    return &call->arguments[call->n_arguments++];
}

static void indexes_add(KernelCall *call, const uint64_t *values, size_t count) {
    CallArgument *argument = argument_add(call, CALL_INDEXES, 0, count * (call->wide ? 8 : 4));

    for (size_t i = 0; i < count; i++)
        if (call->wide)
            argument->indexes.wide[i] = (int64_t)values[i];
        else
            argument->indexes.narrow[i] = (int32_t)values[i];
}

/* Strides count bytes in a buffer, rows in a 2D image, and texels in a 1D or folded one. */
static void array_add(KernelCall *call, unsigned index, const Layout *layout,
                      const ArrayCode *code) {
    const uint64_t element = type_bytes(code->type), *extent = layout->format.shape.extent;
    const uint64_t *stride = layout->stride_bytes;
    const AxisMap *axes = layout->map.axes;
    const uint64_t plane = axes[CHANNEL_AXIS].block ? axes[CHANNEL_AXIS].block_stride * element
                                                    : layout->channel_stride_bytes;
    const uint64_t unit = code->memory == MEMORY_BUFFER  ? 1
                          : code->memory == MEMORY_IMAGE ? layout->image.pitch_bytes
                                                         : layout->image.components * element;
    const uint64_t row = code->memory == MEMORY_FOLDED
                             ? (uint64_t)__builtin_ctz(layout->recipe.fold_texels)
                             : stride[AXIS_Y] / unit;

    argument_add(call, code->memory == MEMORY_BUFFER ? CALL_BUFFER : CALL_IMAGE, index,
                 sizeof(void *));
    indexes_add(call,
                (uint64_t[]){extent[0], extent[1], extent[2], extent[3], row, stride[AXIS_Z] / unit,
                             stride[AXIS_W] / unit, plane / unit},
                8);
    if (array_code_has_more_strides(code))
        indexes_add(call,
                    (uint64_t[]){layout->offset_bytes, stride[AXIS_X],
                                 axes[AXIS_X].block_stride * element,
                                 axes[AXIS_Y].block_stride * element},
                    4);
}

/* The points that are visited, and where the grid starts: at a whole block, and for a group kernel
 * at a whole group, so that both lie as they do in a launch over everything. */
typedef struct {
    uint64_t begin[MAX_RANK], start[MAX_RANK], end[MAX_RANK];
} Bounds;

static Bounds bounds_make(const Plan *plan, const KernelCode *code) {
    const unsigned *group = plan->recipe.kernels[code->kernel].work_group;
    const bool as_group = plan->workload->kernels[code->kernel].form == FORM_GROUP;
    const Shape domain = plan_domain(plan, code->kernel);
    Bounds bounds;

    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        const uint64_t unit = axis < 3 ? code->block[axis] * (as_group ? group[axis] : 1) : 1;

        bounds.begin[axis] = code->region ? plan->region.origin[axis] : 0;
        bounds.start[axis] = bounds.begin[axis] / unit * unit;
        bounds.end[axis] =
            bounds.begin[axis] + (code->region ? plan->region.extent[axis] : domain.extent[axis]);
    }
    return bounds;
}

/* `each` gets the blocks across and down that one work-item visits. */
static void grid_make(const Plan *plan, const KernelCode *code, const Bounds *bounds,
                      uint64_t each[3], KernelCall *call) {
    const Kernel *kernel = &plan->workload->kernels[code->kernel];
    uint64_t blocks[3], group[3];

    for (unsigned axis = 0; axis < 3; axis++)
        blocks[axis] = divide_up(bounds->end[axis] - bounds->start[axis], code->block[axis]);
    blocks[2] *= bounds->end[AXIS_W] - bounds->start[AXIS_W];
    blocks[code->share_axis] *= code->shares;
    if (kernel_walks(kernel))
        blocks[kernel->form == FORM_COLUMN] = 1;
    plan_work_group(plan, code->kernel, group);
    each[code->axes > 1] = plan->recipe.kernels[code->kernel].steps;
    for (unsigned axis = 0; axis < 3; axis++) {
        /* With a loop, one work-item stands in for the whole group. */
        call->local[axis] = code->loop ? 1 : group[axis];
        if (code->loop && axis < 2)
            each[axis] *= group[axis];
        call->global[axis] = round_up(divide_up(blocks[axis], each[axis]), call->local[axis]);
    }
}

void kernel_call_make(const Plan *plan, unsigned index, KernelCall *ret) {
    const Kernel *kernel = &plan->workload->kernels[index];
    const KernelCode code = plan_kernel_code(plan, index);
    const Bounds bounds = bounds_make(plan, &code);
    const TileSize tile = plan_tile_size(plan, index);
    const uint64_t *begin = bounds.begin, *start = bounds.start, *end = bounds.end;
    uint64_t each[3] = {1, 1, 1};

    ret->wide = code.wide;
    ret->n_arguments = 0;
    grid_make(plan, &code, &bounds, each, ret);
    uint64_t launch[] = {
        end[0], end[1], end[2], end[3], each[1], tile.pitch_elements, tile.plane_elements, each[0]};
    /* With no tile, its two numbers are free to turn the grid round. */
    if (plan->recipe.kernels[index].backwards) {
        launch[5] = UINT64_MAX;
        launch[6] = ret->global[MIN(code.axes, 3) - 1];
    }
    /* Were it a constant, compilers would turn sums with it into bit operations that do not cancel.
     */
    if (code.share)
        launch[7] = code.share;
    indexes_add(ret, launch, COUNT_OF(launch));
    if (code.region)
        indexes_add(ret,
                    (uint64_t[]){begin[0], begin[1], begin[2], begin[3], start[0], start[1],
                                 start[2], start[3]},
                    8);
    if (kernel_code_has_scratch(&code, kernel))
        argument_add(ret, CALL_LOCAL, 0, MAX(plan_local_bytes(plan, index), 8));
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        const unsigned at = parameter->index;

        if (parameter_is_array(parameter))
            array_add(ret, at, &plan->layouts[at], &code.arrays[at]);
        else if (parameter->kind == PARAMETER_SCALAR)
            argument_add(ret, CALL_SCALAR, at, scalar_bytes(&plan->workload->scalars[at]));
    }
}
