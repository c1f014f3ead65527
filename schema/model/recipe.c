/* Compares, reads and prints recipes, by the tables in recipe_fields.c. */
#include "schema/model/recipe_fields.h"

#include <string.h>

#define MAX_FIELDS 32

static const void *member(const void *record, size_t offset) {
    return (const char *)record + offset;
}

static const void *list_entry(const RecipeField *field, const void *record, size_t index) {
    return member(record, field->offset + index * field->entry_size);
}

/* A list's length, whether a record is there, or the value of any other field. */
static unsigned field_number(const RecipeField *field, const void *record) {
    if (field->kind == RECIPE_FLAG || field->kind == RECIPE_RECORD)
        return *(const bool *)member(record, field->offset);
    return *(const unsigned *)member(record, field->kind == RECIPE_LIST ? field->count_offset
                                                                        : field->offset);
}

static bool record_equal(const RecipeField *fields, const void *a, const void *b) {
    for (const RecipeField *field = fields; field->key; field++) {
        unsigned number = field_number(field, a);

        if (number != field_number(field, b))
            return false;
        if (field->kind == RECIPE_EXTENTS &&
            memcmp(member(a, field->offset), member(b, field->offset), sizeof(unsigned[3])) != 0)
            return false;
        for (unsigned i = 0; field->fields && i < number; i++)
            if (!record_equal(field->fields, list_entry(field, a, i), list_entry(field, b, i)))
                return false;
    }
    return true;
}

bool array_recipe_equal(const ArrayRecipe *a, const ArrayRecipe *b) {
    return record_equal(array_recipe_fields, a, b);
}

bool recipe_equal(const Recipe *a, const Recipe *b) {
    return record_equal(recipe_fields, a, b);
}

static unsigned record_features(const RecipeField *fields, const void *record) {
    unsigned features = 0;

    for (const RecipeField *field = fields; field->key; field++) {
        unsigned number = field_number(field, record);

        features |= number != field->least ? field->feature : 0;
        for (unsigned i = 0; field->fields && i < number; i++)
            features |= record_features(field->fields, list_entry(field, record, i));
    }
    return features;
}

unsigned array_recipe_features(const ArrayRecipe *recipe) {
    return record_features(array_recipe_fields, recipe);
}

unsigned recipe_features(const Recipe *recipe) {
    return record_features(recipe_fields, recipe);
}

static int record_read(const RecipeField *fields, const json_t *json, char *record);

static int list_read(const RecipeField *field, const json_t *json, char *record) {
    json_t *list = NULL;

    TRY(field_array(json, field->key, field->presence, &list));
    size_t count = json_array_size(list);
    if (count < field->least || count > field->most)
        return field_blame(field->key, fail(EINVAL, "a recipe has %u to %u %s", field->least,
                                            field->most, field->key));
    *(unsigned *)(record + field->count_offset) = (unsigned)count;
    for (size_t i = 0; i < count; i++)
        TRY(record_read(field->fields, json_array_get(list, i),
                        record + field->offset + i * field->entry_size));
    return 0;
}

static int field_read(const RecipeField *field, const json_t *json, char *record) {
    const char *key = field->key;
    void *value = record + field->offset;
    unsigned *number = value;
    uint64_t extents[3] = {1, 1, 1};
    json_t *inner = NULL;

    switch (field->kind) {
    case RECIPE_FLAG:
        return field_bool(json, key, field->presence, value);
    case RECIPE_CHOICE:
        return field_enum(json, key, field->presence, field->names, number);
    case RECIPE_NUMBER:
    case RECIPE_POWER_OF_TWO:
        *number = field->least;
        TRY(field_unsigned(json, key, field->presence, field->least, field->most, number));
        if (field->kind == RECIPE_POWER_OF_TWO && *number != 0 && !is_power_of_two(*number))
            return field_blame(key, fail(EINVAL, "\"%s\" must be a power of two", key));
        return 0;
    case RECIPE_EXTENTS:
        TRY(field_u64_list(json, key, field->presence, field->least, field->most, 3, extents));
        for (unsigned axis = 0; axis < 3; axis++)
            number[axis] = (unsigned)extents[axis];
        return 0;
    case RECIPE_RECORD:
        TRY(field_object(json, key, field->presence, &inner));
        *(bool *)value = inner != NULL;
        return inner ? record_read(field->fields, inner, value) : 0;
    default:
        return list_read(field, json, record);
    }
}

/* `record` starts as zeroes. */
static int record_read(const RecipeField *fields, const json_t *json, char *record) {
    for (const RecipeField *field = fields; field->key; field++)
        TRY(field_read(field, json, record));
    return 0;
}

int array_recipe_from_json(const json_t *json, ArrayRecipe *ret) {
    ArrayRecipe recipe = {0};

    TRY(record_read(array_recipe_fields, json, (char *)&recipe));
    *ret = recipe;
    return 0;
}

int recipe_from_json(const json_t *json, Recipe *ret) {
    Recipe recipe = {0};

    TRY(record_read(recipe_fields, json, (char *)&recipe));
    *ret = recipe;
    return 0;
}

static void record_print(Text *text, const RecipeField *fields, const void *record) {
    const char *before = "{\"";

    for (const RecipeField *field = fields; field->key; field++) {
        const unsigned *extents = member(record, field->offset);
        unsigned number = field_number(field, record);

        if (field->presence == OPTIONAL && number == field->least && field->kind != RECIPE_EXTENTS)
            continue;
        text_append(text, before, field->key, "\":");
        if (field->kind == RECIPE_FLAG) {
            text_append(text, number ? "true" : "false");
        } else if (field->kind == RECIPE_CHOICE) {
            text_append(text, "\"", field->names->names[number], "\"");
        } else if (field->kind == RECIPE_EXTENTS) {
            text_printf(text, "[%u,%u,%u]", number, extents[1], extents[2]);
        } else if (field->kind == RECIPE_RECORD) {
            record_print(text, field->fields, member(record, field->offset));
        } else if (field->kind == RECIPE_LIST) {
            text_append(text, "[");
            for (unsigned i = 0; i < number; i++) {
                text_add_separator(text, i);
                record_print(text, field->fields, list_entry(field, record, i));
            }
            text_append(text, "]");
        } else {
            text_printf(text, "%u", number);
        }
        before = ",\"";
    }
    text_append(text, "}");
}

static json_t *record_to_json(const RecipeField *fields, const void *record) {
    Text text = {0};

    record_print(&text, fields, record);
    return text_take_json(&text);
}

void array_recipe_print(Text *text, const ArrayRecipe *recipe) {
    record_print(text, array_recipe_fields, recipe);
}

void recipe_print(Text *text, const Recipe *recipe) {
    record_print(text, recipe_fields, recipe);
}

json_t *array_recipe_to_json(const ArrayRecipe *recipe) {
    return record_to_json(array_recipe_fields, recipe);
}

json_t *recipe_to_json(const Recipe *recipe) {
    return record_to_json(recipe_fields, recipe);
}

void launch_print_fields(Text *text, const KernelRecipe *recipe) {
    const unsigned *group = recipe->work_group;

    text_printf(text, "\"vectorWidth\":%u,\"workGroup\":[%u,%u,%u]", recipe->vector_width, group[0],
                group[1], group[2]);
}

static int record_check_keys(const RecipeField *fields, const json_t *json) {
    const char *keys[MAX_FIELDS + 1] = {0};

    for (unsigned i = 0; fields[i].key && i < MAX_FIELDS; i++)
        keys[i] = fields[i].key;
    TRY(fields_known(json, keys));
    for (const RecipeField *field = fields; field->key; field++) {
        const json_t *list = field->kind == RECIPE_LIST ? json_object_get(json, field->key) : NULL;

        for (size_t i = 0; i < json_array_size(list); i++)
            TRY(record_check_keys(field->fields, json_array_get(list, i)));
    }
    return 0;
}

static int record_parse(const RecipeField *fields, const char *text, json_t **ret) {
    json_error_t error;

    *ret = json_loads(text_skip_bom(text), JSON_REJECT_DUPLICATES, &error);
    if (!*ret)
        return fail(EINVAL, "the recipe is not JSON: %s", error.text);
    return record_check_keys(fields, *ret);
}

int array_recipe_parse(const char *text, ArrayRecipe *ret) {
    json_auto_t *json = NULL;

    TRY(record_parse(array_recipe_fields, text, &json));
    return array_recipe_from_json(json, ret);
}

int recipe_parse(const char *text, Recipe *ret) {
    json_auto_t *json = NULL;

    TRY(record_parse(recipe_fields, text, &json));
    return recipe_from_json(json, ret);
}
