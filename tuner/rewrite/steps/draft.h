/* A kernel on its way to becoming a variant. Each step changes it in one way, and notes what it has
 * then taken for granted. Beside each step is its condition, which the analysis reports. */
#pragma once

#include "schema/ordinary/variant.h"
#include "tuner/rewrite/passes/lanes.h"
#include "tuner/rewrite/passes/passes.h"
#include "tuner/rewrite/steps/texel.h"
#include "tuner/rewrite/values/interior.h"

/* With helpers inlined, and buffers traced where they can be. */
typedef struct {
    Kernel kernel;
    const KernelLaunch *launch; /* or NULL */
    KernelAnalysis analysis;
} Subject;

typedef struct {
    const KernelLaunch *launch;
    const KernelAnalysis *analysis;
    const OrdinaryRecipe *recipe;
    Kernel kernel; /* a copy */
    Variant variant;
    /* Once the grid is fixed: the application's global ids, by the axes of the new launch. The body
     * uses them, and nothing declares them until the block step. */
    Variable *ids[3];
    Node *preamble; /* declarations that all of a block's items share */
} Draft;

/* analyse.c. `subject` has its kernel, as parsed, and its launch. */
void subject_analyse(Subject *subject);
/* walks.c: strides, row lengths and loops. */
void walks_analyse(Subject *subject);

/* variant.c */
Draft *draft_new(const Subject *subject, const OrdinaryRecipe *recipe);
Variant variant_make(const Subject *subject, const OrdinaryRecipe *recipe, const char *name);
/* comment.c: how to launch it, for an author who adopts it. */
const char *draft_comment(const Draft *draft);

/* group.c */
Permission group_permission(const Subject *subject);
bool may_take_whole_groups(const Subject *subject);
/* The work-items' order and groups change. */
void group_release(Draft *draft);
/* For a released group: the first two axes of any grid, and of its local size, change places. */
void grid_swap(Draft *draft);
/* Sets `ids`, and turns questions about the grid and about images into constants. */
void grid_fix(Draft *draft);
/* Once it is fixed: the local or the group's id, which the preamble then declares. */
Variable *member_id(Draft *draft, bool local, unsigned axis);
Node *grid_query(const char *name, unsigned axis);

/* facts.c */
bool may_be_constant(const Type *type);
Permission restrict_permission(const Subject *subject);
void constants_apply(Draft *draft);
void restrict_apply(Draft *draft);

/* block.c. Also for a block of one: it declares the ids, and sets the new grid. */
void block_apply(Draft *draft);
Simplifier block_simplifier(const OrdinaryRecipe *recipe);

/* whole_group.c: in place of block_apply(). */
bool recipe_takes_whole_groups(const OrdinaryRecipe *recipe, const Subject *subject);
void whole_group_apply(Draft *draft);

/* layout.c: pitch, transposition, planes, and buffers as images. The first goes before the body is
 * simplified, and the second is the simplifier's on_access, with the draft as its context. */
Permission layout_permission(const Subject *subject, unsigned argument);
void layouts_prepare(Draft *draft);
Node *layout_access(const Simplifier *simplifier, Node *access, const Form *offset);
void layouts_finish(Draft *draft);

/* storage.c: images as buffers. */
Permission storage_permission(const Subject *subject, unsigned argument);
void storage_apply(Draft *draft);
Permission image_trace(const Node *body, const Variable *image);

static inline uint64_t bit(unsigned index) {
    return UINT64_C(1) << index;
}
