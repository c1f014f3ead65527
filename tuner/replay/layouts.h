/* The layouts worth trying, from how a kernel walks each array. */
#pragma once

#include "tuner/replay/kernel_meter.h"

#define MAX_LAYOUT_IDEAS 6

typedef struct {
    unsigned count;
    MemoryLayout at[MAX_LAYOUT_IDEAS]; /* the likeliest first */
} LayoutIdeas;

/* For an argument and those tied to it. There are none for any but the first of them. */
LayoutIdeas layouts_propose(const KernelFacts *facts, unsigned argument);

/* Whether the argument and those tied to it can all take the layout. */
bool layout_is_allowed(const KernelFacts *facts, unsigned argument, const MemoryLayout *layout);

/* Sets it for the argument and those tied to it. */
void layout_set(const KernelFacts *facts, unsigned argument, const MemoryLayout *layout,
                OrdinaryRecipe *recipe);

bool layouts_equal(const OrdinaryRecipe *a, const OrdinaryRecipe *b);
