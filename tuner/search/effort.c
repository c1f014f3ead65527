#include "tuner/search/effort.h"

#define SEARCH_SHARE_OF_BUDGET 0.6

static const SearchEffort efforts[EFFORT_COUNT] = {
    [EFFORT_QUICK] = {1800 * MILLISECOND, 1, 1, 1},
    [EFFORT_NORMAL] = {3800 * MILLISECOND, 1.4, 4, 3},
    [EFFORT_EXHAUSTIVE] = {UINT64_MAX / 2, 1, 4, 3},
};

/* A CPU's start has no verifier to compile, so it is over sooner. */
static const SearchEffort normal_on_cpu = {2400 * MILLISECOND, 1.4, 4, 3};

const SearchEffort *search_effort(const Search *search) {
    const Request *request = request_of(search);

    return request->effort == EFFORT_NORMAL && request->device->kind == DEVICE_CPU
               ? &normal_on_cpu
               : &efforts[request->effort];
}

uint64_t search_elapsed_ns(const Search *search) {
    return timing_now(&search->timing) - request_of(search)->started_ns - search->timing.waited_ns;
}

/* Waiting for a busy device spends the budget, but not an effort's allowance. */
uint64_t search_budget_ns(const Search *search) {
    uint64_t budget_ns = request_of(search)->budget_ns;
    uint64_t left_ns = budget_ns - MIN(budget_ns, search->timing.waited_ns);

    return budget_ns ? (uint64_t)((double)left_ns * SEARCH_SHARE_OF_BUDGET) : UINT64_MAX;
}

uint64_t search_allowance_ns(const Search *search) {
    const SearchEffort *effort = search_effort(search);

    return MIN(search_budget_ns(search),
               MAX(MAX(effort->allowance_ns, search->extended_ns),
                   (uint64_t)(effort->stretch * (double)search->start_ns)));
}

bool search_has_time(const Search *search) {
    return search_elapsed_ns(search) < search_allowance_ns(search);
}

bool groups_are_costly(const Search *search, const Candidate *candidate) {
    for (unsigned i = 0; i < candidate->recipe.n_kernels; i++)
        if (candidate->recipe.kernels[i].lanes != LANES_LOOP)
            return search->new_group_ns > search_allowance_ns(search) / 100;
    return false;
}
