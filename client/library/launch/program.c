#include "client/library/launch/program.h"

#include <string.h>

/* Variants can share a program if they agree in this. */
enum { NEEDS_READ_WRITE = 1, NEEDS_WIDE_INDEX = 2, PROGRAM_KINDS = 4 };

static unsigned program_kind(const KernelVariant *variant) {
    return (variant_reads_and_writes_images(variant) ? NEEDS_READ_WRITE : 0) |
           (plan_kernel_code(variant->plan, variant->kernel).wide ? NEEDS_WIDE_INDEX : 0);
}

static int language_option(cl_command_queue queue, const char **ret) {
    Device device;

    TRY(queue_describe(queue, &device));
    *ret = device.limits.language_version >= 300 ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
    return 0;
}

static int kernel_create(cl_program program, const KernelVariant *variant, size_t number,
                         cl_kernel *ret) {
    const Workload *workload = variant->plan->workload;
    const Kernel *declared = &workload->kernels[variant->kernel];
    char name[KERNEL_NAME_SIZE];
    cl_int status;

    *ret = clCreateKernel(program, generated_kernel_name(variant, number, name), &status);
    if (status != CL_INVALID_KERNEL_NAME)
        return opencl_check(status, "creating a kernel");
    const Place place = workload_place(workload, declared->begin);
    return fail(ENOEXEC,
                "%s:%u: kernel %s was not compiled; no #if may leave a kernel out, so delete it "
                "or make it a comment",
                place.file, place.line, declared->name);
}

static int kind_build(CompileFunction *compile, void *userdata, cl_command_queue queue,
                      const KernelVariant *variants, size_t n, unsigned kind, cl_kernel *kernels) {
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    CLEANUP(free) KernelVariant *chosen = calloc(n, sizeof *chosen);
    CLEANUP(free) char *text = NULL;
    const char *options = "";
    size_t count = 0;

    if (!chosen)
        return fail_memory();
    for (size_t i = 0; i < n; i++)
        if (program_kind(&variants[i]) == kind)
            chosen[count++] = variants[i];
    if (count == 0)
        return 0;
    if (kind & NEEDS_READ_WRITE)
        TRY(language_option(queue, &options));
    TRY(generate_program(chosen, count, &text));
    TRY(compile ? compile(userdata, queue, text, options, &program)
                : program_compile(queue, text, options, &program));
    for (size_t i = 0, number = 0; i < n; i++)
        if (program_kind(&variants[i]) == kind)
            TRY(kernel_create(program, &variants[i], number++, &kernels[i]));
    return 0;
}

int variants_build(cl_command_queue queue, const KernelVariant *variants, size_t n,
                   cl_kernel *ret_kernels) {
    return variants_build_with(NULL, NULL, queue, variants, n, ret_kernels);
}

int variants_build_with(CompileFunction *compile, void *userdata, cl_command_queue queue,
                        const KernelVariant *variants, size_t n, cl_kernel *ret_kernels) {
    int result = 0;

    memset(ret_kernels, 0, n * sizeof(cl_kernel));
    for (unsigned kind = 0; result == 0 && kind < PROGRAM_KINDS; kind++)
        result = kind_build(compile, userdata, queue, variants, n, kind, ret_kernels);
    for (size_t i = 0; result < 0 && i < n; i++)
        if (ret_kernels[i])
            clReleaseKernel(TAKE(ret_kernels[i]));
    return result;
}
