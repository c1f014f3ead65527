/* Whether a device can hold a layout and run a plan. */
#include "schema/plan/options.h"

#include <inttypes.h>
#include <string.h>

const char *device_refuses_loops(const Device *device) {
    if (device->kind == DEVICE_GPU)
        return "lanes in a loop are for CPUs; on a GPU use unrolled ones";
    if (strncmp(device->name, "llvmpipe", strlen("llvmpipe")) == 0)
        return "llvmpipe ends a work-item's loops after 65535 iterations; use unrolled lanes";
    return NULL;
}

static int within_limit(uint64_t needed, const char *unit, uint64_t limit, const char *what) {
    if (needed <= limit)
        return 0;
    return fail(E2BIG, "%" PRIu64 " %s are beyond the device's %s limit of %" PRIu64, needed, unit,
                what, limit);
}

static int image_format_fits(const Layout *layout, const Limits *limits) {
    unsigned bytes = type_bytes(layout->format.type), components = layout->image.components;
    unsigned bit = image_format_bit(bytes, components);
    Storage storage = layout->recipe.storage;

    if (limits->image_width_texels == 0)
        return fail(EOPNOTSUPP, "the device has no images");
    if (storage == STORAGE_IMAGE_FROM_BUFFER && limits->image_pitch_alignment_texels == 0)
        return fail(EOPNOTSUPP,
                    "the device has no image_from_buffer: it reports no pitch alignment");
    if (!(bit &
          (storage == STORAGE_IMAGE_BUFFER ? limits->image_buffer_formats : limits->image_formats)))
        return fail(EOPNOTSUPP, "the device has no %s format with %u channels of %u bits",
                    storage_names.names[storage], components, bytes * 8);
    if (layout->recipe.handoff == HANDOFF_READ_WRITE && !(bit & limits->read_write_formats))
        return fail(EOPNOTSUPP, "the device has no read_write images with %u channels of %u bits",
                    components, bytes * 8);
    return 0;
}

static int image_size_fits(const Layout *layout, const Limits *limits) {
    uint64_t width = layout->image.width_texels;
    uint64_t texel_bytes = (uint64_t)layout->image.components * type_bytes(layout->format.type);
    uint64_t alignment = limits->image_pitch_alignment_texels;

    if (layout->recipe.storage == STORAGE_IMAGE_BUFFER)
        return within_limit(width, "texels", limits->image_buffer_texels, "1D image");
    TRY(within_limit(width, "texels", limits->image_width_texels, "image width"));
    TRY(within_limit(layout->image.height_texels, "rows", limits->image_height_texels,
                     "image height"));
    if (layout->recipe.storage == STORAGE_IMAGE_FROM_BUFFER && alignment != 0 &&
        layout->image.pitch_bytes / texel_bytes % alignment != 0)
        return fail(EOPNOTSUPP,
                    "the device needs an image pitch that is a multiple of %" PRIu64
                    " bytes, unlike %" PRIu64,
                    alignment * texel_bytes, layout->image.pitch_bytes);
    return 0;
}

int layout_fits(const Layout *layout, const Limits *limits) {
    if (layout->recipe.storage != STORAGE_BUFFER) {
        TRY(image_format_fits(layout, limits));
        TRY(image_size_fits(layout, limits));
    }
    return within_limit(layout->size_bytes, "bytes", limits->max_allocation_bytes, "allocation");
}

/* Copies move f64 as bits; only kernels that compute with it need the device's support. */
static int array_fits(const Plan *plan, unsigned index, const Limits *limits) {
    ElementType type = plan->layouts[index].format.type;
    const WorkloadArray *array = &plan->workload->arrays[index];
    bool f64 = type == TYPE_F64 && plan->workload->n_kernels > 0;
    bool adds_by_halves =
        !type_is_float(type) && (array->reduction == REDUCTION_SUM || array_is_accumulator(array));

    if (f64 && !limits->f64)
        return fail(EOPNOTSUPP, "the device has no f64");
    if (type_bytes(type) == 8 && array->total && !adds_by_halves && !limits->atomics_64)
        return fail(EOPNOTSUPP,
                    "the device lacks the 64-bit atomics that a total of %s needs; give it a "
                    "32-bit \"type\" in the manifest",
                    type_names.names[type]);
    return layout_fits(&plan->layouts[index], limits);
}

static int kernel_fits(const Plan *plan, unsigned index, const Limits *limits) {
    uint64_t group[3];

    plan_work_group(plan, index, group);

    TRY(within_limit(group[0] * group[1] * group[2], "work-items", limits->max_work_group_items,
                     "work-group"));
    for (unsigned axis = 0; axis < 3; axis++)
        TRY(within_limit(group[axis], "work-items along one axis", limits->max_work_group[axis],
                         "work-group"));
    return within_limit(plan_local_bytes(plan, index), "bytes", limits->local_memory_bytes,
                        "local memory");
}

int plan_fits(const Plan *plan, const Limits *limits) {
    const Workload *workload = plan->workload;
    uint64_t total_bytes = 0;

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        const Layout *layout = &plan->layouts[i];

        TRY(fail_within("array", workload->arrays[i].name, array_fits(plan, i, limits)));
        total_bytes += layout->size_bytes * (layout->recipe.handoff == HANDOFF_COPY ? 2 : 1);
    }
    TRY(within_limit(total_bytes, "bytes in all arrays", limits->memory_bytes, "memory"));
    for (unsigned i = 0; i < workload->n_scalars; i++)
        if (workload->scalars[i].type == TYPE_F64 && !limits->f64)
            return fail(EOPNOTSUPP, "scalar %s: the device has no f64", workload->scalars[i].name);
    for (unsigned i = 0; i < workload->n_kernels; i++)
        TRY(fail_within("kernel", workload->kernels[i].name, kernel_fits(plan, i, limits)));
    return 0;
}
