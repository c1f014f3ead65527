/* Holds every list that repeats one of the tables against it. Runs in the source's root. */
#include "schema/model/recipe_fields.h"

#include <ctype.h>
#include <regex.h>
#include <stdio.h>

#include "tests/support/check.h"

#define VARLINK "schema/protocol/io.layouttune.Tuner.varlink"
#define COMPLETION "client/tunectl/completion.bash"
#define PYTHON "client/python/layouttune/"
#define GAP "[ \n]*"

static void assert_file_matches(const char *path, const char *pattern) {
    CLEANUP(free) char *contents = NULL;
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    regex_t regex;

    assert_non_null(file);
    assert_true(getdelim(&contents, &capacity, '\0', file) > 0);
    fclose(file);
    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
    int result = regexec(&regex, contents, 0, NULL, 0);
    regfree(&regex);
    if (result != 0)
        fail_msg("%s has nothing that matches %s", path, pattern);
}

/* The names, in order and however they are quoted and separated. */
static void pattern_add_names(Text *pattern, const Names *names) {
    for (unsigned i = 0; i < names->count; i++)
        text_printf(pattern, "[\", \n]%c%s", i ? '+' : '*', names->names[i]);
    text_printf(pattern, "[\", \n]*");
}

static void assert_lists(const char *path, const char *before, const Names *names,
                         const char *after) {
    CLEANUP(text_clear) Text pattern = {0};

    text_printf(&pattern, "%s", before);
    pattern_add_names(&pattern, names);
    text_printf(&pattern, "%s", after);
    assert_file_matches(path, pattern.bytes);
}

static void assert_varlink_record(const char *type, const RecipeField *fields) {
    static const char *const types[] = {[RECIPE_FLAG] = "bool",
                                        [RECIPE_CHOICE] = "[A-Z][a-z]+",
                                        [RECIPE_NUMBER] = "int",
                                        [RECIPE_POWER_OF_TWO] = "int",
                                        [RECIPE_EXTENTS] = "\\[]int",
                                        [RECIPE_RECORD] = "[A-Za-z]+Recipe",
                                        [RECIPE_LIST] = "\\[][A-Za-z]+Recipe"};
    CLEANUP(text_clear) Text pattern = {0};

    text_printf(&pattern, "type %s \\(", type);
    for (const RecipeField *field = fields; field->key; field++) {
        text_printf(&pattern, GAP "%s: %s(%s", field->key, field->presence == OPTIONAL ? "\\?" : "",
                    types[field->kind]);
        if (field->names) {
            text_printf(&pattern, "|\\(");
            pattern_add_names(&pattern, field->names);
            text_printf(&pattern, "\\)");
        }
        text_printf(&pattern, "),?");
        if (field->fields && field->kind == RECIPE_RECORD)
            assert_varlink_record("[A-Za-z]+Recipe", field->fields);
    }
    text_printf(&pattern, GAP "\\)");
    assert_file_matches(VARLINK, pattern.bytes);
}

static void varlink_repeats_the_tables(void **state) {
    (void)state;
    assert_lists(VARLINK, "type ElementType \\(", &type_names, "\\)");
    assert_lists(VARLINK, "type Storage \\(", &storage_names, "\\)");
    assert_lists(VARLINK, "type Order \\(", &order_names, "\\)");
    assert_lists(VARLINK, "type Source \\(", &source_names, "\\)");
    assert_lists(VARLINK, "type Effort \\(", &effort_names, "\\)");
    assert_varlink_record("Recipe", recipe_fields);
    assert_varlink_record("ArrayRecipe", array_recipe_fields);
    assert_varlink_record("KernelRecipe", kernel_recipe_fields);
}

static void the_manifest_schema_and_completion_repeat_the_tables(void **state) {
    (void)state;
    assert_lists("schema/workload/manifest.schema.json", "\"type\": \\{\"enum\": \\[", &type_names,
                 "]");
    assert_lists(COMPLETION, "--type\\) choices='", &type_names, "'");
    assert_lists(COMPLETION, "--storage\\) choices='", &storage_names, "'");
    assert_lists(COMPLETION, "--order\\) choices='", &order_names, "'");
    assert_lists(COMPLETION, "--effort\\) choices='", &effort_names, "'");
}

static void python_repeats_the_tables(void **state) {
    char codes[TYPE_COUNT][16];
    const char *names[TYPE_COUNT];

    (void)state;
    for (ElementType type = 0; type < TYPE_COUNT; type++) {
        const char *kind = type_is_float(type) ? "f" : element_types[type].is_signed ? "i" : "u";

        snprintf(codes[type], sizeof codes[type], "%s%u", kind, type_bytes(type));
        names[type] = codes[type];
    }
    assert_lists(PYTHON "_pixel.py", "ELEMENTS = \\(", &(Names){"", TYPE_COUNT, names}, "\\)");
    assert_lists(PYTHON "_layout.py", "STORAGES = \\(", &storage_names, "\\)");
    assert_lists(PYTHON "_layout.py", "ORDERS = \\(", &order_names, "\\)");
    assert_lists(PYTHON "_problem.py", "FEATURES = \\(", &feature_names, "\\)");
    assert_lists(PYTHON "_problem.py", "EFFORTS = \\(", &effort_names, "\\)");
}

/* As LTUNE_NAME, in order. */
static void assert_c_enum(const char *type, const Names *names) {
    CLEANUP(text_clear) Text pattern = {0};

    text_printf(&pattern, "\\{");
    for (unsigned i = 0; i < names->count; i++) {
        text_printf(&pattern, GAP "LTUNE_");
        for (const char *letter = names->names[i]; *letter; letter++)
            text_printf(&pattern, "%c", toupper(*letter));
        text_printf(&pattern, "( = %u)?,?", 1U << i);
    }
    text_printf(&pattern, GAP "} %s;", type);
    assert_file_matches("client/layouttune.h", pattern.bytes);
}

static void the_c_header_repeats_the_tables(void **state) {
    (void)state;
    assert_c_enum("ltune_type", &type_names);
    assert_c_enum("ltune_storage", &storage_names);
    assert_c_enum("ltune_order", &order_names);
    assert_c_enum("ltune_source", &source_names);
    assert_c_enum("ltune_effort", &effort_names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varlink_repeats_the_tables),
        cmocka_unit_test(the_manifest_schema_and_completion_repeat_the_tables),
        cmocka_unit_test(python_repeats_the_tables),
        cmocka_unit_test(the_c_header_repeats_the_tables),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
