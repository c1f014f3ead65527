#include "tests/kernels/run.h"

#include "client/library/launch/launch.h"
#include "client/library/launch/program.h"
#include "schema/plan/options.h"

#include "tests/support/check.h"

static const uint64_t widths[] = {1999, 1, 3, 17, 64};

Format format_draw(Order order, unsigned *seed) {
    static const Shape shapes[] = {{2, {0, 11, 1, 1}},
                                   {2, {0, 7, 1, 1}},
                                   {1, {0, 1, 1, 1}},
                                   {3, {0, 3, 3, 1}},
                                   {4, {0, 2, 2, 3}}};
    static const unsigned channels[] = {1, 1, 2, 3, 3, 4, 5};

    return (Format){(ElementType)(rand_r(seed) % HEADER_TYPE_COUNT),
                    order == ORDER_PADDED ? 3 : channels[rand_r(seed) % COUNT_OF(channels)],
                    shapes[rand_r(seed) % COUNT_OF(shapes)]};
}

static void generated_layout_draw(ArrayRecipe *array, unsigned *seed) {
    array->channel_block = array->order == ORDER_PLANAR ? DRAW(seed, 0, 2, 4) : 0;
    array->swap_axes = DRAW(seed, 0, 0, 0, 1);
    array->tile_width = DRAW(seed, 0, 0, 0, 2, 8);
    array->tile_height = array->tile_width ? DRAW(seed, 2, 4) : 0;
}

/* Small blocks, since the time to compile grows with them. */
static void generated_launch_draw(const Kernel *kernel, KernelRecipe *recipe, unsigned rank,
                                  unsigned *seed) {
    if (kernel_walks(kernel) && recipe->lanes == LANES_UNROLLED) {
        recipe->prefetch = DRAW(seed, 0, 1, 3);
        recipe->split = DRAW(seed, 0, 2, 4);
        recipe->relay = !kernel->additive.holds || DRAW(seed, 0, 1);
    } else if (!kernel_walks(kernel) && kernel->form != FORM_GROUP && !recipe->tile.used &&
               (recipe->vector_width <= 4 || recipe->lanes == LANES_LOOP)) {
        recipe->block_y = rank > 1 ? DRAW(seed, 0, 2, 3, 4) : 0;
        recipe->block_z = rank > 2 ? DRAW(seed, 0, 2) : 0;
    }
    recipe->unpack = DRAW(seed, UNPACK_SHIFT, UNPACK_VECTOR, UNPACK_PERMUTE);
}

static Recipe recipe_draw(const Trial *trial, unsigned *seed) {
    const Workload *workload = trial->workload;
    const unsigned rank = trial->format.shape.rank;
    const bool loops = !device_refuses_loops(&trial->device->description);
    const bool image = trial->storage != STORAGE_BUFFER;
    Recipe recipe = {.n_arrays = workload->n_arrays, .n_kernels = workload->n_kernels};
    ArrayRecipe shared = {.storage = trial->storage, .order = trial->order};

    if (trial->storage != STORAGE_IMAGE) {
        shared.align_bytes = DRAW(seed, 0, 16, 64, 1024);
        shared.odd_pitch = shared.align_bytes > 0 && DRAW(seed, 0, 1);
    }
    if (image && rank == 1) {
        shared.fold_texels = trial->storage == STORAGE_IMAGE_BUFFER ? 0 : DRAW(seed, 16, 64);
        shared.packed_texels = DRAW(seed, 0, 1);
    }
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        if (workload->arrays[i].total)
            continue;
        recipe.arrays[i] = shared;
        if (!image && DRAW(seed, 0, 1))
            generated_layout_draw(&recipe.arrays[i], seed);
        if (image && workload->arrays[i].written)
            recipe.arrays[i].handoff = DRAW(seed, HANDOFF_DIRECT, HANDOFF_DIRECT, HANDOFF_COPY,
                                            HANDOFF_VIEW, HANDOFF_READ_WRITE);
    }
    for (unsigned k = 0; k < workload->n_kernels; k++) {
        KernelRecipe *kernel = &recipe.kernels[k];

        *kernel =
            (KernelRecipe){.vector_width = trial->vector_width,
                           .lanes = DRAW(seed, LANES_UNROLLED, loops ? LANES_LOOP : LANES_UNROLLED),
                           .work_group = {DRAW(seed, 1, 3, 8), DRAW(seed, 1, 2, 5),
                                          rank > 2 ? DRAW(seed, 1, 2) : 1},
                           .steps = 1};
        if (kernel_tiled(&workload->kernels[k]) && DRAW(seed, 0, 1, 1))
            kernel->tile = (TileRecipe){true, DRAW(seed, 0, 1, 2), DRAW(seed, 0, 1, 4)};
        if (kernel->tile.used || workload->kernels[k].form == FORM_SUM)
            kernel->steps = DRAW(seed, 1, 2, 4);
        generated_launch_draw(&workload->kernels[k], kernel, rank, seed);
        if (!image && trial->order != ORDER_PADDED && kernel->lanes == LANES_UNROLLED &&
            !kernel->tile.used && workload->kernels[k].channelwise.holds)
            kernel->block_channels = DRAW(seed, 0, 1, 2);
        kernel->backwards =
            k > 0 && kernel_may_run_backwards(&workload->kernels[k], kernel) && DRAW(seed, 0, 1);
    }
    if (trial->adjust)
        trial->adjust(&recipe);
    return recipe;
}

static bool plan_at_width(const Trial *trial, const Recipe *recipe, uint64_t width, Plan *ret) {
    Limits limits = trial->device->description.limits;
    Format format = trial->format;

    format.shape.extent[0] = width;
    /* Oclgrind 21.10 is slow, and claims OpenCL C 3.0 but cannot compile it. */
    if (strstr(trial->device->description.name, "Oclgrind")) {
        format.shape.extent[0] = MIN(width, 131);
        limits.read_write_formats = 0;
    }
    return plan_make(trial->workload, &format, recipe, ret) == 0 && plan_fits(ret, &limits) == 0;
}

static void compare(const Plan *plan, unsigned index, const ltune_array *array,
                    HostArray expected) {
    const size_t size = format_packed_bytes(&expected.format);
    CLEANUP(free) char *got = malloc(size);
    char shape[SHAPE_TEXT_SIZE];

    assert_ok(ltune_array_download(array, got));
    for (size_t i = 0; i < size; i++)
        if (got[i] != ((char *)expected.bytes)[i])
            fail_msg("%s: element %zu of %s (%sx%u %s) is wrong in %s\n%s%s", plan->workload->name,
                     i / type_bytes(expected.format.type), plan->workload->arrays[index].name,
                     type_names.names[expected.format.type], expected.format.channels,
                     shape_format(&expected.format.shape, shape),
                     json_dumps(recipe_to_json(&plan->recipe), JSON_COMPACT),
                     plan->workload->source,
                     plan->workload->manifest ? plan->workload->manifest : "");
}

static void plan_check(const Trial *trial, const Plan *plan, const cl_kernel *kernels,
                       unsigned *seed) {
    const Workload *workload = trial->workload;
    cl_command_queue queue = trial->device->queue;
    HostArray inputs[MAX_ARRAYS] = {0}, expected[MAX_ARRAYS] = {0};
    ltune_array *arrays[MAX_ARRAYS] = {0};
    ScalarValue scalars[MAX_SCALARS];
    unsigned compared = 0;

    /* Outputs start random too, so that an element left unwritten shows. */
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        inputs[i] = host_array_random(&plan->layouts[i].format, workload->name, seed);
        assert_ok(array_new(queue, &plan->layouts[i], NULL, &arrays[i]));
        assert_ok(ltune_array_upload(arrays[i], inputs[i].bytes));
    }
    assert_ok(scalars_from_manifest(workload, scalars));
    /* At one width the grid is split. PoCL compiles again for offsets, so only now and then. */
    const bool split = plan->layouts[0].format.shape.extent[0] == 64 && DRAW(seed, 1, 0, 0, 0);
    for (unsigned k = 0; k < workload->n_kernels; k++)
        assert_ok(launch_in_parts(queue, kernels[k], plan, k, arrays, scalars,
                                  split ? 5 : UINT32_MAX, NULL));
    trial->reference(plan, inputs, expected);
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        if (expected[i].bytes)
            compare(plan, i, arrays[i], expected[i]);
        compared += expected[i].bytes != NULL;
        free(expected[i].bytes);
        free(inputs[i].bytes);
    }
    assert_true(compared > 0);
    for (unsigned i = 0; i < workload->n_arrays; i++)
        ltune_array_free(arrays[i]);
}

/* PoCL counts warnings on an application's standard error. */
static void assert_no_warning(const TestDevice *device, cl_kernel kernel) {
    cl_program program;
    char log[16384] = "";

    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    if (strstr(log, "warning: <"))
        fail_msg("the generated code draws a warning:\n%s", log);
}

bool trial_run(const Trial *trial, unsigned *seed) {
    const unsigned n_kernels = trial->workload->n_kernels;
    KernelVariant variants[MAX_KERNELS];
    cl_kernel kernels[MAX_KERNELS];
    ltune_array *keeps_copy_kernels;
    unsigned draws = 0;
    Recipe recipe;
    Plan plan;

    do {
        if (draws++ == 500)
            return false;
        recipe = recipe_draw(trial, seed);
    } while (!plan_at_width(trial, &recipe, widths[0], &plan));

    /* Built once: a recipe's code must serve every size at which the arrays line up alike. */
    const KernelCode built = plan_kernel_code(&plan, 0);
    for (unsigned k = 0; k < n_kernels; k++)
        variants[k] = (KernelVariant){&plan, k};
    assert_ok(variants_build(trial->device->queue, variants, n_kernels, kernels));
    assert_no_warning(trial->device, kernels[0]);
    assert_ok(array_new(trial->device->queue, &plan.layouts[0], NULL, &keeps_copy_kernels));
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        if (!plan_at_width(trial, &recipe, widths[w], &plan))
            continue;
        const KernelCode code = plan_kernel_code(&plan, 0);
        if (!kernel_code_equal(&code, &built))
            continue;
        for (unsigned k = 0; k < n_kernels; k++)
            assert_ok(launch_fit(trial->device->queue, kernels[k],
                                 &trial->device->description.limits, &plan, k));
        plan_check(trial, &plan, kernels, seed);
    }
    ltune_array_free(keeps_copy_kernels);
    for (unsigned k = 0; k < n_kernels; k++)
        clReleaseKernel(kernels[k]);
    return true;
}

unsigned trial_rounds(void) {
    const char *rounds = getenv("LAYOUTTUNE_TEST_ROUNDS");

    return rounds ? (unsigned)strtoul(rounds, NULL, 10) : 1;
}

unsigned trial_seed(void) {
    const char *seed = getenv("LAYOUTTUNE_TEST_SEED");

    return seed ? (unsigned)strtoul(seed, NULL, 10) : 0;
}
