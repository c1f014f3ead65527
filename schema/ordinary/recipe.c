#include "schema/ordinary/recipe.h"

#include "schema/model/recipe.h"

#include <string.h>

static const Names layout_kind_names = {
    "layout", LAYOUT_KIND_COUNT,
    (const char *const[]){"plain", "pitched", "transposed", "buffer", "image"}};
static const Names manner_names = {"manner of block", BLOCK_MANNER_COUNT,
                                   (const char *const[]){"loop", "lockstep", "unrolled"}};

bool memory_layout_equal(const MemoryLayout *a, const MemoryLayout *b) {
    return a->kind == b->kind && a->unit_bytes == b->unit_bytes && a->row_units == b->row_units &&
           a->pad_units == b->pad_units && a->block_rows == b->block_rows;
}

bool ordinary_recipe_has_block(const OrdinaryRecipe *recipe) {
    return recipe->block[0] > 1 || recipe->block[1] > 1 || recipe->block[2] > 1;
}

bool ordinary_recipe_fixes_grid(const OrdinaryRecipe *recipe) {
    return recipe->fixed_grid || ordinary_recipe_has_block(recipe) ||
           (recipe->swap_axes && recipe->local[0]);
}

bool ordinary_recipe_has_layouts(const OrdinaryRecipe *recipe) {
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (recipe->layouts[i].kind != LAYOUT_PLAIN)
            return true;
    return false;
}

bool ordinary_recipe_equal(const OrdinaryRecipe *a, const OrdinaryRecipe *b) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (a->local[axis] != b->local[axis] || MAX(a->block[axis], 1) != MAX(b->block[axis], 1))
            return false;
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (!memory_layout_equal(&a->layouts[i], &b->layouts[i]))
            return false;
    if (ordinary_recipe_has_block(a) && (a->manner != b->manner || a->spread != b->spread))
        return false;
    return a->swap_axes == b->swap_axes && a->constants == b->constants &&
           a->restricted == b->restricted && a->wide == b->wide && a->fixed_grid == b->fixed_grid &&
           a->read_formula == b->read_formula && a->write_formula == b->write_formula;
}

static void set_number(json_t *object, const char *key, unsigned value) {
    if (value)
        json_object_set_new(object, key, json_integer(value));
}

static void set_flag(json_t *object, const char *key, bool value) {
    if (value)
        json_object_set_new(object, key, json_true());
}

static void set_axes(json_t *object, const char *key, const unsigned values[3]) {
    json_object_set_new(
        object, key, json_pack("[iii]", MAX(values[0], 1), MAX(values[1], 1), MAX(values[2], 1)));
}

json_t *memory_layout_to_json(const MemoryLayout *layout) {
    json_t *json = json_pack("{ss}", "kind", layout_kind_names.names[layout->kind]);
    set_number(json, "unitBytes", layout->unit_bytes);
    set_number(json, "rowUnits", layout->row_units);
    set_number(json, "padUnits", layout->pad_units);
    set_number(json, "blockRows", layout->block_rows);
    return json;
}

int memory_layout_from_json(const json_t *json, MemoryLayout *ret) {
    unsigned kind = 0;
    *ret = (MemoryLayout){0};
    TRY(field_enum(json, "kind", REQUIRED, &layout_kind_names, &kind));
    ret->kind = kind;
    TRY(field_unsigned(json, "unitBytes", OPTIONAL, 0, LAYOUT_MAX_UNIT_BYTES, &ret->unit_bytes));
    TRY(field_unsigned(json, "rowUnits", OPTIONAL, 0, INT32_MAX, &ret->row_units));
    TRY(field_unsigned(json, "padUnits", OPTIONAL, 0, 1 << 16, &ret->pad_units));
    return field_unsigned(json, "blockRows", OPTIONAL, 0, 1 << 16, &ret->block_rows);
}

json_t *ordinary_recipe_to_json(const OrdinaryRecipe *recipe) {
    json_t *json = json_object(), *constants = json_array(), *layouts = json_array();
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++) {
        if (recipe->constants >> i & 1)
            json_array_append_new(constants, json_integer(i));
        if (recipe->layouts[i].kind == LAYOUT_PLAIN)
            continue;
        json_t *layout = memory_layout_to_json(&recipe->layouts[i]);
        json_object_set_new(layout, "argument", json_integer(i));
        json_array_append_new(layouts, layout);
    }
    if (recipe->local[0])
        set_axes(json, "local", recipe->local);
    set_flag(json, "swapAxes", recipe->swap_axes);
    if (recipe->constants)
        json_object_set(json, "constants", constants);
    set_flag(json, "restricted", recipe->restricted);
    set_flag(json, "fixedGrid", recipe->fixed_grid);
    if (ordinary_recipe_has_block(recipe)) {
        set_axes(json, "block", recipe->block);
        json_object_set_new(json, "manner", json_string(manner_names.names[recipe->manner]));
        set_flag(json, "spread", recipe->spread);
    }
    set_flag(json, "wide", recipe->wide);
    if (json_array_size(layouts))
        json_object_set(json, "layouts", layouts);
    set_number(json, "readFormula", recipe->read_formula);
    set_number(json, "writeFormula", recipe->write_formula);
    json_decref(constants);
    json_decref(layouts);
    return json;
}

static int read_axes(const json_t *json, const char *key, unsigned most, unsigned ret[3]) {
    uint64_t values[3] = {1, 1, 1};
    int count = field_u64_list(json, key, OPTIONAL, 1, most, 3, values);
    for (unsigned axis = 0; count > 0 && axis < 3; axis++)
        ret[axis] = values[axis];
    return count;
}

static int read_layouts(const json_t *json, OrdinaryRecipe *ret) {
    json_t *layouts = NULL, *layout;
    size_t i;
    TRY(field_array(json, "layouts", OPTIONAL, &layouts));
    json_array_foreach (layouts, i, layout) {
        unsigned argument = 0;
        TRY(field_unsigned(layout, "argument", REQUIRED, 0, LAUNCH_MAX_ARGUMENTS - 1, &argument));
        TRY(memory_layout_from_json(layout, &ret->layouts[argument]));
    }
    return 0;
}

int ordinary_recipe_from_json(const json_t *json, OrdinaryRecipe *ret) {
    *ret = (OrdinaryRecipe){0};
    if (!json_is_object(json))
        return fail(EINVAL, "a recipe must be an object");
    TRY(read_axes(json, "local", MAX_WORK_GROUP, ret->local));
    TRY(field_bool(json, "swapAxes", OPTIONAL, &ret->swap_axes));

    uint64_t constants[LAUNCH_MAX_ARGUMENTS];
    int count = field_u64_list(json, "constants", OPTIONAL, 0, LAUNCH_MAX_ARGUMENTS - 1,
                               LAUNCH_MAX_ARGUMENTS, constants);
    TRY(count);
    for (int i = 0; i < count; i++)
        ret->constants |= UINT64_C(1) << constants[i];
    TRY(field_bool(json, "restricted", OPTIONAL, &ret->restricted));
    TRY(field_bool(json, "fixedGrid", OPTIONAL, &ret->fixed_grid));

    unsigned manner = 0;
    TRY(read_axes(json, "block", BLOCK_MAX_ITEMS, ret->block));
    TRY(field_enum(json, "manner", OPTIONAL, &manner_names, &manner));
    ret->manner = manner;
    TRY(field_bool(json, "spread", OPTIONAL, &ret->spread));
    TRY(field_bool(json, "wide", OPTIONAL, &ret->wide));

    TRY(read_layouts(json, ret));
    TRY(field_unsigned(json, "readFormula", OPTIONAL, 0, TEXEL_READ_FORMULAS - 1,
                       &ret->read_formula));
    return field_unsigned(json, "writeFormula", OPTIONAL, 0, TEXEL_WRITE_FORMULAS - 1,
                          &ret->write_formula);
}
