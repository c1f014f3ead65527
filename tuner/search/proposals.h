/* Proposes candidates that need compiling: where to start, and where to go from a good one. */
#pragma once

#include "tuner/search/candidates.h"

/* Plain in two work-groups, where there are two. Fails if plain cannot be run. */
int moves_plain(Trials *trials, Trial **ret_first, Trial **ret_second);

/* A likely candidate for each order, storage and handoff, and for a tile. */
void moves_seed(Trials *trials, TrialList *list);

/* The next width up and down. */
void moves_width(Trials *trials, const Trial *from, TrialList *list);

/* The other lanes and tiles, and for one array or kernel alone whatever did well for them all. */
void moves_refine(Trials *trials, const Trial *from, TrialList *list);

/* The best guess at a candidate whose first input has this layout, or NULL. */
Trial *moves_to_layout(Trials *trials, const ArrayRecipe *layout);
