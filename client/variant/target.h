/* What the files of this folder share. */
#pragma once

#include "client/variant/variant.h"

#include <pthread.h>

#define MAX_CONVERTERS 8

struct VariantTarget {
    cl_context context;
    cl_device_id device;
    uint64_t key; /* of the model and the driver, for the cache */

    pthread_mutex_t lock; /* of what follows, and of the converters' arguments */
    cl_program conversions;
    struct {
        const char *name;
        cl_kernel kernel;
    } converters[MAX_CONVERTERS];
};

/* Builds source text, or loads the binary that the cache holds for it. */
int target_compile(const VariantTarget *target, const char *source, const char *options,
                   cl_program *ret);

/* Makes sure that converting this layout needs no compiler later. */
int shadow_prepare(VariantTarget *target, const MemoryLayout *layout);
