#include "tuner/search/walk_settings.h"

#include "schema/plan/options.h"

#define SPLIT_GROUP_ITEMS 256
#define SHELVING_GROUP_ITEMS 128
#define MOST_UNROLLED_ELEMENTS 256

/* In words of 32 bits that a work-item loads ahead. A row's members read side by side, and a
 * column's far apart, so those take more each. */
enum { ALONE, IN_ROW_SUM, IN_ROW_RELAY, IN_COLUMN_SUM, IN_COLUMN_RELAY };
static const unsigned prefetch_words[][PREFETCH_VALUES] = {
    [ALONE] = {64, 128, 96, 32, 16},          [IN_ROW_SUM] = {8, 32, 64, 16, 4},
    [IN_ROW_RELAY] = {16, 32, 8, 64, 4},      [IN_COLUMN_SUM] = {32, 64, 16, 8, 4},
    [IN_COLUMN_RELAY] = {32, 64, 16, 128, 8},
};

static const struct {
    unsigned members;
    bool relay;
} splits[SPLIT_VALUES] = {{8, true},  {32, false}, {16, true}, {16, false},
                          {8, false}, {4, true},   {0, false}};

static unsigned role_of(const Kernel *kernel, const KernelRecipe *recipe) {
    if (!recipe->split)
        return ALONE;
    return (kernel->form == FORM_ROW ? IN_ROW_SUM : IN_COLUMN_SUM) + recipe->relay;
}

/* As many vectors as fill that many registers, short of a body that takes long to compile. */
static unsigned prefetch_of(const Space *space, unsigned kernel, unsigned words,
                            const KernelRecipe *recipe) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];
    unsigned words_each = 0, elements = 1;

    for (unsigned i = 0; i < declared->n_parameters; i++) {
        const Parameter *parameter = &declared->parameters[i];

        if (!parameter_is_array(parameter) || parameter->kind == PARAMETER_SUM)
            continue;
        const Format *format = format_of(space, parameter->index);
        elements = MAX(elements, format->channels * recipe->vector_width);
        if (parameter->kind != PARAMETER_OUT)
            words_each +=
                format->channels *
                (unsigned)divide_up((uint64_t)recipe->vector_width * type_bytes(format->type), 4);
    }
    if (words == 0 || words_each == 0)
        return 0;
    return MAX(MIN(MIN(words / words_each, MOST_UNROLLED_ELEMENTS / elements), MOST_PREFETCH), 1);
}

bool set_prefetch(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];

    if (!kernel_walks(declared) || on_cpu(space))
        return false;
    recipe->prefetch =
        prefetch_of(space, kernel, prefetch_words[role_of(declared, recipe)][value], recipe);
    return true;
}

void group_make_room(const Space *space, KernelRecipe *recipe) {
    unsigned *group = recipe->work_group;
    uint64_t most = MIN(SPLIT_GROUP_ITEMS, space->request->device->limits.max_work_group_items);

    while (recipe->split && group[0] * group[1] * group[2] > MAX(most / recipe->split, 1))
        group[group[2] > 1 ? 2 : group[1] > 1] /= 2;
}

bool set_split(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe) {
    const Kernel *declared = &workload_of(space)->kernels[kernel];
    const unsigned members = splits[value].members, role = role_of(declared, recipe);

    if (!kernel_walks(declared) || on_cpu(space) || declared->counts_work_items ||
        declared->fixed_work_group[0] ||
        (members && !splits[value].relay && !plan_may_split(&space->plain, declared)))
        return false;
    recipe->split = members;
    recipe->relay = splits[value].relay;
    if (role_of(declared, recipe) != role)
        set_prefetch(space, kernel, members ? 0 : PREFETCH_VALUES - 1, recipe);
    /* Enough rows to keep its runners company, and few enough for local memory. */
    if (role != IN_ROW_RELAY && role_of(declared, recipe) == IN_ROW_RELAY)
        recipe->work_group[1] = SHELVING_GROUP_ITEMS / members;
    group_make_room(space, recipe);
    return true;
}
