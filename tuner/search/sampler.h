/* Puts a search's candidates, as plans, before its Meter. */
#pragma once

#include "tuner/search/search.h"

/* The search must not move afterwards. */
Timing search_timing(Search *search);

/* Has the untried ones among these compiled. */
int search_prepare(const Search *search, const CandidateList *list, bool guess);

/* Moves to position `from` the first prepared candidate from there on that is compiled. Returns 0
 * if `wait_ns` pass before one is. */
int search_await_compiled(const Search *search, CandidateList *list, size_t from, uint64_t wait_ns);

/* Takes the right answer from `first` and makes it the reference. `second` has to repeat it. */
int search_set_reference(Search *search, Candidate *first, Candidate *second);

/* Checks those that are timed and not yet confirmed on the further data sets. Returns how many of
 * them that dismisses. */
int search_confirm(Search *search, Candidate *const *candidates, size_t n);

/* Sets the search's traffic and ceiling. */
int search_measure_ceiling(Search *search);

/* A CPU's speed changes from one moment to the next. So its ceiling is timed in each round of the
 * winner's last race, by this function of a Search, and is the fastest of them all. */
bool search_ceiling_is_raced(const Search *search);
int search_lower_ceiling(void *search);
