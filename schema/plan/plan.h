/* A workload, a problem and a recipe that are known to go together. */
#pragma once

#include "schema/model/device.h"
#include "schema/model/layout.h"
#include "schema/workload/workload.h"

/* The part of a kernel's domain that a launch visits. */
typedef struct {
    bool used;
    uint64_t origin[MAX_RANK], extent[MAX_RANK];
} LaunchRegion;

typedef struct {
    const Workload *workload; /* borrowed */
    Recipe recipe;
    Layout layouts[MAX_ARRAYS];
    LaunchRegion region; /* only a launch of one kernel sets it */
} Plan;

/* Fails, with a reason fit to show, if the recipe has no meaning for this workload and format. */
int plan_make(const Workload *workload, const Format *format, const Recipe *recipe, Plan *ret);

/* The part of those rules that is about one kernel, for a plan with other layouts or a region. */
int plan_check_kernel(const Plan *plan, unsigned kernel);

/* Fail, naming the limit or constraint, unless the device can run it or the caller accepts it.
 * Constraints bind every array but totals and pinned ones; an order binds only where it has a
 * meaning. Arrays that the workload ties together must have one layout, unless they are pinned. */
int layout_fits(const Layout *layout, const Limits *limits);
int plan_fits(const Plan *plan, const Limits *limits);
int plan_accepted(const Plan *plan, const Constraints *accept);

/* Fails unless the caller's features and pins show that it can run it. */
int plan_runs_with(const Plan *plan, const Problem *problem);

/* Why the device cannot run lanes in a loop, or NULL. */
const char *device_refuses_loops(const Device *device);

/* Plain, with a work-group that is a guess. `device` may be NULL here and below. */
int plan_plain(const Workload *workload, const Format *format, const Device *device, Plan *ret);

/* The rule of thumb, within the constraints. Fails only if nothing accepted can work. */
int plan_default(const Workload *workload, const Problem *problem, const Device *device, Plan *ret);

/* Whether the kernel has some, and any device's local memory holds a copy of them. */
bool accumulators_are_small(const Workload *workload, const Kernel *kernel, const Format *formats);

/* Halves the tile's steps, or else the work-group unless that is fixed. False if nothing is left.
 */
bool kernel_recipe_halve(const Kernel *kernel, KernelRecipe *recipe);

/* Has each array of one channel report an order that the caller accepts. */
void plan_echo_orders(Plan *plan, const Constraints *accept);

/* `recipe` exactly as it is, if it has a meaning, is accepted and fits. */
int plan_take(const Workload *workload, const Problem *problem, const Device *device,
              const Recipe *recipe, Plan *ret);

/* `recipe`, measured elsewhere, at this problem: as it is, or else with less padding. */
int plan_adapt(const Workload *workload, const Problem *problem, const Device *device,
               const Recipe *recipe, Plan *ret);

/* `recipe` with the first input, and the arrays tied to it, in another stage's `layout`. */
int plan_graft(const Workload *workload, const Problem *problem, const Device *device,
               const Recipe *recipe, const ArrayRecipe *layout, Plan *ret);

/* Varlink type Answer, but for `source` and what was measured. */
json_t *plan_to_json(const Plan *plan);

/* The same without its braces, and without what `omit` names. */
enum {
    OMIT_FIRST = 1 << 0,   /* layout and buildOptions, which a StageAnswer lacks */
    OMIT_DERIVED = 1 << 1, /* arrays, kernels and buildOptions stay empty */
};
void plan_print_fields(Text *text, const Plan *plan, unsigned omit);
