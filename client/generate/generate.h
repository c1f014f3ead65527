/* Prints a workload's kernels as plain OpenCL C 1.2, for the layouts and launches of a plan.
 *
 * A program has three parts: functions that read and write each array, the user's source with each
 * kernel's body as an inline function, and the kernels that walk the domain and call the bodies. */
#pragma once

#include "schema/plan/options.h"

/* Results record it. Raise it when a recipe's code changes enough to need verifying again. */
#define GENERATOR_VERSION 1

/* One kernel of a plan. Two with the same plan_kernel_code() are interchangeable. */
typedef struct {
    const Plan *plan;
    unsigned kernel;
} KernelVariant;

/* Such a variant needs OpenCL C 2.0 or later. */
bool variant_reads_and_writes_images(const KernelVariant *variant);

/* One program for variants of one workload that agree in `wide`. The caller frees it. */
int generate_program(const KernelVariant *variants, size_t n, char **ret);

/* What that program calls variant number `number`. */
#define KERNEL_NAME_SIZE (NAME_SIZE + 32)
const char *generated_kernel_name(const KernelVariant *variant, size_t number,
                                  char ret[KERNEL_NAME_SIZE]);

/* Every kernel of the plan under its own name, after a comment on how to launch it. */
int generate_standalone(const Plan *plan, char **ret);
