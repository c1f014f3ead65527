#include "client/variant/target.h"

#include "client/library/opencl/compile_log.h"
#include "schema/recording/cache.h"

int variant_target_new(cl_context context, cl_device_id device, const char *model,
                       const char *driver, VariantTarget **ret) {
    CLEANUP(free) VariantTarget *target = malloc(sizeof *target);

    if (!target)
        return fail_memory();
    *target = (VariantTarget){.context = context,
                              .device = device,
                              .key = hash_text(hash_text(HASH_START, model), driver),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    if (context)
        TRY(opencl_check(clRetainContext(context), "retaining a context"));
    *ret = TAKE(target);
    return 0;
}

void variant_target_free(VariantTarget *target) {
    if (!target)
        return;
    for (size_t i = 0; i < MAX_CONVERTERS && target->converters[i].kernel; i++)
        clReleaseKernel(target->converters[i].kernel);
    if (target->conversions)
        clReleaseProgram(target->conversions);
    if (target->context)
        clReleaseContext(target->context);
    free(target);
}

static int binary_load(const VariantTarget *target, uint64_t key, const char *options,
                       cl_program *ret) {
    const char *doing = "loading a compiled program";
    CLEANUP(free) char *binary = NULL;
    cl_int status;
    size_t size;

    TRY(cache_load("binaries", key, &binary, &size));
    CLEANUP(clReleaseProgram)
    cl_program program =
        clCreateProgramWithBinary(target->context, 1, &target->device, &size,
                                  &(const unsigned char *){(unsigned char *)binary}, NULL, &status);
    TRY(opencl_check(status, doing));
    TRY(opencl_check(clBuildProgram(program, 1, &target->device, options, NULL, NULL), doing));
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
    return cache_store("binaries", key, binary, sizes[built]);
}

static int fail_with_log(cl_program program, cl_device_id device, const char *source) {
    char log[8192] = "";

    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    CLEANUP(free) char *errors = compile_log_condense(log, source);
    return fail(ENOEXEC, "it does not compile: %s", errors ? errors : log);
}

int target_compile(const VariantTarget *target, const char *source, const char *options,
                   cl_program *ret) {
    uint64_t key = hash_text(hash_text(target->key, options), source);
    cl_int status;

    if (!target->context)
        return fail(ENODEV, "nothing is cached for this driver; tune the program again");
    if (binary_load(target, key, options, ret) == 0)
        return 0;

    CLEANUP(clReleaseProgram)
    cl_program program = clCreateProgramWithSource(target->context, 1, &source, NULL, &status);
    TRY(opencl_check(status, "creating a program"));
    status = clBuildProgram(program, 1, &target->device, options, NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        return fail_with_log(program, target->device, source);
    TRY(opencl_check(status, "building a program"));
    binary_store(program, key); /* without it, the next run only compiles again */
    *ret = TAKE(program);
    return 0;
}
