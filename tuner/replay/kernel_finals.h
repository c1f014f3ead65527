/* Proves a search's winner and its fallbacks on all the data, and measures their gain afresh. */
#pragma once

#include "tuner/replay/kernel_search.h"

typedef struct {
    KernelCandidate *candidate;
    ResultTiming timing; /* from the race against plain */
} Finalist;

typedef struct {
    /* The winner, and then those that ask less of a launch. All are right; none need be fast. */
    Finalist at[KERNEL_MAX_OPTIONS];
    unsigned count;
    uint64_t kept; /* the scalars whose values they may depend on */
    uint64_t plain_ns;
} Finalists;

/* The winner has the layouts of `like`, unless all such candidates prove wrong. Fails as
 * kernel_search_run() does. */
int kernel_finals_run(KernelSearch *search, const OrdinaryRecipe *like, Finalists *ret);

/* The longest that it may take, by its interval, if plain takes what it did. */
double finalist_worst_ns(const Finalist *finalist);

/* Whether it surely saves enough to be worth a launch through the layer. */
bool finalist_pays(const Finalist *finalist, double conversion_ns);
