/* What the rewriter found in a kernel at one launch. Plain data. */
#pragma once

#include "schema/ordinary/recipe.h"

#define REASON_SIZE 240
#define ARGUMENT_NAME_SIZE 48
#define MAX_ROW_LENGTHS 4

typedef enum {
    REWRITE_WORK_GROUP,
    REWRITE_FACTS,
    REWRITE_BLOCK,
    REWRITE_PITCH, /* and transposition */
    REWRITE_PLANAR,
    REWRITE_STORAGE,
    REWRITE_STEP_COUNT
} RewriteStep;
extern const Names rewrite_step_names;

typedef struct {
    bool allowed;
    char reason[REASON_SIZE]; /* if not: "`a` escapes at line 41" */
} Permission;

#define STRIDE_UNKNOWN INT64_MIN

typedef struct {
    char name[ARGUMENT_NAME_SIZE];
    bool integer; /* a scalar that may be one of a recipe's `constants` */

    /* The rest is for buffers and images. Where the array is not traced, flags assume the worst. */
    bool read, written;
    bool steers;        /* its values reach an address, a branch around one, a loop or a divisor */
    Permission traced;  /* every access is known */
    Permission layout;  /* it may be pitched or transposed */
    Permission storage; /* an image may take LAYOUT_BUFFER, or a buffer LAYOUT_IMAGE */
    unsigned element_bytes; /* of the type pointed to, or a pixel */
    bool floating;          /* its numbers are floating-point, of `unit_bytes` each */
    unsigned unit_bytes;    /* the widest number that is accessed: the natural unit of a layout */
    unsigned access_bytes;  /* the widest access, vectors included */
    unsigned record_bytes;  /* a struct or a pixel of interleaved channels, for planes; or 0 */
    unsigned row_count;
    uint64_t row_bytes[MAX_ROW_LENGTHS]; /* row lengths that its indexes suggest, likeliest first */
    /* Of its most deeply nested access: from a work-item to the next along each of the
     * application's axes, and from one turn of the innermost loop to the next. */
    int64_t stride_bytes[3], loop_stride_bytes;
} ArgumentAnalysis;

typedef struct {
    Permission
        steps[REWRITE_STEP_COUNT]; /* for the last three: allowed for at least one argument */
    Permission restricted;         /* the half of the facts step that has a condition */
    bool barriers, atomics, prints, local_memory;
    bool loops; /* a loop that a block's items can run in lockstep */
    /* The block step is denied, but for blocks that keep each work-group whole: block times the new
     * local size is the application's. Unrolled, or in lockstep with a new local size of one. */
    bool whole_groups;
    unsigned argument_count;
    ArgumentAnalysis arguments[LAUNCH_MAX_ARGUMENTS];
} KernelAnalysis;

json_t *kernel_analysis_to_json(const KernelAnalysis *analysis);
int kernel_analysis_from_json(const json_t *json, KernelAnalysis *ret);
