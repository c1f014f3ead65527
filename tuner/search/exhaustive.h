/* Tries combinations of settings, whatever their promise. */
#pragma once

#include "tuner/search/sweeps.h"

/* Visits every combination of these settings, with all parts moving together. */
typedef int RecipeVisitor(Search *search, const Recipe *recipe);
int search_cross(Search *search, unsigned settings, RecipeVisitor *visit);

int search_exhaust(Search *search);
