/* What a kernel's code depends on, and how much local memory it then needs. */
#pragma once

#include "schema/plan/plan.h"

/* How a kernel is handed an array. */
typedef enum {
    MEMORY_BUFFER,
    MEMORY_IMAGE,  /* a 2D image */
    MEMORY_FOLDED, /* a 1D array in a 2D image */
    MEMORY_LINEAR, /* a 1D image */
} Memory;

const char *memory_name(Memory memory);

/* An array that the kernel does not use has its format here, and is otherwise plain. */
typedef struct {
    ElementType type;
    unsigned channels, rank;
    Memory memory;
    Order order;
    unsigned follows; /* it has a block for every point of the domain, so vectors line up with it */
    unsigned packed, read_write;
} ArrayCode;

/* All that one kernel's code takes from a plan; sizes, strides and work-groups are arguments.
 * Within one workload, equal values share a compiled kernel. There is no padding, so bytes can be
 * hashed. */
typedef struct {
    unsigned kernel;
    unsigned width, loop, wide, axes, tiled;
    Order tile_order;
    ArrayCode arrays[MAX_ARRAYS];
} KernelCode;

KernelCode plan_kernel_code(const Plan *plan, unsigned kernel);
bool kernel_code_equal(const KernelCode *a, const KernelCode *b);

/* The same as "-DNAME=value ..." options for the macro header. The caller frees the string. NULL if
 * out of memory. */
char *plan_build_options(const Plan *plan, unsigned kernel);

/* Whether coordinates and offsets need 64 bits. */
bool plan_needs_wide_index(const Plan *plan);

/* Whether a kernel is handed the array's buffer rather than its image. */
bool parameter_uses_buffer(const Parameter *parameter, const ArrayRecipe *recipe);

typedef struct {
    uint64_t pitch_elements, plane_elements, size_bytes;
} TileSize;

TileSize plan_tile_size(const Plan *plan, unsigned kernel);

/* Local memory for the kernel's tile or sums. */
uint64_t plan_local_bytes(const Plan *plan, unsigned kernel);

/* The points at which the kernel's body runs. */
Shape plan_domain(const Plan *plan, unsigned kernel);
