/* Puts a search's candidates, as plans, before its Meter. */
#pragma once

#include "tuner/search/search.h"

/* The search must not move afterwards. */
Timing search_timing(Search *search);

/* Has the untried ones among these compiled. */
int search_prepare(const Search *search, const CandidateList *list, bool guess);

/* Takes the right answer from `first` and makes it the reference. `second` has to repeat it. */
int search_set_reference(Search *search, Candidate *first, Candidate *second);

/* Checks those that are timed and not yet confirmed on the further data sets. Returns how many of
 * them that dismisses. */
int search_confirm(Search *search, Candidate *const *candidates, size_t n);

/* Sets the search's traffic and ceiling. */
int search_measure_ceiling(Search *search);
