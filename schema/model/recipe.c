#include "schema/model/recipe.h"

#include <string.h>

const Names handoff_names = {"handoff", HANDOFF_COUNT,
                             (const char *const[]){"direct", "copy", "view", "read_write"}};
static const Names lanes_names = {"lanes", LANES_COUNT, (const char *const[]){"unrolled", "loop"}};
const Names transfer_names = {"transfer", TRANSFER_COUNT,
                              (const char *const[]){"auto", "rect", "whole", "repack"}};

bool array_recipe_equal(const ArrayRecipe *a, const ArrayRecipe *b) {
    return a->storage == b->storage && a->order == b->order && a->align_bytes == b->align_bytes &&
           a->odd_pitch == b->odd_pitch && a->fold_texels == b->fold_texels &&
           a->packed_texels == b->packed_texels && a->handoff == b->handoff;
}

static bool kernel_recipe_equal(const KernelRecipe *a, const KernelRecipe *b) {
    return a->vector_width == b->vector_width && a->lanes == b->lanes && a->steps == b->steps &&
           memcmp(a->work_group, b->work_group, sizeof a->work_group) == 0 &&
           a->tile.used == b->tile.used &&
           (!a->tile.used || (a->tile.order == b->tile.order &&
                              a->tile.padding_elements == b->tile.padding_elements));
}

bool recipe_equal(const Recipe *a, const Recipe *b) {
    bool equal = a->n_arrays == b->n_arrays && a->n_kernels == b->n_kernels &&
                 a->transfer == b->transfer && a->pinned == b->pinned;

    for (unsigned i = 0; equal && i < a->n_arrays; i++)
        equal = array_recipe_equal(&a->arrays[i], &b->arrays[i]);
    for (unsigned i = 0; equal && i < a->n_kernels; i++)
        equal = kernel_recipe_equal(&a->kernels[i], &b->kernels[i]);
    return equal;
}

static int field_power_of_two(const json_t *json, const char *key, Presence presence, unsigned most,
                              unsigned *ret) {
    TRY(field_unsigned(json, key, presence, presence == REQUIRED, most, ret));
    if (*ret != 0 && !is_power_of_two(*ret))
        return field_blame(key, fail(EINVAL, "\"%s\" must be a power of two", key));
    return 0;
}

int array_recipe_from_json(const json_t *json, ArrayRecipe *ret) {
    ArrayRecipe recipe = {0};

    TRY(field_enum(json, "storage", REQUIRED, &storage_names, &recipe.storage));
    TRY(field_enum(json, "order", REQUIRED, &order_names, &recipe.order));
    TRY(field_power_of_two(json, "alignBytes", OPTIONAL, MAX_ALIGN_BYTES, &recipe.align_bytes));
    TRY(field_bool(json, "oddPitch", OPTIONAL, &recipe.odd_pitch));
    TRY(field_power_of_two(json, "foldTexels", OPTIONAL, MAX_FOLD_TEXELS, &recipe.fold_texels));
    TRY(field_bool(json, "packedTexels", OPTIONAL, &recipe.packed_texels));
    TRY(field_enum(json, "handoff", OPTIONAL, &handoff_names, &recipe.handoff));
    *ret = recipe;
    return 0;
}

static int kernel_recipe_from_json(const json_t *json, KernelRecipe *ret) {
    uint64_t group[3] = {1, 1, 1};
    json_t *tile = NULL;

    *ret = (KernelRecipe){.steps = 1};
    TRY(field_power_of_two(json, "vectorWidth", REQUIRED, MAX_VECTOR_WIDTH, &ret->vector_width));
    TRY(field_u64_list(json, "workGroup", REQUIRED, 1, MAX_WORK_GROUP, 3, group));
    for (unsigned axis = 0; axis < 3; axis++)
        ret->work_group[axis] = (unsigned)group[axis];
    TRY(field_enum(json, "lanes", OPTIONAL, &lanes_names, &ret->lanes));
    TRY(field_unsigned(json, "steps", OPTIONAL, 1, MAX_STEPS, &ret->steps));
    TRY(field_object(json, "tile", OPTIONAL, &tile));
    if (!tile)
        return 0;
    ret->tile.used = true;
    TRY(field_enum(tile, "order", REQUIRED, &order_names, &ret->tile.order));
    return field_unsigned(tile, "paddingElements", REQUIRED, 0, MAX_TILE_PADDING,
                          &ret->tile.padding_elements);
}

int recipe_from_json(const json_t *json, Recipe *ret) {
    Recipe recipe = {0};
    json_t *arrays, *kernels;

    TRY(field_array(json, "arrays", REQUIRED, &arrays));
    TRY(field_array(json, "kernels", REQUIRED, &kernels));
    if (json_array_size(arrays) == 0 || json_array_size(arrays) > MAX_ARRAYS)
        return field_blame("arrays", fail(EINVAL, "a recipe has 1 to %d arrays", MAX_ARRAYS));
    if (json_array_size(kernels) > MAX_KERNELS)
        return field_blame("kernels", fail(EINVAL, "a recipe has at most %d kernels", MAX_KERNELS));
    recipe.n_arrays = (unsigned)json_array_size(arrays);
    recipe.n_kernels = (unsigned)json_array_size(kernels);
    for (unsigned i = 0; i < recipe.n_arrays; i++)
        TRY(array_recipe_from_json(json_array_get(arrays, i), &recipe.arrays[i]));
    for (unsigned i = 0; i < recipe.n_kernels; i++)
        TRY(kernel_recipe_from_json(json_array_get(kernels, i), &recipe.kernels[i]));
    TRY(field_enum(json, "transfer", OPTIONAL, &transfer_names, &recipe.transfer));
    TRY(field_bool(json, "pinned", OPTIONAL, &recipe.pinned));
    *ret = recipe;
    return 0;
}

static void array_recipe_print(Text *text, const ArrayRecipe *recipe) {
    text_add(text, "{'storage':'%s','order':'%s'", storage_names.names[recipe->storage],
             order_names.names[recipe->order]);
    if (recipe->align_bytes)
        text_add(text, ",'alignBytes':%u", recipe->align_bytes);
    if (recipe->odd_pitch)
        text_add(text, ",'oddPitch':true");
    if (recipe->fold_texels)
        text_add(text, ",'foldTexels':%u", recipe->fold_texels);
    if (recipe->packed_texels)
        text_add(text, ",'packedTexels':true");
    if (recipe->handoff != HANDOFF_DIRECT)
        text_add(text, ",'handoff':'%s'", handoff_names.names[recipe->handoff]);
    text_add(text, "}");
}

json_t *array_recipe_to_json(const ArrayRecipe *recipe) {
    Text text = {0};

    array_recipe_print(&text, recipe);
    return text_take_json(&text);
}

void launch_print_fields(Text *text, const KernelRecipe *recipe) {
    const unsigned *group = recipe->work_group;

    text_add(text, "'vectorWidth':%u,'workGroup':[%u,%u,%u]", recipe->vector_width, group[0],
             group[1], group[2]);
}

static void kernel_recipe_print(Text *text, const KernelRecipe *recipe) {
    text_add(text, "{");
    launch_print_fields(text, recipe);
    if (recipe->lanes != LANES_UNROLLED)
        text_add(text, ",'lanes':'%s'", lanes_names.names[recipe->lanes]);
    if (recipe->steps != 1)
        text_add(text, ",'steps':%u", recipe->steps);
    if (recipe->tile.used)
        text_add(text, ",'tile':{'order':'%s','paddingElements':%u}",
                 order_names.names[recipe->tile.order], recipe->tile.padding_elements);
    text_add(text, "}");
}

void recipe_print(Text *text, const Recipe *recipe) {
    text_add(text, "{'arrays':[");
    for (unsigned i = 0; i < recipe->n_arrays; i++) {
        text_add_separator(text, i);
        array_recipe_print(text, &recipe->arrays[i]);
    }
    text_add(text, "],'kernels':[");
    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        text_add_separator(text, i);
        kernel_recipe_print(text, &recipe->kernels[i]);
    }
    text_add(text, "]");
    if (recipe->transfer != TRANSFER_AUTO)
        text_add(text, ",'transfer':'%s'", transfer_names.names[recipe->transfer]);
    text_add(text, recipe->pinned ? ",'pinned':true}" : "}");
}

json_t *recipe_to_json(const Recipe *recipe) {
    Text text = {0};

    recipe_print(&text, recipe);
    return text_take_json(&text);
}

static const char *const recipe_keys[] = {"arrays", "kernels", "transfer", "pinned", NULL};
static const char *const array_keys[] = {"storage",    "order",        "alignBytes", "oddPitch",
                                         "foldTexels", "packedTexels", "handoff",    NULL};
static const char *const kernel_keys[] = {"vectorWidth", "workGroup", "lanes",
                                          "steps",       "tile",      NULL};

static int object_parse(const char *text, const char *const *keys, json_t **ret) {
    json_error_t error;

    *ret = json_loads(text_skip_bom(text), JSON_REJECT_DUPLICATES, &error);
    if (!*ret)
        return fail(EINVAL, "the recipe is not JSON: %s", error.text);
    return fields_known(*ret, keys);
}

int array_recipe_parse(const char *text, ArrayRecipe *ret) {
    json_auto_t *json = NULL;

    TRY(object_parse(text, array_keys, &json));
    return array_recipe_from_json(json, ret);
}

int recipe_parse(const char *text, Recipe *ret) {
    json_auto_t *json = NULL;
    json_t *entry;
    size_t i;

    TRY(object_parse(text, recipe_keys, &json));
    json_array_foreach (json_object_get(json, "arrays"), i, entry)
        TRY(fields_known(entry, array_keys));
    json_array_foreach (json_object_get(json, "kernels"), i, entry)
        TRY(fields_known(entry, kernel_keys));
    return recipe_from_json(json, ret);
}
