/* Proposes candidates that need compiling: where to start, and where to go from a good one. */
#pragma once

#include "tuner/search/candidates.h"

/* Plain in two work-groups, where there are two. Fails if plain cannot be run. */
int propose_plain(Candidates *candidates, Candidate **ret_first, Candidate **ret_second);

/* A likely candidate for each order, storage and handoff, and for a tile. */
void propose_seeds(Candidates *candidates, CandidateList *list);

/* The next width up and down. */
void propose_widths(Candidates *candidates, const Candidate *from, CandidateList *list);

/* The other lanes and tiles, and for one array or kernel alone whatever did well for them all. */
void propose_refinements(Candidates *candidates, const Candidate *from, CandidateList *list);

/* With one kernel as a candidate in the same layouts had it, which is compiled already. */
void propose_mixtures(Candidates *candidates, const Candidate *from, CandidateList *list);

/* The best guess at a candidate whose first input has this layout, or NULL. */
Candidate *propose_for_layout(Candidates *candidates, const ArrayRecipe *layout);

/* Blocks, prefetching and the other settings that only generated kernels have: the likeliest values
 * of each, and all values of those that `from` uses. */
void propose_extras(Candidates *candidates, const Candidate *from, CandidateList *list);
