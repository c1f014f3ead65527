#include "schema/plan/plan.h"
#include "tests/schema/draw.h"

#include "tests/support/check.h"

static const Device gpu = {
    .kind = DEVICE_GPU,
    .limits = {1ULL << 36,
               1ULL << 33,
               32768,
               1024,
               {1024, 1024, 64},
               4096,
               4096,
               65536,
               64,
               0x1ff,
               0x1ff,
               0x1ff,
               true,
               true,
               300},
};

/* A height of 0 makes it 1D. */
static Problem problem_of(ElementType type, unsigned channels, uint64_t width, uint64_t height) {
    return (Problem){.format = {type, channels, {height ? 2 : 1, {width, MAX(height, 1), 1, 1}}},
                     .accept = CONSTRAINTS_ANY};
}

static int guess(const char *pattern, const Problem *problem, const Device *device, Plan *ret) {
    return plan_default(workload_builtin(pattern), problem, device, ret);
}

static void the_default_takes_about_16_bytes_an_item_or_more_in_a_loop(void **state) {
    Problem problem = problem_of(TYPE_U8, 3, 1999, 100);
    Device cpu = gpu;
    Plan plan;

    (void)state;
    assert_ok(guess("map", &problem, &gpu, &plan));
    assert_int_equal(plan.recipe.kernels[0].vector_width, 4);
    assert_int_equal(plan.recipe.kernels[0].lanes, LANES_UNROLLED);
    assert_int_equal(plan.layouts[0].stride_bytes[1], 6000);

    cpu.kind = DEVICE_CPU;
    problem.accept.max_padding_percent = 0;
    problem.accept.vector_widths = 8 | 16;
    assert_ok(guess("map", &problem, &cpu, &plan));
    assert_int_equal(plan.recipe.kernels[0].vector_width, 16);
    assert_int_equal(plan.recipe.kernels[0].lanes, LANES_LOOP);
    assert_int_equal(plan.layouts[0].stride_bytes[1], 5997);
}

static void an_image_pitch_is_aligned_in_pixels(void **state) {
    Problem problem = problem_of(TYPE_F32, 4, 1000, 1000);
    Device lacking = gpu;
    Plan plan;

    (void)state;
    problem.accept.storages = 1U << STORAGE_IMAGE_FROM_BUFFER;
    assert_ok(guess("map", &problem, &gpu, &plan));
    assert_int_equal(plan.layouts[0].image.pitch_bytes, 16 * 1024);
    lacking.limits.image_pitch_alignment_texels = 0;
    assert_fails(guess("map", &problem, &lacking, &plan), EOPNOTSUPP, "no image_from_buffer");
}

static void limits_hold_to_the_texel(void **state) {
    static const struct {
        Storage storage;
        uint64_t width, height;
        const char *limit;
    } cases[] = {{STORAGE_IMAGE, 4096, 4096, "image width"},
                 {STORAGE_IMAGE, 4096 * 4096, 0, "image height"},
                 {STORAGE_IMAGE_BUFFER, 65536, 0, "1D image"},
                 {STORAGE_BUFFER, 1ULL << 31, 0, "allocation"}};
    Plan plan;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Problem problem = problem_of(TYPE_F32, 1, cases[i].width, cases[i].height);

        problem.accept.storages = 1U << cases[i].storage;
        assert_ok(guess("gather", &problem, &gpu, &plan));
        problem.format.shape.extent[0]++;
        assert_fails(guess("gather", &problem, &gpu, &plan), E2BIG, cases[i].limit);
    }
}

static void a_fold_is_adapted_to_the_size(void **state) {
    const Workload *gather = workload_builtin("gather");
    Problem large = problem_of(TYPE_F32, 1, 1000003, 0), tiny = problem_of(TYPE_F32, 1, 5, 0);
    Plan plan;

    (void)state;
    assert_ok(plan_plain(gather, &large.format, &gpu, &plan));
    Recipe recipe = plan.recipe;
    recipe.arrays[0] = (ArrayRecipe){STORAGE_IMAGE, .fold_texels = 64};
    assert_fails(plan_take(gather, &large, &gpu, &recipe, &plan), E2BIG, "image height");
    assert_ok(plan_adapt(gather, &large, &gpu, &recipe, &plan));
    assert_int_equal(plan.recipe.arrays[0].fold_texels, 256);
    assert_ok(plan_adapt(gather, &tiny, &gpu, &recipe, &plan));
    assert_int_equal(plan.layouts[0].size_bytes, 32);
}

static void a_gpu_takes_no_loop(void **state) {
    const Workload *map = workload_builtin("map");
    Problem problem = problem_of(TYPE_F32, 1, 64, 8);
    Plan plan;

    (void)state;
    assert_ok(plan_default(map, &problem, &gpu, &plan));
    Recipe recipe = plan.recipe;
    recipe.kernels[0].lanes = LANES_LOOP;
    assert_fails(plan_take(map, &problem, &gpu, &recipe, &plan), EOPNOTSUPP, "for CPUs");
}

static void what_has_no_meaning_or_support_says_so(void **state) {
    Problem line = problem_of(TYPE_F64, 4, 64, 0);
    Device lacking = gpu;
    Plan plan;

    (void)state;
    assert_fails(guess("transpose", &line, &gpu, &plan), EINVAL, "no meaning for a 1D shape");
    lacking.limits.atomics_64 = false;
    assert_fails(guess("reduce", &line, &lacking, &plan), EOPNOTSUPP, "atomics");
    lacking.limits.f64 = false;
    assert_fails(guess("map", &line, &lacking, &plan), EOPNOTSUPP, "no f64");
    line.accept.orders = 1U << ORDER_PADDED;
    assert_fails(guess("map", &line, &gpu, &plan), EINVAL, "no meaning for 4");
}

#define PLAIN "{\"storage\":\"buffer\",\"order\":\"interleaved\"}"
#define PLANAR "{\"storage\":\"buffer\",\"order\":\"planar\"}"
#define PACKED "{\"storage\":\"image_buffer\",\"order\":\"planar\",\"packedTexels\":true}"
#define RECIPE(first, second, width, group, more) \
    "{\"arrays\":[" first "," second "],\"kernels\":[{\"vectorWidth\":" #width \
    ",\"workGroup\":[" group "]" more "}]}"
#define TILE(order) ",\"tile\":{\"order\":\"" order "\",\"paddingElements\":1}"

static void each_rule_refuses_with_its_reason(void **state) {
    static const struct {
        const char *pattern;
        uint64_t height;
        const char *recipe, *words;
    } cases[] = {
        {"chain", 8, RECIPE(PLAIN, PLAIN, 1, "8", ""), "chain has 3 and 2"},
        {"map", 8, RECIPE(PLAIN, PLANAR, 1, "8", ""), "dst: it must have the layout of src"},
        {"reduce", 8, RECIPE(PLAIN, PLANAR, 1, "8", ""), "a total is always"},
        {"gather", 0, RECIPE(PLAIN, PACKED, 2, "8", ""), "a width of 4"},
        {"map", 0, RECIPE(PLAIN, PLAIN, 1, "8,2", ""), "1D work-group"},
        {"row", 8, RECIPE(PLAIN, PLAIN, 1, "2,8", ""), "1 wide"},
        {"column", 8, RECIPE(PLAIN, PLAIN, 1, "8,2", ""), "1 high"},
        {"map", 8, RECIPE(PLAIN, PLAIN, 1, "8", ",\"lanes\":\"loop\""), "width above 1"},
        {"map", 8, RECIPE(PLAIN, PLAIN, 1, "8", ",\"steps\":2"), "a tile or a sum"},
        {"map", 8, RECIPE(PLAIN, PLAIN, 1, "8", TILE("planar")), "LT_IN_TILED"},
        {"tile", 8, RECIPE(PLAIN, PLAIN, 1, "8", TILE("padded")), "3 channels"},
        {"tile", 8, RECIPE(PLAIN, PLAIN, 2, "32,32", TILE("planar")), "local memory limit"},
        {"map", 8, RECIPE(PLAIN, PLAIN, 1, "64,32", ""), "work-group limit of 1024"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Problem problem = problem_of(TYPE_F32, 4, 64, cases[i].height);
        Recipe recipe;
        Plan plan;

        assert_ok(recipe_parse(cases[i].recipe, &recipe));
        assert_fails(plan_take(workload_builtin(cases[i].pattern), &problem, &gpu, &recipe, &plan),
                     strstr(cases[i].words, "limit") ? E2BIG : EINVAL, cases[i].words);
    }
}

static void an_image_in_place_gets_a_handoff(void **state) {
    WorkloadText text = {.name = "mine", .source = "LT_KERNEL(k, LT_INOUT(a)) {}"};
    CLEANUP(workload_free) Workload *workload = NULL;
    Problem problem = problem_of(TYPE_U8, 4, 64, 8);
    Plan plan;

    (void)state;
    problem.accept.storages = 1U << STORAGE_IMAGE;
    assert_ok(workload_parse(&text, &workload));
    assert_ok(plan_default(workload, &problem, &gpu, &plan));
    assert_int_equal(plan.recipe.arrays[0].handoff, HANDOFF_READ_WRITE);
    plan.recipe.arrays[0].handoff = HANDOFF_COPY;
    assert_fails(plan_check_kernel(&plan, 0), EINVAL, "read_write or view");
}

static void assert_acceptable(const Plan *plan, const Problem *problem, const Device *device) {
    const Layout *layout = &plan->layouts[0];
    json_auto_t *json = plan_to_json(plan);
    Recipe recipe;
    Plan again;

    assert_true(problem->accept.storages >> layout->recipe.storage & 1);
    assert_true(problem->accept.orders >> layout->order_asked & 1);
    assert_true(layout_padding_percent(layout) <= problem->accept.max_padding_percent);
    /* A client derives the same from the recipe alone. */
    assert_ok(recipe_from_json(json_object_get(json, "recipe"), &recipe));
    assert_ok(plan_take(plan->workload, problem, device, &recipe, &again));
    assert_true(layout_same_strides(layout, &again.layouts[0]));
}

static void every_guess_is_accepted_and_fits(void **state) {
    static const char *const patterns[] = {"map",    "channel", "transpose", "column",  "row",
                                           "reduce", "tile",    "chain",     "transfer"};
    unsigned adapted = 0;

    (void)state;
    for (unsigned round = 0; round < 4000; round++) {
        const Workload *workload = workload_builtin(patterns[draw(COUNT_OF(patterns))]);
        Problem problem = {.format = draw_format()};
        ArrayRecipe layout = draw_array_recipe(&problem.format);
        Device device = gpu;
        Plan plan;

        device.kind = draw(DEVICE_KIND_COUNT);
        device.limits.max_work_group_items = 1U << draw(11);
        problem.accept = (Constraints){1 + draw(15), 1 + draw(7), 1 + draw(31), draw(3) * 30, 0};
        if (plan_default(workload, &problem, &device, &plan) < 0) {
            bool plain_accepted = problem.accept.storages & problem.accept.orders & 1;

            assert_false(plain_accepted && workload->ranks >> problem.format.shape.rank & 1);
            continue;
        }
        assert_acceptable(&plan, &problem, &device);
        Recipe recipe = plan.recipe;
        for (unsigned i = 0; i < recipe.n_arrays; i++)
            recipe.arrays[i] = workload->arrays[i].total ? recipe.arrays[i] : layout;
        if (plan_adapt(workload, &problem, &device, &recipe, &plan) == 0) {
            assert_acceptable(&plan, &problem, &device);
            adapted++;
        }
    }
    assert_true(adapted > 200);
}

static void llvmpipe_gets_no_lanes_in_a_loop(void **state) {
    Problem problem = problem_of(TYPE_U8, 1, 1920, 1080);
    Device cpu = {.kind = DEVICE_CPU, .limits = gpu.limits};
    Device mesa = {.name = "llvmpipe (LLVM 15.0.6)", .kind = DEVICE_CPU, .limits = gpu.limits};
    Plan looped, plan;

    (void)state;
    assert_ok(guess("column", &problem, &cpu, &looped));
    assert_int_equal(looped.recipe.kernels[0].lanes, LANES_LOOP);
    assert_ok(guess("column", &problem, &mesa, &plan));
    assert_int_equal(plan.recipe.kernels[0].lanes, LANES_UNROLLED);
    assert_fails(plan_take(looped.workload, &problem, &mesa, &looped.recipe, &plan), EOPNOTSUPP,
                 "65535");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(llvmpipe_gets_no_lanes_in_a_loop),
        cmocka_unit_test(the_default_takes_about_16_bytes_an_item_or_more_in_a_loop),
        cmocka_unit_test(an_image_pitch_is_aligned_in_pixels),
        cmocka_unit_test(limits_hold_to_the_texel),
        cmocka_unit_test(a_fold_is_adapted_to_the_size),
        cmocka_unit_test(a_gpu_takes_no_loop),
        cmocka_unit_test(what_has_no_meaning_or_support_says_so),
        cmocka_unit_test(each_rule_refuses_with_its_reason),
        cmocka_unit_test(an_image_in_place_gets_a_handoff),
        cmocka_unit_test(every_guess_is_accepted_and_fits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
