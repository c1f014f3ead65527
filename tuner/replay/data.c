#include "tuner/replay/data.h"

#include <CL/cl.h>
#include <math.h>
#include <string.h>

#define WINDOW_BYTES 32
#define MOST_WINDOWS 4096
#define LEAST_DISTINCT 64 /* more than a struct that is repeated has */

NumberType number_type_of(const LaunchArgument *memory, const ArgumentAnalysis *array) {
    if (memory->kind != ARGUMENT_IMAGE)
        return (NumberType){MAX(array->unit_bytes, 1), array->floating && array->unit_bytes > 1};
    switch (memory->image.channel_type) {
    case CL_FLOAT:
        return (NumberType){4, true};
    case CL_HALF_FLOAT:
        return (NumberType){2, true};
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
        return (NumberType){4, false};
    default:
        return (NumberType){1, false};
    }
}

static uint64_t next_random(uint64_t *state) {
    uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

    value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

bool data_is_dull(const void *bytes, size_t size) {
    size_t windows = size / WINDOW_BYTES, looks = MIN(windows, MOST_WINDOWS);
    size_t needed = MIN(LEAST_DISTINCT, windows / 2), distinct = 0;
    uint64_t seen[LEAST_DISTINCT], state = 0;

    for (size_t i = 0; i < looks && distinct < needed; i++) {
        /* At random, since even steps could all fall in one column. */
        size_t window = looks == windows ? i : next_random(&state) % windows, k = 0;
        uint64_t hash =
            hash_bytes(HASH_START, (const char *)bytes + window * WINDOW_BYTES, WINDOW_BYTES);

        while (k < distinct && seen[k] != hash)
            k++;
        if (k == distinct)
            seen[distinct++] = hash;
    }
    return distinct < needed;
}

void data_make_up(void *bytes, size_t size, NumberType type, uint64_t seed) {
    uint64_t keep = UINT64_MAX, set = 0, state = seed << 40;

    /* Exponents from -4 to -1. */
    if (type.floating && type.bytes == 2) {
        keep = UINT64_C(0x0fff0fff0fff0fff);
        set = UINT64_C(0x2c002c002c002c00);
    } else if (type.floating && type.bytes == 4) {
        keep = UINT64_C(0x01ffffff01ffffff);
        set = UINT64_C(0x3d8000003d800000);
    } else if (type.floating) {
        keep = UINT64_C(0x003fffffffffffff);
        set = UINT64_C(0x3fb0000000000000);
    } else if (type.bytes >= 4)
        keep = type.bytes == 4 ? UINT64_C(0x000000ff000000ff) : 0xff;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = (next_random(&state) & keep) + set;

        if (size - at >= 8)
            memcpy((char *)bytes + at, &word, 8);
        else
            memcpy((char *)bytes + at, &word, size - at);
    }
}

static double number_read(const char *bytes, unsigned size) {
    uint16_t half;
    float single;
    double wide;

    if (size == sizeof single)
        return *(float *)memcpy(&single, bytes, size);
    if (size == sizeof wide)
        return *(double *)memcpy(&wide, bytes, size);
    memcpy(&half, bytes, sizeof half);
    int exponent = half >> 10 & 31, fraction = half & 1023;
    wide = exponent == 31 ? NAN : ldexp(fraction + (exponent ? 1024 : 0), MAX(exponent, 1) - 25);
    return half >> 15 ? -wide : wide;
}

bool data_is_close(const void *a, const void *b, size_t size, NumberType type, double tolerance) {
    const char *left = a, *right = b;
    size_t at = 0;

    for (; type.floating && type.bytes <= 8 && at + type.bytes <= size; at += type.bytes) {
        if (memcmp(left + at, right + at, type.bytes) == 0)
            continue;
        double x = number_read(left + at, type.bytes), y = number_read(right + at, type.bytes);
        if (!isfinite(x) || !isfinite(y) || fabs(x - y) > tolerance * fmax(fabs(x), fabs(y)))
            return false;
    }
    return memcmp(left + at, right + at, size - at) == 0;
}
