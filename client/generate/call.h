/* How a generated kernel is launched: its grid and its arguments, for the sizes of a plan. */
#pragma once

#include "schema/plan/options.h"

typedef enum {
    CALL_INDEXES, /* a vector of int or long */
    CALL_LOCAL,
    CALL_BUFFER,
    CALL_IMAGE,
    CALL_SCALAR,
} CallArgumentKind;

typedef struct {
    CallArgumentKind kind;
    unsigned index; /* of the workload's array or scalar */
    size_t size;    /* as clSetKernelArg takes it */
    union {
        int32_t narrow[8];
        int64_t wide[8];
    } indexes;
} CallArgument;

typedef struct {
    size_t global[3], local[3];
    bool wide;
    unsigned n_arguments;
    CallArgument arguments[3 + 3 * MAX_ARRAYS + MAX_SCALARS];
} KernelCall;

void kernel_call_make(const Plan *plan, unsigned kernel, KernelCall *ret);
