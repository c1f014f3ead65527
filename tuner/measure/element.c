#include "tuner/measure/element.h"

#include <math.h>
#include <string.h>

typedef union {
    uint64_t bits;
    float as_float;
    double as_double;
} Element;

uint64_t element_from_value(ElementType type, double value) {
    Element element = {0};

    if (type == TYPE_F64)
        element.as_double = value;
    else if (type_is_float(type))
        element.as_float = (float)value;
    else if (value < 0)
        element.bits = (uint64_t)(int64_t)fmax(value, -0x1p63);
    else
        element.bits = value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
    return element.bits;
}

static double half_value(unsigned bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, (int)exponent - 25);

    return bits >> 15 ? -size : size;
}

/* A long double holds every 64-bit integer. */
static long double exact_value(ElementType type, const void *bytes) {
    unsigned spare_bits = 64 - 8 * type_bytes(type);
    Element element = {0};

    memcpy(&element, bytes, type_bytes(type));
    if (type_is_float(type))
        return type == TYPE_F64   ? element.as_double
               : type == TYPE_F32 ? element.as_float
                                  : half_value((unsigned)element.bits);
    if (element_types[type].is_signed)
        return (long double)((int64_t)(element.bits << spare_bits) >> spare_bits);
    return (long double)element.bits;
}

double element_value(ElementType type, const void *bytes) {
    return (double)exact_value(type, bytes);
}

void element_format(ElementType type, const void *bytes, char ret[ELEMENT_TEXT_SIZE]) {
    int digits = !type_is_float(type) ? 20 : type == TYPE_F64 ? 17 : 10;

    snprintf(ret, ELEMENT_TEXT_SIZE, "%.*Lg", digits, exact_value(type, bytes));
}
