/* Compiled programs in the user's cache, so that a second start compiles nothing. A cache that is
 * missing, full or corrupt only costs a compile. */
#pragma once

#include "client/library/opencl/opencl.h"

/* Binaries are kept apart by a Device's model and driver. */
uint64_t binaries_key(const char *model, const char *driver);

/* program_build() through the cache. The source must include no file. */
int program_build_cached(cl_context context, cl_device_id device, uint64_t key, const char *source,
                         const char *options, cl_program *ret);
