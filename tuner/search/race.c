#include "tuner/search/race.h"

#include <math.h>

#define ATTEMPTS 3
#define LEAST_ROUNDS 3
#define CONVINCING_ROUNDS 5
#define SAMPLES_A_ROUND 3
#define MOST_DOUBTFUL_ROUNDS 20
#define CLEAR_LEAD 1.3
#define SURE_LEAD 1.05
#define PRECISE 1.012 /* the high end of an interval over its low end */

Estimate race_ratio(const Race *race, size_t a, size_t b) {
    return estimate_ratio(race->ns[a], race->ns[b], race->rounds);
}

size_t race_leader(const Race *race) {
    size_t leader = 0;

    for (size_t i = 1; i < race->racers.n; i++)
        if (!race->dropped[i] && (race->dropped[leader] || race_ratio(race, i, leader).value < 1))
            leader = i;
    return leader;
}

/* Each round starts with another racer, so that none always follows the same one. */
static int race_run_round(Timing *timing, Race *race) {
    for (size_t turn = 0; turn < race->racers.n; turn++) {
        size_t i = (turn + race->rounds) % race->racers.n;
        Candidate *racer = race->racers.at[i];
        size_t n = launches_within(racer->ns, 8 * MILLISECOND, 1, SAMPLES_A_ROUND);
        uint64_t ns[SAMPLES_A_ROUND];

        if (race->dropped[i])
            continue;
        TRY(timing_sample(timing, racer, n, ns));
        race->ns[i][race->rounds] = llround(undisturbed_time(ns, n));
        if (race->rounds == 0)
            racer->n_samples = 0;
        candidate_add_sample(racer, race->ns[i][race->rounds]);
    }
    race->rounds++;
    return race->after_round ? race->after_round(race->state) : 0;
}

/* Drops clear losers. True once more rounds would change nothing. */
static bool race_settle(Race *race) {
    size_t leader = race_leader(race);
    bool settled = true;

    for (size_t i = 0; i < race->racers.n; i++) {
        if (race->dropped[i] || i == leader)
            continue;
        Estimate ratio = race_ratio(race, i, leader);
        /* Twice the margin, because this is asked after every round. */
        bool lost = !race->to_the_end && ratio.low * ratio.low / ratio.value > KEEP_MARGIN;

        race->dropped[i] = lost;
        settled &= lost || ratio.high / ratio.low < PRECISE;
    }
    return settled;
}

/* Among few rounds, one stalled sample can make the first racer's clear lead look like a tie. */
static bool lead_is_in_doubt(const Race *race) {
    for (size_t i = 1; i < race->racers.n; i++) {
        Estimate lead = race_ratio(race, i, 0);

        if (lead.value > CLEAR_LEAD && lead.low < SURE_LEAD)
            return true;
    }
    return false;
}

static bool race_goes_on(const Race *race, bool has_time) {
    if (race->rounds < MAX(race->least_rounds, LEAST_ROUNDS))
        return true;
    return race->rounds < race->most_rounds &&
           (has_time || (race->least_rounds > 0 && race->rounds < MOST_DOUBTFUL_ROUNDS &&
                         lead_is_in_doubt(race)));
}

static double racers_least_ns(const CandidateList *racers) {
    double least_ns = INFINITY;

    for (size_t i = 0; i < racers->n; i++)
        least_ns = fmin(least_ns, racers->at[i]->ns);
    return least_ns;
}

int timing_race(Timing *timing, Race *race) {
    double before_ns = racers_least_ns(&race->racers);
    uint64_t deadline_ns = timing_now(timing) + race->allowance_ns;

    race->rounds = 0;
    do {
        TRY(race_run_round(timing, race));
        if (race->rounds >= CONVINCING_ROUNDS && race_settle(race))
            break;
    } while (race_goes_on(race, timing_now(timing) < deadline_ns));

    /* Keeps the racers comparable with those that did not run. */
    double pace = pace_of(racers_least_ns(&race->racers) / before_ns);
    for (size_t i = 0; i < race->racers.n; i++)
        race->racers.at[i]->ns /= pace;
    return 0;
}

int race_undisturbed(Timing *timing, Race *race) {
    const Race start = *race;
    unsigned attempts = 0, disturbances;

    do {
        disturbances = timing->disturbances;
        *race = start;
        TRY(timing_race(timing, race));
        TRY(timing_watch(timing));
    } while (timing->disturbances > disturbances && ++attempts < ATTEMPTS);
    return 0;
}

ResultTiming race_gain(const Race *race, size_t winner, size_t plain) {
    Estimate gain = race_ratio(race, plain, winner);

    for (size_t i = 0; i < race->racers.n; i++)
        race->racers.at[i]->ns = estimate_time(race->ns[i], race->rounds).value;
    ResultTiming timing = {.time_ns = llround(race->racers.at[winner]->ns),
                           .plain_ns = llround(race->racers.at[plain]->ns),
                           .gain_low_permille = (uint64_t)floor(gain.low * 1000),
                           .gain_high_permille = (uint64_t)ceil(gain.high * 1000)};
    timing.tie = timing.gain_low_permille <= 1000 && timing.gain_high_permille >= 1000;
    return timing;
}
