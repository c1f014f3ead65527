/* The public kernel calls, and the header used with build options alone. */
#include "client/library/launch/reuse.h"
#include "schema/model/recipe.h"
#include "tests/support/device.h"

#include <stdio.h>

#include "tests/support/check.h"

static const char gain[] = "LT_KERNEL(gain, LT_IN(in), LT_OUT(out), LT_ARG(uint, times)) {\n"
                           "    lt_write(out, 0, lt_read(in, 0) * times);\n"
                           "}\n"
                           "LT_KERNEL(next, LT_INOUT(out)) {\n"
                           "    lt_write(out, 0, lt_read(out, 0) + 1);\n"
                           "}\n";

static const char recipe[] = "{\"arrays\": [{\"storage\": \"buffer\", \"order\": \"interleaved\"},"
                             "{\"storage\": \"buffer\", \"order\": \"interleaved\"}],"
                             "\"kernels\": [{\"vectorWidth\": 4, \"workGroup\": [2, 1, 1]}]}";

DEFINE_CLEANUP(ltune_problem *, ltune_problem_free)
DEFINE_CLEANUP(ltune_answer *, ltune_answer_free)
DEFINE_CLEANUP(ltune_array *, ltune_array_free)
DEFINE_CLEANUP(ltune_kernel *, ltune_kernel_free)

/* PoCL gives every kernel its device's limit, so the linker lets a test lower it. */
static size_t group_limit = SIZE_MAX;

__typeof__(clGetKernelWorkGroupInfo) ask_driver __asm__("__real_clGetKernelWorkGroupInfo");
__typeof__(clGetKernelWorkGroupInfo) ask_lowered __asm__("__wrap_clGetKernelWorkGroupInfo");

cl_int ask_lowered(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info key,
                   size_t size, void *value, size_t *ret_size) {
    cl_int status = ask_driver(kernel, device, key, size, value, ret_size);

    if (status == CL_SUCCESS && key == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)value = MIN(*(size_t *)value, group_limit);
    return status;
}

/* Nor does it refuse too much local memory, so the latest request is noted. */
static size_t local_bytes;

__typeof__(clSetKernelArg) set_in_driver __asm__("__real_clSetKernelArg");
__typeof__(clSetKernelArg) set_and_note __asm__("__wrap_clSetKernelArg");

cl_int set_and_note(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    if (!value)
        local_bytes = size;
    return set_in_driver(kernel, index, size, value);
}

static ltune_answer *map_answer(const TestDevice *device) {
    ltune_problem *problem;
    ltune_answer *answer;

    assert_ok(ltune_problem_new("map", LTUNE_U32, 1, 2, (uint64_t[]){8, 2}, &problem));
    assert_ok(ltune_answer_new(problem, device->id, recipe, &answer));
    ltune_problem_free(problem);
    return answer;
}

static ltune_answer *plain_answer(const TestDevice *device, const char *source,
                                  const char *manifest) {
    CLEANUP(ltune_problem_free) ltune_problem *problem = NULL;
    ltune_answer *answer;

    assert_ok(ltune_problem_new("own", LTUNE_U32, 1, 2, (uint64_t[]){8, 2}, &problem));
    assert_ok(ltune_problem_set_source(problem, source, manifest));
    assert_ok(ltune_answer_new(problem, device->id, NULL, &answer));
    return answer;
}

/* Holds 0, 1, 2, ... */
static ltune_array *counting_array(const TestDevice *device, ltune_type type, uint64_t width) {
    uint32_t values[64];
    ltune_array *array;

    for (uint32_t i = 0; i < COUNT_OF(values); i++)
        values[i] = i;
    assert_ok(
        ltune_array_new_custom(device->queue, type, 1, 2, (uint64_t[]){width, 2}, NULL, &array));
    assert_ok(ltune_array_upload(array, values));
    return array;
}

static void assert_holds(const ltune_array *array, uint32_t times, uint32_t plus) {
    uint32_t values[64];

    assert_ok(ltune_array_download(array, values));
    for (uint32_t i = 0; i < 2 * ltune_layout_extent(ltune_array_layout(array), 0); i++)
        assert_int_equal(values[i], i * times + plus);
}

/* Builds source of one input and one output, and runs it on a counting array. */
static void assert_computes(const TestDevice *device, const ltune_answer *answer,
                            const char *source, uint32_t times, uint32_t plus) {
    CLEANUP(ltune_array_free) ltune_array *in = counting_array(device, LTUNE_U32, 8);
    CLEANUP(ltune_array_free) ltune_array *out = counting_array(device, LTUNE_U32, 8);
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = NULL;

    assert_ok(ltune_kernel_build(device->queue, answer, source, &kernel));
    assert_ok(ltune_kernel_launch(kernel, (ltune_array *[]){in, out}, 2, NULL));
    assert_holds(out, times, plus);
}

static void own_source_borrows_an_answer_and_runs_at_any_size(void **state) {
    const TestDevice *device = *state;
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = NULL;
    ltune_answer *answer = map_answer(device);

    assert_ok(ltune_kernel_build(device->queue, answer, gain, &kernel));
    ltune_answer_free(answer);
    assert_ok(ltune_kernel_set_integer(kernel, "times", 3));
    for (uint64_t width = 8; width < 30; width += 7) {
        CLEANUP(ltune_array_free) ltune_array *in = counting_array(device, LTUNE_U32, width);
        CLEANUP(ltune_array_free) ltune_array *out = counting_array(device, LTUNE_U32, width);
        CLEANUP(clReleaseEvent) cl_event event = NULL;

        assert_ok(ltune_kernel_launch(kernel, (ltune_array *[]){in, out}, 2, &event));
        assert_int_equal(clWaitForEvents(1, &event), CL_SUCCESS);
        assert_holds(out, 3, 1);
        assert_ok(ltune_kernel_launch_one(kernel, "next", &out, 1, NULL));
        assert_holds(out, 3, 2);
    }
}

static void a_wrong_launch_names_its_cause(void **state) {
    const TestDevice *device = *state;
    CLEANUP(ltune_answer_free) ltune_answer *answer = map_answer(device);
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = NULL;
    CLEANUP(ltune_array_free) ltune_array *in = counting_array(device, LTUNE_U32, 8);
    CLEANUP(ltune_array_free) ltune_array *out = counting_array(device, LTUNE_U32, 8);
    CLEANUP(ltune_array_free) ltune_array *bytes = counting_array(device, LTUNE_U8, 8);

    assert_ok(ltune_kernel_build(device->queue, answer, gain, &kernel));
    assert_fails(ltune_kernel_launch(kernel, (ltune_array *[]){in, out}, 2, NULL), EINVAL,
                 "times has no value");
    assert_fails(ltune_kernel_set_integer(kernel, "times", -1), ERANGE, "cannot hold -1");
    assert_fails(ltune_kernel_set_real(kernel, "times", 1.5), ERANGE, "cannot hold 1.5");
    assert_fails(ltune_kernel_set_real(kernel, "gain", 1), ENOENT, "named gain");
    assert_ok(ltune_kernel_set_real(kernel, "times", 2));
    assert_fails(ltune_kernel_launch(kernel, &in, 1, NULL), EINVAL, "takes 2 arrays");
    assert_fails(ltune_kernel_launch(kernel, (ltune_array *[]){in, in}, 2, NULL), EINVAL,
                 "the same array");
    assert_fails(ltune_kernel_launch(kernel, (ltune_array *[]){in, bytes}, 2, NULL), EINVAL,
                 "out is 2D u8x1");
    assert_fails(ltune_kernel_launch_one(kernel, "last", &in, 1, NULL), ENOENT, "named last");
    assert_holds(out, 1, 0);
}

static void a_launchs_own_scalars_and_arrays_do_not_outlast_it(void **state) {
    const TestDevice *device = *state;
    CLEANUP(ltune_answer_free) ltune_answer *answer = map_answer(device);
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = NULL;
    CLEANUP(ltune_array_free) ltune_array *in = counting_array(device, LTUNE_U32, 8);

    assert_ok(ltune_kernel_build(device->queue, answer, gain, &kernel));
    assert_ok(ltune_kernel_set_integer(kernel, "times", 3));
    /* More arrays than a kernel remembers, each likely at the address of the last. */
    for (uint32_t times = 0; times < 20; times++) {
        CLEANUP(ltune_array_free) ltune_array *out = counting_array(device, LTUNE_U32, 8);
        ltune_launch launch = {(ltune_array *[]){in, out}, 2, .n_scalars = 1,
                               .scalars = &(ltune_scalar){"times", LTUNE_U32, &times, 1}};

        assert_ok(ltune_enqueue_kernel(NULL, kernel, &launch, 0, NULL, NULL));
        assert_holds(out, times, 1);
        assert_ok(ltune_kernel_launch(kernel, launch.arrays, 2, NULL));
        assert_holds(out, 3, 1);
    }
}

static void a_launch_keeps_its_place_on_an_arrays_queue(void **state) {
    const TestDevice *device = *state;
    TestDevice other = *device;
    CLEANUP(clReleaseCommandQueue)
    cl_command_queue queue = other.queue = clCreateCommandQueue(
        device->context, device->id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    CLEANUP(clReleaseEvent) cl_event gate = clCreateUserEvent(device->context, NULL);
    CLEANUP(ltune_answer_free) ltune_answer *answer = map_answer(device);
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = NULL;
    CLEANUP(ltune_array_free) ltune_array *out = counting_array(&other, LTUNE_U32, 8);

    assert_ok(ltune_kernel_build(device->queue, answer, gain, &kernel));
    assert_ok(ltune_enqueue_fill(queue, out, NULL, NULL, &(uint32_t){5}, 1, &gate, NULL));
    assert_ok(ltune_kernel_launch_one(kernel, "next", &out, 1, NULL));
    clSetUserEventStatus(gate, CL_COMPLETE);
    assert_holds(out, 0, 6);
}

static void a_compile_error_has_the_users_line(void **state) {
    const TestDevice *device = *state;
    CLEANUP(ltune_answer_free) ltune_answer *answer = map_answer(device);
    ltune_kernel *kernel;

    assert_fails(ltune_kernel_build(device->queue, answer,
                                    "\nLT_KERNEL(k, LT_IN(a), LT_OUT(b)) {\n\n  int x = typo;\n}\n",
                                    &kernel),
                 ENOEXEC, "kernel.cl:4:");
    assert_fails(ltune_kernel_build(device->queue, answer,
                                    "LT_KERNEL(k, LT_IN(a), LT_OUT(b)) { lt_write(a, 0, 1); }",
                                    &kernel),
                 ENOEXEC, "a is not LT_OUT");
    assert_fails(ltune_kernel_build(device->queue, answer,
                                    "LT_KERNEL(k, LT_OUT(b)) {}\n"
                                    "#if 0\nLT_KERNEL(old, LT_OUT(b)) {}\n#endif\n",
                                    &kernel),
                 ENOEXEC, "kernel.cl:3: kernel old was not compiled");
}

static void source_saved_on_windows_keeps_its_manifest(void **state) {
    static const char source[] = "\ufeffLT_KERNEL(k, LT_IN(a), LT_OUT(b), LT_ARG(uint, n)) {\r\n"
                                 "    lt_write(b, 0, lt_read(a, 0) * n);\r\n"
                                 "}\r\n";
    CLEANUP(ltune_answer_free)
    ltune_answer *answer = plain_answer(*state, source, "{\"scalars\": {\"n\": 5}}");

    assert_computes(*state, answer, source, 5, 0);
}

static void comments_may_surround_the_include(void **state) {
    CLEANUP(ltune_answer_free) ltune_answer *answer = map_answer(*state);
    ltune_kernel *kernel;

    assert_computes(*state, answer,
                    "\ufeff/* One. */ #include <layouttune.cl>\r\n"
                    "  #  include\"layouttune.cl\" /* Two,\r\n"
                    "#include <layouttune/loops.cl>\r\n"
                    "   and three. */\r\n"
                    "LT_KERNEL(k, LT_IN(a), LT_OUT(b)) { lt_write(b, 0, lt_read(a, 0) + 7); }",
                    1, 7);
    /* The library has a file of this name, which is not the user's. */
    assert_fails(ltune_kernel_build(((const TestDevice *)*state)->queue, answer,
                                    "#include \"copy.cl\"\nLT_KERNEL(k, LT_OUT(b)) {}", &kernel),
                 ENOEXEC, "copy.cl");
}

static void a_work_group_shrinks_to_the_kernels_limit_unless_fixed(void **state) {
    const TestDevice *device = *state;
    const char *source = "LT_KERNEL(k, LT_IN(a), LT_OUT(b)) { lt_write(b, 0, lt_read(a, 0)); }";
    CLEANUP(ltune_answer_free) ltune_answer *guessed = plain_answer(device, source, NULL);
    CLEANUP(ltune_answer_free)
    ltune_answer *fixed =
        plain_answer(device, source, "{\"kernels\": {\"k\": {\"workGroup\": [8]}}}");
    ltune_kernel *kernel;

    group_limit = 6;
    assert_true(ltune_answer_work_group(guessed, 0) > group_limit);
    assert_computes(device, guessed, NULL, 1, 0);
    assert_fails(ltune_kernel_build(device->queue, fixed, NULL, &kernel), E2BIG, "at most 6 items");
    group_limit = SIZE_MAX;
}

static ltune_answer *answer_with(const TestDevice *device, const char *source, const char *launch) {
    CLEANUP(ltune_problem_free) ltune_problem *problem = NULL;
    ltune_answer *answer;
    char text[512];

    snprintf(text, sizeof text, "%.*s%s}]}", (int)(strstr(recipe, "\"workGroup") - recipe), recipe,
             launch);
    assert_ok(ltune_problem_new("own", LTUNE_U32, 1, 2, (uint64_t[]){8, 2}, &problem));
    assert_ok(ltune_problem_set_source(problem, source, NULL));
    assert_ok(ltune_answer_new(problem, device->id, text, &answer));
    return answer;
}

static void a_split_shrinks_to_the_kernels_limit(void **state) {
    const char *const launches[] = {"\"workGroup\": [1, 1, 1], \"split\": 2",
                                    "\"workGroup\": [1, 1, 1], \"split\": 2, \"relay\": true"};

    group_limit = 1;
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        CLEANUP(ltune_answer_free)
        ltune_answer *answer =
            answer_with(*state,
                        "LT_ROW_KERNEL(k, uint, LT_IN(a), LT_OUT(b)) {\n"
                        "    lt_write(b, 0, *lt_state + 8 * lt_y);\n    *lt_state += 1;\n}",
                        launches[i]);

        assert_computes(*state, answer, NULL, 1, 0);
    }
    group_limit = SIZE_MAX;
}

static void a_deep_group_that_shrinks_still_runs_backwards(void **state) {
    CLEANUP(ltune_answer_free)
    ltune_answer *answer = answer_with(*state, gain,
                                       "\"workGroup\": [1, 1, 1]}, {\"vectorWidth\": 1, "
                                       "\"workGroup\": [1, 1, 2], \"backwards\": true");
    CLEANUP(ltune_array_free) ltune_array *array = counting_array(*state, LTUNE_U32, 8);
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = NULL;

    group_limit = 1;
    assert_ok(ltune_kernel_build(((TestDevice *)*state)->queue, answer, NULL, &kernel));
    assert_ok(ltune_kernel_launch_one(kernel, "next", &array, 1, NULL));
    group_limit = SIZE_MAX;
    assert_holds(array, 1, 1);
}

static void an_accumulator_may_outgrow_local_memory(void **state) {
    const TestDevice *device = *state;
    const uint64_t shape[] = {8, device->description.limits.local_memory_bytes / 16};
    CLEANUP(ltune_answer_free)
    ltune_answer *answer = answer_with(
        device,
        "LT_KERNEL(k, LT_IN(a), LT_ACCUMULATOR(b)) { lt_add_at(b, 0, lt_read(a, 0), lt_x, lt_y); }",
        "\"workGroup\": [2, 1, 1], \"copies\": 1");
    CLEANUP(ltune_array_free) ltune_array *in = counting_array(device, LTUNE_U32, 8);
    CLEANUP(ltune_array_free) ltune_array *large = NULL;
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = NULL;

    assert_ok(ltune_array_new_custom(device->queue, LTUNE_U32, 1, 2, shape, NULL, &large));
    assert_ok(ltune_kernel_build(device->queue, answer, NULL, &kernel));
    assert_ok(ltune_kernel_launch(kernel, (ltune_array *[]){in, large}, 2, NULL));
    assert_ok(ltune_array_fill(in, NULL, NULL, &(uint32_t){0}));
    assert_ok(ltune_array_copy_region(in, NULL, large, NULL, (uint64_t[]){8, 2}));
    assert_holds(in, 1, 0);
}

static void a_borrowed_tile_shrinks_to_local_memory(void **state) {
    const TestDevice *device = *state;
    CLEANUP(ltune_problem_free) ltune_problem *problem = NULL;
    CLEANUP(ltune_answer_free) ltune_answer *answer = NULL;
    /* With the lender's halo of 2, a row of the tile has 256 elements and it nearly fills memory.
     */
    uint64_t rows = device->description.limits.local_memory_bytes / 256 / sizeof(cl_uint) - 4;
    char tiled[512];

    snprintf(tiled, sizeof tiled,
             "{\"arrays\": [{\"storage\": \"buffer\", \"order\": \"interleaved\"},"
             "{\"storage\": \"buffer\", \"order\": \"interleaved\"}],"
             "\"kernels\": [{\"vectorWidth\": 1, \"workGroup\": [1, 4], \"steps\": %u,"
             "\"tile\": {\"order\": \"interleaved\", \"paddingElements\": 251}}]}",
             (unsigned)MIN(rows / 4, MAX_STEPS));
    assert_ok(ltune_problem_new("tile", LTUNE_U32, 1, 2, (uint64_t[]){8, 2}, &problem));
    assert_ok(ltune_answer_new(problem, device->id, tiled, &answer));
    assert_computes(device, answer,
                    "LT_KERNEL(k, LT_IN_TILED(a, 16, 16), LT_OUT(b)) {"
                    "    lt_write(b, 0, lt_read(a, 0) + 2);"
                    "}",
                    1, 2);
    assert_in_range(local_bytes, 1, device->description.limits.local_memory_bytes);
}

static void build_options_work_without_the_library(void **state) {
    const TestDevice *device = *state;
    CLEANUP(ltune_answer_free) ltune_answer *answer = map_answer(device);
    CLEANUP(ltune_array_free) ltune_array *src = counting_array(device, LTUNE_U32, 8);
    CLEANUP(ltune_array_free) ltune_array *dst = counting_array(device, LTUNE_U32, 8);
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    const cl_int8 launch = {{8, 2, 1, 1, 1}}, geometry = {{8, 2, 1, 1, 32}};
    cl_mem memory[] = {ltune_array_memory(src), ltune_array_memory(dst)};
    char options[2048];

    snprintf(options, sizeof options, "-I%s %s", KERNELS_FOLDER,
             ltune_answer_build_options(answer));
    assert_ok(program_compile(device->queue,
                              "#include <layouttune.cl>\n#include <../patterns/map.cl>\n", options,
                              &program));
    CLEANUP(clReleaseKernel) cl_kernel kernel = clCreateKernel(program, "map", NULL);
    clSetKernelArg(kernel, 0, sizeof launch, &launch);
    for (cl_uint i = 0; i < 2; i++) {
        clSetKernelArg(kernel, 1 + 2 * i, sizeof(cl_mem), &memory[i]);
        clSetKernelArg(kernel, 2 + 2 * i, sizeof geometry, &geometry);
    }
    assert_int_equal(clEnqueueNDRangeKernel(device->queue, kernel, 2, NULL, (size_t[]){2, 2},
                                            (size_t[]){2, 1}, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_holds(dst, 1, 1);
}

static void a_named_answer_is_split_only_where_the_given_source_may_be(void **state) {
    const TestDevice *device = *state;
    const Recipe shared = {2, 1, .kernels = {{1, LANES_UNROLLED, {1, 4, 1}, 1, .split = 4}}};
    const char *const operators[] = {"+=", "-=", "^="};
    Workload *workloads[3];
    char source[160];
    Plan answered, plan;

    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        snprintf(source, sizeof source,
                 "LT_ROW_KERNEL(scan, uint, LT_IN(a), LT_OUT(b)) {\n"
                 "*lt_state %s lt_read(a, 0);\nlt_write(b, 0, *lt_state);\n}\n",
                 operators[i]);
        assert_ok(
            workload_parse(&(WorkloadText){"scan", source, "scan.cl", NULL, NULL}, &workloads[i]));
    }
    assert_ok(
        plan_make(workloads[0], &(Format){TYPE_U32, 1, {2, {8, 2, 1, 1}}}, &shared, &answered));
    Workload named = *workloads[0];
    named.source = NULL;
    answered.workload = &named;
    assert_ok(plan_reuse(&answered, workloads[1], &device->description, &plan));
    assert_int_equal(plan.recipe.kernels[0].split, 4);
    assert_ok(plan_reuse(&answered, workloads[2], &device->description, &plan));
    assert_int_equal(plan.recipe.kernels[0].split, 0);
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        workload_free(workloads[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_source_borrows_an_answer_and_runs_at_any_size),
        cmocka_unit_test(a_wrong_launch_names_its_cause),
        cmocka_unit_test(a_launchs_own_scalars_and_arrays_do_not_outlast_it),
        cmocka_unit_test(a_launch_keeps_its_place_on_an_arrays_queue),
        cmocka_unit_test(a_compile_error_has_the_users_line),
        cmocka_unit_test(source_saved_on_windows_keeps_its_manifest),
        cmocka_unit_test(comments_may_surround_the_include),
        cmocka_unit_test(a_work_group_shrinks_to_the_kernels_limit_unless_fixed),
        cmocka_unit_test(a_split_shrinks_to_the_kernels_limit),
        cmocka_unit_test(a_deep_group_that_shrinks_still_runs_backwards),
        cmocka_unit_test(an_accumulator_may_outgrow_local_memory),
        cmocka_unit_test(a_borrowed_tile_shrinks_to_local_memory),
        cmocka_unit_test(build_options_work_without_the_library),
        cmocka_unit_test(a_named_answer_is_split_only_where_the_given_source_may_be),
    };

    return cmocka_run_group_tests(tests, test_device_setup, test_device_teardown);
}
