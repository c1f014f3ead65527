/* One launch of an ordinary kernel, without the contents of its memory. Plain data: start from
 * zeroes, and copy by assignment. Numbers that OpenCL names (CL_RGBA, ...) keep OpenCL's values. */
#pragma once

#include "schema/base/fields.h"

/* A kernel with more arguments, or a larger one passed by value, is left alone. */
#define LAUNCH_MAX_ARGUMENTS 64
#define LAUNCH_MAX_SCALAR_BYTES 128

typedef enum {
    ARGUMENT_SCALAR, /* anything passed by value: a number, a vector or a struct */
    ARGUMENT_LOCAL,
    ARGUMENT_SAMPLER,
    ARGUMENT_BUFFER, /* global or constant */
    ARGUMENT_IMAGE,
    ARGUMENT_NULL, /* a pointer that was given no buffer */
    ARGUMENT_KIND_COUNT
} ArgumentKind;

typedef struct {
    uint32_t type;                        /* CL_MEM_OBJECT_IMAGE2D, ... */
    uint32_t channel_order, channel_type; /* cl_image_format */
    uint32_t pixel_bytes;
    /* In pixels, as clEnqueueReadImage's region: layers follow the last axis, and the rest are 1.
     */
    uint64_t extent[3];
} ImageDescription;

typedef struct {
    bool normalized;
    uint32_t addressing, filter; /* CL_ADDRESS_..., CL_FILTER_... */
} SamplerDescription;

typedef struct {
    ArgumentKind kind;
    uint64_t size_bytes; /* of a scalar, local memory, a buffer, or an image's pixels unpadded */
    /* Buffers and images. The first argument that holds this same object: its own index if none
     * comes before it. */
    unsigned same_as;
    /* Buffers and images. It may share bytes with a different object of this launch, through
     * sub-buffers, host pointers or an image over a buffer. */
    bool overlaps;
    bool varies; /* scalars: other launches of the case had other values */
    union {
        unsigned char value[LAUNCH_MAX_SCALAR_BYTES];
        SamplerDescription sampler;
        ImageDescription image;
    };
} LaunchArgument;

typedef struct {
    unsigned dimensions; /* 1 to 3. Past them, offset is 0, global is 1, and local is 1 or 0. */
    uint64_t offset[3], global[3];
    uint64_t local[3]; /* all 0 if the application left the choice to the driver */
    unsigned argument_count;
    LaunchArgument arguments[LAUNCH_MAX_ARGUMENTS]; /* those past the count are never read */
} KernelLaunch;

static inline bool argument_is_memory(const LaunchArgument *argument) {
    return argument->kind == ARGUMENT_BUFFER || argument->kind == ARGUMENT_IMAGE;
}

/* Sets the grid from clEnqueueNDRangeKernel's arguments. `offset` and `local` may be NULL. */
void kernel_launch_set_grid(KernelLaunch *launch, unsigned dimensions, const size_t *offset,
                            const size_t *global, const size_t *local);

/* Whether this memory argument shares bytes, or may, with any other argument. */
bool kernel_launch_is_aliased(const KernelLaunch *launch, unsigned argument);

/* Covers all but the values of scalars. Launches of one kernel with one shape key make a case. */
uint64_t kernel_launch_shape_key(const KernelLaunch *launch);

/* Covers the shape and the scalars that did not vary. One result is stored for each program key,
 * kernel name and case key. */
uint64_t kernel_launch_case_key(const KernelLaunch *launch);

/* Varlink type KernelLaunch. The reader checks every field. */
json_t *kernel_launch_to_json(const KernelLaunch *launch);
int kernel_launch_from_json(const json_t *json, KernelLaunch *ret);

/* The same, with the value of scalar i only if bit i of `kept` is set. The rest read as zeroes. */
json_t *kernel_launch_shape_to_json(const KernelLaunch *launch, uint64_t kept);
