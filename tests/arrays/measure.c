/* The worker's round trips and its probe. */
#include "tests/support/device.h"
#include "tuner/measure/probe.h"
#include "tuner/measure/transfer.h"

#include "tests/support/check.h"

#define BUDGET_BYTES 524288

static const Format format = {TYPE_U8, 3, {2, {37, 11, 1, 1}}};

/* How many downloads still go astray. The test's link wraps the call. */
static unsigned downloads_to_lose;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_ltune_array_download(const ltune_array *array, void *host);
int __wrap_ltune_array_download(const ltune_array *array, void *host);

int __wrap_ltune_array_download(const ltune_array *array, void *host) {
    if (downloads_to_lose == 0)
        return __real_ltune_array_download(array, host);
    downloads_to_lose--;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static Plan transfer_plan(Order order, Transfer way, bool pinned) {
    Recipe recipe = {.n_arrays = 1,
                     .arrays = {{.order = order, .align_bytes = 16}},
                     .transfer = way,
                     .pinned = pinned};
    Plan plan;

    assert_ok(plan_make(workload_builtin("transfer"), &format, &recipe, &plan));
    return plan;
}

static void test_every_way_is_verified_and_timed(void **state) {
    const TestDevice *device = *state;
    CLEANUP(round_trip_free) RoundTrip *trip = NULL;

    assert_ok(round_trip_new(device->queue, &format, &trip));
    for (unsigned order = 0; order < ORDER_COUNT; order++)
        for (unsigned way = 0; way < 2 * TRANSFER_COUNT; way++) {
            Plan plan = transfer_plan((Order)order, (Transfer)(way / 2), way % 2);
            uint64_t ns = 0;

            assert_ok(round_trip_time(trip, &plan, true, &ns));
            assert_true(ns > 0);
            assert_ok(round_trip_verify(trip, &plan, true));
        }
}

static void test_an_earlier_trip_does_not_hide_a_lost_one(void **state) {
    const TestDevice *device = *state;
    CLEANUP(round_trip_free) RoundTrip *trip = NULL;
    Plan plan = transfer_plan(ORDER_INTERLEAVED, TRANSFER_RECT, false);

    assert_ok(round_trip_new(device->queue, &format, &trip));
    assert_ok(round_trip_verify(trip, &plan, true));
    downloads_to_lose = 1;
    assert_fails(round_trip_verify(trip, &plan, true), EBADMSG, "byte 0");
}

static void note_progress(void *userdata, const char *step, unsigned permille) {
    unsigned *latest = userdata;

    assert_non_null(step);
    assert_in_range(permille, *latest, 999);
    *latest = permille;
}

static json_int_t integer_of(const json_t *points, size_t index, const char *key) {
    return json_integer_value(json_object_get(json_array_get(points, index), key));
}

static void test_the_probe_gives_five_curves_within_its_budget(void **state) {
    const TestDevice *device = *state;
    const char *names[] = {"offset", "stride", "vector_width", "pitch", "working_set"};
    json_auto_t *curves = NULL;
    json_t *points = NULL;
    unsigned latest = 0;

    assert_fails(probe_run(device->queue, &device->description, 1000, NULL, NULL, &curves), E2BIG,
                 "memoryBudgetBytes");
    assert_ok(probe_run(device->queue, &device->description, BUDGET_BYTES, note_progress, &latest,
                        &curves));
    assert_true(latest > 800);
    assert_int_equal(json_array_size(curves), COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name, *title, *unit;

        assert_int_equal(json_unpack(json_array_get(curves, i), "{ss ss ss so !}", "name", &name,
                                     "title", &title, "xUnit", &unit, "points", &points),
                         0);
        assert_string_equal(name, names[i]);
        assert_true(json_array_size(points) >= 5);
        for (size_t p = 0; p < json_array_size(points); p++) {
            assert_true(integer_of(points, p, "bytesPerSecond") > 0);
            assert_true(p == 0 || integer_of(points, p, "x") > integer_of(points, p - 1, "x"));
        }
    }
    assert_int_equal(integer_of(points, json_array_size(points) - 1, "x"), BUDGET_BYTES / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_way_is_verified_and_timed),
        cmocka_unit_test(test_an_earlier_trip_does_not_hide_a_lost_one),
        cmocka_unit_test(test_the_probe_gives_five_curves_within_its_budget),
    };

    return cmocka_run_group_tests(tests, test_device_setup, test_device_teardown);
}
