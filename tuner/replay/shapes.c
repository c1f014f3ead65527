#include "tuner/replay/shapes.h"

#include "tuner/search/groups.h"

#include <string.h>

#define WHOLE_ROW 4096

typedef enum { ANY_KERNEL, WITH_LOOP, ON_BYTES } KernelNeed;
typedef enum { ANY_GRID, LINE, PLANE, VOLUME } GridNeed; /* a volume is a plane too */

/* The first axis is the one along which memory is contiguous. */
typedef struct {
    GridNeed grid;
    KernelNeed kernel;
    unsigned block[3];
    BlockManner manner;
    unsigned width, items; /* of the work-group */
    bool spread;
} LaunchShape;

static const LaunchShape gpu_shapes[] = {
    {ANY_GRID, ANY_KERNEL, {1, 1, 1}, BLOCK_UNROLLED, 64, 256, false},
    {PLANE, ANY_KERNEL, {1, 4, 1}, BLOCK_UNROLLED, 64, 128, false},
    {LINE, WITH_LOOP, {1, 1, 1}, BLOCK_UNROLLED, 32, 32, false},
    {LINE, ANY_KERNEL, {4, 1, 1}, BLOCK_UNROLLED, 128, 128, true},
    {PLANE, WITH_LOOP, {4, 4, 1}, BLOCK_UNROLLED, 16, 128, false},
    {ANY_GRID, ANY_KERNEL, {4, 1, 1}, BLOCK_UNROLLED, 64, 128, false},
    {PLANE, ON_BYTES, {4, 4, 1}, BLOCK_UNROLLED, 32, 128, false},
    {ANY_GRID, ON_BYTES, {16, 1, 1}, BLOCK_UNROLLED, 32, 128, false},
    {PLANE, ANY_KERNEL, {1, 8, 1}, BLOCK_UNROLLED, 128, 128, false},
    {PLANE, ANY_KERNEL, {4, 2, 1}, BLOCK_UNROLLED, 32, 128, false},
    {PLANE, ANY_KERNEL, {2, 4, 1}, BLOCK_UNROLLED, 32, 128, true},
    {ANY_GRID, ANY_KERNEL, {2, 1, 1}, BLOCK_UNROLLED, 256, 256, true},
    {PLANE, ANY_KERNEL, {1, 2, 1}, BLOCK_UNROLLED, 32, 256, false},
    {VOLUME, ANY_KERNEL, {1, 1, 4}, BLOCK_UNROLLED, 32, 128, false},
    {PLANE, ANY_KERNEL, {1, 1, 1}, BLOCK_UNROLLED, 8, 128, false},
    {LINE, WITH_LOOP, {1, 1, 1}, BLOCK_UNROLLED, 8, 8, false},
    {LINE, ANY_KERNEL, {1, 1, 1}, BLOCK_UNROLLED, 512, 512, false},
};

static const LaunchShape cpu_shapes[] = {
    {ANY_GRID, ANY_KERNEL, {WHOLE_ROW, 4, 1}, BLOCK_LOOP, 1, 1, false},
    {ANY_GRID, WITH_LOOP, {64, 1, 1}, BLOCK_LOCKSTEP, 1, 1, false},
    {PLANE, WITH_LOOP, {32, 4, 1}, BLOCK_LOCKSTEP, 1, 1, false},
    {LINE, WITH_LOOP, {512, 1, 1}, BLOCK_LOCKSTEP, 1, 1, false},
    {ANY_GRID, ANY_KERNEL, {1, 1, 1}, BLOCK_LOOP, 256, 256, false},
    {PLANE, ANY_KERNEL, {16, 16, 1}, BLOCK_LOOP, 1, 4, false},
    {LINE, WITH_LOOP, {8, 1, 1}, BLOCK_UNROLLED, 1, 1, false},
};

static bool on_cpu(const KernelFacts *facts) {
    return facts->device->kind == DEVICE_CPU;
}

static uint64_t grid_extent(const KernelFacts *facts, const OrdinaryRecipe *recipe, unsigned axis) {
    return facts->launch->global[recipe->swap_axes && axis < 2 ? 1 - axis : axis];
}

/* How many work-items the new launch has along an axis. */
static uint64_t items_along(const KernelFacts *facts, const OrdinaryRecipe *recipe, unsigned axis) {
    return divide_up(grid_extent(facts, recipe, axis), MAX(recipe->block[axis], 1));
}

static bool block_fit(const KernelFacts *facts, OrdinaryRecipe *recipe) {
    static const unsigned most[] = {BLOCK_MAX_ITEMS, BLOCK_MAX_LOCKSTEP, BLOCK_MAX_UNROLLED};
    bool allowed = facts->analysis->steps[REWRITE_BLOCK].allowed;
    uint64_t items = 1;

    for (unsigned axis = 0; axis < 3; axis++) {
        recipe->block[axis] =
            allowed ? MIN(MAX(recipe->block[axis], 1), grid_extent(facts, recipe, axis)) : 1;
        items *= recipe->block[axis];
    }
    if (items == 1 || (recipe->manner == BLOCK_LOCKSTEP && !facts->analysis->loops))
        recipe->manner = BLOCK_LOOP;
    recipe->spread &= recipe->manner == BLOCK_UNROLLED && recipe->block[0] > 1;
    recipe->wide &= items == 1 ? recipe->restricted && recipe->fixed_grid
                               : recipe->restricted || recipe->manner != BLOCK_UNROLLED;
    return items <= most[recipe->manner];
}

/* With barriers, a block must be a part of the application's work-group: on a CPU, all of it. */
static bool whole_group_fit(const KernelFacts *facts, OrdinaryRecipe *recipe) {
    OrdinaryRecipe fitted = *recipe;
    uint64_t items = 1;

    if (!facts->analysis->whole_groups || !ordinary_recipe_has_block(recipe))
        return false;
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned own = facts->launch->local[axis];

        fitted.block[axis] = on_cpu(facts) ? own : MAX(recipe->block[axis], 1);
        while (own % fitted.block[axis])
            fitted.block[axis]--;
        fitted.local[axis] = own / fitted.block[axis];
        items *= fitted.block[axis];
    }
    fitted.manner = on_cpu(facts) ? BLOCK_LOCKSTEP : BLOCK_UNROLLED;
    fitted.swap_axes = false;
    fitted.spread &= !on_cpu(facts);
    if (items == 1 || (!on_cpu(facts) && items > BLOCK_MAX_UNROLLED))
        return false;
    *recipe = fitted;
    return true;
}

bool recipe_fit(const KernelFacts *facts, OrdinaryRecipe *recipe) {
    const Limits *limits = &facts->device->limits;
    uint64_t items = 1;

    if (whole_group_fit(facts, recipe))
        return true;
    if (!facts->analysis->steps[REWRITE_WORK_GROUP].allowed) {
        memset(recipe->local, 0, sizeof recipe->local);
        recipe->swap_axes = false;
    }
    recipe->swap_axes &= facts->launch->dimensions > 1;
    if (!block_fit(facts, recipe))
        return false;
    for (unsigned axis = 0; axis < 3 && recipe->local[0]; axis++) {
        uint64_t most =
            MIN(power_of_two_above(items_along(facts, recipe, axis)), limits->max_work_group[axis]);

        recipe->local[axis] = MIN(MAX(recipe->local[axis], 1), most);
        items *= recipe->local[axis];
    }
    return items <= limits->max_work_group_items;
}

void recipes_add(RecipeList *list, const KernelFacts *facts, const OrdinaryRecipe *recipe) {
    OrdinaryRecipe fitted = *recipe;

    if (list->count == MAX_LISTED || !recipe_fit(facts, &fitted))
        return;
    for (size_t i = 0; i < list->count; i++)
        if (ordinary_recipe_equal(&list->at[i], &fitted))
            return;
    list->at[list->count++] = fitted;
}

/* The bytes of the arrays that are more nearly contiguous along each axis than along any other.
 * A layout makes an array contiguous along the first. */
static void axes_weigh(const KernelFacts *facts, const OrdinaryRecipe *recipe, uint64_t ret[3]) {
    for (unsigned i = 0; i < facts->launch->argument_count; i++) {
        const int64_t *strides = facts->analysis->arguments[i].stride_bytes;
        uint64_t least = UINT64_MAX;
        unsigned best = 0;

        if (!argument_is_memory(&facts->launch->arguments[i]))
            continue;
        for (unsigned axis = 0; axis < facts->launch->dimensions; axis++)
            if (strides[axis] != STRIDE_UNKNOWN && strides[axis] != 0 &&
                facts->launch->global[axis] > 1 && (uint64_t)llabs(strides[axis]) < least) {
                least = (uint64_t)llabs(strides[axis]);
                best = axis;
            }
        if (strides[0] == 0)
            continue;
        bool contiguous = least <= facts->analysis->arguments[i].element_bytes;
        bool first = (strides[0] == STRIDE_UNKNOWN && !contiguous) ||
                     recipe->layouts[i].kind == LAYOUT_TRANSPOSED;
        ret[first ? 0 : best] += facts->launch->arguments[i].size_bytes;
    }
}

static bool has_byte_array(const KernelFacts *facts) {
    for (unsigned i = 0; i < facts->launch->argument_count; i++) {
        const ArgumentAnalysis *array = &facts->analysis->arguments[i];

        if (array->unit_bytes == 1 && array->access_bytes < 4)
            return true;
    }
    return false;
}

static bool shape_suits(const KernelFacts *facts, const LaunchShape *shape) {
    const uint64_t *global = facts->launch->global;
    unsigned axes = (global[0] > 1) + (global[1] > 1) + (global[2] > 1);

    if ((shape->kernel == WITH_LOOP && !facts->analysis->loops) ||
        (shape->kernel == ON_BYTES && !has_byte_array(facts)))
        return false;
    return shape->grid == LINE ? axes <= 1 : axes >= (unsigned)shape->grid;
}

/* Leaves enough blocks to keep every core busy. */
static void block_share_out(const KernelFacts *facts, OrdinaryRecipe *recipe, unsigned axis) {
    while (recipe->block[axis] > 16 && items_along(facts, recipe, 0) *
                                               items_along(facts, recipe, 1) *
                                               items_along(facts, recipe, 2) <
                                           2 * (uint64_t)facts->device->compute_units)
        recipe->block[axis] /= 2;
}

static OrdinaryRecipe shape_apply(const KernelFacts *facts, const OrdinaryRecipe *base,
                                  const LaunchShape *shape, unsigned fast_axis) {
    OrdinaryRecipe recipe = *base;
    unsigned first = fast_axis == 2 ? 2 : 0, left = shape->items;
    const unsigned order[] = {first, 1, 2 - first};

    recipe.swap_axes = fast_axis == 1;
    recipe.manner = shape->manner;
    recipe.spread = shape->spread;
    recipe.wide = !on_cpu(facts);
    for (unsigned i = 0; i < 3; i++)
        recipe.block[order[i]] = shape->block[i];
    if (on_cpu(facts))
        block_share_out(facts, &recipe, first);
    for (unsigned i = 0; i < 3; i++) {
        uint64_t room = power_of_two_above(items_along(facts, &recipe, order[i]));

        /* A warp runs along the first axis that has more than one work-item. */
        if (first == 2 && i > 0)
            room = 1;
        recipe.local[order[i]] = MIN(i == 0 ? shape->width : left, room);
        left /= recipe.local[order[i]];
    }
    recipe.local[first] *= left;
    return recipe;
}

static void shapes_along(const KernelFacts *facts, const OrdinaryRecipe *base, unsigned fast_axis,
                         size_t most, RecipeList *list) {
    const LaunchShape *shapes = on_cpu(facts) ? cpu_shapes : gpu_shapes;
    size_t count = on_cpu(facts) ? COUNT_OF(cpu_shapes) : COUNT_OF(gpu_shapes);

    for (size_t i = 0; i < count && most > 0; i++)
        if (shape_suits(facts, &shapes[i])) {
            OrdinaryRecipe recipe = shape_apply(facts, base, &shapes[i], fast_axis);

            recipes_add(list, facts, &recipe);
            most--;
        }
}

void shapes_propose(const KernelFacts *facts, const OrdinaryRecipe *base, size_t most,
                    RecipeList *list) {
    uint64_t weights[3] = {0};
    unsigned best = 0;

    axes_weigh(facts, base, weights);
    for (unsigned axis = 1; axis < 3; axis++)
        if (weights[axis] > weights[best])
            best = axis;
    shapes_along(facts, base, best, most, list);
    for (unsigned axis = 0; axis < 3 && most > 4; axis++)
        if (axis != best && (axis == 0 || weights[axis] > 0))
            shapes_along(facts, base, axis, 2, list);
}

OrdinaryRecipe shape_usual_group(const KernelFacts *facts) {
    const LaunchShape shape = {.block = {1, 1, 1}, .width = on_cpu(facts) ? 256 : 64, .items = 256};
    OrdinaryRecipe recipe = shape_apply(facts, &(OrdinaryRecipe){0}, &shape, 0);

    /* One that divides the grid needs no guard, and so serves other grids too. */
    for (unsigned axis = 0; axis < 3; axis++)
        while (facts->launch->global[axis] % recipe.local[axis])
            recipe.local[axis] /= 2;
    return recipe;
}

static unsigned scaled(unsigned value, unsigned factor, bool up) {
    return up ? value * factor : (unsigned)divide_up(value, factor);
}

static void blocks_near(const KernelFacts *facts, const OrdinaryRecipe *recipe, RecipeList *list) {
    for (unsigned axis = 0; axis < facts->launch->dimensions; axis++)
        for (int up = 1; up >= 0; up--) {
            OrdinaryRecipe near = *recipe;
            bool loop = on_cpu(facts) && recipe->manner == BLOCK_LOOP;

            if (!ordinary_recipe_has_block(recipe))
                near.manner = on_cpu(facts) ? BLOCK_LOCKSTEP : BLOCK_UNROLLED;
            near.block[axis] = scaled(MAX(near.block[axis], 1), loop ? 4 : 2, up);
            recipes_add(list, facts, &near);
        }
}

static void groups_near(const KernelFacts *facts, const OrdinaryRecipe *recipe, RecipeList *list) {
    for (int up = 1; up >= 0; up--) {
        OrdinaryRecipe near = *recipe;

        for (unsigned axis = 0; axis < facts->launch->dimensions; axis++) {
            near = *recipe;
            near.local[axis] = scaled(near.local[axis], on_cpu(facts) ? 8 : 2, up);
            recipes_add(list, facts, &near);
        }
        if (on_cpu(facts) || facts->launch->dimensions == 1 || recipe->local[!up ? 0 : 1] < 2)
            continue;
        near = *recipe;
        near.local[0] = scaled(near.local[0], 2, up);
        near.local[1] = scaled(near.local[1], 2, !up);
        recipes_add(list, facts, &near);
    }
}

void shapes_near(const KernelFacts *facts, const OrdinaryRecipe *recipe, RecipeList *list) {
    OrdinaryRecipe start = *recipe, near;

    for (unsigned axis = 0; axis < 3 && !recipe->local[0]; axis++)
        start.local[axis] = facts->launch->local[0] ? facts->launch->local[axis]
                                                    : shape_usual_group(facts).local[axis];
    blocks_near(facts, &start, list);
    near = start;
    near.spread = !start.spread;
    recipes_add(list, facts, &near);
    near = start;
    near.wide = !start.wide;
    recipes_add(list, facts, &near);
    if (on_cpu(facts) && start.manner == BLOCK_LOCKSTEP) {
        near = start;
        near.manner = BLOCK_UNROLLED;
        recipes_add(list, facts, &near);
    }
    groups_near(facts, &start, list);
}
