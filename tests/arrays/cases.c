/* Shapes, limits and mistakes that deserve a test of their own. */
#include "client/library/array/copier.h"
#include "tests/arrays/model.h"
#include "tests/support/device.h"

#include "tests/support/check.h"

#include <pthread.h>

#define PLANAR "{\"storage\":\"buffer\",\"order\":\"planar\"}"
#define PITCHED "{\"storage\":\"buffer\",\"order\":\"interleaved\",\"alignBytes\":512}"
#define IMAGE(order) "{\"storage\":\"image\",\"order\":\"" order "\"}"
#define FROM_BUFFER(align) \
    "{\"storage\":\"image_from_buffer\",\"order\":\"interleaved\",\"alignBytes\":" #align "}"

#define ARRAY CLEANUP(ltune_array_free) ltune_array

static const TestDevice *device;

/* Held throughout, so that each kernel is compiled once. */
static Copier *copier;

static int make(ElementType type, unsigned channels, uint64_t width, uint64_t height,
                const char *recipe, ltune_array **ret) {
    return ltune_array_new_custom(device->queue, (ltune_type)type, channels, 2,
                                  (uint64_t[]){width, height}, recipe, ret);
}

static Model make_model(Format format, const char *text) {
    ArrayRecipe recipe;
    Layout layout;

    assert_ok(array_recipe_parse(text, &recipe));
    assert_ok(layout_compute(&format, &recipe, &layout));
    return model_new(device->queue, &layout);
}

static void round_trip_in_every_way(Model *model, Region region) {
    for (unsigned way = 0; way < 2 * TRANSFER_COUNT; way++) {
        Host sent = host_new(&model->format, &region, false);
        Host returned = host_new(&model->format, &region, false);

        model->array->transfer = (Transfer)(way / 2);
        model->array->pinned = way % 2;
        model_upload(model, &region, &sent);
        model_check_memory(model);
        model_check_download(model, &region, &returned);
        free(sent.memory);
        free(returned.memory);
    }
}

static void test_three_channels_never_make_a_three_channel_image(void **state) {
    ARRAY *padded = NULL;
    ARRAY *planar = NULL;
    ARRAY *interleaved = NULL;
    cl_image_format format;

    assert_fails(make(TYPE_U8, 3, 1920, 1080, IMAGE("interleaved"), &interleaved), EINVAL,
                 "padded or planar");
    assert_ok(make(TYPE_U8, 3, 1920, 1080, IMAGE("padded"), &padded));
    assert_ok(make(TYPE_U8, 3, 1920, 1080, IMAGE("planar"), &planar));
    clGetImageInfo(ltune_array_memory(padded), CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    assert_int_equal(format.image_channel_order, CL_RGBA);
    assert_int_equal(format.image_channel_data_type, CL_UNSIGNED_INT8);
    clGetImageInfo(ltune_array_memory(planar), CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    assert_int_equal(format.image_channel_order, CL_R);
    assert_int_equal(ltune_layout_size_bytes(ltune_array_layout(padded)), 1920 * 1080 * 4);
    assert_int_equal(ltune_layout_size_bytes(ltune_array_layout(planar)), 1920 * 1080 * 3);
}

static void test_pitch_alignment_counts_pixels(void **state) {
    Limits *limits = &((Device *)copier_device(copier))->limits;
    ARRAY *array = NULL;
    size_t pitch;

    limits->image_pitch_alignment_texels = 64;
    int result = make(TYPE_F32, 4, 1000, 1000, FROM_BUFFER(64), &array);
    *limits = device->description.limits;
    assert_fails(result, EOPNOTSUPP, "multiple of 1024 bytes");

    result = make(TYPE_F32, 4, 1000, 1000, FROM_BUFFER(1024), &array);
    if (limits->image_pitch_alignment_texels == 0) {
        assert_fails(result, EOPNOTSUPP, "no image_from_buffer");
        return;
    }
    assert_ok(result);
    clGetImageInfo(ltune_array_memory(array), CL_IMAGE_ROW_PITCH, sizeof pitch, &pitch, NULL);
    assert_int_equal(pitch, 16384);
}

static void test_tiny_arrays_and_regions(void **state) {
    const char *recipes[] = {PITCHED, IMAGE("interleaved")};
    const Shape shapes[] = {{2, {5, 10, 1, 1}}, {3, {33, 17, 9, 1}}, {2, {5, 4, 1, 1}}};

    for (unsigned r = 0; r < COUNT_OF(recipes); r++)
        for (unsigned s = 0; s < COUNT_OF(shapes); s++) {
            Model model = make_model((Format){TYPE_F32, 1, shapes[s]}, recipes[r]);

            assert_in_range(layout_padding_percent(&model.array->public.layout), 0, 25);
            round_trip_in_every_way(&model, model_whole(&model));
            round_trip_in_every_way(&model, (Region){{1, 1, 0, 0}, {3, 2, 1, 1}});
            model_free(&model);
        }
}

/* Large enough for three pieces through host scratch, cut between rows and within one. */
static void test_transfers_in_pieces(void **state) {
    const Shape shapes[] = {{2, {1001, 530, 1, 1}}, {1, {530001, 1, 1, 1}}};

    for (unsigned s = 0; s < COUNT_OF(shapes); s++) {
        Model model = make_model((Format){TYPE_F32, 4, shapes[s]},
                                 "{\"storage\":\"buffer\",\"order\":\"planar\",\"alignBytes\":64}");

        round_trip_in_every_way(&model, model_whole(&model));
        model_free(&model);
    }
}

static void test_more_rows_than_one_launch_takes(void **state) {
    Model model = make_model((Format){TYPE_F32, 1, {2, {7, 70000, 1, 1}}}, PITCHED);

    model_copy(&model, (uint64_t[MAX_RANK]){4}, &model, &(Region){{0}, {3, 70000, 1, 1}});
    model_check_memory(&model);
    model_free(&model);
}

static void test_an_array_beyond_a_limit_names_it(void **state) {
    Limits *limits = &((Device *)copier_device(copier))->limits;
    ARRAY *array = NULL;

    assert_fails(make(TYPE_F32, 4, limits->image_width_texels + 1, 1, IMAGE("interleaved"), &array),
                 E2BIG, "image width limit");
    limits->max_allocation_bytes = UINT32_MAX;
    int result = make(TYPE_F32, 4, 72480, 4096, NULL, &array);
    *limits = device->description.limits;
    assert_fails(result, E2BIG, "allocation limit of 4294967295");
    assert_null(array);
}

static void test_an_answer_gives_its_layout_and_way(void **state) {
    const char *recipe = "{\"arrays\":[" PLANAR "],\"kernels\":[],\"transfer\":\"whole\","
                         "\"pinned\":true}";
    ltune_problem *problem;
    ltune_answer *answer;
    ARRAY *array = NULL;

    assert_ok(ltune_problem_new("transfer", LTUNE_U16, 2, 2, (uint64_t[]){6, 5}, &problem));
    assert_ok(ltune_answer_new(problem, device->id, recipe, &answer));
    assert_fails(ltune_array_new(device->queue, answer, "other", &array), ENOENT, "data");
    assert_ok(ltune_array_new(device->queue, answer, NULL, &array));
    ltune_answer_free(answer);
    ltune_problem_free(problem);
    assert_int_equal(ltune_layout_order(ltune_array_layout(array)), LTUNE_PLANAR);
    assert_int_equal(array->transfer, TRANSFER_WHOLE);
    assert_true(array->pinned);
}

static void test_null_origin_and_extent(void **state) {
    const uint8_t expected[] = {1, 1, 0, 0, 2, 2, 0, 2, 2}, zero = 0, one = 1, two = 2;
    uint8_t found[sizeof expected];
    ARRAY *array = NULL;

    assert_ok(make(TYPE_U8, 1, 3, 3, NULL, &array));
    assert_ok(ltune_array_fill(array, NULL, NULL, &zero));
    assert_ok(ltune_array_fill(array, NULL, (uint64_t[]){2, 1}, &one));
    assert_ok(
        ltune_array_upload_region(array, (uint64_t[]){1, 1}, NULL, &two, (int64_t[]){0, 0, 0}));
    assert_ok(ltune_array_fill(array, (uint64_t[]){3, 0}, NULL, &one)); /* empty */
    assert_ok(ltune_array_download(array, found));
    assert_memory_equal(found, expected, sizeof expected);
}

static void test_mistakes_are_named(void **state) {
    const uint64_t one[] = {1, 1}, two[] = {2, 2};
    uint8_t host[64] = {0};
    ARRAY *array = NULL;
    ARRAY *wider = NULL;
    ARRAY *floats = NULL;

    assert_fails(make(TYPE_U8, 33, 4, 4, NULL, &array), E2BIG, "32");
    assert_fails(make(TYPE_U8, 1, 4, 4, "{", &array), EINVAL, "JSON");
    assert_ok(make(TYPE_U8, 1, 4, 4, NULL, &array));
    assert_ok(make(TYPE_U8, 1, 5, 4, NULL, &wider));
    assert_ok(make(TYPE_F32, 1, 4, 4, NULL, &floats));
    assert_fails(ltune_array_upload(array, NULL), EINVAL, "NULL");
    assert_fails(ltune_array_upload_region(array, one, (uint64_t[]){1, 4}, host, NULL), EINVAL,
                 "axis 1");
    assert_fails(ltune_array_fill(array, two, (uint64_t[]){UINT64_MAX, 1}, host), EINVAL, "axis 0");
    assert_fails(ltune_array_copy(array, wider), EINVAL, "5x4");
    assert_fails(ltune_array_copy(array, floats), EINVAL, "f32x1");
    assert_fails(ltune_array_copy_region(array, NULL, wider, NULL, NULL), EINVAL, "axis 0");
    assert_fails(ltune_array_copy_region(array, NULL, array, one, two), EINVAL, "overlap");
}

static void test_foreign_queues_are_refused(void **state) {
    CLEANUP(clReleaseContext)
    cl_context context = clCreateContext(NULL, 1, &device->id, NULL, NULL, NULL);
    CLEANUP(clReleaseCommandQueue)
    cl_command_queue queue = clCreateCommandQueue(context, device->id, 0, NULL);
    ARRAY *ours = NULL;
    ARRAY *theirs = NULL;

    assert_ok(make(TYPE_U8, 1, 4, 4, NULL, &ours));
    assert_ok(array_new(queue, &ours->public.layout, NULL, &theirs));
    assert_fails(ltune_array_copy(ours, theirs), EINVAL, "different contexts");
}

/* Each thread has its own queue, and copies from an array on it to one on the shared queue. */
static int fill_and_read_back(uint32_t mark) {
    CLEANUP(clReleaseCommandQueue)
    cl_command_queue queue = clCreateCommandQueue(device->context, device->id, 0, NULL);
    ARRAY *own = NULL;
    ARRAY *shared = NULL;
    uint32_t found[9 * 7][2];

    TRY(ltune_array_new_custom(queue, LTUNE_U32, 2, 2, (uint64_t[]){9, 7}, NULL, &own));
    TRY(make(TYPE_U32, 2, 9, 7, PLANAR, &shared));
    for (uint32_t turn = 0; turn < 25; turn++) {
        TRY(ltune_array_fill(own, NULL, NULL, (uint32_t[]){mark, turn}));
        TRY(ltune_array_copy(shared, own));
        TRY(ltune_array_download(shared, found));
        for (unsigned i = 0; i < COUNT_OF(found); i++)
            if (found[i][0] != mark || found[i][1] != turn)
                return -EBADMSG;
    }
    return 0;
}

static void *run_thread(void *mark_then_result) {
    int *number = mark_then_result;

    *number = fill_and_read_back((uint32_t)*number);
    return NULL;
}

static void test_threads_share_kernels_and_scratch(void **state) {
    pthread_t threads[3];
    int numbers[COUNT_OF(threads)] = {101, 102, 103};

    for (unsigned i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_thread, &numbers[i]), 0);
    for (unsigned i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    for (unsigned i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(numbers[i], 0);
}

static int setup(void **state) {
    TRY(test_device_setup(state));
    device = *state;
    return copier_acquire(device->queue, &copier);
}

static int teardown(void **state) {
    copier_release(copier);
    return test_device_teardown(state);
}

/* Large enough for each kind of copy kernel, and with sides that end inside a tile or square. */
static void test_large_arrays_reach_blocks_tiles_and_swapped_axes(void **state) {
    const struct {
        Format format;
        const char *recipe;
    } cases[] = {
        {{TYPE_U8, 3, {2, {308, 301, 1, 1}}},
         "{\"storage\":\"buffer\",\"order\":\"interleaved\",\"swapAxes\":true,\"alignBytes\":16}"},
        {{TYPE_U8, 3, {2, {308, 301, 1, 1}}},
         "{\"storage\":\"buffer\",\"order\":\"planar\",\"tileWidth\":8,\"tileHeight\":4}"},
        {{TYPE_U8, 1, {2, {515, 517, 1, 1}}},
         "{\"storage\":\"buffer\",\"order\":\"interleaved\",\"swapAxes\":true}"},
        {{TYPE_I32, 10, {2, {90, 77, 1, 1}}},
         "{\"storage\":\"buffer\",\"order\":\"planar\",\"channelBlock\":4}"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Model model = make_model(cases[i].format, cases[i].recipe);
        Region whole = model_whole(&model);
        Host host = host_new(&model.format, &whole, false);

        model_check_memory(&model);
        model_check_download(&model, &whole, &host);
        free(host.memory);
        model_free(&model);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_large_arrays_reach_blocks_tiles_and_swapped_axes),
        cmocka_unit_test(test_three_channels_never_make_a_three_channel_image),
        cmocka_unit_test(test_pitch_alignment_counts_pixels),
        cmocka_unit_test(test_tiny_arrays_and_regions),
        cmocka_unit_test(test_transfers_in_pieces),
        cmocka_unit_test(test_more_rows_than_one_launch_takes),
        cmocka_unit_test(test_an_array_beyond_a_limit_names_it),
        cmocka_unit_test(test_an_answer_gives_its_layout_and_way),
        cmocka_unit_test(test_null_origin_and_extent),
        cmocka_unit_test(test_mistakes_are_named),
        cmocka_unit_test(test_foreign_queues_are_refused),
        cmocka_unit_test(test_threads_share_kernels_and_scratch),
    };

    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, setup, teardown);
}
