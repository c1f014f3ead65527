#include "tuner/search/sweeps.h"

#include "tuner/search/effort.h"
#include "tuner/search/groups.h"

#include <math.h>

/* Races those of a sweep that noise cannot tell from its best. */
static int sweep_settle(Search *search, CandidateList *tried, Depth depth, Candidate **best) {
    Race race = {.allowance_ns = search_allowance_ns(search) / (depth == BRIEF ? 100 : 30),
                 .most_rounds = 12};
    double bar_ns = (*best)->ns * (1 + search->timing.noise);

    list_sort(tried);
    for (size_t i = 0; i < MIN(tried->n, depth == BRIEF ? 2 : 4); i++)
        if (tried->at[i]->ns < bar_ns)
            list_add(&race.racers, tried->at[i]);
    if (race.racers.n > 1) {
        TRY(timing_race(&search->timing, &race));
        *best = race.racers.at[race_leader(&race)];
    }
    return 0;
}

/* Of the values in the bit set `left`, takes the one whose work-groups are most like those of
 * `near`. Along other settings, or with no `near`, that is the next in their order. False if none
 * is left. */
static bool sweep_next(const Space *space, Setting setting, unsigned parts, const Recipe *base,
                       const Recipe *near, uint64_t *left, Recipe *ret) {
    unsigned least = UINT32_MAX, chosen = 0;

    for (unsigned value = 0; value < setting_values(setting); value++) {
        Recipe recipe = *base;

        if (!(*left >> value & 1) || !setting_apply(space, setting, value, parts, &recipe))
            continue;
        unsigned distance = near ? groups_distance(&recipe, near) : 0;
        if (distance >= least)
            continue;
        least = distance;
        chosen = value;
        *ret = recipe;
    }
    *left &= ~(UINT64_C(1) << chosen);
    return least != UINT32_MAX;
}

/* How long after the start a sweep has to end. On a CPU brief sweeps leave time for new kernels,
 * but pitches and transfers need no compiling and are always tried. */
static uint64_t sweep_limit_ns(const Search *search, Setting setting, Depth depth) {
    uint64_t allowance_ns = search_allowance_ns(search);
    uint64_t limit_ns = depth == BRIEF && request_of(search)->device->kind == DEVICE_CPU
                            ? allowance_ns / 3 * 2
                            : allowance_ns;

    if (depth == BRIEF && (setting == SETTING_PITCH || setting == SETTING_TRANSFER))
        return search_budget_ns(search);
    if (setting == SETTING_GROUP)
        return MIN(limit_ns, search_elapsed_ns(search) + allowance_ns / (depth == BRIEF ? 50 : 8));
    return limit_ns;
}

/* Moves `best` to the best value of one setting. Where a driver compiles for each work-group, the
 * slice of time ends the sweep after the nearest few. */
static int sweep(Search *search, Setting setting, unsigned parts, Depth depth, Candidate **best) {
    uint64_t left = (UINT64_C(1) << (depth == BRIEF ? setting_brief_values(setting)
                                                    : setting_values(setting))) -
                    1;
    uint64_t limit_ns = sweep_limit_ns(search, setting, depth);
    const Recipe base = (*best)->recipe;
    CandidateList tried = {0};
    bool news = false;
    Recipe recipe;

    if (setting == SETTING_GROUP && depth == BRIEF && groups_are_costly(search, *best))
        return 0;
    list_add(&tried, *best);
    while (search_elapsed_ns(search) < limit_ns &&
           sweep_next(&search->candidates.space, setting, parts, &base,
                      depth == BRIEF ? NULL : &(*best)->recipe, &left, &recipe)) {
        Candidate *candidate = candidates_add(&search->candidates, &recipe);

        if (!candidate)
            continue;
        news |= candidate->outcome == OUTCOME_UNTRIED;
        TRY(timing_try(&search->timing, candidate, *best));
        if (candidate->outcome != OUTCOME_TIMED || (*best)->eligible > candidate->eligible)
            continue;
        list_add(&tried, candidate);
        if (candidate->ns < (*best)->ns)
            *best = candidate;
    }
    if (news && timing_is_noisy(&search->timing) && search_has_time(search))
        TRY(sweep_settle(search, &tried, depth, best));
    return 0;
}

static unsigned parts_to_choose(const Workload *workload, Setting setting) {
    unsigned parts = 0;

    if (!setting_is_of_arrays(setting))
        return (1U << workload->n_kernels) - 1;
    for (unsigned i = 0; i < workload->n_arrays; i++)
        parts |= (unsigned)array_leads(workload, i) << i;
    return parts;
}

int polish(Search *search, Candidate *best, unsigned settings, Depth depth) {
    const Request *request = request_of(search);
    unsigned passes = depth == BRIEF ? 1 : search_effort(search)->polish_passes;

    if (best && (groups_are_costly(search, best) || timing_is_noisy(&search->timing)))
        passes = 1;
    for (double before_ns = INFINITY; best && passes-- > 0 && best->ns < 0.995 * before_ns;) {
        before_ns = best->ns;
        for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
            if (!(settings & BIT(setting)))
                continue;
            TRY(sweep(search, setting, ALL_PARTS, depth, &best));

            unsigned parts = parts_to_choose(request->workload, setting);
            for (unsigned part = 1; depth == THOROUGH && part < parts; part <<= 1)
                if (parts & part)
                    TRY(sweep(search, setting, part, depth, &best));
        }
    }
    return 0;
}
