/* A store in a folder of its own, and made-up results to fill it with.
 * JSON is written with ' for ", to spare the backslashes. It is freed with the fixture. */
#pragma once

#include "daemon/answers/answers.h"
#include "daemon/store/import.h"
#include "schema/model/result.h"

extern Store *store;
extern Device device;
extern char folder[], path[];

int crafted_setup(void **state);
int crafted_teardown(void **state);
#define CRAFTED_TEST(function) \
    cmocka_unit_test_setup_teardown(function, crafted_setup, crafted_teardown)

#define TEST(name) static void name(__attribute__((unused)) void **state)

void reopen(void);

__attribute__((format(printf, 1, 2))) json_t *parse(const char *format, ...);

/* Follows a path such as "recipe.arrays.0.order". */
json_t *at(const json_t *json, const char *where);
#define assert_text(json, where, text) \
    do { \
        assert_true(json_is_string(at(json, where))); \
        assert_string_equal(json_string_value(at(json, where)), text); \
    } while (0)
#define assert_number(json, where, number) \
    do { \
        assert_true(json_is_integer(at(json, where))); \
        assert_int_equal(json_integer_value(at(json, where)), number); \
    } while (0)

/* Fields of a Problem over u8x3 256x64, and of an ArrayRecipe over the plain one. */
json_t *problem_with(const char *fields);
Problem problem_of(const char *fields);
json_t *recipe_with(const char *array_fields, unsigned width);

/* A result for `device` whose winner takes 1000 ns, after 9000 to convert, against plain's 4000. */
json_t *result_with(const char *problem_fields, const char *array_fields, unsigned width);
void add_option(json_t *result, const char *array_fields, unsigned width, int time_ns,
                int conversion_ns);
void put(json_t *result);

/* Stores a kernel that differs with `number`, and returns its hash. */
const char *submit(const char *name, int number);

/* Query's reply. `others` are further parameters. */
json_t *ask(const char *problem_fields, const char *others);
int try_to_ask(json_t *parameters, json_t **ret);

/* Has the fixture free it. */
json_t *keep(json_t *json);

#include "tests/support/check.h"
