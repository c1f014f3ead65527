#include "schema/ordinary/variant.h"

#include <stdio.h>
#include <string.h>

static void set_mask(json_t *json, const char *key, uint64_t mask) {
    uint64_t indexes[LAUNCH_MAX_ARGUMENTS];
    unsigned count = 0;
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (mask >> i & 1)
            indexes[count++] = i;
    if (count)
        json_object_set_new(json, key, u64_list_to_json(indexes, count));
}

static int read_mask(const json_t *json, const char *key, uint64_t *ret) {
    uint64_t indexes[LAUNCH_MAX_ARGUMENTS];
    int count = field_u64_list(json, key, OPTIONAL, 0, LAUNCH_MAX_ARGUMENTS - 1,
                               LAUNCH_MAX_ARGUMENTS, indexes);
    for (int i = 0; i < count; i++)
        *ret |= UINT64_C(1) << indexes[i];
    return count;
}

json_t *variant_to_json(const Variant *variant) {
    json_t *json = json_pack("{ss ss sb sb so so so}", "kernel", variant->kernel, "code",
                             variant->code, "sameGrid", variant->same_grid, "ownLocal",
                             variant->own_local, "offset", u64_list_to_json(variant->offset, 3),
                             "global", u64_list_to_json(variant->global, 3), "local",
                             u64_list_to_json(variant->local, 3));
    json_object_set_new(json, "sameLocal", json_boolean(variant->same_local));
    json_object_set_new(json, "swapped", json_boolean(variant->swapped));
    set_mask(json, "sameArguments", variant->same_arguments);
    set_mask(json, "unaliased", variant->unaliased);
    return json;
}

int variant_from_json(const json_t *json, Variant *ret) {
    const char *refused = NULL, *kernel = "";
    *ret = (Variant){0};
    TRY(field_string(json, "refused", OPTIONAL, &refused));
    if (refused)
        return fail(ENOTSUP, "%s", refused);
    TRY(field_string(json, "kernel", REQUIRED, &kernel));
    if (strlen(kernel) >= sizeof ret->kernel)
        return fail(EINVAL, "the kernel's name is too long");
    snprintf(ret->kernel, sizeof ret->kernel, "%s", kernel);
    TRY(field_string(json, "code", REQUIRED, &ret->code));
    TRY(field_bool(json, "sameGrid", REQUIRED, &ret->same_grid));
    TRY(field_bool(json, "sameLocal", OPTIONAL, &ret->same_local));
    TRY(field_bool(json, "swapped", OPTIONAL, &ret->swapped));
    TRY(field_bool(json, "ownLocal", REQUIRED, &ret->own_local));
    TRY(field_u64_list(json, "offset", REQUIRED, 0, INT64_MAX, 3, ret->offset));
    TRY(field_u64_list(json, "global", REQUIRED, 0, INT64_MAX, 3, ret->global));
    TRY(field_u64_list(json, "local", REQUIRED, 0, INT32_MAX, 3, ret->local));
    TRY(read_mask(json, "sameArguments", &ret->same_arguments));
    TRY(read_mask(json, "unaliased", &ret->unaliased));
    return 0;
}

static bool arguments_agree(const LaunchArgument *a, const LaunchArgument *b) {
    if (a->kind != b->kind || a->size_bytes != b->size_bytes)
        return false;
    switch (a->kind) {
    case ARGUMENT_SCALAR:
        return memcmp(a->value, b->value, a->size_bytes) == 0;
    case ARGUMENT_SAMPLER:
        return a->sampler.normalized == b->sampler.normalized &&
               a->sampler.addressing == b->sampler.addressing &&
               a->sampler.filter == b->sampler.filter;
    case ARGUMENT_IMAGE:
        return a->image.type == b->image.type && a->image.channel_order == b->image.channel_order &&
               a->image.channel_type == b->image.channel_type &&
               memcmp(a->image.extent, b->image.extent, sizeof a->image.extent) == 0;
    default:
        return true;
    }
}

static bool grid_fits(const Variant *variant, const KernelLaunch *made_for,
                      const KernelLaunch *launch) {
    if (launch->dimensions != made_for->dimensions)
        return false;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (variant->same_grid && (launch->global[axis] != made_for->global[axis] ||
                                   launch->offset[axis] != made_for->offset[axis]))
            return false;
        if ((variant->same_local || (variant->same_grid && variant->own_local)) &&
            launch->local[axis] != made_for->local[axis])
            return false;
        if (!variant->same_grid && variant->local[axis] &&
            launch->global[axis] % variant->local[axis])
            return false;
    }
    return true;
}

bool variant_accepts(const Variant *variant, const KernelLaunch *made_for,
                     const KernelLaunch *launch) {
    if (launch->argument_count != made_for->argument_count || !grid_fits(variant, made_for, launch))
        return false;
    for (unsigned i = 0; i < launch->argument_count; i++) {
        if (variant->same_arguments >> i & 1 &&
            !arguments_agree(&made_for->arguments[i], &launch->arguments[i]))
            return false;
        if (variant->unaliased >> i & 1 && argument_is_memory(&launch->arguments[i]) &&
            kernel_launch_is_aliased(launch, i))
            return false;
    }
    return true;
}

VariantGrid variant_grid(const Variant *variant, const KernelLaunch *launch) {
    VariantGrid grid = {.dimensions = launch->dimensions};
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned own = variant->swapped && axis < 2 ? 1 - axis : axis;

        grid.offset[axis] = variant->same_grid ? variant->offset[axis] : launch->offset[own];
        grid.global[axis] = variant->same_grid ? variant->global[axis] : launch->global[own];
        grid.local[axis] = variant->own_local ? launch->local[own] : variant->local[axis];
    }
    return grid;
}
