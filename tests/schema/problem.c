/* Problems, recipes and devices as text and JSON. */
#include "schema/model/device.h"
#include "schema/model/recipe.h"

#include "tests/support/check.h"

static int read_problem(const char *text, Problem *ret) {
    json_auto_t *json = json_loads(text, JSON_DECODE_ANY, NULL);

    assert_non_null(json);
    return problem_from_json(json, ret);
}

static void shapes_are_read_as_people_type_them(void **state) {
    static const char *const same[] = {"1920x1080",        "1920X1080",       "1920\u00d71080",
                                       " 1920 x 1080\r\n", "1920\u00a0x1080", "1920*1080"};
    static const char *const wrong[] = {"",      "x",     "1920x",     "x1080", "-4",
                                        "1.5x2", "19 20", "1920,1080", "4x+4",  "0x10"};
    char text[SHAPE_TEXT_SIZE];
    Shape shape;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_ok(shape_parse(same[i], &shape));
        assert_string_equal(shape_format(&shape, text), "1920x1080");
        assert_int_equal(shape.extent[2] * shape.extent[3], 1);
    }
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_fails(shape_parse(wrong[i], &shape), EINVAL, wrong[i]);
    assert_fails(shape_parse("1x2x3x4x5", &shape), EINVAL, "more than 4");
    assert_fails(shape_parse("99999999999999999999999", &shape), E2BIG, "2^44");
}

static void types_and_lists_are_read_as_people_type_them(void **state) {
    static const struct {
        const char *text;
        ElementType type;
    } types[] = {{"float32", TYPE_F32}, {"float", TYPE_F32}, {"uint8", TYPE_U8},
                 {"uchar", TYPE_U8},    {" F16 ", TYPE_F16}, {"Double", TYPE_F64},
                 {"int16", TYPE_I16},   {"long", TYPE_I64},  {"uint64_t", TYPE_U64}};
    ElementType type;
    unsigned bits;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_ok(type_parse(types[i].text, &type));
        assert_int_equal(type, types[i].type);
    }
    assert_fails(type_parse("int128", &type), EINVAL, "\"int128\"; use u8, u16, u32, f16");
    assert_ok(name_list_parse(&storage_names, "Buffer , image-buffer", &bits));
    assert_int_equal(bits, 1U << STORAGE_BUFFER | 1U << STORAGE_IMAGE_BUFFER);
    assert_fails(name_list_parse(&order_names, "planar,soa", &bits), EINVAL, "\"soa\"");
}

static void a_problem_survives_json(void **state) {
    const char *text =
        "{\"pattern\":\"my.blur-2\",\"elementType\":\"f16\",\"channels\":3,\"shape\":[7,5,2],"
        "\"storages\":[\"buffer\",\"image\"],\"orders\":[\"planar\"],"
        "\"sourceHash\":\"0123456789abcdef\",\"vectorWidths\":[1,8],\"maxPaddingPercent\":0}";
    Problem problem;

    (void)state;
    assert_ok(read_problem(text, &problem));
    json_auto_t *json = problem_to_json(&problem);
    CLEANUP(free) char *again = json_dumps(json, JSON_COMPACT);
    assert_string_equal(again, text);

    assert_ok(read_problem("{\"elementType\":\"u8\",\"shape\":[9],\"orders\":null}", &problem));
    assert_string_equal(problem.pattern, "map");
    assert_int_equal(problem.format.channels, 1);
    assert_memory_equal(&problem.accept, &CONSTRAINTS_ANY, sizeof problem.accept);
}

static void a_bad_problem_names_its_field(void **state) {
    static const struct {
        const char *field, *value;
        int code;
    } cases[] = {
        {"pattern", "\"a b\"", EINVAL},
        {"elementType", "\"i128\"", EINVAL},
        {"elementType", "null", EINVAL},
        {"channels", "0", EINVAL},
        {"channels", "3.0", EINVAL},
        {"channels", "33", E2BIG},
        {"shape", "[]", EINVAL},
        {"shape", "[4,0]", EINVAL},
        {"shape", "[-1]", EINVAL},
        {"shape", "[1,1,1,1,1]", EINVAL},
        {"shape", "[17592186044417]", E2BIG},
        {"shape", "[4294967296,4294967296]", E2BIG},
        {"storages", "[]", EINVAL},
        {"orders", "[1]", EINVAL},
        {"vectorWidths", "[3]", EINVAL},
        {"sourceHash", "\"abc\"", EINVAL},
        {"maxPaddingPercent", "-1", EINVAL},
    };
    Problem problem;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *json = json_pack("{ss s[i]}", "elementType", "u8", "shape", 4);

        json_object_set_new(json, cases[i].field,
                            json_loads(cases[i].value, JSON_DECODE_ANY, NULL));
        assert_fails(problem_from_json(json, &problem), cases[i].code, cases[i].field);
        assert_string_equal(field_at_fault(), cases[i].field);
    }
    assert_ok(read_problem("{\"elementType\":\"u8\",\"shape\":[17592186044416]}", &problem));
    assert_fails(read_problem("[]", &problem), EINVAL, "object");
}

static void a_recipe_survives_json(void **state) {
    const char *text =
        "{\"arrays\":[{\"storage\":\"image_from_buffer\",\"order\":\"planar\",\"alignBytes\":64,"
        "\"oddPitch\":true,\"foldTexels\":512,\"packedTexels\":true,\"handoff\":\"view\"},"
        "{\"storage\":\"buffer\",\"order\":\"interleaved\"}],\"kernels\":[{\"vectorWidth\":8,"
        "\"workGroup\":[16,4,1],\"lanes\":\"loop\",\"steps\":2,\"tile\":{\"order\":\"padded\","
        "\"paddingElements\":1}}],\"transfer\":\"repack\",\"pinned\":true}";
    Recipe recipe;

    (void)state;
    assert_ok(recipe_parse(text, &recipe));
    json_auto_t *json = recipe_to_json(&recipe);
    CLEANUP(free) char *again = json_dumps(json, JSON_COMPACT);
    assert_string_equal(again, text);

    Recipe other = recipe;
    assert_true(recipe_equal(&recipe, &other));
    other.kernels[0].tile.padding_elements++;
    assert_false(recipe_equal(&recipe, &other));
}

static void a_slip_in_a_typed_recipe_is_named(void **state) {
    ArrayRecipe array;
    Recipe recipe;

    (void)state;
    assert_ok(array_recipe_parse("\ufeff{\"storage\":\"image\",\r\n\"order\":\"padded\"}", &array));
    assert_fails(array_recipe_parse("{\"align\":4}", &array), EINVAL, "unknown key \"align\"");
    assert_fails(array_recipe_parse(
                     "{\"storage\":\"buffer\",\"order\":\"planar\",\"alignBytes\":48}", &array),
                 EINVAL, "power of two");
    assert_fails(recipe_parse("planar", &recipe), EINVAL, "not JSON");
    assert_fails(recipe_parse("{\"arrays\":[],\"kernels\":[]}", &recipe), EINVAL, "1 to 8 arrays");
}

static void a_device_survives_json_even_with_broken_text(void **state) {
    Device device = {.id = "1", .name = "caf\u00e9 \xff\xc3", .kind = DEVICE_CPU}, back;

    (void)state;
    device.limits =
        (Limits){UINT64_MAX, 2, 3, 4, {5, 6, 7}, 8, 9, 10, 11, 12, 13, 14, true, false, 300};
    json_auto_t *json = device_to_json(&device);
    assert_ok(device_from_json(json, &back));
    assert_string_equal(back.name, "caf\u00e9 ??");
    assert_int_equal(back.limits.memory_bytes, INT64_MAX);
    assert_int_equal(back.limits.max_work_group[2], 7);
    json_auto_t *again = device_to_json(&back);
    assert_true(json_equal(json, again));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_read_as_people_type_them),
        cmocka_unit_test(types_and_lists_are_read_as_people_type_them),
        cmocka_unit_test(a_problem_survives_json),
        cmocka_unit_test(a_bad_problem_names_its_field),
        cmocka_unit_test(a_recipe_survives_json),
        cmocka_unit_test(a_slip_in_a_typed_recipe_is_named),
        cmocka_unit_test(a_device_survives_json_even_with_broken_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
