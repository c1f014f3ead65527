/* Summaries of made-up samples whose truth is known. */
#include "tests/tuner/script.h"

#include <math.h>

#include "tests/support/check.h"

static uint64_t noisy(uint64_t *random, double ns) {
    return (uint64_t)(ns * exp(0.4 * (2 * random_unit(random) - 1)));
}

static void one_sample_is_its_own_interval(void **state) {
    Estimate estimate = estimate_time((uint64_t[]){1234}, 1);

    (void)state;
    assert_int_equal(llround(estimate.low), 1234);
    assert_int_equal(llround(estimate.high), 1234);
}

static void outliers_move_neither_time_nor_spread(void **state) {
    const uint64_t ns[] = {1000, 1010, 990, 90000, 1005, 995, 1, 1000, 1002, 998};

    (void)state;
    assert_in_range(estimate_time(ns, COUNT_OF(ns)).value, 995, 1005);
    assert_in_range(estimate_time(ns + 1, 3).value, 995, 1015);
    assert_true(relative_spread(ns, COUNT_OF(ns)) < 0.01);
    assert_int_equal(quantile(ns, COUNT_OF(ns), 0), 1);
    assert_int_equal(quantile(ns, COUNT_OF(ns), 0.5), 1000);
}

static void the_interval_holds_the_true_ratio_19_times_in_20(void **state) {
    const size_t sizes[] = {3, 5, 12, 60};
    uint64_t random = 1, a[MAX_SERIES], b[MAX_SERIES];

    (void)state;
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        unsigned held = 0;

        for (unsigned candidate = 0; candidate < 1000; candidate++) {
            for (size_t i = 0; i < sizes[s]; i++) {
                a[i] = noisy(&random, 3e6);
                b[i] = noisy(&random, 2e6);
            }
            Estimate ratio = estimate_ratio(a, b, sizes[s]);
            held += ratio.low <= 1.5 && 1.5 <= ratio.high;
        }
        assert_in_range(held, 900, 985);
    }
}

static void a_shared_ramp_does_not_widen_a_ratio(void **state) {
    uint64_t a[20], b[20];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(a); i++) {
        b[i] = 2000000 - 50000 * i;
        a[i] = b[i] / 100 * 102;
    }
    Estimate ratio = estimate_ratio(a, b, COUNT_OF(a));
    assert_true(ratio.low > 1.019 && ratio.high < 1.021);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sample_is_its_own_interval),
        cmocka_unit_test(outliers_move_neither_time_nor_spread),
        cmocka_unit_test(the_interval_holds_the_true_ratio_19_times_in_20),
        cmocka_unit_test(a_shared_ramp_does_not_widen_a_ratio),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
