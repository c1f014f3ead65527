/* The choices that only row and column kernels have, for the table in kernel_settings.c. */
#pragma once

#include "tuner/search/setting_rows.h"

#define MOST_PREFETCH 64
#define PREFETCH_VALUES 6
#define SPLIT_VALUES 7

bool set_prefetch(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe);
bool set_split(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe);

/* The work-items that share a walk multiply the work-group, so the rest of it shrinks. */
void group_make_room(const Space *space, KernelRecipe *recipe);
