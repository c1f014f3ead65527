/* A workload at one problem: the formats of its arrays, and whether its kernels can run on them. */
#include "schema/workload/workload.h"

#include <math.h>
#include <string.h>

static int shape_derive(const WorkloadArray *array, const Shape *problem, Shape *ret) {
    *ret =
        (Shape){MAX(array->n_extents, array->keeps_other_axes ? problem->rank : 1), {1, 1, 1, 1}};
    for (unsigned axis = 0; axis < ret->rank; axis++) {
        ExtentRule rule =
            axis < array->n_extents ? array->extents[axis] : (ExtentRule){axis, 1, 1, 0};
        uint64_t from = rule.axis < problem->rank ? problem->extent[rule.axis] : 1;
        int64_t extent = (int64_t)divide_up(from * rule.times, rule.over) + rule.plus;

        if (extent < 1)
            return fail(EINVAL, "nothing is left of it at this shape; use a larger one");
        ret->extent[axis] = (uint64_t)extent;
    }
    return 0;
}

static ElementType total_type(Reduction reduction, ElementType type) {
    const bool adds = reduction == REDUCTION_SUM || reduction == REDUCTION_ACCUMULATOR;

    if (!adds && element_types[type].total == TYPE_I64 && type != TYPE_I64)
        return TYPE_I32;
    return element_types[type].total;
}

static int border_value_check(double value, ElementType type) {
    const TypeInfo *info = &element_types[type];
    const double beyond = exp2(8 * info->bytes - info->is_signed);

    if (!type_is_float(type) &&
        (value != floor(value) || value >= beyond || value < (info->is_signed ? -beyond : 0)))
        return fail(EINVAL,
                    "%s cannot hold the borderValue %g; give one that it can, or another type",
                    info->name, value);
    return 0;
}

static int format_derive(const Workload *workload, const WorkloadArray *array,
                         const Format *problem, Format *ret) {
    unsigned input_channels = workload->arrays[workload->first_input].channels;

    *ret = *problem;
    if (array->total) {
        ret->type = total_type(array->reduction, problem->type);
        ret->channels = input_channels ? input_channels : problem->channels;
        ret->shape = (Shape){1, {1, 1, 1, 1}};
    }
    if (!array->total || array_is_accumulator(array))
        TRY(shape_derive(array, &problem->shape, &ret->shape));
    if (array->type >= 0)
        ret->type = (ElementType)array->type;
    if (array->channels)
        ret->channels = array->channels;
    if (array->border == BORDER_CONSTANT)
        TRY(border_value_check(array->border_value, ret->type));
    return format_check(ret);
}

Shape parameter_points(const Parameter *parameter, Shape shape) {
    bool swapped = parameter->kind == PARAMETER_TRANSPOSED;
    uint64_t x = shape.extent[swapped], y = shape.extent[!swapped];

    shape.extent[0] = divide_up(x, parameter->block[0]);
    shape.extent[1] = divide_up(y, parameter->block[1]);
    return shape;
}

int kernel_check_formats(const Workload *workload, const Kernel *kernel, const Format *formats) {
    const Parameter *tiled = kernel_tiled(kernel);
    const Parameter *first = kernel_domain(kernel);
    Shape domain = parameter_points(first, formats[first->index].shape);

    if ((kernel->form == FORM_COLUMN || tiled) &&
        (domain.rank < 2 || (tiled && formats[tiled->index].shape.rank < 2)))
        return fail(EINVAL, "kernel %s has no meaning in 1D; give a shape such as 1920x1080",
                    kernel->name);
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        char domain_text[SHAPE_TEXT_SIZE], points_text[SHAPE_TEXT_SIZE];

        if (parameter->kind != PARAMETER_OUT && parameter->kind != PARAMETER_INOUT &&
            parameter->kind != PARAMETER_TRANSPOSED)
            continue;
        Shape points = parameter_points(parameter, formats[parameter->index].shape);
        if (memcmp(points.extent, domain.extent, sizeof domain.extent) != 0)
            return fail(EINVAL,
                        "kernel %s runs over %s points, but its array %s covers %s; give the "
                        "arrays shapes that agree in the manifest",
                        kernel->name, shape_format(&domain, domain_text),
                        workload->arrays[parameter->index].name,
                        shape_format(&points, points_text));
    }
    return 0;
}

int workload_formats(const Workload *workload, const Format *problem, Format ret[MAX_ARRAYS]) {
    TRY(format_check(problem));
    if (!(workload->ranks >> problem->shape.rank & 1)) {
        failure_set("%s has no meaning for a %uD shape; it takes", workload->name,
                    problem->shape.rank);
        for (unsigned rank = 1; rank <= MAX_RANK; rank++)
            if (workload->ranks >> rank & 1)
                failure_set("%s %uD%s", failure(), rank, workload->ranks >> rank > 1 ? "," : "");
        return -EINVAL;
    }
    for (unsigned i = 0; i < workload->n_arrays; i++)
        TRY(fail_within("array", workload->arrays[i].name,
                        format_derive(workload, &workload->arrays[i], problem, &ret[i])));
    for (unsigned i = 0; i < workload->n_kernels; i++)
        TRY(kernel_check_formats(workload, &workload->kernels[i], ret));
    return 0;
}

static uint64_t used_bytes(const WorkloadArray *array, const Format *format) {
    unsigned used = array->channels_used ? array->channels_used : format->channels;

    return format_packed_bytes(format) / format->channels * MIN(used, format->channels);
}

uint64_t workload_traffic_bytes(const Workload *workload, const Format formats[MAX_ARRAYS]) {
    uint64_t bytes = 0;

    for (unsigned i = 0; workload->n_kernels == 0 && i < workload->n_arrays; i++)
        bytes += 2 * format_packed_bytes(&formats[i]);
    for (unsigned k = 0; k < workload->n_kernels; k++)
        for (unsigned i = 0; i < workload->kernels[k].n_parameters; i++) {
            const Parameter *parameter = &workload->kernels[k].parameters[i];
            unsigned array = parameter->index;

            if (parameter_is_array(parameter))
                bytes += used_bytes(&workload->arrays[array], &formats[array]) *
                         (parameter->kind == PARAMETER_INOUT && !parameter->partial ? 2 : 1);
        }
    return bytes;
}
