/* Random arrays go through random layouts, regions, strides, ways and copies, bit for bit.
 * LAYOUTTUNE_TEST_ROUNDS sets the number of rounds, and LAYOUTTUNE_TEST_SEED the first one's seed.
 */
#include "client/library/array/copier.h"
#include "client/library/array/enqueue.h"
#include "schema/plan/plan.h"
#include "tests/arrays/model.h"
#include "tests/schema/draw.h"
#include "tests/support/device.h"

#include "tests/support/check.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_ROUNDS 200
#define STEPS 8
#define ROUNDS_PER_LARGE 10

static uint64_t seed_under_test;
static cl_command_queue round_queue;
static unsigned arrays_made[STORAGE_COUNT], arrays_with_blocks;

static uint64_t number_from_environment(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);

    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

static Format random_format(void) {
    Format format = {.type = (ElementType)random_below(TYPE_COUNT),
                     .channels = 1 + random_below(random_below(4) ? 4 : MAX_CHANNELS),
                     .shape = {1 + random_below(MAX_RANK), {1, 1, 1, 1}}};
    static const unsigned longest[] = {900, 40, 9, 5};

    for (unsigned axis = 0; axis < format.shape.rank; axis++)
        format.shape.extent[axis] = 1 + random_below(longest[format.shape.rank - 1]);
    return format;
}

/* Large enough for the kernels that are made for one element size and channel count. Each of those
 * takes a compile, so the default rounds keep to two. */
static Format random_large_format(uint64_t seed) {
    Format format = random_format();
    uint64_t *extent = &format.shape.extent[random_below(4) ? 0 : format.shape.rank - 1];

    if (seed < DEFAULT_ROUNDS) {
        format.type = random_below(2) ? TYPE_U8 : TYPE_F32;
        format.channels = format.type == TYPE_U8 ? 3 : 4;
    }
    if (seed >= DEFAULT_ROUNDS && format.shape.rank > 1 && random_below(2))
        format.shape.extent[1] = round_up(format.shape.extent[1], 8);
    *extent = 1;
    *extent = divide_up(UINT64_C(2) * SMALL_COPY_BYTES, format_packed_bytes(&format));
    if (random_below(2))
        *extent = round_up(*extent, MAX_VECTOR_WIDTH);
    return format;
}

static unsigned random_small(unsigned limit) {
    return (unsigned)random_below(limit);
}

/* Part of a larger array, with any order of axes, gaps and steps. */
static Layout random_foreign_layout(const Format *format) {
    unsigned rank = format->shape.rank, order[N_AXES] = {rank, 0, 1, 2, 3};
    uint64_t element = type_bytes(format->type), stride = element << (random_below(8) == 0);
    int64_t strides[N_AXES];
    Layout layout;

    for (unsigned swaps = random_small(3); swaps > 0; swaps--) {
        unsigned i = random_small(rank), axis = order[i];

        order[i] = order[i + 1];
        order[i + 1] = axis;
    }
    for (unsigned i = 0; i <= rank; i++) {
        strides[order[i]] = (int64_t)stride;
        stride *= (order[i] == rank ? format->channels : format->shape.extent[order[i]]) +
                  (random_below(3) == 0);
    }
    assert_ok(layout_from_strides(format, random_below(2) * random_below(40) * element, strides,
                                  &layout));
    return layout;
}

static ArrayRecipe random_blocked_recipe(void) {
    unsigned tiles = random_small(2);

    return (ArrayRecipe){.order = (Order)random_below(ORDER_COUNT),
                         .align_bytes = random_below(2) ? 16U << random_below(4) : 0,
                         .channel_block = random_below(2) ? 2U << random_below(3) : 0,
                         .tile_width = tiles * (2U << random_below(4)),
                         .tile_height = tiles * (2U << random_below(3)),
                         .swap_axes = random_below(2)};
}

static Model random_model(const TestDevice *device, const Format *format) {
    Storage storage = (Storage)random_below(STORAGE_COUNT);
    Layout layout;

    /* Blocks, tiles and swapped axes. A large one takes a compile, so the default has few. */
    bool cheap =
        format_packed_bytes(format) < SMALL_COPY_BYTES || seed_under_test >= DEFAULT_ROUNDS;
    if (random_below(5) == 0) {
        layout = random_foreign_layout(format);
        return model_new(round_queue, &layout);
    }
    if (random_below(cheap ? 2 : 12) == 0) {
        layout = draw_mapped_layout(format, random_small);
        for (unsigned tries = random_below(3) ? 4 : 0; tries > 0; tries--) {
            ArrayRecipe recipe = random_blocked_recipe();

            layout_compute(format, &recipe, &layout);
        }
        arrays_with_blocks += !index_map_is_strided(&layout.map);
        return model_new(round_queue, &layout);
    }
    /* A storage gets many tries, or those with the most conditions would hardly appear. */
    for (unsigned tries = 0;; tries++) {
        ArrayRecipe recipe = {
            .storage = tries < 500 ? storage : STORAGE_BUFFER,
            .order = (Order)random_below(ORDER_COUNT),
            .align_bytes = random_below(3) ? 4U << random_below(9) : 0,
            .odd_pitch = random_below(3) == 0,
            .fold_texels = random_below(2) ? 4U << random_below(10) : 0,
            .packed_texels = random_below(2),
            .handoff = (Handoff)random_below(HANDOFF_COUNT),
        };

        if (layout_compute(format, &recipe, &layout) == 0 &&
            layout_fits(&layout, &device->description.limits) == 0)
            break;
    }
    arrays_made[layout.recipe.storage]++;
    return model_new(round_queue, &layout);
}

/* Many regions span whole axes, or nearly, because that is where copies take short cuts. */
static Region random_region(const Model *model) {
    Region region = model_whole(model);
    bool whole = random_below(4) == 0;

    for (unsigned axis = 0; axis < MAX_RANK && !whole; axis++) {
        uint64_t size = region.extent[axis];

        if (random_below(2))
            continue;
        region.extent[axis] -= random_below(random_below(2) ? size : MIN(size, 20));
        region.origin[axis] = random_below(size - region.extent[axis] + 1);
    }
    return region;
}

static void copy_random_region(Model *to, const Model *from) {
    Region region = random_region(from);
    uint64_t origin[MAX_RANK];

    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        origin[axis] = random_below(to->format.shape.extent[axis] - region.extent[axis] + 1);
    model_copy(to, origin, from, &region);
}

static void copy_within(Model *model) {
    Region region = model_whole(model);
    uint64_t origin[MAX_RANK] = {0}, axis = random_below(model->format.shape.rank);

    region.extent[axis] /= 2;
    origin[axis] = model->format.shape.extent[axis] - region.extent[axis];
    model_copy(model, origin, model, &region);
}

static void take_random_step(Model *model, const Model *other) {
    Region region = random_region(model);
    Host host = host_new(&model->format, &region, random_below(3) > 0);

    model->array->transfer = (Transfer)random_below(TRANSFER_COUNT);
    model->array->pinned = random_below(2);
    switch (random_below(9)) {
    case 0:
        if (random_below(2))
            memset(host.memory, host.memory[0], host.size);
        model_fill(model, &region, host.memory);
        break;
    case 1:
        assert_ok(ltune_array_copy(model->array, other->array));
        memcpy(model->packed, other->packed, format_packed_bytes(&model->format));
        break;
    case 2:
        copy_random_region(model, other);
        break;
    case 3:
        copy_within(model);
        break;
    case 4:
    case 5:
        model_check_download(model, &region, &host);
        break;
    default:
        model_upload(model, &region, &host);
    }
    free(host.memory);
    model_check_memory(model);
}

static void run_round(const TestDevice *device, uint64_t seed) {
    random_seed(seed);

    Format format = seed % ROUNDS_PER_LARGE ? random_format() : random_large_format(seed);
    Model models[2] = {random_model(device, &format), random_model(device, &format)};
    Region whole = model_whole(&models[0]);

    for (unsigned step = 0; step < STEPS; step++)
        take_random_step(&models[step % 2], &models[1 - step % 2]);
    for (unsigned i = 0; i < 2; i++) {
        Host host = host_new(&format, &whole, false);

        model_check_download(&models[i], &whole, &host);
        free(host.memory);
        model_free(&models[i]);
    }
}

static void test_random_arrays_keep_every_bit(void **state) {
    const TestDevice *device = *state;
    uint64_t first = number_from_environment("LAYOUTTUNE_TEST_SEED", 0);
    uint64_t rounds = number_from_environment("LAYOUTTUNE_TEST_ROUNDS", DEFAULT_ROUNDS);
    Copier *copier;
    /* There transfers take the ways that do not wait, and only events keep commands in order. */
    CLEANUP(clReleaseCommandQueue)
    cl_command_queue unordered = clCreateCommandQueue(device->context, device->id,
                                                      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);

    /* Holding these keeps the kernels from round to round, and lets a CPU run the kernels
     * for GPUs as well as its own. */
    assert_ok(copier_acquire(device->queue, &copier));
    for (seed_under_test = first; seed_under_test < first + rounds; seed_under_test++) {
        ((Device *)copier_device(copier))->kind =
            seed_under_test / ROUNDS_PER_LARGE % 2 ? device->description.kind : DEVICE_GPU;
        round_queue = unordered && seed_under_test % 3 == 0 ? unordered : device->queue;
        run_round(device, seed_under_test);
    }
    copier_release(copier);

    printf("%" PRIu64 " rounds of %d steps; arrays:", rounds, STEPS);
    for (unsigned storage = 0; storage < STORAGE_COUNT; storage++)
        printf(" %s %u", storage_names.names[storage], arrays_made[storage]);
    printf("; with blocks %u\n", arrays_with_blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_arrays_keep_every_bit)};
    int failed = cmocka_run_group_tests(tests, test_device_setup, test_device_teardown);

    if (failed)
        printf("repeat with LAYOUTTUNE_TEST_SEED=%" PRIu64 " LAYOUTTUNE_TEST_ROUNDS=1\n",
               seed_under_test);
    return failed;
}
