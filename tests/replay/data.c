#include "tuner/replay/data.h"

#include <math.h>

#include "tests/support/check.h"

#define COUNT 65536

static float numbers[COUNT];

static void test_dull_data(void **state) {
    uint64_t random = 1;

    (void)state;
    memset(numbers, 0, sizeof numbers);
    numbers[COUNT / 2] = 100; /* a hot spot in a cold field */
    assert_true(data_is_dull(numbers, sizeof numbers));
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = (float)(i % 9); /* a lattice at rest */
    assert_true(data_is_dull(numbers, sizeof numbers));
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = (float)((random = random * 6364136223846793005U + 1) >> 63); /* a mask */
    assert_false(data_is_dull(numbers, sizeof numbers));
}

static void test_made_up_numbers_are_tame(void **state) {
    double wide[64];

    (void)state;
    data_make_up(numbers, sizeof numbers - sizeof(float), (NumberType){4, true}, 1);
    assert_false(data_is_dull(numbers, sizeof numbers));
    for (size_t i = 0; i < COUNT - 1; i++)
        assert_true(numbers[i] >= 0.0625F && numbers[i] < 1);
    data_make_up(wide, sizeof wide, (NumberType){8, true}, 1);
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        assert_true(wide[i] >= 0.0625 && wide[i] < 1);
}

static bool is_close(float a, float b, bool floating) {
    return data_is_close(&a, &b, sizeof a, (NumberType){4, floating}, 1e-3);
}

static void test_tolerance(void **state) {
    const uint16_t halves[] = {0x3c00, 0x3c01, 0x3c02}; /* 1, and the next two */

    (void)state;
    assert_true(is_close(1000, 1000.9F, true) && is_close(NAN, NAN, true));
    assert_false(is_close(1000, 1001.1F, true) || is_close(1000, 1000.9F, false));
    assert_false(is_close(1, NAN, true) || is_close(INFINITY, 1, true) || is_close(0, 1e-9F, true));
    assert_true(data_is_close(&halves[0], &halves[1], 2, (NumberType){2, true}, 1e-3));
    assert_false(data_is_close(&halves[0], &halves[2], 2, (NumberType){2, true}, 1e-3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_dull_data),
        cmocka_unit_test(test_made_up_numbers_are_tame),
        cmocka_unit_test(test_tolerance),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
