#include "tuner/search/finals.h"

#include "tuner/search/sampler.h"

#include <assert.h>
#include <math.h>

/* A simpler layout wins if it is this close, or if it is nearly so and not surely slower. */
#define SAME_SPEED 1.007
#define NEARLY_SAME_SPEED 1.04

/* Each of the four races gets a share of the time. */
static const struct {
    uint64_t allowance_ns;
    size_t finalists, most_rounds, conversions;
} efforts[EFFORT_COUNT] = {
    [EFFORT_QUICK] = {400 * MILLISECOND, 2, 16, 3},
    [EFFORT_NORMAL] = {1000 * MILLISECOND, 4, MAX_SERIES, 12},
    [EFFORT_EXHAUSTIVE] = {8000 * MILLISECOND, 6, MAX_SERIES, MAX_OPTIONS},
};

static Race race_new(const Search *search, double share) {
    const Request *request = request_of(search);
    uint64_t allowance_ns = efforts[request->effort].allowance_ns;

    /* Transfers that do the same work never come apart, however long they race. */
    if (request->workload->n_kernels == 0)
        allowance_ns /= 5;
    if (request->budget_ns)
        allowance_ns = MIN(allowance_ns, request->budget_ns / 6);
    /* A quiet device is decided in a few rounds, or else the racers are as good as equal. */
    return (Race){.allowance_ns = (uint64_t)((double)allowance_ns * share),
                  .most_rounds = MIN(efforts[request->effort].most_rounds,
                                     timing_is_noisy(&search->timing) ? MAX_SERIES : 12)};
}

static Candidate *simplest_within(const Candidates *candidates, CandidateFilter *filter,
                                  double bar_ns) {
    Candidate *simplest = NULL;

    for (size_t i = 0; i < candidates->count; i++) {
        Candidate *candidate = candidates->all[i];

        if (candidate->outcome != OUTCOME_TIMED || candidate->ns > bar_ns ||
            !filter(candidate, NULL))
            continue;
        if (!simplest || candidate_is_simpler(candidate, simplest) ||
            (!candidate_is_simpler(simplest, candidate) && candidate->ns < simplest->ns))
            simplest = candidate;
    }
    return simplest;
}

static Candidate *race_decide(const Race *race, const Candidate *standing) {
    size_t leader = race_leader(race), choice = leader;

    for (size_t i = 0; i < race->racers.n; i++) {
        if (race->dropped[i])
            continue;
        Estimate ratio = race_ratio(race, i, leader);
        bool tie = ratio.value < SAME_SPEED || (ratio.low <= 1 && ratio.value < NEARLY_SAME_SPEED);

        /* The leader is the luckiest of several, so the margin counts one and a half times. */
        if (race->racers.at[i] == standing &&
            ratio.value * pow(ratio.low / ratio.value, 1.5) <= KEEP_MARGIN)
            return race->racers.at[i];
        if (tie && candidate_is_simpler(race->racers.at[i], race->racers.at[choice]))
            choice = i;
    }
    return race->racers.at[choice];
}

static CandidateList finalists_of(const Search *search, CandidateFilter *filter) {
    return candidates_top(&search->candidates, filter,
                          efforts[request_of(search)->effort].finalists,
                          1.04 + search->timing.noise, false);
}

/* A CPU's samples are too dear for a race that nobody's layout hangs on, or that the last repeats.
 */
static bool race_matters(const Search *search, CandidateFilter *filter) {
    if (filter == candidate_is_eligible)
        return true;
    if (request_of(search)->effort == EFFORT_QUICK)
        return false;
    if (request_of(search)->device->kind != DEVICE_CPU)
        return true;
    if (filter == candidate_is_plain)
        return !search_plain_is_far_behind(search);

    CandidateList finalists = finalists_of(search, candidate_is_eligible);
    for (size_t i = 0; i < finalists.n; i++)
        if (finalists.at[i]->converts)
            return true;
    return false;
}

/* The winner among those that pass, or NULL. `entrant` has won a narrower race. */
static int pick(Search *search, CandidateFilter *filter, Candidate *entrant, double share,
                Candidate **ret) {
    double noise = search->timing.noise;
    Race race = race_new(search, share);
    Candidate *standing = search->standing;

    race.racers = finalists_of(search, filter);
    *ret = race.racers.n > 0 ? race.racers.at[0] : NULL;
    if (!*ret || !race_matters(search, filter))
        return 0;
    list_add(&race.racers, simplest_within(&search->candidates, filter, (*ret)->ns * 1.01));
    list_add(&race.racers,
             simplest_within(&search->candidates, filter, (*ret)->ns * (1.03 + noise)));
    if (entrant && filter(entrant, NULL) && entrant->ns < (*ret)->ns * (1.04 + 2 * noise))
        list_add(&race.racers, entrant);
    if (standing && standing->outcome == OUTCOME_TIMED && filter(standing, NULL))
        list_add(&race.racers, standing);
    if (race.racers.n > 1) {
        TRY(race_undisturbed(&search->timing, &race));
        *ret = race_decide(&race, standing);
    }
    return 0;
}

/* Whoever won did so partly by luck, which new samples do not share. */
static int measure_afresh(Search *search, Candidate *winner, Candidate *plain,
                          Candidate *unconverted, ResultTiming *ret) {
    Race race = race_new(search, 0.25);
    Plan plan = candidate_plan(&search->candidates, winner);
    size_t plain_at = winner != plain;

    race.to_the_end = true;
    /* With fewer, noise leaves the interval too wide to tell a gain from a tie. */
    if (request_of(search)->effort != EFFORT_QUICK && !request_of(search)->budget_ns &&
        (winner->recipe.n_kernels > 0 || winner->ns < 20 * MILLISECOND))
        race.least_rounds = plain->ns > 2 * winner->ns ? 5 : 7;
    if (search_ceiling_is_raced(search)) {
        search->ceiling_ns = UINT64_MAX;
        race.after_round = search_lower_ceiling;
        race.state = search;
    }
    list_add(&race.racers, winner);
    list_add(&race.racers, plain);
    list_add(&race.racers, unconverted);
    TRY(search->meter->use_whole(search->meter->state, &plan));
    /* A transfer's reference was timed on a slice, and says nothing about the whole. */
    TRY((winner->recipe.n_kernels > 0 ? race_undisturbed : timing_race)(&search->timing, &race));
    TRY(search->meter->use_whole(search->meter->state, NULL));
    *ret = race_gain(&race, 0, plain_at);
    return 0;
}

static bool layout_is_listed(Candidate *const *listed, size_t n, const Candidate *candidate) {
    for (size_t i = 0; i < n; i++)
        if (listed[i]->layout == candidate->layout &&
            !(listed[i]->features & ~candidate->features) &&
            (listed[i]->converts || !candidate->converts || listed[i]->ns <= candidate->ns))
            return true;
    return false;
}

/* A hopeless layout is not worth confirming, unless somebody has asked for it. */
static bool is_worth_listing(const Search *search, const Candidate *candidate) {
    const Request *request = request_of(search);

    return candidate->outcome == OUTCOME_TIMED && candidate->eligible &&
           (!timing_is_wasted_on(&search->timing, candidate) || request->every_layout ||
            request->n_layouts > 0 || request->effort == EFFORT_EXHAUSTIVE);
}

/* The winner, and the best for callers who convert nothing or can run less. Then comes the best of
 * every other layout, the fastest first. `ret_essential` counts the first kind. */
static CandidateList options_choose(const Search *search, Candidate *winner, Candidate *unconverted,
                                    bool only_confirmed, size_t *ret_essential) {
    CandidateList list = {0};

    list_add(&list, winner);
    list_add(&list, winner->converts ? unconverted : NULL);
    for (size_t i = 0; i < COUNT_OF(usual_features); i++) {
        Candidate *best = candidates_best_with(&search->candidates, usual_features[i]);

        if (best && (winner->features & ~usual_features[i]) && (best->confirmed || !only_confirmed))
            list_add(&list, best);
    }
    *ret_essential = list.n;
    while (list.n < MAX_OPTIONS - MAX_WANTED_LAYOUTS) {
        Candidate *next = NULL;

        for (size_t i = 0; i < search->candidates.count; i++) {
            Candidate *candidate = search->candidates.all[i];

            if (is_worth_listing(search, candidate) && (candidate->confirmed || !only_confirmed) &&
                (!next || candidate->ns < next->ns) &&
                !layout_is_listed(list.at, list.n, candidate))
                next = candidate;
        }
        if (!next)
            break;
        list_add(&list, next);
    }
    return list;
}

/* Lists a layout that was asked for under the very recipe that named it. */
static void options_add_wanted(const Search *search, const ArrayRecipe *layout,
                               Decision *decision) {
    const Space *space = &search->candidates.space;
    unsigned first = space->request->workload->first_input;
    const Format *format = &space->plain.layouts[first].format;
    const ResultOption *best = NULL;
    Layout wanted, had;

    if (layout_compute(format, layout, &wanted) < 0)
        return;
    for (size_t i = 0; i < decision->n_options; i++) {
        const ResultOption *option = &decision->options[i];

        if (array_recipe_equal(&option->recipe.arrays[first], layout))
            return;
        if (layout_compute(format, &option->recipe.arrays[first], &had) == 0 &&
            layout_key(&had) == layout_key(&wanted) && (!best || option->time_ns < best->time_ns))
            best = option;
    }
    if (!best)
        return;
    ResultOption *added = &decision->options[decision->n_options++];
    *added = *best;
    recipe_set_layout(space, layout, &added->recipe);
}

static int options_measure(const Search *search, Candidate *winner, Candidate *unconverted,
                           Decision *decision) {
    const Request *request = request_of(search);
    const Meter *meter = search->meter;
    uint64_t deadline_ns = timing_now(&search->timing) + race_new(search, 0.3).allowance_ns;
    size_t conversions = efforts[request->effort].conversions;
    size_t essential;
    CandidateList list = options_choose(search, winner, unconverted, true, &essential);
    Candidate *const *candidates = list.at;

    decision->n_options = list.n;
    for (size_t i = 0; i < list.n; i++) {
        const Candidate *candidate = candidates[i];
        ResultOption *option = &decision->options[i];

        /* One that looks faster than the winner has lost to it on better evidence, or tied. */
        *option = (ResultOption){candidate->recipe,
                                 MAX(llround(candidate->ns), llround(candidates[0]->ns)),
                                 candidate->converts ? NO_CONVERSION : 0};
        bool can_win = !unconverted || (candidates[0]->converts && candidate->ns < unconverted->ns);
        bool has_time = conversions > 0 && timing_now(&search->timing) < deadline_ns;
        if (!candidate->converts || (i >= essential && !(can_win && has_time)))
            continue;
        Plan plan = candidate_plan(&search->candidates, candidate);
        TRY(meter->convert(meter->state, &plan, &option->conversion_ns));
        conversions -= conversions > 0;
    }
    decision->timing.conversion_ns = decision->options[0].conversion_ns;
    for (size_t i = 0; i < request->n_layouts; i++)
        options_add_wanted(search, &request->layouts[i], decision);
    return 0;
}

/* Whether fresh samples show a new winner to be no faster than a simpler candidate after all. */
static bool lead_has_gone(const Search *search, const Candidate *winner, const Candidate *simpler,
                          bool tie) {
    return winner != simpler && winner != search->standing &&
           simpler->ns <= winner->ns * (tie ? NEARLY_SAME_SPEED : 1);
}

typedef struct {
    Candidate *plain, *unconverted, *winner;
} Picks;

static int pick_all(Search *search, Picks *ret) {
    TRY(search_check_leader(search));
    TRY(pick(search, candidate_is_plain, NULL, 0.1, &ret->plain));
    Candidate *leader = candidates_best(&search->candidates, candidate_is_eligible, NULL);
    TRY(pick(search, candidate_is_unconverted, ret->plain, leader->converts ? 0.1 : 0.3,
             &ret->unconverted));
    TRY(pick(search, candidate_is_eligible, ret->unconverted, 0.55, &ret->winner));
    return ret->winner ? 0 : fail(EOPNOTSUPP, "every candidate failed in the finals");
}

/* Whatever a caller may be handed is confirmed. One wrong candidate makes all of them suspect. */
static int pick_confirmed(Search *search, Picks *ret) {
    size_t essential;

    TRY(pick_all(search, ret));
    CandidateList handed_out =
        options_choose(search, ret->winner, ret->unconverted, false, &essential);
    list_add(&handed_out, ret->plain);
    list_add(&handed_out, ret->unconverted);
    search->meter->progress(search->meter->state, "checking on further data", 880);
    int dismissed = search_confirm(search, handed_out.at, handed_out.n);
    if (dismissed <= 0)
        return dismissed;
    TRY(search_confirm(search, search->candidates.all, search->candidates.count));
    return pick_all(search, ret);
}

int finals_run(Search *search, Decision *ret) {
    const Meter *meter = search->meter;
    Picks picks;

    meter->progress(meter->state, "racing the finalists", 820);
    TRY(pick_confirmed(search, &picks));
    Candidate *plain = picks.plain, *unconverted = picks.unconverted, *winner = picks.winner;
    /* The search has timed plain and at least one eligible candidate. */
    assert(plain && winner);
    if (winner->plain)
        plain = winner;
    if (!winner->converts)
        unconverted = winner;

    meter->progress(meter->state, "timing the winner", 920);
    TRY(measure_afresh(search, winner, plain, unconverted, &ret->timing));
    if (unconverted && lead_has_gone(search, winner, unconverted, false)) {
        winner = unconverted;
        plain = winner->plain ? winner : plain;
        TRY(measure_afresh(search, winner, plain, unconverted, &ret->timing));
    }
    if (plain->eligible && lead_has_gone(search, winner, plain, ret->timing.tie)) {
        unconverted = winner = plain;
        TRY(measure_afresh(search, winner, plain, unconverted, &ret->timing));
    }
    ret->winner = winner;
    ret->plain = plain;
    /* Again, so that it is of the same moment as the winner's time. */
    if (!search_ceiling_is_raced(search))
        TRY(search_measure_ceiling(search));
    ret->timing.traffic_bytes = search->traffic_bytes;
    ret->timing.ceiling_ns = search->ceiling_ns;
    return options_measure(search, winner, unconverted, ret);
}
