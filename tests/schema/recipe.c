#include "schema/model/recipe_fields.h"

#include "tests/support/check.h"

/* Every field is off its default somewhere. */
static const char full[] =
    "{\"arrays\":[{\"storage\":\"buffer\",\"order\":\"planar\",\"alignBytes\":128,\"oddPitch\":"
    "true},"
    "{\"storage\":\"image\",\"order\":\"planar\",\"foldTexels\":256,\"packedTexels\":true,"
    "\"handoff\":\"copy\"}],"
    "\"kernels\":[{\"vectorWidth\":4,\"workGroup\":[64,4,1],\"lanes\":\"loop\",\"steps\":2,"
    "\"tile\":{\"order\":\"padded\",\"paddingElements\":0}},"
    "{\"vectorWidth\":1,\"workGroup\":[8,1,2]}],\"transfer\":\"rect\",\"pinned\":true}";

static void a_recipe_is_printed_as_it_was_read(void **state) {
    CLEANUP(text_clear) Text text = {0};
    Recipe recipe;

    (void)state;
    assert_ok(recipe_parse(full, &recipe));
    assert_int_equal(recipe.arrays[1].handoff, HANDOFF_COPY);
    assert_int_equal(recipe.kernels[1].steps, 1);
    recipe_print(&text, &recipe);
    assert_string_equal(text.bytes, full);
}

/* Also fails for a member that has no row. */
static void every_member_counts_in_a_comparison(void **state) {
    Recipe recipe;

    (void)state;
    assert_ok(recipe_parse(full, &recipe));
    const struct {
        size_t offset, size;
    } records[] = {{offsetof(Recipe, arrays), sizeof(ArrayRecipe)},
                   {offsetof(Recipe, kernels), sizeof(KernelRecipe)},
                   {offsetof(Recipe, transfer), sizeof(Recipe) - offsetof(Recipe, transfer)}};

    for (size_t i = 0; i < COUNT_OF(records); i++)
        for (size_t at = 0; at < records[i].size; at += sizeof(unsigned)) {
            Recipe changed = recipe;

            assert_true(recipe_equal(&recipe, &changed));
            ((char *)&changed)[records[i].offset + at] ^= 1;
            assert_false(recipe_equal(&recipe, &changed));
        }
}

static void assert_described(const char *recipe, const char *const expected[ASPECT_COUNT]) {
    json_auto_t *json = json_loads(recipe, 0, NULL);

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        CLEANUP(text_clear) Text text = {0};

        recipe_describe(&text, json, aspect);
        assert_string_equal(text.size ? text.bytes : "", expected[aspect]);
    }
}

static void a_recipe_is_described_by_aspect(void **state) {
    (void)state;
    assert_described(full, (const char *[]){"buffer / image packed via copy", "planar",
                                            "odd 128 / fold 256", "4 loop / 1", "64x4 by 2 / 8x1x2",
                                            "padded+0 / none", "rect pinned"});
    assert_described("{\"arrays\":[{\"storage\":\"future\",\"order\":\"padded\",\"alignBytes\":0,"
                     "\"handoff\":\"direct\"}],\"kernels\":[]}",
                     (const char *[]){"future", "padded", "tight", "", "", "", "auto"});
}

static void a_slip_is_named(void **state) {
#define ARRAY "{\"arrays\":[{\"storage\":\"buffer\",\"order\":\"planar\""
    const char *const cases[][2] = {
        {"{\"arrays\":[],\"kernels\":[]}", "1 to 8 arrays"},
        {ARRAY "}]}", "\"kernels\" is missing"},
        {ARRAY ",\"align\":8}],\"kernels\":[]}",
         "unknown key \"align\"; use storage, order, align"},
        {ARRAY ",\"alignBytes\":24}],\"kernels\":[]}", "power of two"},
        {ARRAY "}],\"kernels\":[{\"vectorWidth\":0,\"workGroup\":[1]}]}", "from 1 to 16"},
        {ARRAY "}],\"kernels\":[{\"vectorWidth\":1,\"workGroup\":[1],\"tile\":{}}]}", "\"order\""},
    };
    Recipe recipe;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(recipe_parse(cases[i][0], &recipe), EINVAL, cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recipe_is_printed_as_it_was_read),
        cmocka_unit_test(every_member_counts_in_a_comparison),
        cmocka_unit_test(a_recipe_is_described_by_aspect),
        cmocka_unit_test(a_slip_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
