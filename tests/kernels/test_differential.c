/* The generator against the frozen macro header, bit for bit, over random kernels, shapes and
 * recipes. The header runs as much of each recipe as it knows. */
#include "client/library/launch/launch.h"
#include "schema/plan/options.h"
#include "tests/kernels/random_source.h"
#include "tests/kernels/run.h"

#include "tests/support/check.h"

static TestDevice device;
static cl_kernel oracle;
static KernelCode oracle_code;

static Plan plan_for_header(const Plan *plan) {
    Recipe recipe = plan->recipe;
    KernelRecipe *kernel = recipe.kernels;
    Plan known;

    for (ArrayRecipe *array = recipe.arrays; array < recipe.arrays + recipe.n_arrays; array++) {
        array->channel_block = array->tile_width = array->tile_height = 0;
        array->swap_axes = false;
        if (array->handoff == HANDOFF_READ_WRITE)
            *array = (ArrayRecipe){0};
    }
    kernel->block_y = kernel->block_z = kernel->prefetch = kernel->split = 0;
    kernel->block_channels = 0;
    kernel->unpack = UNPACK_SHIFT;
    assert_ok(plan_make(plan->workload, &plan->layouts[0].format, &recipe, &known));
    return known;
}

static void oracle_build(const Plan *plan) {
    const KernelCode code = plan_kernel_code(plan, 0);
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    CLEANUP(free) char *defines = plan_build_options(plan, 0);
    CLEANUP(text_clear) Text source = {0};
    CLEANUP(text_clear) Text options = {0};

    if (oracle && kernel_code_equal(&code, &oracle_code))
        return;
    if (oracle)
        clReleaseKernel(oracle);
    text_printf(&source, "#include <layouttune.cl>\n%s", plan->workload->source);
    text_printf(&options, "-I%s %s", KERNELS_FOLDER, defines);
    assert_ok(program_compile(device.queue, source.bytes, options.bytes, &program));
    oracle = clCreateKernel(program, "k", NULL);
    oracle_code = code;
}

static void header_reference(const Plan *given, const HostArray *inputs, HostArray *expected) {
    Plan plan = plan_for_header(given);
    const Workload *workload = plan.workload;
    ltune_array *arrays[MAX_ARRAYS] = {0};
    ScalarValue scalars[MAX_SCALARS];

    oracle_build(&plan);
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        assert_ok(array_new(device.queue, &plan.layouts[i], NULL, &arrays[i]));
        assert_ok(ltune_array_upload(arrays[i], inputs[i].bytes));
    }
    assert_ok(scalars_from_manifest(workload, scalars));
    assert_ok(launch_fit(device.queue, oracle, &device.description.limits, &plan, 0));
    assert_ok(launch(device.queue, oracle, &plan, 0, arrays, scalars, NULL));
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        expected[i] = (HostArray){inputs[i].format, malloc(format_packed_bytes(&inputs[i].format))};
        assert_ok(ltune_array_download(arrays[i], expected[i].bytes));
        ltune_array_free(arrays[i]);
    }
}

static void agrees_with_the_header(void **state) {
    const unsigned form = (unsigned)(uintptr_t)*state;

    for (unsigned round = 0; round < trial_rounds(); round++) {
        unsigned seed = (unsigned)hash_bytes(HASH_START, (unsigned[]){form, round + trial_seed()},
                                             2 * sizeof(unsigned));
        CLEANUP(workload_free) Workload *workload = random_workload(form, &seed);
        Trial trial = {.device = &device, .workload = workload, .reference = header_reference};
        unsigned draws = 0;

        do {
            assert_true(draws++ < 100);
            trial.storage = DRAW(&seed, STORAGE_BUFFER, STORAGE_BUFFER, STORAGE_BUFFER,
                                 rand_r(&seed) % STORAGE_COUNT);
            trial.order = DRAW(&seed, ORDER_INTERLEAVED, ORDER_PLANAR, ORDER_PLANAR, ORDER_PADDED);
            trial.vector_width = DRAW(&seed, 1, 2, 4, 4, 8, 16);
            trial.format = format_draw(trial.order, &seed);
        } while (!trial_run(&trial, &seed));
        clReleaseKernel(TAKE(oracle));
    }
}

int main(int argc, char **argv) {
    static const char *const names[RANDOM_FORMS] = {
        "pixel", "tiled", "transposed", "blocks", "in_place", "row", "column", "sum", "group"};
    struct CMUnitTest tests[RANDOM_FORMS];

    for (uintptr_t form = 0; form < RANDOM_FORMS; form++)
        tests[form] = (struct CMUnitTest){names[form], agrees_with_the_header,
                                          .initial_state = (void *)form}; /* NOLINT */
    assert_ok(test_device_open(&device));
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    test_device_close(&device);
    return failed;
}
