/* Finds the fastest recipes for one case of an ordinary kernel. It reaches the device only through
 * a KernelMeter. */
#pragma once

#include "schema/ordinary/kernel_result.h"
#include "tuner/replay/sequence.h"
#include "tuner/replay/shapes.h"

#define KERNEL_MAX_CANDIDATES 256

/* Set the first group, and start the rest from zeroes. It must not move. */
typedef struct {
    KernelFacts facts;
    KernelMeter meter;
    const Recording *recording;
    size_t subject; /* its index among the recording's cases */
    Effort effort;
    bool accept_noisy;
    uint64_t allowance_ns; /* for trying candidates; the likeliest few are tried in any case */
    MemoryLayout wished[LAUNCH_MAX_ARGUMENTS]; /* by kernels that share the memory */

    Timing timing;
    uint64_t deadline_ns;
    unsigned read_formulas_wrong; /* bit i: formula i gave other bytes in this kernel */
    unsigned data_set;            /* that the search ran on */
    KernelCandidate *plain;       /* the application's own launch */
    KernelCandidate *candidates[KERNEL_MAX_CANDIDATES];
    size_t count;
} KernelSearch;

/* A failure's sentence says why the kernel is left alone, unless it stops_tuning(). */
int kernel_search_run(KernelSearch *search);
void kernel_search_clear(KernelSearch *search);

/* The cheapest with its conversions, among all or those with the layouts of `like`. It is plain if
 * nothing is cheaper, and NULL if nothing has those layouts. */
KernelCandidate *kernel_search_best(const KernelSearch *search, const OrdinaryRecipe *like);

/* For the finals. These start the timing afresh on the data that are loaded, try a list to its
 * end, and find the candidate of a recipe or give NULL. */
int kernel_search_time_plain(KernelSearch *search);
int kernel_search_try_all(KernelSearch *search, const RecipeList *list);
KernelCandidate *kernel_search_find(const KernelSearch *search, const OrdinaryRecipe *recipe);

/* The integer arguments that had one value in every launch, and the memory that is only read. */
uint64_t facts_steady_integers(const KernelFacts *facts);
uint64_t facts_unwritten(const KernelFacts *facts);

static inline double candidate_cost_ns(const KernelCandidate *candidate) {
    return candidate->candidate.ns + candidate->conversion_ns;
}
