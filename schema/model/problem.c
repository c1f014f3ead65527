#include "schema/model/problem.h"

#include "schema/model/pins.h"

#include <string.h>

const Names storage_names = {
    "storage", STORAGE_COUNT,
    (const char *const[]){"buffer", "image", "image_buffer", "image_from_buffer"}};
const Names order_names = {"order", ORDER_COUNT,
                           (const char *const[]){"interleaved", "padded", "planar"}};
const Names feature_names = {
    "feature", 4,
    (const char *const[]){"generated_kernels", "channel_blocks", "tiles", "swapped_axes"}};
const Names effort_names = {"effort", EFFORT_COUNT,
                            (const char *const[]){"quick", "normal", "exhaustive"}};
const Names source_names = {"source", SOURCE_COUNT,
                            (const char *const[]){"measured", "estimated", "stale", "default"}};

uint64_t shape_pixels(const Shape *shape) {
    uint64_t pixels = 1;

    for (unsigned axis = 0; axis < shape->rank; axis++)
        pixels *= shape->extent[axis];
    return pixels;
}

void format_extents(const Format *format, uint64_t ret[N_AXES]) {
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        ret[axis] = axis < format->shape.rank ? format->shape.extent[axis] : 1;
    ret[CHANNEL_AXIS] = format->channels;
}

uint64_t format_packed_bytes(const Format *format) {
    return shape_pixels(&format->shape) * format->channels * type_bytes(format->type);
}

bool format_equal(const Format *a, const Format *b) {
    return a->type == b->type && a->channels == b->channels && a->shape.rank == b->shape.rank &&
           memcmp(a->shape.extent, b->shape.extent, a->shape.rank * sizeof(uint64_t)) == 0;
}

static int shape_check(const Shape *shape, uint64_t pixel_bytes) {
    uint64_t bytes = pixel_bytes;

    if (shape->rank < 1 || shape->rank > MAX_RANK)
        return fail(EINVAL, "a shape has 1 to %d extents, not %u", MAX_RANK, shape->rank);
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        if (shape->extent[axis] == 0)
            return fail(EINVAL, "every extent of a shape must be at least 1");
        if (__builtin_mul_overflow(bytes, shape->extent[axis], &bytes) || bytes > MAX_ARRAY_BYTES)
            return fail(E2BIG, "the shape is beyond the limit of 2^44 bytes for an array");
    }
    return 0;
}

int format_check(const Format *format) {
    if (format->type >= TYPE_COUNT)
        return field_blame("elementType", fail(EINVAL, "unknown element type %u", format->type));
    if (format->channels == 0)
        return field_blame("channels", fail(EINVAL, "channels must be from 1 to %d", MAX_CHANNELS));
    if (format->channels > MAX_CHANNELS)
        return field_blame("channels", fail(E2BIG, "%u channels are beyond the limit of %d",
                                            format->channels, MAX_CHANNELS));
    return field_blame("shape", shape_check(&format->shape,
                                            (uint64_t)format->channels * type_bytes(format->type)));
}

int format_make(ElementType type, unsigned channels, unsigned rank, const uint64_t *extents,
                Format *ret) {
    Format format = {type, channels, {rank, {1, 1, 1, 1}}};

    if (!extents)
        return fail(EINVAL, "the shape is NULL");
    memcpy(format.shape.extent, extents, MIN(rank, MAX_RANK) * sizeof *extents);
    TRY(format_check(&format));
    *ret = format;
    return 0;
}

int pattern_name_check(const char *name) {
    size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-");

    if (length == 0 || length >= NAME_SIZE || name[length])
        return field_blame(
            "pattern",
            fail(EINVAL, "the pattern name \"%.80s\" must be 1 to %d letters, digits, _, . or -",
                 name, NAME_SIZE - 1));
    return 0;
}

static int source_hash_check(const char *hash) {
    size_t length = strspn(hash, "0123456789abcdef");

    if (hash[length] || (length != 0 && length != HASH_TEXT_SIZE - 1))
        return field_blame("sourceHash",
                           fail(EINVAL, "\"sourceHash\" must be 16 lower-case hex digits"));
    return 0;
}

static int set_check(unsigned bits, unsigned all, const char *key, const char *choices) {
    if (bits == 0 || (bits & ~all))
        return field_blame(key, fail(EINVAL, "\"%s\" must be one or more of %s", key, choices));
    return 0;
}

int problem_check(const Problem *problem) {
    const Constraints *accept = &problem->accept;

    TRY(pattern_name_check(problem->pattern));
    TRY(source_hash_check(problem->source_hash));
    TRY(format_check(&problem->format));
    TRY(set_check(accept->storages, (1U << STORAGE_COUNT) - 1, "storages",
                  "buffer, image, image_buffer and image_from_buffer"));
    TRY(set_check(accept->orders, (1U << ORDER_COUNT) - 1, "orders",
                  "interleaved, padded and planar"));
    return set_check(accept->vector_widths, 2 * MAX_VECTOR_WIDTH - 1, "vectorWidths",
                     "1, 2, 4, 8 and 16");
}

static int name_set_from_json(const json_t *object, const char *key, const Names *names,
                              unsigned *ret) {
    json_t *list = NULL, *entry;
    size_t i;

    TRY(field_array(object, key, OPTIONAL, &list));
    if (list)
        *ret = 0;
    json_array_foreach (list, i, entry) {
        if (!json_is_string(entry))
            return field_blame(key, fail(EINVAL, "\"%s\" must hold strings", key));
        int value = names_find(names, json_string_value(entry));
        if (value < 0)
            return field_blame(key, fail(EINVAL, "\"%s\": %s", key, failure()));
        *ret |= 1U << value;
    }
    return 0;
}

static int constraints_from_json(const json_t *json, Constraints *ret) {
    uint64_t widths[MAX_VECTOR_WIDTH];

    *ret = CONSTRAINTS_ANY;
    TRY(name_set_from_json(json, "storages", &storage_names, &ret->storages));
    TRY(name_set_from_json(json, "orders", &order_names, &ret->orders));
    int n = field_u64_list(json, "vectorWidths", OPTIONAL, 1, MAX_VECTOR_WIDTH, COUNT_OF(widths),
                           widths);
    TRY(n);
    if (n > 0)
        ret->vector_widths = 0;
    for (int i = 0; i < n; i++) {
        if (!is_power_of_two(widths[i]))
            return field_blame("vectorWidths",
                               fail(EINVAL, "\"vectorWidths\" may hold only 1, 2, 4, 8 and 16"));
        ret->vector_widths |= (unsigned)widths[i];
    }
    TRY(pins_from_json(json, ret));
    return field_unsigned(json, "maxPaddingPercent", OPTIONAL, 0, ANY_PADDING,
                          &ret->max_padding_percent);
}

/* A later release's caller may name features that this one does not know. */
static int features_from_json(const json_t *json, unsigned *ret) {
    json_t *list = NULL, *entry;
    size_t i;

    TRY(field_array(json, "features", OPTIONAL, &list));
    json_array_foreach (list, i, entry) {
        if (!json_is_string(entry))
            return field_blame("features", fail(EINVAL, "\"features\" must hold strings"));
        int bit = names_find(&feature_names, json_string_value(entry));
        *ret |= bit < 0 ? 0 : 1U << bit;
    }
    return 0;
}

int format_from_json(const json_t *json, Format *ret) {
    unsigned type, channels = 1;
    uint64_t extents[MAX_RANK];

    TRY(field_enum(json, "elementType", REQUIRED, &type_names, &type));
    TRY(field_unsigned(json, "channels", OPTIONAL, 0, UINT32_MAX, &channels));
    int rank = field_u64_list(json, "shape", REQUIRED, 1, INT64_MAX, MAX_RANK, extents);
    TRY(rank);
    return format_make(type, channels, (unsigned)rank, extents, ret);
}

int problem_from_json(const json_t *json, Problem *ret) {
    Problem problem = {0};
    const char *pattern = "map", *hash = "";

    TRY(field_string(json, "pattern", OPTIONAL, &pattern));
    TRY(pattern_name_check(pattern));
    TRY(field_string(json, "sourceHash", OPTIONAL, &hash));
    TRY(source_hash_check(hash));
    memcpy(problem.pattern, pattern, strlen(pattern) + 1);
    memcpy(problem.source_hash, hash, strlen(hash) + 1);
    TRY(format_from_json(json, &problem.format));
    TRY(constraints_from_json(json, &problem.accept));
    TRY(features_from_json(json, &problem.features));
    TRY(problem_check(&problem));
    *ret = problem;
    return 0;
}

/* The members of a set by name or, with no names, by the value of their bit. */
static void set_print(Text *text, const char *key, unsigned bits, const Names *names) {
    const char *separator = "";

    text_append(text, ",\"", key, "\":[");
    for (unsigned i = 0; bits >> i; i++) {
        if (!(bits >> i & 1))
            continue;
        if (names)
            text_append(text, separator, "\"", names->names[i], "\"");
        else
            text_printf(text, "%s%u", separator, 1U << i);
        separator = ",";
    }
    text_append(text, "]");
}

void format_print_fields(Text *text, const Format *format) {
    text_printf(text,
                "\"elementType\":\"%s\",\"channels\":%u,\"shape\":", type_names.names[format->type],
                format->channels);
    text_add_list(text, format->shape.extent, format->shape.rank);
}

void problem_print(Text *text, const Problem *problem) {
    const Constraints *accept = &problem->accept, any = CONSTRAINTS_ANY;

    text_append(text, "{");
    if (problem->pattern[0])
        text_append(text, "\"pattern\":\"", problem->pattern, "\",");
    format_print_fields(text, &problem->format);
    if (accept->storages != any.storages)
        set_print(text, "storages", accept->storages, &storage_names);
    if (accept->orders != any.orders)
        set_print(text, "orders", accept->orders, &order_names);
    if (problem->source_hash[0])
        text_append(text, ",\"sourceHash\":\"", problem->source_hash, "\"");
    if (accept->vector_widths != any.vector_widths)
        set_print(text, "vectorWidths", accept->vector_widths, NULL);
    if (accept->max_padding_percent != ANY_PADDING)
        text_printf(text, ",\"maxPaddingPercent\":%u", accept->max_padding_percent);
    if (problem->features)
        set_print(text, "features", problem->features, &feature_names);
    pins_print_field(text, accept);
    text_append(text, "}");
}

json_t *problem_to_json(const Problem *problem) {
    Text text = {0};

    problem_print(&text, problem);
    return text_take_json(&text);
}
