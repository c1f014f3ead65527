#include "client/library/opencl/binaries.h"

#include "schema/recording/cache.h"

#define MOST_CACHED_BYTES (1 << 30)
#define MOST_CACHED_PROGRAMS 4096 /* so that looking through them costs far less than a compile */

uint64_t binaries_key(const char *model, const char *driver) {
    return hash_text(hash_text(HASH_START, model), driver);
}

static int binary_load(cl_context context, cl_device_id device, uint64_t key, const char *options,
                       cl_program *ret) {
    const char *doing = "loading a compiled program";
    CLEANUP(free) char *binary = NULL;
    cl_int status;
    size_t size;

    TRY(cache_load("binaries", key, &binary, &size));
    CLEANUP(clReleaseProgram)
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &size,
                                  &(const unsigned char *){(unsigned char *)binary}, NULL, &status);
    TRY(opencl_check(status, doing));
    TRY(opencl_check(clBuildProgram(program, 1, &device, options, NULL, NULL), doing));
    *ret = TAKE(program);
    return 0;
}

/* A program has a binary for each device of its context, and only one of them is built. */
static int binary_store(cl_program program, uint64_t key) {
    const char *doing = "reading a compiled program";
    size_t bytes, built = 0;

    TRY(opencl_check(clGetProgramInfo(program, CL_PROGRAM_DEVICES, 0, NULL, &bytes), doing));
    size_t count = bytes / sizeof(cl_device_id);
    CLEANUP(free) size_t *sizes = calloc(count + 1, sizeof *sizes);
    CLEANUP(free) char **binaries = calloc(count + 1, sizeof *binaries);
    if (!sizes || !binaries)
        return fail_memory();
    TRY(opencl_check(
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL),
        doing));
    while (built < count && sizes[built] == 0)
        built++;
    for (size_t i = built + 1; i < count; i++)
        if (sizes[i] > 0)
            return fail(EIO, "the driver gives binaries for devices that it did not build for");
    if (built == count)
        return fail(EIO, "the driver gives no binary");

    CLEANUP(free) char *binary = binaries[built] = malloc(sizes[built]);
    if (!binary)
        return fail_memory();
    TRY(opencl_check(
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL),
        doing));
    TRY(cache_store("binaries", key, binary, sizes[built]));
    cache_trim("binaries", MOST_CACHED_BYTES, MOST_CACHED_PROGRAMS);
    return 0;
}

int program_build_cached(cl_context context, cl_device_id device, uint64_t key, const char *source,
                         const char *options, cl_program *ret) {
    key = hash_text(hash_text(key, options), source);
    if (binary_load(context, device, key, options, ret) == 0)
        return 0;
    TRY(program_build(context, device, source, options, ret));
    binary_store(*ret, key); /* without it, the next run only compiles again */
    return 0;
}
