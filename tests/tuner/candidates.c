/* Which candidates a tune tries, skips and offers, on a scripted device. */
#include "tests/tuner/script.h"

#include "schema/plan/options.h"

#include <math.h>

#include "tests/support/check.h"

#define SCRIPT CLEANUP(script_free) Script *script

/* How many candidates with that outcome meet the condition, which may use `candidate`, `array`,
 * `kernel`.
 */
#define COUNT(wanted, condition) \
    ({ \
        size_t count = 0; \
        for (size_t at = 0; at < script->search.candidates.count; at++) { \
            const Candidate *candidate = script->search.candidates.all[at]; \
            __attribute__((unused)) const ArrayRecipe *array = &candidate->recipe.arrays[0]; \
            __attribute__((unused)) const KernelRecipe *kernel = &candidate->recipe.kernels[0]; \
            count += candidate->outcome == (wanted) && (condition); \
        } \
        count; \
    })
#define TIMED(condition) COUNT(OUTCOME_TIMED, condition)
#define SKIPPED_FOR(words) COUNT(OUTCOME_SKIPPED, strstr(candidate->reason, words))
#define PLAN candidate_plan(&script->search.candidates, candidate)

static void every_pattern_tunes_at_every_rank(void **state) {
    const char *patterns[] = {"map",    "channel", "stencil", "transpose", "column",  "row",
                              "gather", "reduce",  "tile",    "chain",     "transfer"};
    const char *shapes[] = {"1000003", "1x1", "1999x1000", "33x17x9", "5x4x3x2"};

    (void)state;
    for (size_t p = 0; p < COUNT_OF(patterns); p++)
        for (size_t s = 0; s < COUNT_OF(shapes); s++) {
            SCRIPT = script_gpu(patterns[p], (p + s) % TYPE_COUNT, 1 + (p + 2 * s) % 5, shapes[s]);
            const Request *request = &script->request;
            Plan plan;

            if (!(request->workload->ranks >> request->problem.format.shape.rank & 1))
                continue;
            script->device.limits.atomics_64 = true;
            assert_ok(script_tune(script));
            assert_ok(plan_take(request->workload, &request->problem, request->device,
                                &script->decision.winner->recipe, &plan));
            assert_true(script->decision.timing.time_ns <= script->decision.timing.plain_ns);
        }
}

static void three_channels_meet_every_order_and_no_three_channel_image(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "1920x1080");

    (void)state;
    assert_ok(script_tune(script));
    for (Order order = 0; order < ORDER_COUNT; order++)
        assert_true(TIMED(!candidate->plain && array->order == order));
    assert_true(TIMED(array->order == ORDER_PADDED && candidate->padding_percent == 33));
    assert_true(TIMED(array->storage == STORAGE_IMAGE && candidate->n_samples <= 2));
    assert_false(TIMED(array->storage != STORAGE_BUFFER && array->order == ORDER_INTERLEAVED));
    assert_int_equal(SKIPPED_FOR("no pitch alignment"), 1);
}

static double cost_images_near(const Plan *plan) {
    return USUAL_BEST_NS * (plan->recipe.arrays[0].storage == STORAGE_BUFFER ? 1 : 2);
}

static double cost_images_far_behind(const Plan *plan) {
    return USUAL_BEST_NS * (plan->recipe.arrays[0].storage == STORAGE_BUFFER ? 1 : 10);
}

static void a_cpu_tries_one_large_image_unless_it_does_well(void **state) {
    SCRIPT = script_cpu("map", TYPE_F32, 1, "2048x2048");

    (void)state;
    script->noise = 0.01;
    script->cost_ns = cost_images_near;
    assert_ok(script_tune(script));
    assert_true(TIMED(array->storage == STORAGE_IMAGE_BUFFER));
    script->cost_ns = cost_images_far_behind;
    assert_ok(script_tune(script));
    assert_int_equal(TIMED(array->storage != STORAGE_BUFFER), 1);
}

static void an_image_from_a_buffer_is_aligned_in_pixels(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 4, "1000x1000");

    (void)state;
    script->device.limits.image_pitch_alignment_texels = 64;
    script->request.problem.accept.storages = 1U << STORAGE_IMAGE_FROM_BUFFER;
    script->request.problem.accept.orders = 1U << ORDER_INTERLEAVED;
    assert_ok(script_tune(script));
    assert_int_equal(script->decision.winner->recipe.arrays[0].storage, STORAGE_IMAGE_FROM_BUFFER);
    assert_false(TIMED(!candidate->plain && PLAN.layouts[0].image.pitch_bytes % 1024 != 0));
}

static void a_long_array_is_folded_and_packed(void **state) {
    SCRIPT = script_gpu("gather", TYPE_F32, 1, "1000003");

    (void)state;
    script->device.limits.image_buffer_texels = 65536;
    script->request.problem.accept.storages &= ~(1U << STORAGE_BUFFER);
    assert_ok(script_tune(script));
    assert_true(TIMED(array->packed_texels));
    assert_true(TIMED(array->fold_texels == 256) && TIMED(array->fold_texels == 4096));
    assert_false(TIMED(array->storage == STORAGE_IMAGE_BUFFER));
    assert_true(SKIPPED_FOR("1D image limit of 65536"));
}

static void a_chain_meets_every_handoff(void **state) {
    SCRIPT = script_gpu("chain", TYPE_F32, 1, "2048x2048");

    (void)state;
    script->device.limits.read_write_formats = 0x1ff;
    script->request.effort = EFFORT_QUICK;
    assert_ok(script_tune(script));
    for (Handoff handoff = 0; handoff < HANDOFF_COUNT; handoff++)
        assert_true(TIMED(array->storage == STORAGE_BUFFER &&
                          candidate->recipe.arrays[1].storage != STORAGE_BUFFER &&
                          candidate->recipe.arrays[1].handoff == handoff));
}

static double cost_two_natures(const Plan *plan) {
    const Recipe *recipe = &plan->recipe;

    return USUAL_BEST_NS * (1 + 0.1 * fabs(log2(recipe->kernels[0].vector_width / 4.0))) *
           (1 + 0.1 * fabs(log2(recipe->kernels[1].vector_width / 2.0))) *
           (recipe->kernels[0].work_group[0] == 256 ? 1 : 1.05) *
           (recipe->kernels[1].work_group[0] == 4 ? 1 : 1.05) *
           (recipe->arrays[0].order == ORDER_PLANAR ? 1 : 1.1) *
           (recipe->arrays[1].order == ORDER_PADDED ? 1 : 1.1);
}

static void arrays_and_kernels_each_get_their_own_best(void **state) {
    SCRIPT = script_gpu("chain", TYPE_F32, 3, "2048x2048");

    (void)state;
    script->cost_ns = cost_two_natures;
    script->request.problem.accept.storages = 1U << STORAGE_BUFFER;
    assert_ok(script_tune(script));
    assert_int_equal(llround(script_true_ns(script, script->decision.winner)), USUAL_BEST_NS);
}

static double cost_large_tiles(const Plan *plan) {
    const KernelRecipe *kernel = &plan->recipe.kernels[0];

    if (!kernel->tile.used)
        return 2 * USUAL_BEST_NS;
    return USUAL_BEST_NS * (1 + 1e4 / (1e4 + (double)plan_local_bytes(plan, 0))) *
           (kernel->tile.padding_elements == 4 ? 0.8 : 1) *
           (kernel->tile.order == ORDER_PLANAR ? 0.8 : 1);
}

static void tiles_are_tuned_within_local_memory(void **state) {
    SCRIPT = script_gpu("tile", TYPE_F32, 4, "4096x4096");

    (void)state;
    script->cost_ns = cost_large_tiles;
    script->device.limits.local_memory_bytes = 32768;
    assert_ok(script_tune(script));
    assert_int_equal(script->decision.winner->recipe.kernels[0].tile.padding_elements, 4);
    assert_int_equal(script->decision.winner->recipe.kernels[0].tile.order, ORDER_PLANAR);
    assert_true(SKIPPED_FOR("local memory"));
    assert_false(TIMED(plan_local_bytes((Plan[]){PLAN}, 0) > 32768));
}

static void equal_layouts_are_one_candidate_that_names_its_alignment(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 1, "4096x4096");

    (void)state;
    assert_ok(script_tune(script));
    assert_false(TIMED(array->align_bytes > VECTOR_BYTES && !array->odd_pitch));
    assert_false(TIMED(array->storage == STORAGE_BUFFER && array->align_bytes == 0 &&
                       kernel->vector_width > 1 && kernel->lanes == LANES_UNROLLED));
    assert_true(TIMED(array->align_bytes == VECTOR_BYTES && !candidate->converts));
}

static void constraints_bind_all_but_plain(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "1999x1000");

    (void)state;
    script->request.problem.accept =
        (Constraints){1U << STORAGE_BUFFER, 1U << ORDER_PLANAR, 2, 0, 0};
    assert_ok(script_tune(script));
    assert_false(script->decision.winner->plain);
    assert_false(
        TIMED(!candidate->plain && (array->order != ORDER_PLANAR || kernel->vector_width != 2 ||
                                    candidate->padding_percent > 0)));
}

static int flaw_at_width_8(const Plan *plan) {
    return plan->recipe.kernels[0].vector_width == 8 ? -EBADMSG : 0;
}

static int flaw_in_large_groups(const Plan *plan) {
    const unsigned *group = plan->recipe.kernels[0].work_group;

    return group[0] * group[1] * group[2] > 64 ? -E2BIG : 0;
}

static void a_wrong_candidate_never_wins(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 1, "4096x4096");

    (void)state;
    script->flaw = flaw_at_width_8;
    assert_ok(script_tune(script));
    assert_true(COUNT(OUTCOME_REJECTED, kernel->vector_width == 8));
    assert_false(TIMED(kernel->vector_width == 8));
}

static void a_kernel_with_a_low_limit_gets_smaller_groups(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 1, "4096x4096");

    (void)state;
    script->flaw = flaw_in_large_groups;
    assert_ok(script_tune(script));
    assert_true(script_true_ns(script, script->decision.winner) < 1.07 * USUAL_BEST_NS);
}

static void what_crashed_is_listed_and_left_alone(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 1, "4096x4096");

    (void)state;
    assert_ok(script_tune(script));
    Avoided avoided = {script->decision.winner->recipe, "it crashed"};
    script->request.avoided = &avoided;
    script->request.n_avoided = 1;
    assert_ok(script_tune(script));
    assert_int_equal(COUNT(OUTCOME_FAILED, strcmp(candidate->reason, "it crashed") == 0), 1);
    assert_false(TIMED(recipe_equal(&candidate->recipe, &avoided.recipe)));

    avoided.recipe = script->search.candidates.space.plain.recipe;
    assert_fails(script_tune(script), ENOEXEC, "plain layout: it crashed");
}

static double cost_image_wins_by_little(const Plan *plan) {
    return USUAL_BEST_NS * (plan->recipe.arrays[0].storage == STORAGE_IMAGE ? 0.97 : 1) *
           (plan->recipe.arrays[0].storage == STORAGE_IMAGE_BUFFER ? 1.5 : 1) *
           (plan->recipe.kernels[0].vector_width == 2 ? 1 : 1.1);
}

static void options_keep_kernel_and_conversion_apart(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 1, "4096x4096");
    const Decision *decision = &script->decision;

    (void)state;
    script->cost_ns = cost_image_wins_by_little;
    assert_ok(script_tune(script));
    assert_int_equal(decision->options[0].recipe.arrays[0].storage, STORAGE_IMAGE);
    assert_int_equal(decision->options[0].conversion_ns, 2 * USUAL_BEST_NS);
    assert_int_equal(decision->options[1].conversion_ns, 0);
    assert_int_equal(decision->options[1].recipe.kernels[0].vector_width, 2);
    assert_true(decision->options[decision->n_options - 1].conversion_ns == NO_CONVERSION);
}

static size_t options_with(const Decision *decision, const ArrayRecipe *layout) {
    size_t count = 0;

    for (size_t i = 0; i < decision->n_options; i++)
        count += array_recipe_equal(&decision->options[i].recipe.arrays[0], layout);
    return count;
}

static void layouts_that_a_pipeline_needs_are_options(void **state) {
    SCRIPT = script_gpu("gather", TYPE_U8, 3, "1999x1000");
    const ArrayRecipe rare = {STORAGE_BUFFER, ORDER_PADDED, .align_bytes = 2048};
    const ArrayRecipe same_as_tight = {STORAGE_BUFFER, ORDER_PADDED, .align_bytes = 4};
    const ArrayRecipe planes = {.storage = STORAGE_IMAGE, .order = ORDER_PLANAR};

    (void)state;
    script->request.layouts[script->request.n_layouts++] = rare;
    script->request.layouts[script->request.n_layouts++] = same_as_tight;
    assert_ok(script_tune(script));
    assert_int_equal(options_with(&script->decision, &rare), 1);
    assert_int_equal(options_with(&script->decision, &same_as_tight), 1);
    assert_int_equal(options_with(&script->decision, &planes), 0);
    script->request.every_layout = true;
    assert_ok(script_tune(script));
    assert_int_equal(options_with(&script->decision, &planes), 1);
}

/* No step along one axis leads here. */
static double cost_needle(const Plan *plan) {
    const KernelRecipe *kernel = &plan->recipe.kernels[0];
    bool needle =
        kernel->vector_width == 1 && kernel->work_group[0] == 2 && plan->recipe.arrays[0].odd_pitch;

    return needle ? USUAL_BEST_NS / 2 : cost_usual(plan);
}

static void exhaustive_finds_a_needle_and_a_hint_carries_it_on(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 1, "4096x4096");

    (void)state;
    script->cost_ns = cost_needle;
    script->request.effort = EFFORT_EXHAUSTIVE;
    assert_ok(script_tune(script));
    assert_true(script_true_ns(script, script->decision.winner) < USUAL_BEST_NS);
    script->request.hint = script->decision.winner->recipe;
    script->request.effort = EFFORT_QUICK;
    assert_ok(script_tune(script));
    assert_true(script_true_ns(script, script->decision.winner) < USUAL_BEST_NS);
}

static void a_budget_bounds_even_an_exhaustive_tune(void **state) {
    SCRIPT = script_cpu("tile", TYPE_U8, 3, "1920x1080");

    (void)state;
    script->request.effort = EFFORT_EXHAUSTIVE;
    script->request.budget_ns = 4 * SECOND;
    assert_ok(script_tune(script));
    assert_in_range(script->now_ns, 2 * SECOND, 4 * SECOND);
    script->request.budget_ns = 1;
    assert_ok(script_tune(script));
    assert_true(script->decision.winner->plain);
}

static void a_large_problem_is_measured_on_fewer_rows(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 4, "72480x4096");
    Limits *limits = &script->device.limits;

    (void)state;
    limits->memory_bytes = UINT64_C(16) << 30;
    limits->max_allocation_bytes = format_packed_bytes(&script->request.problem.format);
    assert_ok(script_tune(script));
    assert_int_equal(script->request.measured.shape.extent[0], 72480);
    assert_int_equal(script->request.measured.shape.extent[1], 1024);
    assert_int_equal(script->decision.winner->padding_percent, 0);
    limits->max_allocation_bytes--;
    assert_fails(script_tune(script), E2BIG, "allocation limit");
}

static double cost_pinned_repack(const Plan *plan) {
    return USUAL_BEST_NS * (plan->recipe.pinned ? 1 : 2) *
           (plan->recipe.transfer == TRANSFER_REPACK ? 1 : 1.2);
}

static void a_transfer_tunes_its_way_and_memory(void **state) {
    SCRIPT = script_gpu("transfer", TYPE_U8, 3, "1999x1000");

    (void)state;
    script->cost_ns = cost_pinned_repack;
    assert_ok(script_tune(script));
    assert_true(script->decision.winner->recipe.pinned);
    assert_int_equal(script->decision.winner->recipe.transfer, TRANSFER_REPACK);
    assert_int_equal(script->conversions, 0);
}

static bool is_padded(const Plan *plan) {
    return plan->recipe.arrays[0].order == ORDER_PADDED;
}

static void a_slow_compile_holds_up_nothing(void **state) {
    SCRIPT = script_gpu("stencil", TYPE_U8, 3, "1999x1000");

    (void)state;
    script->never_compiles = is_padded;
    assert_ok(script_tune(script));
    assert_int_equal(script->decision.winner->recipe.kernels[0].vector_width, 8);
    assert_true(script_true_ns(script, script->decision.winner) < 1.05 * USUAL_BEST_NS);
    assert_true(script->now_ns < 5 * SECOND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pattern_tunes_at_every_rank),
        cmocka_unit_test(three_channels_meet_every_order_and_no_three_channel_image),
        cmocka_unit_test(a_cpu_tries_one_large_image_unless_it_does_well),
        cmocka_unit_test(an_image_from_a_buffer_is_aligned_in_pixels),
        cmocka_unit_test(a_long_array_is_folded_and_packed),
        cmocka_unit_test(a_chain_meets_every_handoff),
        cmocka_unit_test(arrays_and_kernels_each_get_their_own_best),
        cmocka_unit_test(tiles_are_tuned_within_local_memory),
        cmocka_unit_test(equal_layouts_are_one_candidate_that_names_its_alignment),
        cmocka_unit_test(constraints_bind_all_but_plain),
        cmocka_unit_test(a_wrong_candidate_never_wins),
        cmocka_unit_test(a_kernel_with_a_low_limit_gets_smaller_groups),
        cmocka_unit_test(what_crashed_is_listed_and_left_alone),
        cmocka_unit_test(options_keep_kernel_and_conversion_apart),
        cmocka_unit_test(layouts_that_a_pipeline_needs_are_options),
        cmocka_unit_test(exhaustive_finds_a_needle_and_a_hint_carries_it_on),
        cmocka_unit_test(a_budget_bounds_even_an_exhaustive_tune),
        cmocka_unit_test(a_large_problem_is_measured_on_fewer_rows),
        cmocka_unit_test(a_slow_compile_holds_up_nothing),
        cmocka_unit_test(a_transfer_tunes_its_way_and_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
