#include "daemon/answers/nearest.h"
#include "tests/store/crafted.h"

#define PLANAR "'order': 'planar'"
#define PADDED "'order': 'padded'"

static json_t *with_options(void) {
    json_t *result = result_with("", PLANAR, 16);

    add_option(result, PADDED, 4, 2000, 3000);
    add_option(result, "'alignBytes': 128, 'oddPitch': true", 8, 2500, -1);
    add_option(result, "", 4, 3000, 0);
    return result;
}

TEST(nothing_stored_gives_a_default_that_says_why) {
    Question question = {.stages = {{problem_of(""), 1}}, .n_stages = 1};
    json_auto_t *answer = NULL;
    Source source;

    assert_text(ask("", ""), "source", "default");
    assert_text(ask("'orders': ['planar']", ""), "layout.order", "planar");
    assert_non_null(
        strstr(json_string_value(at(ask("'pattern': 'new'", ""), "note")), "named new"));
    assert_ok(answer_question(store, &question, NULL, "no driver", &answer, &source));
    assert_int_equal(source, SOURCE_DEFAULT);
    assert_text(answer, "note", "no driver");
}

TEST(what_cannot_run_is_an_error) {
    json_t *answer, *parameters = parse("{}");

    put(result_with("", PLANAR, 16));
    json_object_set(parameters, "problem", problem_with("'shape': [65536, 65536]"));
    assert_fails(try_to_ask(parameters, &answer), E2BIG, "alloca");
    json_object_set(parameters, "problem", problem_with("'pattern': 'transpose', 'shape': [9]"));
    assert_fails(try_to_ask(parameters, &answer), EINVAL, "transpose");
}

TEST(a_result_is_measured_for_its_own_model_type_and_rank) {
    json_t *result = result_with("", PLANAR, 16);

    put(result);
    json_t *answer = ask("", "");
    assert_text(answer, "source", "measured");
    assert_number(answer, "layout.channelStrideBytes", 256 * 64);
    assert_true(json_equal(at(answer, "timing"), at(result, "timing")));
    assert_null(at(answer, "note"));
    assert_text(ask("'elementType': 'u16'", ""), "source", "default");
    assert_text(ask("'shape': [256, 64, 1]", ""), "source", "default");
    device.model[0] = '1';
    assert_text(ask("", ""), "source", "default");
}

TEST(a_driver_roll_back_finds_its_own_results) {
    Problem problem = problem_of("");

    put(result_with("", PLANAR, 16));
    device.driver[0] = '1';
    assert_text(ask("", ""), "source", "stale");
    assert_text(ask("'shape': [300, 70]", ""), "source", "stale");
    assert_false(problem_is_tuned(store, &problem, &device));
    put(result_with("", PADDED, 4));
    assert_text(ask("", ""), "layout.order", "padded");
    device.driver[0] = '0';
    assert_text(ask("", ""), "source", "measured");
    assert_text(ask("", ""), "layout.order", "planar");
    assert_true(problem_is_tuned(store, &problem, &device));
}

TEST(sources_of_one_name_never_collide) {
    char first[96];

    snprintf(first, sizeof first, "'pattern': 'blur', 'sourceHash': '%s'", submit("blur", 1));
    put(result_with("'pattern': 'blur'", PLANAR, 16));
    submit("blur", 2);
    assert_text(ask("'pattern': 'blur'", ""), "source", "stale");
    put(result_with("'pattern': 'blur'", PADDED, 4));
    assert_text(ask("'pattern': 'blur'", ""), "layout.order", "padded");
    assert_text(ask(first, ""), "layout.order", "planar");
    assert_text(ask(first, ""), "source", "measured");
    assert_text(ask("'pattern': 'blur', 'sourceHash': '0123456789abcdef'", ""), "source", "stale");
    assert_text(ask("'pattern': 'other', 'sourceHash': '0123456789abcdef'", ""), "source",
                "default");
    submit("blur", 1);
    assert_text(ask("'pattern': 'blur'", ""), "layout.order", "planar");
}

TEST(a_built_in_of_another_release_is_stale) {
    put(result_with("'sourceHash': '0123456789abcdef'", PLANAR, 16));
    assert_text(ask("", ""), "source", "stale");
    put(result_with("", PADDED, 4));
    assert_text(ask("'sourceHash': 'fedcba9876543210'", ""), "source", "stale");
}

TEST(more_workloads_than_are_kept_parsed_all_answer) {
    char fields[32];

    for (int i = 0; i < 2 * (WORKLOADS_KEPT + 1); i++) {
        snprintf(fields, sizeof fields, "w%d", i / 2);
        submit(fields, i / 2);
        snprintf(fields, sizeof fields, "'pattern': 'w%d'", i % 2 ? 0 : i / 2);
        put(result_with(fields, PLANAR, 2));
        assert_text(ask(fields, ""), "source", "measured");
    }
    assert_text(ask("'pattern': 'w1'", ""), "source", "measured");
}

TEST(fewer_rows_are_an_estimate_that_needs_no_more_tuning) {
    json_t *result = result_with("", PLANAR, 16);
    Problem problem = problem_of("");

    json_object_set(result, "measuredShape", parse("[256, 8]"));
    put(result);
    assert_text(ask("", ""), "source", "estimated");
    assert_true(problem_is_tuned(store, &problem, &device));
}

TEST(a_wider_result_is_measured_only_if_its_winner_is_accepted) {
    put(with_options());
    assert_text(ask("'storages': ['buffer'], 'maxPaddingPercent': 0", ""), "source", "measured");
    json_t *answer = ask("'orders': ['interleaved', 'padded']", "");
    assert_text(answer, "source", "estimated");
    assert_text(answer, "layout.order", "padded");
    assert_number(answer, "timing.timeNs", 2000);
    assert_number(ask("'orders': ['interleaved', 'padded'], 'maxPaddingPercent': 0", ""),
                  "timing.timeNs", 3000);
    assert_text(ask("'storages': ['image']", ""), "source", "default");
}

TEST(a_narrower_result_is_an_estimate_unless_it_lost_to_plain) {
    json_t *result = result_with("'orders': ['planar']", PLANAR, 16);

    put(result);
    assert_text(ask("", ""), "source", "estimated");
    json_object_set(at(result, "timing"), "timeNs", parse("40000"));
    put(result);
    assert_text(ask("", ""), "source", "default");
    assert_text(ask("'orders': ['planar']", ""), "source", "measured");
}

TEST(one_channel_makes_orders_alike) {
    put(result_with("'channels': 1, 'orders': ['planar']", "", 16));
    assert_text(ask("'channels': 1", ""), "source", "measured");
    assert_text(ask("'channels': 1, 'orders': ['padded']", ""), "source", "measured");
}

TEST(an_estimate_weighs_width_most_and_obeys_limits) {
    put(result_with("'shape': [256, 512]", PLANAR, 16));
    put(result_with("'shape': [512, 64]", PADDED ", 'storage': 'image'", 4));
    json_t *answer = ask("", "");
    assert_text(answer, "source", "estimated");
    assert_text(answer, "note", "measured at 256x512");
    assert_number(answer, "layout.sizeBytes", 256 * 64 * 3);
    assert_null(at(answer, "timing"));
    assert_text(ask("'shape': [2048, 64]", ""), "layout.storage", "image");
    assert_text(ask("'shape': [2049, 64]", ""), "layout.storage", "buffer");
}

/* With no more widths than it looks at, the bounded search is exact. */
TEST(the_nearest_shape_is_found) {
    Shape stored[24], found[MAX_NEIGHBOURS];
    Problem problem = problem_of("");
    char fields[64];

    srandom(1);
    for (size_t i = 0; i < COUNT_OF(stored); i++) {
        stored[i] = (Shape){2, {400 + 150 * (i % 3), 1 + random() % 3000, 1, 1}};
        snprintf(fields, sizeof fields, "'shape': [%d, %d]", (int)stored[i].extent[0],
                 (int)stored[i].extent[1]);
        put(result_with(fields, "", 4));
    }
    for (int i = 0; i < 500; i++) {
        Shape *wanted = &problem.format.shape;

        *wanted = (Shape){2, {300 + 50 * (random() % 12), 1 + random() % 4000, 1, 1}};
        Key key = key_make(&device, &problem);
        memcpy(key.problem.source_hash, workload_builtin("map")->hash, HASH_TEXT_SIZE);
        assert_true(nearest_shapes(store, &key, i % 2 ? AGE_ANY : AGE_CURRENT, found) > 0);
        for (size_t j = 0; j < COUNT_OF(stored); j++) {
            double distance = shape_distance(&stored[j], wanted);

            assert_true(distance == 0 || shape_distance(found, wanted) <= distance);
        }
    }
}

TEST(passes_weigh_the_conversion) {
    put(with_options());
    json_t *answer = ask("", "'passes': 1");
    assert_text(answer, "source", "measured");
    assert_text(answer, "layout.order", "interleaved");
    assert_number(answer, "timing.conversionNs", 0);
    answer = ask("", "'passes': 4");
    assert_text(answer, "layout.order", "padded");
    assert_number(answer, "timing.gainLowPermille", 1900);
    assert_number(answer, "timing.breakEvenPasses", 2);
    assert_text(ask("", "'passes': 9000000000000000000"), "layout.order", "planar");
}

#define PIPELINE(weight) \
    "'pipeline': [{'pattern': 'map', 'weight': " #weight "}, {'pattern': 'stencil'}]"

static json_t *to_time(unsigned stage) {
    json_t *parameters = parse("{" PIPELINE(1) "}"), *layouts = NULL;
    Question question;

    json_object_set(parameters, "problem", problem_with(""));
    assert_ok(question_from_json(parameters, &question));
    assert_ok(pipeline_share_layouts(store, &question, stage, &device, &layouts));
    return keep(layouts);
}

TEST(a_pipeline_takes_the_least_weighted_total) {
    json_t *stencil = result_with("'pattern': 'stencil'", PADDED, 2);

    /* These rows are aligned already, so this is the same layout as map's planar. */
    add_option(stencil, PLANAR ", 'alignBytes': 64", 8, 3500, 9000);
    put(stencil);
    put(with_options());
    json_t *answer = ask("", PIPELINE(1));
    assert_text(answer, "source", "measured");
    assert_text(answer, "layout.order", "padded");
    assert_number(answer, "stages.0.kernels.0.vectorWidth", 4);
    assert_number(answer, "stages.1.kernels.0.vectorWidth", 2);
    assert_text(answer, "stages.1.pattern", "stencil");
    answer = ask("", PIPELINE(3));
    assert_text(answer, "stages.1.arrays.0.layout.order", "planar");
    assert_number(answer, "stages.1.timing.timeNs", 3500);
    assert_text(ask("", PIPELINE(3) ", 'passes': 1"), "layout.order", "padded");
}

TEST(a_pipeline_is_an_estimate_until_every_stage_is_timed) {
    assert_text(ask("", PIPELINE(1)), "source", "default");
    put(result_with("", PLANAR, 16));
    json_t *answer = ask("", PIPELINE(1));
    assert_text(answer, "source", "estimated");
    assert_text(answer, "stages.1.arrays.0.layout.order", "planar");
    assert_null(at(answer, "stages.1.timing"));

    json_t *stencil = result_with("'pattern': 'stencil'", PADDED, 2);
    put(stencil);
    assert_text(to_time(1), "0.order", "planar");
    add_option(stencil, PLANAR, 8, 3500, -1);
    put(stencil);
    assert_null(to_time(1));
    assert_non_null(to_time(0));
}

TEST(a_bad_pipeline_is_refused) {
    static const char *const cases[][2] = {
        {"[]", "1 to 16"},
        {"[{}]", "pattern"},
        {"[{'pattern': 'a b'}]", "name"},
        {"[{'pattern': 'map', 'weight': 0}]", "weight"},
        {"[{'pattern': 'map', 'sourceHash': 'x'}]", "sourceHash"}};
    json_t *answer;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(
            try_to_ask(parse("{'problem': {'elementType': 'u8', 'shape': [4]}, 'pipeline': %s}",
                             cases[i][0]),
                       &answer),
            EINVAL, cases[i][1]);
}

static json_t *request_for(const char *fields) {
    json_t *request = parse("{}");
    Problem problem = problem_of(fields);

    assert_ok(problem_fill_request(store, &problem, NULL, &device, request));
    return request;
}

static size_t count_crashes(const Problem *problem) {
    json_auto_t *crashes = NULL;

    assert_ok(store_list_crashes(store, &device, problem, &crashes));
    return json_array_size(crashes);
}

TEST(a_request_carries_what_is_known) {
    const char *hash = submit("blur", 1);
    json_t *crash = parse("{'outcome': 'failed', 'reason': 'hung'}");
    Problem problem;

    put(result_with("'pattern': 'blur'", PLANAR, 16));
    json_t *request = request_for("'pattern': 'blur'");
    assert_text(request, "problem.sourceHash", hash);
    assert_text(request, "workload.name", "blur");
    assert_text(request, "standing.arrays.0.order", "planar");
    assert_text(request_for("'pattern': 'blur', 'shape': [512, 8]"), "hint.arrays.0.order",
                "planar");

    assert_ok(problem_from_json(at(request, "problem"), &problem));
    json_object_set(crash, "recipe", recipe_with(PADDED, 2));
    assert_ok(store_put_crash(store, &device, &problem, crash));
    assert_ok(store_put_crash(store, &device, &problem, crash));
    reopen();
    assert_int_equal(count_crashes(&problem), 1);
    device.driver[0] = '1';
    assert_int_equal(count_crashes(&problem), 0);
    device.driver[0] = '0';
    assert_ok(store_forget_crashes(store, &device, &problem));
    assert_int_equal(count_crashes(&problem), 0);
}

TEST(a_request_carries_other_winners_the_most_alike_and_best_first) {
    json_t *best = result_with("'pattern': 'channel'", PADDED, 2);
    json_t *loser = result_with("'pattern': 'column'", PADDED, 16);

    json_object_set_new(at(best, "timing"), "timeNs", json_integer(500));
    json_object_set_new(at(loser, "timing"), "timeNs", json_integer(5000));
    submit("blur", 1);
    submit("same", 2);
    put(result_with("'elementType': 'f32', 'channels': 2", PLANAR, 4));
    put(result_with("'pattern': 'blur'", PLANAR, 8));
    put(result_with("'pattern': 'same'", PLANAR, 8));
    put(result_with("", PLANAR, 16));
    json_object_set(at(best, "problem"), "pattern", keep(json_string("elsewhere")));
    json_object_set(at(loser, "problem"), "pattern", keep(json_string("slow")));
    put(best);
    put(loser);

    json_t *request = request_for("");
    assert_int_equal(json_array_size(at(request, "others")), 3);
    assert_number(request, "others.0.gainPermille", 8000);
    assert_text(request, "others.0.recipe.arrays.1.order", "padded");
    assert_number(request, "others.1.recipe.kernels.0.vectorWidth", 8);
    assert_number(request, "others.2.recipe.kernels.0.vectorWidth", 4);

    request = request_for("'orders': ['interleaved'], 'vectorWidths': [1, 8]");
    assert_int_equal(json_array_size(at(request, "others")), 1);
    assert_text(request, "others.0.recipe.arrays.0.order", "interleaved");
    assert_number(request, "others.0.recipe.kernels.0.vectorWidth", 8);
    device.model[0] ^= 1;
    assert_null(at(request_for(""), "others.0"));
}

TEST(a_result_is_explained_in_full) {
    Problem problem = problem_of(""), other = problem_of("'shape': [8, 8]");
    json_t *reply;

    put(with_options());
    device.driver[0] = '1';
    assert_ok(answer_result(store, &problem, &device, &reply));
    assert_true(json_is_true(at(keep(reply), "result.stale")));
    assert_number(reply, "result.candidates.0.samplesNs.2", 1010);
    assert_text(reply, "result.layout.order", "planar");
    assert_fails(answer_result(store, &other, &device, &reply), ENOENT, "8x8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CRAFTED_TEST(nothing_stored_gives_a_default_that_says_why),
        CRAFTED_TEST(what_cannot_run_is_an_error),
        CRAFTED_TEST(a_result_is_measured_for_its_own_model_type_and_rank),
        CRAFTED_TEST(a_driver_roll_back_finds_its_own_results),
        CRAFTED_TEST(sources_of_one_name_never_collide),
        CRAFTED_TEST(a_built_in_of_another_release_is_stale),
        CRAFTED_TEST(more_workloads_than_are_kept_parsed_all_answer),
        CRAFTED_TEST(fewer_rows_are_an_estimate_that_needs_no_more_tuning),
        CRAFTED_TEST(a_wider_result_is_measured_only_if_its_winner_is_accepted),
        CRAFTED_TEST(a_narrower_result_is_an_estimate_unless_it_lost_to_plain),
        CRAFTED_TEST(one_channel_makes_orders_alike),
        CRAFTED_TEST(an_estimate_weighs_width_most_and_obeys_limits),
        CRAFTED_TEST(the_nearest_shape_is_found),
        CRAFTED_TEST(passes_weigh_the_conversion),
        CRAFTED_TEST(a_pipeline_takes_the_least_weighted_total),
        CRAFTED_TEST(a_pipeline_is_an_estimate_until_every_stage_is_timed),
        CRAFTED_TEST(a_bad_pipeline_is_refused),
        CRAFTED_TEST(a_request_carries_what_is_known),
        CRAFTED_TEST(a_request_carries_other_winners_the_most_alike_and_best_first),
        CRAFTED_TEST(a_result_is_explained_in_full),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
