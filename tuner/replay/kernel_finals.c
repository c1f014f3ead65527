#include "tuner/replay/kernel_finals.h"

#include "tuner/search/race.h"

#include <string.h>

#define LEAST_GAIN 1.03
#define LEAST_SAVING_NS 1000 /* about what the layer spends on a tuned launch */
#define ATTEMPTS 3
#define SAMPLES_A_DATA_SET 2

static const OrdinaryRecipe unchanged;

double finalist_worst_ns(const Finalist *finalist) {
    return (double)finalist->timing.plain_ns * 1000 /
           (double)MAX(finalist->timing.gain_low_permille, 1);
}

bool finalist_pays(const Finalist *finalist, double conversion_ns) {
    double ns = finalist_worst_ns(finalist) + conversion_ns;
    double plain_ns = (double)finalist->timing.plain_ns;

    return ns * LEAST_GAIN < plain_ns && ns + LEAST_SAVING_NS < plain_ns;
}

static bool is_promising(const KernelSearch *search, const KernelCandidate *candidate) {
    return candidate && candidate->candidate.outcome == OUTCOME_TIMED &&
           candidate_cost_ns(candidate) * LEAST_GAIN < search->plain->candidate.ns;
}

static bool serves_any_size(const KernelSearch *search, const OrdinaryRecipe *recipe) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (recipe->local[axis] && search->facts.launch->global[axis] % recipe->local[axis])
            return false;
    return !recipe->constants && !ordinary_recipe_fixes_grid(recipe) &&
           !ordinary_recipe_has_layouts(recipe);
}

static OrdinaryRecipe without_constants(OrdinaryRecipe recipe) {
    recipe.constants = 0;
    return recipe;
}

/* Tries what is left of the winner for launches with other scalars, and with other sizes. */
static int fallbacks_try(KernelSearch *search, const KernelCandidate *winner) {
    CLEANUP(free) RecipeList *list = calloc(1, sizeof *list);
    OrdinaryRecipe any_scalars = without_constants(winner->recipe);
    OrdinaryRecipe any_size = shape_usual_group(&search->facts);

    if (!list)
        return fail_memory();
    any_size.restricted = winner->recipe.restricted;
    recipes_add(list, &search->facts, &any_scalars);
    recipes_add(list, &search->facts, &any_size);
    /* A winner that swaps or transposes says that the kernel walks against its memory. */
    if (winner->recipe.swap_axes || ordinary_recipe_has_layouts(&winner->recipe))
        recipes_add(list, &search->facts,
                    &(OrdinaryRecipe){.swap_axes = true, .restricted = any_size.restricted});
    return kernel_search_try_all(search, list);
}

static void finalists_add(Finalists *finalists, KernelCandidate *candidate) {
    for (unsigned i = 0; i < finalists->count; i++)
        if (finalists->at[i].candidate == candidate)
            return;
    finalists->at[finalists->count++] = (Finalist){.candidate = candidate};
    finalists->kept |= candidate->recipe.constants;
}

static KernelCandidate *best_for_any_size(const KernelSearch *search) {
    KernelCandidate *best = NULL;

    for (size_t i = 0; i < search->count; i++) {
        KernelCandidate *each = search->candidates[i];

        if (is_promising(search, each) && serves_any_size(search, &each->recipe) &&
            (!best || each->candidate.ns < best->candidate.ns))
            best = each;
    }
    return best;
}

static KernelCandidate *winner_choose(const KernelSearch *search, const OrdinaryRecipe *like) {
    KernelCandidate *winner = kernel_search_best(search, like);

    /* A layout may be worth taking for the sake of other kernels. */
    if (winner && ordinary_recipe_has_layouts(like))
        return winner;
    winner = kernel_search_best(search, &unchanged);
    return is_promising(search, winner) ? winner : NULL;
}

static Finalists finalists_choose(const KernelSearch *search, KernelCandidate *winner) {
    OrdinaryRecipe any_scalars = without_constants(winner->recipe);
    KernelCandidate *fallbacks[] = {kernel_search_best(search, &unchanged),
                                    kernel_search_find(search, &any_scalars),
                                    best_for_any_size(search)};
    Finalists finalists = {0};

    finalists_add(&finalists, winner);
    for (size_t i = 0; i < COUNT_OF(fallbacks); i++)
        if (is_promising(search, fallbacks[i]))
            finalists_add(&finalists, fallbacks[i]);
    return finalists;
}

/* Dismisses the candidate if the result is a failure of its own. */
static int blame(KernelCandidate *candidate, int result) {
    if (result < 0 && !stops_tuning(result))
        candidate_dismiss(&candidate->candidate, outcome_of(result));
    return stops_tuning(result) ? result : 0;
}

static int time_add(const KernelSearch *search, const Candidate *candidate, double *total_ns) {
    uint64_t ns[SAMPLES_A_DATA_SET];

    TRY(timing_sample(&search->timing, candidate, SAMPLES_A_DATA_SET, ns));
    *total_ns += undisturbed_time(ns, SAMPLES_A_DATA_SET);
    return 0;
}

/* Checks them on the data that are loaded. With `totals_ns`, it adds their times and plain's. */
static int finalists_check(const KernelSearch *search, const Finalists *finalists,
                           double *totals_ns) {
    const Sampler *sampler = &search->meter.sampler;
    uint64_t ns;

    for (unsigned i = 0; i < finalists->count; i++) {
        KernelCandidate *each = finalists->at[i].candidate;

        if (each->candidate.outcome == OUTCOME_TIMED)
            TRY(blame(each, sampler->check(sampler->state, &each->candidate, &ns)));
        if (totals_ns && each->candidate.outcome == OUTCOME_TIMED)
            TRY(blame(each, time_add(search, &each->candidate, &totals_ns[i])));
    }
    return totals_ns ? time_add(search, &search->plain->candidate, &totals_ns[KERNEL_MAX_OPTIONS])
                     : 0;
}

static bool scalars_vary(const KernelLaunch *launch) {
    for (unsigned i = 0; i < launch->argument_count; i++)
        if (launch->arguments[i].kind == ARGUMENT_SCALAR && launch->arguments[i].varies)
            return true;
    return false;
}

/* Leaves the last data set loaded, or the one on which the winner failed. */
static int finalists_prove(KernelSearch *search, const Finalists *finalists) {
    const KernelMeter *meter = &search->meter;
    KernelCandidate *winner = finalists->at[0].candidate;
    double totals_ns[KERNEL_MAX_OPTIONS + 1] = {0};
    bool vary = scalars_vary(search->facts.launch);

    /* The search's variants knew every steady integer, and code may depend on that. */
    bool same_code = finalists->kept == facts_steady_integers(&search->facts);
    for (unsigned i = 0; i < (same_code ? 1 : finalists->count); i++) {
        KernelCandidate *each = finalists->at[i].candidate;

        TRY(blame(each, meter->finalise(meter->sampler.state, each, finalists->kept)));
    }
    for (unsigned set = 0; set < meter->data_sets && winner->candidate.outcome == OUTCOME_TIMED;
         set++) {
        TRY(meter->load(meter->sampler.state, set));
        TRY(finalists_check(search, finalists, vary ? totals_ns : NULL));
    }
    for (unsigned i = 0; vary && i < finalists->count; i++) {
        KernelCandidate *each = finalists->at[i].candidate;

        if (each->candidate.outcome == OUTCOME_TIMED &&
            totals_ns[i] > totals_ns[KERNEL_MAX_OPTIONS])
            blame(each, fail(E2BIG, "it is slower with the scalars of other launches"));
    }
    return 0;
}

/* A large gain shows in few rounds, which matters where plain is slow. */
static size_t rounds_needed(const KernelSearch *search, const Finalists *finalists) {
    double gain = search->plain->candidate.ns / finalists->at[0].candidate->candidate.ns;

    return gain > 2 ? 4 : timing_is_noisy(&search->timing) ? 11 : 7;
}

static int finalists_race(KernelSearch *search, Finalists *finalists) {
    CLEANUP(free) Race *race = calloc(1, sizeof *race);
    unsigned kept = 0;

    if (!race)
        return fail_memory();
    for (unsigned i = 0; i < finalists->count; i++)
        if (finalists->at[i].candidate->candidate.outcome == OUTCOME_TIMED) {
            list_add(&race->racers, &finalists->at[i].candidate->candidate);
            finalists->at[kept++] = finalists->at[i];
        }
    finalists->count = kept;
    list_add(&race->racers, &search->plain->candidate);
    race->least_rounds = rounds_needed(search, finalists);
    race->most_rounds = 31;
    race->allowance_ns = search->allowance_ns / 16;
    race->to_the_end = true;
    TRY(kernel_search_time_plain(search));
    TRY(race_undisturbed(&search->timing, race));
    for (unsigned i = 0; i < kept; i++)
        finalists->at[i].timing = race_gain(race, i, kept);
    finalists->plain_ns = finalists->at[0].timing.plain_ns;
    return 0;
}

/* Data that showed up one winner may well show up those that are like it. */
static int winners_sift(KernelSearch *search, const OrdinaryRecipe *like) {
    const Sampler *sampler = &search->meter.sampler;
    KernelCandidate *next;
    uint64_t ns;

    while ((next = winner_choose(search, like))) {
        TRY(blame(next, sampler->check(sampler->state, &next->candidate, &ns)));
        if (next->candidate.outcome == OUTCOME_TIMED)
            break;
    }
    return 0;
}

int kernel_finals_run(KernelSearch *search, const OrdinaryRecipe *like, Finalists *ret) {
    *ret = (Finalists){.plain_ns = (uint64_t)search->plain->candidate.ns};
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        KernelCandidate *winner = winner_choose(search, like);

        if (!winner)
            break;
        TRY(search->meter.load(search->meter.sampler.state, search->data_set));
        if (attempt == 0)
            TRY(fallbacks_try(search, winner));
        Finalists finalists = finalists_choose(search, winner);
        TRY(finalists_prove(search, &finalists));
        if (winner->candidate.outcome != OUTCOME_TIMED) {
            TRY(winners_sift(search, like));
            continue;
        }
        TRY(finalists_race(search, &finalists));
        *ret = finalists;
        break;
    }
    return 0;
}
