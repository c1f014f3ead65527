/* The work-groups and blocks worth trying. */
#pragma once

#include "tuner/replay/kernel_meter.h"

typedef struct {
    size_t count;
    OrdinaryRecipe at[MAX_LISTED];
} RecipeList;

/* Bends the recipe to what the kernel, its grid and the device allow. False if nothing fits. */
bool recipe_fit(const KernelFacts *facts, OrdinaryRecipe *recipe);

/* Fits it first. Passes over repeats, and whatever there is no room for. */
void recipes_add(RecipeList *list, const KernelFacts *facts, const OrdinaryRecipe *recipe);

/* Adds `base` in up to `most` shapes, the likeliest first. */
void shapes_propose(const KernelFacts *facts, const OrdinaryRecipe *base, size_t most,
                    RecipeList *list);

/* Adds the shapes that are one change away from the recipe's. */
void shapes_near(const KernelFacts *facts, const OrdinaryRecipe *recipe, RecipeList *list);

/* A work-group that usually suits the device, and nothing else. */
OrdinaryRecipe shape_usual_group(const KernelFacts *facts);
