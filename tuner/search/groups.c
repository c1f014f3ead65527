#include "tuner/search/groups.h"

#include "schema/plan/options.h"

/* A CPU gives each core whole groups, so there have to be enough of them. */
#define GROUPS_A_CORE 4
#define LEAST_CPU_ITEMS 16
#define GROUP_LARGEST 1 /* the one shape that may leave each core a single group */

/* The first few of each list differ the most: wide, square and tall. */
static const unsigned gpu_shapes[GROUP_SHAPES][3] = {
    {64, 4, 1}, {256, 1, 1}, {8, 32, 1},  {32, 8, 1},  {4, 16, 1},  {4, 64, 1},
    {32, 1, 1}, {128, 1, 1}, {16, 16, 1}, {8, 16, 1},  {32, 4, 1},  {4, 32, 1},
    {64, 1, 1}, {16, 8, 1},  {64, 2, 1},  {8, 8, 1},   {128, 2, 1}, {16, 4, 1},
    {2, 64, 1}, {512, 1, 1}, {16, 1, 1},  {32, 16, 1}, {32, 2, 4},  {16, 4, 2},
};

/* Rows or columns side by side. There are few of them, so small groups spread them over the GPU. */
static const unsigned walk_shapes[GROUP_SHAPES][3] = {
    {32, 1, 1}, {8, 1, 1},   {16, 1, 1}, {4, 1, 1}, {64, 1, 1}, {256, 1, 1},
    {2, 1, 1},  {128, 1, 1}, {1, 1, 1},  {8, 1, 4}, {32, 1, 4},
};

/* Blocks for lanes in a loop, where one work-item does a whole block and a new one costs nothing.
 */
static const unsigned loop_shapes[GROUP_SHAPES][3] = {
    {1024, 1, 1}, {4096, 1, 1}, {4, 32, 1},  {1, 64, 1}, {16, 16, 1}, {128, 1, 1},
    {8, 64, 1},   {4, 16, 1},   {2, 16, 1},  {2, 64, 1}, {1, 16, 1},  {1, 256, 1},
    {4, 64, 1},   {4, 256, 1},  {8, 8, 1},   {8, 32, 1}, {16, 64, 1}, {32, 8, 1},
    {32, 32, 1},  {64, 4, 1},   {256, 1, 1}, {32, 1, 1}, {8, 1, 1},   {2, 256, 1},
};

/* Fewer and further apart, because a CPU's driver may compile for each. */
static const unsigned cpu_shapes[GROUP_SHAPES][3] = {
    {256, 1, 1}, {4096, 1, 1}, {8, 16, 1}, {32, 8, 1},  {1, 64, 1},
    {16, 1, 1},  {4, 64, 1},   {2, 16, 1}, {16, 64, 1},
};

bool group_choose(const Plan *plan, unsigned kernel, const Device *device, unsigned rank,
                  KernelRecipe *recipe) {
    const Kernel *declared = &plan->workload->kernels[kernel];
    const unsigned *shape = (recipe->lanes == LANES_LOOP  ? loop_shapes
                             : device->kind == DEVICE_CPU ? cpu_shapes
                             : kernel_walks(declared)     ? walk_shapes
                                                          : gpu_shapes)[rank];
    KernelForm form = declared->form;
    Shape domain = plan_domain(plan, kernel);
    uint64_t items[3] = {form == FORM_ROW ? 1 : divide_up(domain.extent[0], recipe->vector_width),
                         form == FORM_COLUMN ? 1
                                             : divide_up(domain.extent[1], MAX(recipe->block_y, 1)),
                         form == FORM_SUM || recipe->tile.used ? 1 : domain.extent[2]};
    uint64_t largest =
        MIN((uint64_t)shape[0] * shape[1] * shape[2], device->limits.max_work_group_items);
    uint64_t wanted = 1, size = 1;

    if (!shape[0])
        return false;
    if (device->kind == DEVICE_CPU) {
        uint64_t all = items[0] * items[1] * domain.extent[2] * domain.extent[3];
        uint64_t groups =
            (rank == GROUP_LARGEST ? 1 : GROUPS_A_CORE) * MAX(device->compute_units, 1);

        largest = MIN(largest, MAX(all / groups, LEAST_CPU_ITEMS));
    }
    /* What one axis cannot take goes to the next, and from the second back to the first. */
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t most = MIN(power_of_two_above(items[axis]), device->limits.max_work_group[axis]);

        wanted *= shape[axis];
        if (axis == 0 && items[1] == 1)
            wanted *= shape[1];
        wanted = MIN(wanted, largest);
        recipe->work_group[axis] = power_of_two_below(MIN(wanted / size, most));
        size *= recipe->work_group[axis];
    }
    return true;
}

unsigned groups_distance(const Recipe *a, const Recipe *b) {
    unsigned distance = 0;

    for (unsigned i = 0; i < a->n_kernels; i++)
        for (unsigned axis = 0; axis < 3; axis++)
            distance += abs(__builtin_clz(a->kernels[i].work_group[axis]) -
                            __builtin_clz(b->kernels[i].work_group[axis]));
    return distance;
}
