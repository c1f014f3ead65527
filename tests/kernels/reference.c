#include "tests/kernels/reference.h"

#include <math.h>
#include <string.h>

typedef struct {
    int64_t at[MAX_RANK];
    unsigned channel;
} Place;

static size_t element_count(const Format *format) {
    return shape_pixels(&format->shape) * format->channels;
}

/* Only for the non-negative, exactly representable values that these tests use. */
static uint16_t half_from(double value) {
    int exponent;
    double fraction = frexp(value, &exponent);

    return value == 0 ? 0 : (uint16_t)((exponent + 14) << 10 | ((int)(fraction * 2048) & 1023));
}

static void store(HostArray *array, size_t i, double value) {
    switch (array->format.type) {
    case TYPE_F16:
        ((uint16_t *)array->bytes)[i] = half_from(value);
        break;
    case TYPE_F32:
        ((float *)array->bytes)[i] = (float)value;
        break;
    case TYPE_F64:
        ((double *)array->bytes)[i] = value;
        break;
    default: {
        const size_t size = type_bytes(array->format.type);
        const uint64_t whole = (uint64_t)value;
        memcpy((char *)array->bytes + i * size, &whole, size);
    }
    }
}

static double load(const HostArray *array, Place place) {
    const Format *format = &array->format;
    const size_t size = type_bytes(format->type);
    uint64_t bits = 0;
    size_t i = 0;

    for (int axis = MAX_RANK - 1; axis >= 0; axis--) {
        int64_t extent = (int64_t)format->shape.extent[axis];
        i = i * (size_t)extent + (size_t)MAX(0, MIN(place.at[axis], extent - 1));
    }
    i = i * format->channels + place.channel;
    if (format->type == TYPE_F32)
        return ((const float *)array->bytes)[i];
    if (format->type == TYPE_F64)
        return ((const double *)array->bytes)[i];
    memcpy(&bits, (const char *)array->bytes + i * size, size);
    if (format->type == TYPE_F16 && bits != 0)
        return ldexp((double)(1024 + (bits & 1023)), (int)(bits >> 10) - 25);
    return (double)bits;
}

static Place moved(Place place, unsigned axis, int64_t by) {
    place.at[axis] += by;
    return place;
}

static double divide(const HostArray *src, double sum, double by) {
    return type_is_float(src->format.type) ? sum / by : floor(fmod(sum, 0x1p32) / by);
}

static double map(const HostArray *src, Place place) {
    return load(src, place) + 1;
}

static double stencil(const HostArray *src, Place place) {
    double sum = load(src, place);

    for (unsigned axis = 0; axis < MIN(src->format.shape.rank, 3); axis++)
        sum += load(src, moved(place, axis, -1)) + load(src, moved(place, axis, 1));
    return divide(src, sum, 8);
}

static double transpose(const HostArray *src, Place p) {
    return load(src, (Place){{p.at[1], p.at[0], p.at[2], p.at[3]}, p.channel});
}

static double running_sum(const HostArray *src, Place place, unsigned axis) {
    double sum = 0;

    for (; place.at[axis] >= 0; place.at[axis]--)
        sum += load(src, place);
    return sum;
}

static double row(const HostArray *src, Place place) {
    return running_sum(src, place, 0);
}

static double column(const HostArray *src, Place place) {
    return running_sum(src, place, 1);
}

static double gather(const HostArray *src, Place place) {
    const Shape *shape = &src->format.shape;
    const int64_t middle_x = (int64_t)shape->extent[0] / 2,
                  middle_y = (int64_t)shape->extent[1] / 2;
    const int64_t dx = place.at[0] - middle_x, dy = place.at[1] - middle_y;
    const int64_t cosine = lround(cos(M_PI / 6) * 1024), sine = 512;

    if (shape->rank == 1) {
        uint64_t scattered = (uint32_t)place.at[0] * 0x9e3779b9U;
        place.at[0] = (int64_t)(scattered * shape->extent[0] >> 32);
    } else {
        place.at[0] = middle_x + ((dx * cosine - dy * sine) >> 10);
        place.at[1] = middle_y + ((dx * sine + dy * cosine) >> 10);
    }
    return load(src, place);
}

static Place place_of(const Format *format, size_t element) {
    Place place = {.channel = element % format->channels};

    element /= format->channels;
    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        place.at[axis] = (int64_t)(element % format->shape.extent[axis]);
        element /= format->shape.extent[axis];
    }
    return place;
}

static double reduce(const HostArray *src, Place place) {
    double sum = 0;

    for (size_t i = place.channel; i < element_count(&src->format); i += src->format.channels)
        sum += load(src, place_of(&src->format, i));
    return sum;
}

static double tile(const HostArray *src, Place place) {
    double sum = 0;

    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += load(src, moved(moved(place, 0, dx), 1, dy));
    return divide(src, sum, 16);
}

static double chain(const HostArray *src, Place place) {
    const int64_t width = (int64_t)src->format.shape.extent[0];
    const int64_t height = (int64_t)src->format.shape.extent[1];
    const int64_t x = place.at[0], y = place.at[1];

    if (src->format.shape.rank == 1)
        return map(src, moved(place, 0, width - 1 - 2 * x));
    return map(src, moved(moved(place, 0, -((y - height / 2) >> 1)), 1, (x - width / 2) >> 1));
}

static const struct {
    const char *name;
    double (*element)(const HostArray *src, Place place);
} patterns[] = {
    {"map", map},       {"channel", load}, {"stencil", stencil}, {"transpose", transpose},
    {"column", column}, {"row", row},      {"gather", gather},   {"reduce", reduce},
    {"tile", tile},     {"chain", chain},
};

HostArray host_array_random(const Format *format, const char *pattern, unsigned *seed) {
    HostArray array = {*format, malloc(format_packed_bytes(format))};
    double values = type_is_float(format->type) ? 64 : 0x1p32;

    if (format->type == TYPE_F16 && strcmp(pattern, "row") == 0)
        values = 2;
    for (size_t i = 0; i < element_count(format); i++)
        store(&array, i, fmod(rand_r(seed) * 3.0, values));
    return array;
}

HostArray reference_run(const char *pattern, const HostArray *input, const Format *output) {
    HostArray array = {*output, calloc(1, format_packed_bytes(output))};

    for (size_t p = 0; p < COUNT_OF(patterns); p++)
        for (size_t i = 0; strcmp(pattern, patterns[p].name) == 0 && i < element_count(output); i++)
            store(&array, i, patterns[p].element(input, place_of(output, i)));
    return array;
}
