/* The work-group shapes worth trying. */
#pragma once

#include "schema/plan/plan.h"

#define GROUP_SHAPES 24
#define GROUP_TALL 4   /* for unrolled lanes */
#define GROUP_SQUARE 2 /* a shape that is near square on every kind of device */

/* Shape number `rank`, the likeliest first, fitted to the kernel's form, its domain and the device.
 * `recipe` gives the width and gets the shape. False past the end of this kind of device's list. */
bool group_choose(const Plan *plan, unsigned kernel, const Device *device, unsigned rank,
                  KernelRecipe *recipe);

/* How many doublings and halvings lie between two recipes' work-groups. */
unsigned groups_distance(const Recipe *a, const Recipe *b);
