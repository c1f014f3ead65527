/* Recipes in words, by the tables in recipe_fields.c. */
#include "schema/model/recipe_fields.h"

#include <string.h>

static bool value_is_default(const RecipeField *field, const json_t *value) {
    if (json_is_string(value) && field->names)
        return strcmp(json_string_value(value), field->names->names[0]) == 0;
    if (json_is_integer(value))
        return json_integer_value(value) == field->least;
    return !json_is_true(value) && !json_is_array(value);
}

static void value_describe(Text *words, const RecipeField *field, const json_t *value) {
    if (field->names)
        text_printf(words, "%s",
                    json_is_string(value) ? json_string_value(value) : field->names->names[0]);
    else if (json_is_integer(value))
        text_printf(words, "%lld", json_integer_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_int_t extent = json_integer_value(json_array_get(value, i));

        if (i < 2 || extent != 1)
            text_printf(words, i ? "x%lld" : "%lld", extent);
    }
}

static void record_describe(Text *words, const RecipeField *fields, const json_t *json,
                            Aspect aspect) {
    for (const RecipeField *field = fields; json_is_object(json) && field->key; field++) {
        const json_t *value = json_object_get(json, field->key);
        const char *label = field->label;

        if (field->aspect != aspect || field->relabels ||
            (label && field->presence == OPTIONAL && value_is_default(field, value)))
            continue;
        if (field[1].relabels && json_is_true(json_object_get(json, field[1].key)))
            label = field[1].label;
        if (label)
            text_printf(words, "%s", label + (words->size == 0 && *label == ' '));
        if (field->kind == RECIPE_RECORD)
            record_describe(words, field->fields, value, aspect);
        else
            value_describe(words, field, value);
    }
}

static void list_describe(Text *text, const RecipeField *fields, const json_t *list,
                          Aspect aspect) {
    const char *usual = aspects[aspect].usual ? aspects[aspect].usual : "";
    CLEANUP(text_clear) Text all = {0};
    size_t first_size = 0;
    bool differ = false;

    for (size_t i = 0; i < json_array_size(list); i++) {
        CLEANUP(text_clear) Text words = {0};

        record_describe(&words, fields, json_array_get(list, i), aspect);
        const char *entry = words.size ? words.bytes : usual;
        text_printf(&all, i ? " / %s" : "%s", entry);
        if (words.failed || all.failed) {
            text->failed = true;
            return;
        }
        first_size = i ? first_size : all.size;
        differ |= strlen(entry) != first_size || strncmp(entry, all.bytes, first_size) != 0;
    }
    if (all.size)
        text_printf(text, "%.*s", (int)(differ ? all.size : first_size), all.bytes);
}

void recipe_describe(Text *text, const json_t *recipe, Aspect aspect) {
    for (const RecipeField *list = recipe_fields; list->kind == RECIPE_LIST; list++)
        for (const RecipeField *field = list->fields; field->key; field++)
            if (field->aspect == aspect) {
                list_describe(text, list->fields, json_object_get(recipe, list->key), aspect);
                return;
            }
    record_describe(text, recipe_fields, recipe, aspect);
}
