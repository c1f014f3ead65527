/* Whether the search finds a known best through noise, ramps and outliers, and notices drift. */
#include "tests/tuner/script.h"

#include <math.h>

#include "tests/support/check.h"

#define TUNES 10
#define SCRIPT CLEANUP(script_free) Script *script

/* Over several tunes: the mean of the winner's true time over the least there is. */
static double mean_regret(Script *script, double best_ns) {
    double sum = 0;

    for (unsigned i = 0; i < TUNES; i++) {
        assert_ok(script_tune(script));
        sum += script_true_ns(script, script->decision.winner) / best_ns;
    }
    print_message("%.3f of the best in %.2f s: %u programs, %u kernels, %u first launches, %zu "
                  "candidates\n",
                  sum / TUNES, (double)script->now_ns / SECOND, script->programs, script->kernels,
                  script->first_launches, script->search.candidates.count);
    return sum / TUNES;
}

static void a_quiet_device_gives_the_very_best_from_few_programs(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "7680x4320");

    (void)state;
    assert_true(mean_regret(script, USUAL_BEST_NS) < 1.001);
    assert_in_range(script->programs, 1, 4);
    assert_in_range(script->kernels, 1, 18);

    const ResultTiming *timing = &script->decision.timing;
    double gain = 1000 * script_true_ns(script, script->decision.plain) / USUAL_BEST_NS;
    assert_int_equal(script->decision.plain->recipe.kernels[0].work_group[0], 32);
    assert_in_range(timing->time_ns, USUAL_BEST_NS * 0.99, USUAL_BEST_NS * 1.01);
    assert_in_range(timing->gain_low_permille, gain * 0.98, gain * 1.005);
    assert_in_range(timing->gain_high_permille, gain * 0.995, gain * 1.02);
    assert_false(timing->tie);
}

static void a_noisy_device_comes_near_with_few_first_launches(void **state) {
    SCRIPT = script_cpu("map", TYPE_U8, 3, "1920x1080");

    (void)state;
    assert_true(mean_regret(script, 10 * USUAL_BEST_NS) < 1.15);
    assert_true(script->now_ns < 6 * SECOND);
    script->request.effort = EFFORT_QUICK;
    assert_true(mean_regret(script, 10 * USUAL_BEST_NS) < 1.7);
    assert_true(script->now_ns < 4 * SECOND);
}

/* The clock rises to full speed while the first candidates are timed. */
static double pace_ramp(const Script *script) {
    return fmax(1, 2 - (double)script->now_ns / (450 * MILLISECOND));
}

static void a_clock_ramp_favours_nobody(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "7680x4320");

    (void)state;
    script->pace = pace_ramp;
    assert_true(mean_regret(script, USUAL_BEST_NS) < 1.02);
    assert_int_equal(script->decision.plain->recipe.kernels[0].work_group[0], 32);
}

static void outliers_hide_nobody(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "7680x4320");

    (void)state;
    script->outliers = 0.05;
    assert_true(mean_regret(script, USUAL_BEST_NS) < 1.02);
}

static double pace_triples(const Script *script) {
    return script->first_launches > 3 ? 3 : 1;
}

static void a_lasting_slowdown_is_a_busy_device(void **state) {
    Script *scripts[] = {script_gpu("map", TYPE_F32, 1, "4096x4096"),
                         script_cpu("map", TYPE_F32, 1, "1920x1080")};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        SCRIPT = scripts[i];

        script->pace = pace_triples;
        for (unsigned tune = 0; tune < TUNES; tune++)
            assert_fails(script_tune(script), EBUSY, "busy");
    }
}

static double pace_busy_for_long(const Script *script) {
    return script->now_ns > 350 * MILLISECOND && script->now_ns < 20 * SECOND ? 3 : 1;
}

static void a_long_wait_costs_the_search_nothing(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "7680x4320");

    (void)state;
    script->pace = pace_busy_for_long;
    assert_true(mean_regret(script, USUAL_BEST_NS) < 1.02);
    script->request.budget_ns = 5 * SECOND;
    assert_fails(script_tune(script), EBUSY, "busy");
    assert_in_range(script->now_ns, 5 * SECOND, 7 * SECOND);
}

static int wide_is_wrong(const Plan *plan) {
    return plan->recipe.kernels[0].vector_width > 1 ? -EBADMSG : 0;
}

static void what_is_wrong_only_on_further_data_is_not_even_an_option(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "7680x4320");

    (void)state;
    script->hidden_flaw = wide_is_wrong;
    assert_ok(script_tune(script));
    assert_true(script->decision.n_options > 0);
    for (size_t i = 0; i < script->decision.n_options; i++)
        assert_int_equal(script->decision.options[i].recipe.kernels[0].vector_width, 1);
}

static double pace_interrupted(const Script *script) {
    return script->now_ns > 350 * MILLISECOND && script->now_ns < 900 * MILLISECOND ? 3 : 1;
}

static void a_passing_slowdown_is_waited_out(void **state) {
    SCRIPT = script_gpu("map", TYPE_U8, 3, "7680x4320");

    (void)state;
    script->pace = pace_interrupted;
    assert_true(mean_regret(script, USUAL_BEST_NS) < 1.02);
    assert_true(script->search.timing.disturbances > 0);
}

static double pace_shared(const Script *script) {
    return 1 + (double)(script->now_ns / (1700 * MILLISECOND) % 2);
}

static void a_cpu_that_loses_half_its_cores_at_times_still_tunes(void **state) {
    SCRIPT = script_cpu("map", TYPE_U8, 3, "1920x1080");

    (void)state;
    script->pace = pace_shared;
    assert_true(mean_regret(script, 10 * USUAL_BEST_NS) < 1.4);
}

static void ten_retunes_agree_nine_times(void **state) {
    Script *scripts[] = {script_gpu("stencil", TYPE_F32, 4, "4096x4096"),
                         script_cpu("stencil", TYPE_F32, 4, "1920x1080")};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        SCRIPT = scripts[i];
        unsigned changes = 0;

        for (unsigned tune = 0; tune < TUNES; tune++) {
            assert_ok(script_tune(script));
            changes += tune > 0 &&
                       !recipe_equal(&script->request.standing, &script->decision.winner->recipe);
            script->request.standing = script->decision.winner->recipe;
        }
        assert_in_range(changes, 0, 1);
    }
}

static void a_standing_winner_that_is_clearly_slower_goes(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 1, "4096x4096");

    (void)state;
    assert_ok(script_tune(script));
    script->request.standing = script->decision.winner->recipe;
    script->request.standing.kernels[0].work_group[0] = 8;
    assert_true(mean_regret(script, USUAL_BEST_NS) < 1.001);
}

static double cost_flat(const Plan *plan) {
    return USUAL_BEST_NS * (plan->recipe.kernels[0].vector_width > 1 ? 0.998 : 1);
}

static void a_tie_goes_to_plain(void **state) {
    SCRIPT = script_gpu("map", TYPE_F32, 4, "6001x4000");
    unsigned plain = 0;

    (void)state;
    script->cost_ns = cost_flat;
    for (unsigned tune = 0; tune < TUNES; tune++) {
        assert_ok(script_tune(script));
        plain += script->decision.winner->plain && script->decision.timing.tie &&
                 script->decision.timing.conversion_ns == 0;
    }
    assert_in_range(plain, TUNES - 1, TUNES);
}

/* With many equals the fastest sample is a lucky one, and must not be the figure reported. */
static double cost_equal_but_plain(const Plan *plan) {
    return 10 * USUAL_BEST_NS * (plan->recipe.kernels[0].vector_width > 1 ? 1 : 2);
}

static void the_reported_time_is_not_the_lucky_one(void **state) {
    SCRIPT = script_cpu("map", TYPE_U8, 3, "1920x1080");
    double sum = 0;

    (void)state;
    script->cost_ns = cost_equal_but_plain;
    for (unsigned tune = 0; tune < TUNES; tune++) {
        assert_ok(script_tune(script));
        sum += (double)script->decision.timing.time_ns / (10 * USUAL_BEST_NS);
    }
    assert_true(fabs(sum / TUNES - 1) < 0.05);
}

/* Plain takes so long that the last race has no time for more than its least rounds. */
static double cost_plain_far_behind(const Plan *plan) {
    return (plan->recipe.kernels[0].vector_width > 1 ? 50.0 : 150.0) * MILLISECOND;
}

static void a_stalled_sample_hides_no_clear_gain(void **state) {
    SCRIPT = script_cpu("map", TYPE_F32, 1, "1920x1080");
    unsigned ties = 0;

    (void)state;
    script->cost_ns = cost_plain_far_behind;
    script->outliers = 0.1;
    script->request.accept_noisy = true;
    for (unsigned tune = 0; tune < 5 * TUNES; tune++) {
        assert_ok(script_tune(script));
        ties += script->decision.timing.tie && !script->decision.winner->plain;
    }
    print_message("%u ties\n", ties);
    assert_in_range(ties, 0, TUNES / 2); /* a third of them, with no further rounds */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quiet_device_gives_the_very_best_from_few_programs),
        cmocka_unit_test(a_noisy_device_comes_near_with_few_first_launches),
        cmocka_unit_test(a_clock_ramp_favours_nobody),
        cmocka_unit_test(outliers_hide_nobody),
        cmocka_unit_test(a_lasting_slowdown_is_a_busy_device),
        cmocka_unit_test(a_long_wait_costs_the_search_nothing),
        cmocka_unit_test(what_is_wrong_only_on_further_data_is_not_even_an_option),
        cmocka_unit_test(a_passing_slowdown_is_waited_out),
        cmocka_unit_test(a_cpu_that_loses_half_its_cores_at_times_still_tunes),
        cmocka_unit_test(ten_retunes_agree_nine_times),
        cmocka_unit_test(a_standing_winner_that_is_clearly_slower_goes),
        cmocka_unit_test(a_stalled_sample_hides_no_clear_gain),
        cmocka_unit_test(a_tie_goes_to_plain),
        cmocka_unit_test(the_reported_time_is_not_the_lucky_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
