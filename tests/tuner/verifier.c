/* The verifier and the kernel cache, on a real driver. */
#include "client/library/array/scratch.h"
#include "tuner/compile/programs.h"
#include "tuner/measure/verify.h"

#include <math.h>

#include "tests/support/check.h"

#define BUFFER_BYTES (4 << 20)
enum { SRC, DST };

typedef struct {
    Session *session;
    Verifier *verifier;
    cl_mem data, right;
} Bench;

static const char copy_source[] =
    "LT_KERNEL(copy, LT_IN(src), LT_OUT(dst)) { lt_write(dst, 0, lt_read(src, 0)); }";

static int bench_open(void **state) {
    Bench *bench = *state = calloc(1, sizeof *bench);

    assert_ok(session_open(0, &bench->session));
    /* Takes the paths that GPUs take: many work-items to a piece, and compiling on a thread. */
    bench->session->runs_on_host = false;
    assert_ok(verifier_new(bench->session, &bench->verifier));
    assert_ok(
        buffer_new(bench->session->queue, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL, &bench->data));
    assert_ok(
        buffer_new(bench->session->queue, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL, &bench->right));
    return 0;
}

static int move_to_host(void **state) {
    ((Bench *)*state)->session->runs_on_host = true;
    return 0;
}

static int move_to_device(void **state) {
    ((Bench *)*state)->session->runs_on_host = false;
    return 0;
}

#define ON_DEVICE_AND_HOST(test) \
    cmocka_unit_test(test), { \
#test " on the host", test, move_to_host, move_to_device, NULL \
    }

static int bench_close(void **state) {
    Bench *bench = *state;

    clReleaseMemObject(bench->data);
    clReleaseMemObject(bench->right);
    verifier_free(bench->verifier);
    session_close(bench->session);
    free(bench);
    return 0;
}

static Workload *workload_with(const char *source, const char *manifest) {
    Workload *workload;

    assert_ok(
        workload_parse(&(WorkloadText){"copy", source, "copy.cl", manifest, NULL}, &workload));
    return workload;
}

static Plan plan_of(const Workload *workload, ElementType type, const char *shape, bool planar) {
    Format format = {.type = type, .channels = 3};
    Plan plan;

    assert_ok(shape_parse(shape, &format.shape));
    assert_ok(plan_plain(workload, &format, NULL, &plan));
    Recipe recipe = plan.recipe;
    if (planar)
        recipe.arrays[SRC] = recipe.arrays[DST] =
            (ArrayRecipe){.order = ORDER_PLANAR, .align_bytes = 64, .odd_pitch = true};
    assert_ok(plan_make(workload, &format, &recipe, &plan));
    return plan;
}

static void peek(const Bench *bench, cl_mem buffer, size_t offset, size_t size, void *ret) {
    assert_int_equal(clEnqueueReadBuffer(bench->session->queue, buffer, CL_TRUE, offset, size, ret,
                                         0, NULL, NULL),
                     CL_SUCCESS);
}

static void poke(const Bench *bench, cl_mem buffer, size_t offset, size_t size, const void *bytes) {
    assert_int_equal(clEnqueueWriteBuffer(bench->session->queue, buffer, CL_TRUE, offset, size,
                                          bytes, 0, NULL, NULL),
                     CL_SUCCESS);
}

static const DataSet usual = {DATA_USUAL, false};

static int compare(const Bench *bench, const Plan *plan) {
    Tolerance tolerance;
    Sample sample;

    assert_ok(verifier_sample(bench->verifier, &plan->layouts[SRC].format, bench->right, &sample));
    assert_ok(tolerance_fit(plan->workload, &sample, false, &tolerance));
    free(sample.values);
    return verifier_compare(bench->verifier, plan, SRC, &tolerance, bench->data, bench->right);
}

static void every_set_is_the_same_in_tiles_and_keeps_to_the_range(void **state) {
    CLEANUP(workload_free)
    Workload *workload =
        workload_with(copy_source, "{\"arrays\": {\"src\": {\"range\": [3, 90]}}}");
    const IndexPart tiles[] = {{.axis = CHANNEL_AXIS, .block = 2},
                               {.axis = AXIS_X, .block = 8},
                               {.axis = AXIS_Y, .block = 4},
                               {.axis = AXIS_Y},
                               {.axis = AXIS_X},
                               {.axis = CHANNEL_AXIS}};
    const Bench *bench = *state;

    for (unsigned i = 0; i < 2 * DATA_KINDS; i++) {
        Plan packed = plan_of(workload, i % 2 ? TYPE_U8 : TYPE_F32, "37x11", false), tiled = packed;
        DataSet set = {i / 2, true};
        Sample sample;

        assert_ok(layout_from_parts(&packed.layouts[SRC].format, tiles, COUNT_OF(tiles),
                                    &tiled.layouts[SRC]));
        assert_ok(verifier_fill(bench->verifier, &packed, SRC, set, bench->right));
        assert_ok(verifier_fill(bench->verifier, &tiled, SRC, set, bench->data));
        assert_ok(compare(bench, &tiled));
        assert_ok(
            verifier_sample(bench->verifier, &packed.layouts[SRC].format, bench->right, &sample));
        for (size_t at = 0; at < sample.n_pixels * 3; at++)
            assert_true(sample.values[at] >= 3 && sample.values[at] <= 90);
        free(sample.values);
    }
}

static void values_are_the_same_in_every_layout_and_poison_never_is(void **state) {
    CLEANUP(workload_free) Workload *workload = workload_with(copy_source, NULL);
    const ElementType types[] = {TYPE_U8, TYPE_F16, TYPE_F32, TYPE_F64};
    const char *shapes[] = {"6001", "33x5x3x2"};
    const Bench *bench = *state;

    for (size_t i = 0; i < COUNT_OF(types) * COUNT_OF(shapes); i++) {
        Plan packed = plan_of(workload, types[i / 2], shapes[i % 2], false);
        Plan planar = plan_of(workload, types[i / 2], shapes[i % 2], true);

        assert_ok(verifier_fill(bench->verifier, &packed, SRC, usual, bench->right));
        assert_ok(verifier_fill(bench->verifier, &planar, SRC, usual, bench->data));
        assert_ok(compare(bench, &planar));
        assert_ok(verifier_poison(bench->verifier, &planar, SRC, bench->data, bench->right));
        assert_fails(compare(bench, &planar), EBADMSG,
                     i % 2 ? "at (0, 0, 0, 0), channel 0" : "at (0), channel 0");
    }
}

static void the_first_wrong_element_is_named_with_both_values(void **state) {
    CLEANUP(workload_free)
    Workload *workload = workload_with(
        copy_source, "{\"arrays\": {\"src\": {\"samples\": [5, 6, 7, 8, 9, 10, 11]}}}");
    Plan packed = plan_of(workload, TYPE_U8, "3001x4", false), planar = packed;
    const Bench *bench = *state;
    const uint8_t wrong = 200;
    uint8_t padding;

    planar.layouts[SRC] = plan_of(workload_builtin("map"), TYPE_U8, "3001x4", true).layouts[SRC];
    const Layout *layout = &planar.layouts[SRC];
    assert_ok(verifier_fill(bench->verifier, &packed, SRC, usual, bench->right));
    assert_ok(verifier_fill(bench->verifier, &planar, SRC, usual, bench->data));
    peek(bench, bench->data, 3001, 1, &padding);
    assert_int_equal(padding, 255);
    poke(bench, bench->data, 3 * layout->stride_bytes[1], 1, &wrong);
    poke(bench, bench->data, 2 * layout->stride_bytes[1] + 2991, 1, &wrong);
    poke(bench, bench->data, 2 * layout->stride_bytes[1] + layout->channel_stride_bytes + 2990, 1,
         &wrong);
    /* Element (2 * 3001 + 2990) * 3 + 1 takes sample 6 of 7. */
    assert_fails(compare(bench, &planar), EBADMSG,
                 "src at (2990, 2), channel 1, is 200 where plain gave 11");
}

static void floats_keep_to_their_range_and_tolerance(void **state) {
    CLEANUP(workload_free)
    Workload *workload =
        workload_with(copy_source, "{\"tolerance\": {\"relative\": 0.01},"
                                   " \"arrays\": {\"src\": {\"range\": [10, 20]}}}");
    Plan plan = plan_of(workload, TYPE_F32, "100", false);
    const Bench *bench = *state;
    float values[300], least = INFINITY, most = 0;

    assert_ok(verifier_fill(bench->verifier, &plan, SRC, usual, bench->right));
    assert_ok(verifier_fill(bench->verifier, &plan, SRC, usual, bench->data));
    peek(bench, bench->data, 0, sizeof values, values);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        least = fminf(least, values[i]);
        most = fmaxf(most, values[i]);
    }
    assert_true(least >= 10 && least < 11 && most > 19 && most <= 20);

    const float changes[] = {1.005F, 1.02F, NAN};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        poke(bench, bench->data, 7 * sizeof(float), sizeof(float),
             &(float){values[7] * changes[i]});
        assert_int_equal(compare(bench, &plan), i == 0 ? 0 : -EBADMSG);
    }
}

static void the_host_and_the_device_fill_alike(void **state) {
    CLEANUP(workload_free) Workload *workload = workload_with(copy_source, NULL);
    const ElementType types[] = {TYPE_U8, TYPE_F16, TYPE_F32, TYPE_F64};
    const Bench *bench = *state;

    for (unsigned i = 0; i < COUNT_OF(types) * DATA_KINDS; i++) {
        Plan plan = plan_of(workload, types[i / DATA_KINDS], "2900x5", false);
        DataSet set = {i % DATA_KINDS, true};

        for (unsigned on_host = 0; on_host < 2; on_host++) {
            bench->session->runs_on_host = on_host;
            assert_ok(verifier_fill(bench->verifier, &plan, SRC, set,
                                    on_host ? bench->data : bench->right));
        }
        bench->session->runs_on_host = false;
        assert_ok(verifier_compare(bench->verifier, &plan, SRC, &(Tolerance){0}, bench->data,
                                   bench->right));
    }
}

static void each_channel_has_its_own_tolerance_in_every_thread(void **state) {
    CLEANUP(workload_free) Workload *workload = workload_with(copy_source, NULL);
    Plan plan = plan_of(workload, TYPE_F32, "2000x100", false);
    const Tolerance tolerance = {.absolute = {2, 0, 2}};
    const Bench *bench = *state;

    assert_ok(verifier_fill(bench->verifier, &plan, SRC, usual, bench->right));
    assert_ok(verifier_fill(bench->verifier, &plan, SRC, usual, bench->data));
    for (unsigned back = 1; back <= 2; back++) {
        poke(bench, bench->data, plan.layouts[SRC].size_bytes - back * sizeof(float), sizeof(float),
             &(float){1.5F});
        int r =
            verifier_compare(bench->verifier, &plan, SRC, &tolerance, bench->data, bench->right);
        if (back == 1)
            assert_ok(r);
        else
            assert_fails(r, EBADMSG, "src at (1999, 99), channel 1, is 1.5");
    }
}

static void a_variant_that_does_not_compile_fails_alone(void **state) {
    CLEANUP(workload_free)
    Workload *workload = workload_with("LT_KERNEL(copy, LT_IN(src), LT_OUT(dst)) {\n"
                                       "#if LT_WIDTH == 2\n#error not in twos\n#endif\n"
                                       "    lt_write(dst, 0, lt_read(src, 0));\n}\n",
                                       NULL);
    Plan plans[] = {plan_of(workload, TYPE_U8, "8", false), plan_of(workload, TYPE_U8, "8", false)};
    cl_kernel first, again;
    Programs *programs;

    plans[1].recipe.kernels[0].vector_width = 2;
    assert_ok(programs_new(&programs));
    programs_begin(programs, ((Bench *)*state)->session);
    assert_ok(programs_prepare(programs, plans, COUNT_OF(plans), false));
    assert_ok(programs_get(programs, &plans[0], 0, &first));
    assert_fails(programs_get(programs, &plans[1], 0, &again), ENOEXEC, "copy.cl:3");
    plans[0].recipe.kernels[0].work_group[0] = 2;
    assert_ok(programs_get(programs, &plans[0], 0, &again));
    assert_ptr_equal(first, again);
    programs_free(programs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_DEVICE_AND_HOST(values_are_the_same_in_every_layout_and_poison_never_is),
        ON_DEVICE_AND_HOST(every_set_is_the_same_in_tiles_and_keeps_to_the_range),
        ON_DEVICE_AND_HOST(the_first_wrong_element_is_named_with_both_values),
        ON_DEVICE_AND_HOST(floats_keep_to_their_range_and_tolerance),
        ON_DEVICE_AND_HOST(each_channel_has_its_own_tolerance_in_every_thread),
        cmocka_unit_test(the_host_and_the_device_fill_alike),
        cmocka_unit_test(a_variant_that_does_not_compile_fails_alone),
    };

    return cmocka_run_group_tests(tests, bench_open, bench_close);
}
