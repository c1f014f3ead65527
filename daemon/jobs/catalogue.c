#include "daemon/jobs/catalogue.h"

#include "schema/workload/workload.h"

#include <string.h>

/* The tuner also holds a reference copy of the arrays, and padding. */
#define COPIES_HELD 3
#define LEAST_EXTENT 32

static const Format pixels[] = {
    {.type = TYPE_U8, .channels = 1},  {.type = TYPE_U8, .channels = 3},
    {.type = TYPE_U8, .channels = 4},  {.type = TYPE_F32, .channels = 1},
    {.type = TYPE_F32, .channels = 4},
};

static Shape standard_shape(const Workload *workload, const Device *device) {
    bool gpu = device->kind == DEVICE_GPU;

    if (strcmp(workload->name, "transpose") == 0)
        return gpu ? (Shape){2, {4096, 4096, 1, 1}} : (Shape){2, {2048, 2048, 1, 1}};
    return gpu ? (Shape){2, {7680, 4320, 1, 1}} : (Shape){2, {1920, 1080, 1, 1}};
}

/* The same pixels in the nearest rank that the workload has a meaning for. */
static Shape shape_for_ranks(Shape shape, unsigned ranks) {
    while (shape.rank <= MAX_RANK && !(ranks & (1U << shape.rank)))
        shape.rank++;
    return shape.rank <= MAX_RANK ? shape
                                  : (Shape){1, {shape.extent[0] * shape.extent[1], 1, 1, 1}};
}

static bool fits(const Workload *workload, const Format *format, const Limits *limits,
                 uint64_t budget_bytes) {
    Format arrays[MAX_ARRAYS];
    uint64_t total_bytes = 0;

    if (workload_formats(workload, format, arrays) < 0)
        return true; /* no smaller size would help, and tuning says why */
    for (unsigned i = 0; i < workload->n_arrays; i++)
        total_bytes += format_packed_bytes(&arrays[i]);
    return format_packed_bytes(format) <= limits->max_allocation_bytes &&
           total_bytes * COPIES_HELD <= budget_bytes;
}

bool catalogue_problem(const Config *config, const Device *device, size_t index, Problem *ret) {
    if (config->catalogue)
        return index < json_array_size(config->catalogue) &&
               problem_from_json(json_array_get(config->catalogue, index), ret) == 0;

    const Workload *workload = workload_builtin_at(index / COUNT_OF(pixels));
    if (!workload)
        return false;
    *ret = (Problem){.format = pixels[index % COUNT_OF(pixels)], .accept = CONSTRAINTS_ANY};
    memcpy(ret->pattern, workload->name, NAME_SIZE);

    uint64_t budget_bytes = config->memory_budget_bytes;
    if (budget_bytes == 0)
        budget_bytes = device->limits.memory_bytes / 4;
    for (Shape shape = standard_shape(workload, device);;) {
        ret->format.shape = shape_for_ranks(shape, workload->ranks);
        if (shape.extent[1] <= LEAST_EXTENT ||
            fits(workload, &ret->format, &device->limits, budget_bytes))
            return true;
        shape.extent[0] /= 2;
        shape.extent[1] /= 2;
    }
}
