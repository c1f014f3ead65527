/* Compiles a workload's kernels, in as many recipes as asked, as one program. */
#pragma once

#include "client/generate/generate.h"
#include "client/library/opencl/opencl.h"

/* All variants are of one workload.  The caller
 * releases the n kernels. One variant that does not compile fails them all, with -ENOEXEC. */
int variants_build(cl_command_queue queue, const KernelVariant *variants, size_t n,
                   cl_kernel *ret_kernels);

/* The same through a stand-in for program_compile, or with NULL through that itself. */
typedef int CompileFunction(void *userdata, cl_command_queue queue, const char *source,
                            const char *options, cl_program *ret);
int variants_build_with(CompileFunction *compile, void *userdata, cl_command_queue queue,
                        const KernelVariant *variants, size_t n, cl_kernel *ret_kernels);
