/* Compiles a workload's kernels, in as many recipes as asked, as one program. */
#pragma once

#include "client/library/opencl/opencl.h"
#include "schema/plan/plan.h"

/* One kernel of a plan. Two with the same kernel and plan_build_options() are interchangeable. */
typedef struct {
    const Plan *plan;
    unsigned kernel;
} Variant;

/* All variants are of one workload. `file` names its source in the compiler's log. The caller
 * releases the n kernels. One variant that does not compile fails them all, with -ENOEXEC. */
int variants_build(cl_command_queue queue, const Variant *variants, size_t n, const char *file,
                   cl_kernel *ret_kernels);

/* The same through a stand-in for program_compile, or with NULL through that itself. */
typedef int CompileFunction(void *userdata, cl_command_queue queue, const char *source,
                            const char *options, cl_program *ret);
int variants_build_with(CompileFunction *compile, void *userdata, cl_command_queue queue,
                        const Variant *variants, size_t n, const char *file,
                        cl_kernel *ret_kernels);
