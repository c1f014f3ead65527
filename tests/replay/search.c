/* The search for ordinary kernels, on scripted timings. */
#include "tests/replay/script.h"
#include "tuner/replay/steps.h"

#include <math.h>

#include "tests/support/check.h"

static bool has_planes(const OrdinaryRecipe *recipe) {
    return recipe->layouts[IN].kind == LAYOUT_TRANSPOSED;
}

static double cost_flat(const OrdinaryRecipe *recipe) {
    (void)recipe;
    return PLAIN_NS;
}

/* The least is with constants, restrict and blocks of 16 rows, which no first round tries. */
static double cost_shapely(const OrdinaryRecipe *recipe) {
    double rows = fabs(log2(MAX(recipe->block[1], 1) / 16.0));

    return PLAIN_NS * (recipe->constants ? 0.8 : 1) * (recipe->restricted ? 0.8 : 1) *
           (0.6 + 0.1 * rows) * (recipe->block[0] > 1 ? 1.2 : 1);
}

static double cost_loves_planes(const OrdinaryRecipe *recipe) {
    return PLAIN_NS * (has_planes(recipe) ? 0.25 : recipe->constants ? 0.9 : 1);
}

static double cost_dislikes_planes(const OrdinaryRecipe *recipe) {
    return PLAIN_NS * (has_planes(recipe) ? 1.1 : 1);
}

static double cost_hates_planes(const OrdinaryRecipe *recipe) {
    return PLAIN_NS * (has_planes(recipe) ? 3 : 1);
}

/* One upload, a loop over every kernel, and one download. */
static ScriptedProgram *loop_new(DeviceKind kind, size_t kernels,
                                 double (*cost_ns)(const OrdinaryRecipe *)) {
    ScriptedProgram *program = program_new(kind, kernels);

    program_transfer(program, STEP_OVERWRITE, 0);
    for (unsigned step = 0; step < 50; step++)
        for (unsigned k = 0; k < kernels; k++) {
            program->kernels[k].cost_ns = cost_ns;
            program_launch(program, k, 0, 1);
        }
    program_transfer(program, STEP_READ, 1);
    return program;
}

static void assert_left_alone(const ScriptedProgram *program, const char *words) {
    assert_null(program_winner(program, 0));
    assert_non_null(strstr(program->kernels[0].tuned.reason, words));
}

static void assert_step_says(const ScriptedProgram *program, RewriteStep step, const char *words) {
    const TunedCase *tuned = &program->kernels[0].tuned;
    json_auto_t *steps = steps_to_json(
        &tuned->search, tuned->finalists.count > 0 ? tuned->finalists.at[0].candidate : NULL);
    const char *text = json_string_value(json_object_get(json_array_get(steps, step), "text"));

    if (!strstr(text, words))
        fail_msg("\"%s\" does not say \"%s\"", text, words);
}

static void test_finds_the_best_shape_in_few_rounds(void **state) {
    CLEANUP(program_free) ScriptedProgram *program = loop_new(DEVICE_GPU, 1, cost_shapely);
    const Finalists *finalists = &program->kernels[0].tuned.finalists;

    (void)state;
    assert_ok(program_tune(program));
    assert_int_equal(program_winner(program, 0)->block[1], 16);
    assert_false(ordinary_recipe_has_layouts(program_winner(program, 0)));
    assert_in_range(program->kernels[0].rounds, 1, 5);
    assert_in_range(finalists->at[0].timing.gain_low_permille, 2550, 2605);
    assert_step_says(program, REWRITE_FACTS, "`width`");
    assert_step_says(program, REWRITE_BLOCK, "1x16");

    /* Then one for other scalars, and one for other sizes. */
    const OrdinaryRecipe *last = &finalists->at[finalists->count - 1].candidate->recipe;
    assert_int_equal(finalists->at[finalists->count - 2].candidate->recipe.constants, 0);
    assert_true(last->restricted && !last->fixed_grid && !ordinary_recipe_has_block(last));
}

static void test_noise_is_never_a_gain(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        CLEANUP(program_free) ScriptedProgram *program = loop_new(DEVICE_CPU, 1, cost_flat);

        program->random = seed;
        program->noise = 0.25;
        assert_ok(program_tune(program));
        assert_left_alone(program, "surely faster");
    }
}

static bool constants_round_differently(const OrdinaryRecipe *recipe, unsigned data_set) {
    (void)data_set;
    return recipe->constants != 0;
}

static bool tall_blocks_fail_later(const OrdinaryRecipe *recipe, unsigned data_set) {
    return data_set == 1 && recipe->block[1] > 2;
}

static bool always_wrong(const OrdinaryRecipe *recipe, unsigned data_set) {
    (void)recipe, (void)data_set;
    return true;
}

static bool races(const OrdinaryRecipe *recipe, unsigned data_set) {
    (void)data_set;
    return recipe->local[0] == 64;
}

static void test_a_fact_that_changes_bits_is_dropped(void **state) {
    CLEANUP(program_free) ScriptedProgram *program = loop_new(DEVICE_GPU, 1, cost_shapely);

    (void)state;
    program->kernels[0].is_wrong = constants_round_differently;
    assert_ok(program_tune(program));
    assert_int_equal(program_winner(program, 0)->constants, 0);
    assert_int_equal(program_winner(program, 0)->block[1], 16);
    assert_int_equal(program->kernels[0].tuned.finalists.kept, 0);
}

static void test_a_winner_must_be_right_on_all_data(void **state) {
    CLEANUP(program_free) ScriptedProgram *program = loop_new(DEVICE_GPU, 1, cost_shapely);
    const Finalists *finalists = &program->kernels[0].tuned.finalists;

    (void)state;
    program->kernels[0].is_wrong = tall_blocks_fail_later;
    assert_ok(program_tune(program));
    assert_non_null(program_winner(program, 0));
    for (unsigned i = 0; i < finalists->count; i++)
        assert_in_range(finalists->at[i].candidate->recipe.block[1], 0, 2);
}

static void test_an_unsteady_kernel_is_left_alone(void **state) {
    CLEANUP(program_free) ScriptedProgram *unsteady = loop_new(DEVICE_GPU, 1, cost_shapely);
    CLEANUP(program_free) ScriptedProgram *racing = loop_new(DEVICE_GPU, 1, cost_shapely);

    (void)state;
    unsteady->kernels[0].is_wrong = always_wrong;
    assert_ok(program_tune(unsteady));
    assert_left_alone(unsteady, "disagrees with itself");
    racing->kernels[0].is_wrong = races;
    assert_ok(program_tune(racing));
    assert_left_alone(racing, "work-items race");
}

static void test_dull_data_prove_nothing(void **state) {
    CLEANUP(program_free) ScriptedProgram *dull = loop_new(DEVICE_GPU, 1, cost_shapely);
    CLEANUP(program_free) ScriptedProgram *later = loop_new(DEVICE_GPU, 1, cost_shapely);

    (void)state;
    dull->kernels[0].dull_sets = 7;
    assert_ok(program_tune(dull));
    assert_left_alone(dull, "too dull");
    later->kernels[0].dull_sets = 3;
    assert_ok(program_tune(later));
    assert_non_null(program_winner(later, 0));
    assert_int_equal(later->kernels[0].tuned.search.data_set, 2);
}

static void test_steps_that_are_not_allowed_are_not_tried(void **state) {
    CLEANUP(program_free) ScriptedProgram *program = loop_new(DEVICE_GPU, 1, cost_shapely);
    KernelAnalysis *analysis = &program->kernels[0].analysis;
    const KernelSearch *search = &program->kernels[0].tuned.search;

    (void)state;
    analysis->steps[REWRITE_WORK_GROUP] = analysis->steps[REWRITE_BLOCK] = analysis->restricted =
        analysis->arguments[IN].layout = (Permission){false, "it has a barrier at line 7"};
    program->cases[0].launch.arguments[WIDTH].varies = true;
    assert_ok(program_tune(program));
    for (size_t i = 0; i < search->count; i++) {
        OrdinaryRecipe recipe = search->candidates[i]->recipe;

        recipe.fixed_grid = false;
        assert_true(ordinary_recipe_equal(&recipe, &(OrdinaryRecipe){0}));
    }
    assert_step_says(program, REWRITE_BLOCK, "barrier at line 7");
}

static void test_a_layout_must_pay_for_its_conversions(void **state) {
    CLEANUP(program_free) ScriptedProgram *looping = loop_new(DEVICE_GPU, 1, cost_loves_planes);
    CLEANUP(program_free) ScriptedProgram *unwatched = loop_new(DEVICE_GPU, 1, cost_loves_planes);
    CLEANUP(program_free) ScriptedProgram *streaming = program_new(DEVICE_GPU, 1);

    (void)state;
    assert_ok(program_tune(looping));
    assert_true(has_planes(program_winner(looping, 0)));
    assert_int_equal(llround(looping->kernels[0].tuned.conversion_ns), PLAIN_NS / 50);
    assert_step_says(looping, REWRITE_PLANAR, "`in` is kept in 8 planes");

    unwatched->memories[0].watchable = false;
    assert_ok(program_tune(unwatched));
    assert_false(has_planes(program_winner(unwatched, 0)));

    streaming->kernels[0].cost_ns = cost_loves_planes;
    streaming->conversion_ns = (uint64_t)(0.7 * PLAIN_NS);
    for (unsigned frame = 0; frame < 50; frame++) {
        program_transfer(streaming, STEP_OVERWRITE, 0);
        program_launch(streaming, 0, 0, 1);
    }
    assert_ok(program_tune(streaming));
    assert_false(has_planes(program_winner(streaming, 0)));
    assert_step_says(streaming, REWRITE_PLANAR, "0.7 ms a launch to convert");
}

/* Both change IN, so that each would have to convert it if they disagreed. */
static ScriptedProgram *pair_tuned(double (*second_cost_ns)(const OrdinaryRecipe *)) {
    ScriptedProgram *program = loop_new(DEVICE_GPU, 2, cost_loves_planes);

    program->kernels[1].cost_ns = second_cost_ns;
    for (unsigned k = 0; k < 2; k++)
        program->kernels[k].analysis.arguments[IN].written = true;
    assert_ok(program_tune(program));
    return program;
}

static void test_kernels_that_share_memory_agree(void **state) {
    CLEANUP(program_free) ScriptedProgram *yielding = pair_tuned(cost_dislikes_planes);
    CLEANUP(program_free) ScriptedProgram *stubborn = pair_tuned(cost_hates_planes);

    (void)state;
    assert_true(has_planes(program_winner(yielding, 0)));
    assert_true(memory_layout_equal(&program_winner(yielding, 0)->layouts[IN],
                                    &program_winner(yielding, 1)->layouts[IN]));
    assert_false(has_planes(program_winner(stubborn, 0)));
    assert_null(program_winner(stubborn, 1));
}

static bool planes_fail_later(const OrdinaryRecipe *recipe, unsigned data_set) {
    return data_set == 1 && has_planes(recipe);
}

static void test_an_agreement_falls_with_any_party(void **state) {
    CLEANUP(program_free) ScriptedProgram *program = loop_new(DEVICE_GPU, 2, cost_loves_planes);

    (void)state;
    program->kernels[1].is_wrong = planes_fail_later;
    for (unsigned k = 0; k < 2; k++)
        program->kernels[k].analysis.arguments[IN].written = true;
    assert_ok(program_tune(program));
    for (unsigned k = 0; k < 2; k++)
        assert_false(has_planes(program_winner(program, k)));
}

static void test_buffers_that_change_places_take_one_layout(void **state) {
    CLEANUP(program_free) ScriptedProgram *program = program_new(DEVICE_CPU, 1);

    (void)state;
    program->kernels[0].cost_ns = cost_loves_planes;
    program_transfer(program, STEP_OVERWRITE, 0);
    for (unsigned step = 0; step < 50; step++)
        program_launch(program, 0, step % 2, 1 - step % 2);
    program_transfer(program, STEP_READ, 0);
    assert_ok(program_tune(program));
    const OrdinaryRecipe *winner = program_winner(program, 0);
    assert_true(has_planes(winner));
    assert_true(memory_layout_equal(&winner->layouts[IN], &winner->layouts[OUT]));
    assert_int_equal(llround(program->kernels[0].tuned.conversion_ns), 3 * PLAIN_NS / 50);
}

static double cost_loves_tiles(const OrdinaryRecipe *recipe) {
    const MemoryLayout *in = &recipe->layouts[IN];

    return PLAIN_NS * (blocks_make_tiles(in->block_rows, in->unit_bytes) ? 0.25 : 1);
}

static void test_a_warp_is_offered_tiles(void **state) {
    CLEANUP(program_free) ScriptedProgram *program = loop_new(DEVICE_GPU, 1, cost_loves_tiles);
    ArgumentAnalysis *in = &program->kernels[0].analysis.arguments[IN];

    (void)state;
    in->record_bytes = 0;
    in->row_bytes[in->row_count++] = 8192;
    in->stride_bytes[0] = in->stride_bytes[1] = STRIDE_UNKNOWN;
    assert_ok(program_tune(program));
    assert_step_says(program, REWRITE_PITCH, "in tiles of 16 bytes by 16 rows");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_finds_the_best_shape_in_few_rounds),
        cmocka_unit_test(test_noise_is_never_a_gain),
        cmocka_unit_test(test_a_fact_that_changes_bits_is_dropped),
        cmocka_unit_test(test_a_winner_must_be_right_on_all_data),
        cmocka_unit_test(test_an_unsteady_kernel_is_left_alone),
        cmocka_unit_test(test_dull_data_prove_nothing),
        cmocka_unit_test(test_steps_that_are_not_allowed_are_not_tried),
        cmocka_unit_test(test_a_layout_must_pay_for_its_conversions),
        cmocka_unit_test(test_a_warp_is_offered_tiles),
        cmocka_unit_test(test_kernels_that_share_memory_agree),
        cmocka_unit_test(test_an_agreement_falls_with_any_party),
        cmocka_unit_test(test_buffers_that_change_places_take_one_layout),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
