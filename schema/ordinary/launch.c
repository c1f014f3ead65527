#include "schema/ordinary/launch.h"

#include <stdio.h>
#include <string.h>

#define MAX_SIZE (UINT64_C(1) << 48)

static const Names kind_names = {
    "kind of argument", ARGUMENT_KIND_COUNT,
    (const char *const[]){"scalar", "local", "sampler", "buffer", "image", "null"}};

void kernel_launch_set_grid(KernelLaunch *launch, unsigned dimensions, const size_t *offset,
                            const size_t *global, const size_t *local) {
    launch->dimensions = dimensions;
    for (unsigned axis = 0; axis < 3; axis++) {
        bool used = axis < dimensions;

        launch->offset[axis] = used && offset ? offset[axis] : 0;
        launch->global[axis] = used ? global[axis] : 1;
        launch->local[axis] = !local ? 0 : used ? local[axis] : 1;
    }
}

bool kernel_launch_is_aliased(const KernelLaunch *launch, unsigned argument) {
    const LaunchArgument *own = &launch->arguments[argument];

    for (unsigned i = 0; i < launch->argument_count; i++)
        if (i != argument && argument_is_memory(&launch->arguments[i]) &&
            launch->arguments[i].same_as == own->same_as)
            return true;
    return own->overlaps;
}

/* A word at a time, since the layer takes a key at every launch. Stored keys depend on it. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

static uint64_t mix_argument(uint64_t hash, const LaunchArgument *argument) {
    const ImageDescription *image = &argument->image;
    const SamplerDescription *sampler = &argument->sampler;

    hash = mix(hash, argument->kind);
    if (argument->kind == ARGUMENT_NULL)
        return hash;
    if (argument->kind == ARGUMENT_SAMPLER)
        return mix(mix(mix(hash, sampler->normalized), sampler->addressing), sampler->filter);
    hash = mix(hash, argument->size_bytes);
    if (argument_is_memory(argument))
        hash = mix(hash, (uint64_t)argument->same_as * 2 + argument->overlaps);
    if (argument->kind != ARGUMENT_IMAGE)
        return hash;
    hash = mix(mix(mix(hash, image->type), image->channel_order), image->channel_type);
    return mix(mix(mix(hash, image->extent[0]), image->extent[1]), image->extent[2]);
}

uint64_t kernel_launch_shape_key(const KernelLaunch *launch) {
    uint64_t hash = mix(HASH_START, launch->dimensions);

    for (unsigned axis = 0; axis < launch->dimensions; axis++)
        hash = mix(mix(mix(hash, launch->offset[axis]), launch->global[axis]), launch->local[axis]);
    for (unsigned i = 0; i < launch->argument_count; i++)
        hash = mix_argument(hash, &launch->arguments[i]);
    return hash;
}

uint64_t kernel_launch_case_key(const KernelLaunch *launch) {
    uint64_t hash = kernel_launch_shape_key(launch);

    for (unsigned i = 0; i < launch->argument_count; i++) {
        const LaunchArgument *argument = &launch->arguments[i];

        if (argument->kind == ARGUMENT_SCALAR && !argument->varies)
            hash = hash_bytes(mix(hash, i), argument->value, argument->size_bytes);
    }
    return hash;
}

static json_t *value_to_json(const LaunchArgument *argument) {
    char text[2 * LAUNCH_MAX_SCALAR_BYTES + 1] = "";

    for (size_t i = 0; i < argument->size_bytes; i++)
        snprintf(text + 2 * i, 3, "%02x", argument->value[i]);
    return json_string(text);
}

static json_t *argument_to_json(const LaunchArgument *argument, bool with_value) {
    const char *kind = kind_names.names[argument->kind];
    json_int_t size = (json_int_t)argument->size_bytes;
    const ImageDescription *image = &argument->image;

    switch (argument->kind) {
    case ARGUMENT_SCALAR:
        return json_pack("{ss sI sb so*}", "kind", kind, "sizeBytes", size, "varies",
                         argument->varies, "value", with_value ? value_to_json(argument) : NULL);
    case ARGUMENT_LOCAL:
        return json_pack("{ss sI}", "kind", kind, "sizeBytes", size);
    case ARGUMENT_SAMPLER:
        return json_pack("{ss s{sb sI sI}}", "kind", kind, "sampler", "normalized",
                         argument->sampler.normalized, "addressing",
                         (json_int_t)argument->sampler.addressing, "filter",
                         (json_int_t)argument->sampler.filter);
    case ARGUMENT_BUFFER:
        return json_pack("{ss sI si sb}", "kind", kind, "sizeBytes", size, "sameAs",
                         (int)argument->same_as, "overlaps", argument->overlaps);
    case ARGUMENT_IMAGE:
        return json_pack(
            "{ss sI si sb s{sI sI sI sI so}}", "kind", kind, "sizeBytes", size, "sameAs",
            (int)argument->same_as, "overlaps", argument->overlaps, "image", "type",
            (json_int_t)image->type, "channelOrder", (json_int_t)image->channel_order,
            "channelType", (json_int_t)image->channel_type, "pixelBytes",
            (json_int_t)image->pixel_bytes, "extent", u64_list_to_json(image->extent, 3));
    default:
        return json_pack("{ss}", "kind", kind);
    }
}

json_t *kernel_launch_shape_to_json(const KernelLaunch *launch, uint64_t kept) {
    json_auto_t *arguments = json_array();
    unsigned n = launch->dimensions;

    for (unsigned i = 0; i < launch->argument_count; i++)
        if (json_array_append_new(arguments,
                                  argument_to_json(&launch->arguments[i], kept >> i & 1)))
            return NULL;
    return json_pack("{so so so* sO}", "offset", u64_list_to_json(launch->offset, n), "global",
                     u64_list_to_json(launch->global, n), "local",
                     launch->local[0] ? u64_list_to_json(launch->local, n) : NULL, "arguments",
                     arguments);
}

json_t *kernel_launch_to_json(const KernelLaunch *launch) {
    return kernel_launch_shape_to_json(launch, UINT64_MAX);
}

static int scalar_from_json(const json_t *json, LaunchArgument *ret) {
    const char *text = NULL;

    TRY(field_u64(json, "sizeBytes", REQUIRED, 1, LAUNCH_MAX_SCALAR_BYTES, &ret->size_bytes));
    TRY(field_bool(json, "varies", OPTIONAL, &ret->varies));
    TRY(field_string(json, "value", OPTIONAL, &text));
    if (!text)
        return 0;
    if (strspn(text, "0123456789abcdef") != 2 * ret->size_bytes || text[2 * ret->size_bytes])
        return fail(EINVAL, "\"value\" must have two hexadecimal digits for each byte");
    for (size_t i = 0; i < ret->size_bytes; i++)
        ret->value[i] = (unsigned char)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return 0;
}

static int sampler_from_json(const json_t *json, SamplerDescription *ret) {
    json_t *sampler;

    TRY(field_object(json, "sampler", REQUIRED, &sampler));
    TRY(field_bool(sampler, "normalized", REQUIRED, &ret->normalized));
    TRY(field_unsigned(sampler, "addressing", REQUIRED, 0, UINT32_MAX, &ret->addressing));
    return field_unsigned(sampler, "filter", REQUIRED, 0, UINT32_MAX, &ret->filter);
}

static int image_from_json(const json_t *json, uint64_t size_bytes, ImageDescription *ret) {
    json_t *image;

    TRY(field_object(json, "image", REQUIRED, &image));
    TRY(field_unsigned(image, "type", REQUIRED, 0, UINT32_MAX, &ret->type));
    TRY(field_unsigned(image, "channelOrder", REQUIRED, 0, UINT32_MAX, &ret->channel_order));
    TRY(field_unsigned(image, "channelType", REQUIRED, 0, UINT32_MAX, &ret->channel_type));
    TRY(field_unsigned(image, "pixelBytes", REQUIRED, 1, 16, &ret->pixel_bytes));
    ret->extent[1] = ret->extent[2] = 1;
    TRY(field_u64_list(image, "extent", REQUIRED, 1, INT32_MAX, 3, ret->extent));

    uint64_t bytes = ret->pixel_bytes;
    for (unsigned axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(bytes, ret->extent[axis], &bytes))
            return fail(EINVAL, "the image is too large");
    return bytes == size_bytes ? 0 : fail(EINVAL, "\"sizeBytes\" is not the size of the image");
}

static int memory_from_json(const json_t *json, KernelLaunch *launch, unsigned index) {
    LaunchArgument *ret = &launch->arguments[index];

    TRY(field_u64(json, "sizeBytes", REQUIRED, 1, MAX_SIZE, &ret->size_bytes));
    TRY(field_unsigned(json, "sameAs", REQUIRED, 0, index, &ret->same_as));
    TRY(field_bool(json, "overlaps", OPTIONAL, &ret->overlaps));

    const LaunchArgument *first = &launch->arguments[ret->same_as];
    if (first->kind != ret->kind || first->size_bytes != ret->size_bytes ||
        first->same_as != ret->same_as)
        return fail(EINVAL, "\"sameAs\" names a different object");
    return ret->kind == ARGUMENT_IMAGE ? image_from_json(json, ret->size_bytes, &ret->image) : 0;
}

static int argument_from_json(const json_t *json, KernelLaunch *launch, unsigned index) {
    LaunchArgument *ret = &launch->arguments[index];
    unsigned kind;

    TRY(field_enum(json, "kind", REQUIRED, &kind_names, &kind));
    ret->kind = kind;
    switch (ret->kind) {
    case ARGUMENT_SCALAR:
        return scalar_from_json(json, ret);
    case ARGUMENT_LOCAL:
        return field_u64(json, "sizeBytes", REQUIRED, 1, MAX_SIZE, &ret->size_bytes);
    case ARGUMENT_SAMPLER:
        return sampler_from_json(json, &ret->sampler);
    case ARGUMENT_BUFFER:
    case ARGUMENT_IMAGE:
        return memory_from_json(json, launch, index);
    default:
        return 0;
    }
}

static int grid_from_json(const json_t *json, KernelLaunch *ret) {
    int dimensions = field_u64_list(json, "global", REQUIRED, 1, MAX_SIZE, 3, ret->global);
    TRY(dimensions);
    int offsets = field_u64_list(json, "offset", REQUIRED, 0, MAX_SIZE, 3, ret->offset);
    TRY(offsets);
    int locals = field_u64_list(json, "local", OPTIONAL, 1, INT32_MAX, 3, ret->local);
    TRY(locals);

    if (offsets != dimensions || (locals && locals != dimensions))
        return fail(EINVAL, "\"offset\" and \"local\" must have as many entries as \"global\"");
    ret->dimensions = (unsigned)dimensions;
    for (unsigned axis = ret->dimensions; axis < 3; axis++) {
        ret->global[axis] = 1;
        ret->local[axis] = locals > 0;
    }
    return 0;
}

int kernel_launch_from_json(const json_t *json, KernelLaunch *ret) {
    json_t *arguments;

    memset(ret, 0, sizeof *ret);
    TRY(grid_from_json(json, ret));
    TRY(field_array(json, "arguments", REQUIRED, &arguments));
    if (json_array_size(arguments) > LAUNCH_MAX_ARGUMENTS)
        return fail(EINVAL, "a launch may have at most %d arguments", LAUNCH_MAX_ARGUMENTS);
    ret->argument_count = (unsigned)json_array_size(arguments);
    for (unsigned i = 0; i < ret->argument_count; i++)
        if (argument_from_json(json_array_get(arguments, i), ret, i) < 0)
            return fail(EINVAL, "arguments[%u]: %s", i, failure());
    return 0;
}
