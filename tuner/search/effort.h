/* How long a search may go on. */
#pragma once

#include "tuner/search/search.h"

typedef struct {
    uint64_t allowance_ns;
    double stretch; /* where the start was slow, the allowance is this many times as long as it */
    unsigned refinements, polish_passes;
} SearchEffort;

const SearchEffort *search_effort(const Search *search);

/* Since the request began, without waits for a busy device. The next two count from there too. */
uint64_t search_elapsed_ns(const Search *search);

/* The search's share of the caller's budget. */
uint64_t search_budget_ns(const Search *search);

/* What the effort allows, within that. */
uint64_t search_allowance_ns(const Search *search);
bool search_has_time(const Search *search);

/* Whether the driver compiles this candidate again for each work-group. A loop has only one. */
bool groups_are_costly(const Search *search, const Candidate *candidate);
