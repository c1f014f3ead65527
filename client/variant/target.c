#include "client/variant/target.h"

#include "client/library/opencl/binaries.h"

int variant_target_new(cl_context context, cl_device_id device, const char *model,
                       const char *driver, VariantTarget **ret) {
    CLEANUP(free) VariantTarget *target = malloc(sizeof *target);

    if (!target)
        return fail_memory();
    *target = (VariantTarget){.context = context,
                              .device = device,
                              .key = binaries_key(model, driver),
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

int target_compile(const VariantTarget *target, const char *source, const char *options,
                   cl_program *ret) {
    if (!target->context)
        return fail(ENODEV, "nothing is cached for this driver; tune the program again");
    return program_build_cached(target->context, target->device, target->key, source, options, ret);
}
