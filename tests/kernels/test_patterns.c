/* Every built-in pattern in every storage and order against its C reference. Each round moves on to
 * the next vector width, type, channel count and rank, so five rounds cover every width. */
#include "tests/kernels/run.h"

#include "tests/support/check.h"

static TestDevice device;

static void pattern_reference(const Plan *plan, const HostArray *inputs, HostArray *expected) {
    const unsigned last = plan->workload->n_arrays - 1;

    expected[last] = reference_run(plan->workload->name, &inputs[0], &plan->layouts[last].format);
}

/* Every device that the tests run on has 2D images. */
static bool device_has(Storage storage) {
    const Limits *limits = &device.description.limits;

    if (storage == STORAGE_IMAGE_BUFFER)
        return limits->image_buffer_formats != 0;
    return storage != STORAGE_IMAGE_FROM_BUFFER || limits->image_pitch_alignment_texels != 0;
}

static void matches_reference(void **state) {
    Trial trial = {
        .device = &device, .workload = workload_builtin(*state), .reference = pattern_reference};
    unsigned seed = (unsigned)hash_bytes(HASH_START, *state, strlen(*state)), turn = seed % 5;

    assert_non_null(trial.workload);
    for (unsigned round = 0; round < trial_rounds(); round++)
        for (unsigned i = 0; i < STORAGE_COUNT * ORDER_COUNT; i++) {
            bool ran = false;

            trial.storage = i / ORDER_COUNT;
            trial.order = i % ORDER_COUNT;
            trial.vector_width = 1U << (turn + round + i) % 5;
            /* The rarer storages share the image code, so one order of each will do in a round. */
            if (trial.storage > STORAGE_IMAGE && trial.order != (turn + round) % ORDER_COUNT)
                continue;
            for (unsigned draws = 0; draws < 40 && !ran; draws++) {
                trial.format = format_draw(trial.order, &seed);
                ran = trial_run(&trial, &seed);
            }
            if (!ran && device_has(trial.storage))
                fail_msg("no %s layout in order %s ran", storage_names.names[trial.storage],
                         order_names.names[trial.order]);
        }
}

#define PATTERN(name) \
    { name, matches_reference, NULL, NULL, name }

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {PATTERN("map"),       PATTERN("channel"), PATTERN("stencil"),
                                       PATTERN("transpose"), PATTERN("column"),  PATTERN("row"),
                                       PATTERN("gather"),    PATTERN("reduce"),  PATTERN("tile"),
                                       PATTERN("chain")};

    assert_ok(test_device_open(&device));
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    test_device_close(&device);
    return failed;
}
