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

/* The `run_axis` of an array in which no two pixels are known to lie side by side. */
#define NO_RUNS MAX_RANK

/* An array that the kernel does not use has only its format here. */
typedef struct {
    ElementType type;
    unsigned channels, rank;
    Memory memory;
    Order order;
    unsigned follows; /* it has a block for every point of the domain, so vectors line up with it */
    unsigned packed, read_write;
    Texels texels;

    /* What of its index map does not depend on its size: */
    unsigned group, step; /* channels that lie side by side, and elements from pixel to pixel */
    unsigned run_axis;    /* along which that holds */
    unsigned tile[2];
    unsigned alignment;         /* of every pixel, in bytes, up to 16 */
    unsigned foreign;           /* it starts at an offset */
    unsigned margins[MAX_RANK]; /* with a periodic border: less than each extent */
} ArrayCode;

/* All that one kernel's code takes from a plan; sizes, strides and work-groups are arguments.
 * Within one workload, equal values share a compiled kernel. There is no padding, so bytes can be
 * hashed. */
typedef struct {
    unsigned kernel;
    unsigned block[3]; /* pixels for each work-item or turn of a loop: the width, rows and slices */
    unsigned loop, wide, axes, tiled, region;
    Order tile_order;
    unsigned prefetch, split, relay, copies;
    unsigned reversible;    /* an argument says in which direction the grid runs */
    unsigned share, shares; /* each pixel takes so many work-items, which do `share` channels */
    unsigned share_axis;    /* of the grid: x if their channels lie side by side, else z */
    Unpack unpack;
    ElementType state_type; /* with a split, a state is so many of these */
    unsigned state_parts;
    ArrayCode arrays[MAX_ARRAYS];
} KernelCode;

static inline bool array_code_has_more_strides(const ArrayCode *code) {
    return code->foreign || code->tile[AXIS_X] || code->run_axis != AXIS_X;
}

static inline bool kernel_code_has_scratch(const KernelCode *code, const Kernel *kernel) {
    return code->tiled || kernel->form == FORM_SUM ||
           (code->split > 1 && !(code->relay && kernel->form == FORM_COLUMN));
}

KernelCode plan_kernel_code(const Plan *plan, unsigned kernel);
bool kernel_code_equal(const KernelCode *a, const KernelCode *b);

/* The same as "-DNAME=value ..." options for the macro header, which are empty if that cannot run
 * the workload or its layouts. The caller frees the string. NULL if out of memory. */
char *plan_build_options(const Plan *plan, unsigned kernel);

/* Whether work-items may add up parts of that kernel's walks at once, without changing its result.
 */
bool plan_may_split(const Plan *plan, const Kernel *kernel);

/* How many channels of each pixel could go to different work-items, or 1. */
unsigned plan_shared_channels(const Plan *plan, const Kernel *kernel);

/* Whether the order of its work-groups is free, and each visits one block for each work-item. */
bool kernel_may_run_backwards(const Kernel *kernel, const KernelRecipe *recipe);

/* Whether the kernel reads an array of 8-bit elements. */
bool plan_reads_bytes(const Plan *plan, unsigned kernel);

/* The recipe's work-group, times its split. */
void plan_work_group(const Plan *plan, unsigned kernel, uint64_t ret[3]);

/* Whether a kernel is handed the array's buffer rather than its image. */
bool parameter_uses_buffer(const Parameter *parameter, const ArrayRecipe *recipe);

typedef struct {
    uint64_t pitch_elements, plane_elements, size_bytes;
} TileSize;

TileSize plan_tile_size(const Plan *plan, unsigned kernel);

/* Local memory for the kernel's tile, totals or split. */
uint64_t plan_local_bytes(const Plan *plan, unsigned kernel);

/* The points at which the kernel's body runs. */
Shape plan_domain(const Plan *plan, unsigned kernel);
