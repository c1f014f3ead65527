#include "tests/arrays/model.h"

#include "tests/support/check.h"

#include <inttypes.h>

static uint64_t random_state;

void random_seed(uint64_t seed) {
    random_state = hash_bytes(HASH_START, &seed, sizeof seed);
}

uint64_t random_below(uint64_t limit) {
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (random_state >> 33) % limit;
}

uint8_t *random_bytes(size_t size) {
    uint8_t *bytes = malloc(size);

    assert_non_null(bytes);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_below(256);
    return bytes;
}

/* Where a region starts, and its strides: four axes and then the channels. */
typedef struct {
    uint8_t *first;
    int64_t strides[MAX_RANK + 1];
} Side;

static Side side_in_model(const Model *model, const uint64_t *origin) {
    int64_t element = type_bytes(model->format.type), stride = element * model->format.channels;
    Side side = {model->packed, {[MAX_RANK] = element}};

    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        side.strides[axis] = stride;
        side.first += origin[axis] * stride;
        stride *= (int64_t)model->format.shape.extent[axis];
    }
    return side;
}

static Side side_in_host(const Format *format, const Host *host, uint8_t *memory) {
    Side side = {memory + host->first, {[MAX_RANK] = host->strides[format->shape.rank]}};

    memcpy(side.strides, host->strides, format->shape.rank * sizeof(int64_t));
    return side;
}

static void copy_elements(const Format *format, const uint64_t *extent, Side to, Side from) {
    uint64_t pixels = extent[0] * extent[1] * extent[2] * extent[3];
    size_t size = type_bytes(format->type);

    for (uint64_t pixel = 0; pixel < pixels; pixel++) {
        uint8_t *target = to.first, *source = from.first;
        uint64_t rest = pixel;

        for (unsigned axis = 0; rest > 0; rest /= extent[axis++]) {
            target += (int64_t)(rest % extent[axis]) * to.strides[axis];
            source += (int64_t)(rest % extent[axis]) * from.strides[axis];
        }
        for (int64_t c = 0; c < format->channels; c++)
            memcpy(target + c * to.strides[MAX_RANK], source + c * from.strides[MAX_RANK], size);
    }
}

static void assert_same_bytes(const uint8_t *found, const uint8_t *expected, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (found[i] != expected[i])
            fail_msg("byte %zu of %zu is %u and not %u", i, size, found[i], expected[i]);
}

Model model_new(cl_command_queue queue, const Layout *layout) {
    Model model = {.format = layout->format,
                   .packed = random_bytes(format_packed_bytes(&layout->format))};
    CLEANUP(clReleaseMemObject) cl_mem backing = NULL;

    if (layout->foreign) {
        size_t size = layout->offset_bytes + layout->size_bytes;

        model.foreign = random_bytes(size);
        assert_ok(buffer_new(queue, CL_MEM_COPY_HOST_PTR, size, model.foreign, &backing));
    }
    assert_ok(array_new(queue, layout, backing, &model.array));
    assert_ok(ltune_array_upload(model.array, model.packed));
    return model;
}

void model_free(Model *model) {
    ltune_array_free(model->array);
    free(model->packed);
    free(model->foreign);
}

Region model_whole(const Model *model) {
    Region region = {0};

    memcpy(region.extent, model->format.shape.extent, sizeof region.extent);
    return region;
}

void model_upload(Model *model, const Region *region, const Host *host) {
    assert_ok(ltune_array_upload_region(model->array, region->origin, region->extent,
                                        host->memory + host->first, host->strides));
    copy_elements(&model->format, region->extent, side_in_model(model, region->origin),
                  side_in_host(&model->format, host, host->memory));
}

void model_fill(Model *model, const Region *region, const uint8_t *pixel) {
    Side source = {(uint8_t *)pixel, {[MAX_RANK] = type_bytes(model->format.type)}};

    assert_ok(ltune_array_fill(model->array, region->origin, region->extent, pixel));
    copy_elements(&model->format, region->extent, side_in_model(model, region->origin), source);
}

void model_copy(Model *to, const uint64_t *to_origin, const Model *from, const Region *region) {
    assert_ok(
        ltune_array_copy_region(to->array, to_origin, from->array, region->origin, region->extent));
    copy_elements(&to->format, region->extent, side_in_model(to, to_origin),
                  side_in_model(from, region->origin));
}

void model_check_download(const Model *model, const Region *region, Host *host) {
    CLEANUP(free) uint8_t *expected = malloc(host->size);

    assert_non_null(expected);
    memcpy(expected, host->memory, host->size);
    copy_elements(&model->format, region->extent, side_in_host(&model->format, host, expected),
                  side_in_model(model, region->origin));
    assert_ok(ltune_array_download_region(model->array, region->origin, region->extent,
                                          host->memory + host->first, host->strides));
    assert_same_bytes(host->memory, expected, host->size);
}

void model_check_memory(const Model *model) {
    const ltune_array *array = model->array;
    const Layout *layout = &array->public.layout;
    size_t size = format_packed_bytes(&model->format);
    size_t raw_size = layout->offset_bytes + layout->size_bytes;
    CLEANUP(free) uint8_t *raw = malloc(raw_size);
    CLEANUP(free) uint8_t *packed = malloc(size);
    size_t element = type_bytes(model->format.type);
    uint64_t index[N_AXES] = {0}, extents[N_AXES];
    cl_int status;

    assert_true(raw && packed);
    if (layout->recipe.storage == STORAGE_BUFFER)
        status = clEnqueueReadBuffer(array->on.queue, ltune_array_memory(array), CL_TRUE, 0,
                                     raw_size, raw, 0, NULL, NULL);
    else
        status = clEnqueueReadImage(
            array->on.queue, ltune_array_memory(array), CL_TRUE, (size_t[3]){0},
            (size_t[3]){layout->image.width_texels, layout->image.height_texels, 1},
            layout->image.pitch_bytes, 0, raw, 0, NULL, NULL);
    assert_ok(opencl_check(status, "reading an array's memory"));
    format_extents(&model->format, extents);
    for (size_t at = 0; at < size; at += element) {
        size_t offset = layout->offset_bytes + index_map_offset(&layout->map, index) * element;

        memcpy(packed + at, raw + offset, element);
        if (model->foreign)
            memcpy(raw + offset, model->foreign + offset, element);
        for (unsigned i = 0; i < N_AXES; i++) {
            unsigned axis = (i + CHANNEL_AXIS) % N_AXES;

            if (++index[axis] < extents[axis])
                break;
            index[axis] = 0;
        }
    }
    assert_same_bytes(packed, model->packed, size);
    if (model->foreign)
        assert_same_bytes(raw, model->foreign, raw_size);
}

/* Scrambled memory has any mix of: axes in another order, gaps, reversed axes, an odd address. */
Host host_new(const Format *format, const Region *region, bool scrambled) {
    unsigned rank = format->shape.rank, order[MAX_RANK + 1] = {rank, 0, 1, 2, 3};
    uint64_t stride = type_bytes(format->type);
    Host host = {.first = scrambled ? random_below(3) : 0};
    size_t lead = host.first;

    if (scrambled && random_below(3) == 0)
        for (unsigned i = 0; i <= rank; i++)
            order[i] = i;
    for (unsigned i = scrambled && random_below(4) == 0 ? rank : 0; i > 0; i--) {
        unsigned other = (unsigned)random_below(i + 1), axis = order[i];

        order[i] = order[other];
        order[other] = axis;
    }
    for (unsigned i = 0; i <= rank; i++) {
        uint64_t extent = order[i] == rank ? format->channels : region->extent[order[i]];

        if (scrambled && random_below(4) == 0)
            stride += 1 + random_below(4);
        host.strides[order[i]] = (int64_t)stride;
        if (scrambled && random_below(6) == 0) {
            host.strides[order[i]] *= -1;
            host.first += (extent - 1) * stride;
        }
        stride *= extent;
    }
    host.size = lead + stride;
    host.memory = random_bytes(host.size);
    return host;
}
