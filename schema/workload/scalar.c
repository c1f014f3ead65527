#include "schema/workload/scalar.h"

#include "schema/workload/tokens.h"
#include "schema/workload/workload.h"

#include <math.h>
#include <stdio.h>

#define BLANKS " \t\n\v\f\\"

static unsigned stored_lanes(const Scalar *scalar) {
    return scalar->lanes == 3 ? 4 : scalar->lanes;
}

unsigned scalar_count(const Scalar *scalar) {
    unsigned count = scalar->lanes;

    for (unsigned axis = 0; axis < scalar->rank; axis++)
        count *= scalar->extents[axis];
    return count;
}

static unsigned stored_count(const Scalar *scalar) {
    return scalar_count(scalar) / scalar->lanes * stored_lanes(scalar);
}

size_t scalar_bytes(const Scalar *scalar) {
    return (size_t)stored_count(scalar) * type_bytes(scalar->type);
}

static int type_read(const char *text, size_t length, Scalar *scalar) {
    static const unsigned lanes[] = {1, 2, 3, 4, 8, 16};
    char spelling[16];

    for (ElementType type = 0; type < TYPE_COUNT; type++)
        for (size_t i = 0; type != TYPE_F16 && i < COUNT_OF(lanes); i++) {
            snprintf(spelling, sizeof spelling, "%s%.0u", element_types[type].opencl,
                     i ? lanes[i] : 0);
            if (strlen(spelling) == length && memcmp(spelling, text, length) == 0) {
                scalar->type = type;
                scalar->lanes = lanes[i];
                return 0;
            }
        }
    return fail(EINVAL,
                "unknown scalar type \"%.*s\"; use char, uchar, short, ushort, int, uint, long, "
                "ulong, float or double, or a vector such as float4",
                (int)MIN(length, 80), text);
}

static int extents_read(const char *at, Scalar *scalar) {
    while (*(at += strspn(at, BLANKS))) {
        char *end = NULL;
        unsigned long extent = *at == '[' ? strtoul(at + 1, &end, 0) : 0;

        if (extent == 0 || end[strspn(end, BLANKS)] != ']' || scalar->rank == MAX_SCALAR_RANK)
            return fail(EINVAL, "an array argument has one or two extents, written in digits, as "
                                "in LT_ARG(float, matrix[3][3])");
        scalar->extents[scalar->rank++] = (unsigned)MIN(extent, MAX_SCALAR_NUMBERS + 1);
        at = end + strspn(end, BLANKS) + 1;
    }
    return 0;
}

int scalar_parse(const char *type, const char *declarator, Scalar *ret) {
    const size_t name_length = strcspn(declarator, BLANKS "[");
    Scalar scalar = {0};

    TRY(identifier_copy(declarator, name_length, scalar.name));
    TRY(type_read(type, strlen(type), &scalar));
    TRY(extents_read(declarator + name_length, &scalar));
    if (stored_count(&scalar) > MAX_SCALAR_NUMBERS)
        return fail(EINVAL, "%s has more than %d numbers; pass it as an LT_IN array", scalar.name,
                    MAX_SCALAR_NUMBERS);
    *ret = scalar;
    return 0;
}

bool scalar_same_type(const Scalar *a, const Scalar *b) {
    return a->type == b->type && a->lanes == b->lanes && a->rank == b->rank &&
           memcmp(a->extents, b->extents, sizeof a->extents) == 0;
}

static double least_of(ElementType type) {
    return element_types[type].is_signed ? -exp2(8 * type_bytes(type) - 1) : 0;
}

static double beyond_of(ElementType type) {
    return exp2(8 * type_bytes(type) - element_types[type].is_signed);
}

static int numbers_read(Scalar *scalar, const json_t *json, unsigned *count) {
    /* A double holds every integer up to 2^53. */
    const double least = fmax(least_of(scalar->type), 1 - 0x1p53);
    const double most = fmin(beyond_of(scalar->type), 0x1p53) - 1, value = json_number_value(json);

    if (json_is_array(json) && scalar_count(scalar) + scalar->rank > 1) {
        for (size_t i = 0; i < json_array_size(json); i++)
            TRY(numbers_read(scalar, json_array_get(json, i), count));
        return 0;
    }
    if (!json_is_number(json))
        return fail(EINVAL, "scalar %s must be %s", scalar->name,
                    scalar_count(scalar) > 1 ? "a list of numbers" : "a number");
    if (!type_is_float(scalar->type) && (value != floor(value) || value < least || value > most))
        return fail(EINVAL, "scalar %s must be a whole number from %.0f to %.0f", scalar->name,
                    least, most);
    if (*count < MAX_SCALAR_NUMBERS)
        scalar->values[*count] = value;
    ++*count;
    return 0;
}

int scalar_read_values(Scalar *scalar, const json_t *json) {
    unsigned count = 0;

    TRY(numbers_read(scalar, json, &count));
    if (count != scalar_count(scalar))
        return fail(EINVAL, "scalar %s must be a list of %u numbers, not %u", scalar->name,
                    scalar_count(scalar), count);
    scalar->has_value = true;
    return 0;
}

int scalar_convert(const Scalar *scalar, unsigned index, long double value, ScalarValue *ret) {
    const ElementType type = scalar->type;
    const size_t place = index / scalar->lanes * stored_lanes(scalar) + index % scalar->lanes;
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } number;

    if (type == TYPE_F32) {
        number.f32 = (float)value;
    } else if (type == TYPE_F64) {
        number.f64 = (double)value;
    } else if (value >= least_of(type) && value < beyond_of(type) && value == truncl(value)) {
        const uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;

        if (type_bytes(type) == 1)
            number.u8 = (uint8_t)bits;
        else if (type_bytes(type) == 2)
            number.u16 = (uint16_t)bits;
        else if (type_bytes(type) == 4)
            number.u32 = (uint32_t)bits;
        else
            number.u64 = bits;
    } else {
        return fail(ERANGE, "%s %s %s %s, which cannot hold %Lg", scalar->name,
                    scalar_count(scalar) > 1 ? "has in each place" : "is",
                    type == TYPE_I32 ? "an" : "a", element_types[type].opencl, value);
    }
    memcpy((char *)ret + place * type_bytes(type), &number, type_bytes(type));
    return 0;
}

int scalar_start(const Scalar *scalar, ScalarValue *ret) {
    memset(ret, 0, scalar_bytes(scalar));
    for (unsigned i = 0; i < scalar_count(scalar); i++)
        TRY(scalar_convert(scalar, i, scalar->values[i], ret));
    return 0;
}

const char *scalar_declare(const Scalar *scalar, const char *name, char ret[SCALAR_TEXT_SIZE]) {
    int length = snprintf(ret, SCALAR_TEXT_SIZE, "%s%.0u %s", element_types[scalar->type].opencl,
                          scalar->lanes > 1 ? scalar->lanes : 0, name);

    for (unsigned axis = 0; axis < scalar->rank; axis++)
        length += snprintf(ret + length, SCALAR_TEXT_SIZE - (size_t)length, "[%u]",
                           scalar->extents[axis]);
    return ret;
}
