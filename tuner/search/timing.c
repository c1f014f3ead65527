#include "tuner/search/timing.h"

#include <math.h>

#define HOPELESS 3.0  /* times the rival's time */
#define DOUBTFUL 1.25 /* likewise, on a quiet device */
#define NOISY 0.03
#define CHANGE_OF_PACE 1.55

/* A launch this long needs no warm-up, and no hiccup makes it look hopeless. */
#define LONG_LAUNCH_NS (40 * MILLISECOND)

/* Neighbours can halve a CPU's speed and leave it fit to tune. */
#define MOST_DRIFT 2.25
#define LEAST_DRIFT 1.3
#define DRIFT_RETRIES 5

/* The host's scheduler alone can add this much to any launch. */
#define HOST_JITTER_NS 100000

#define LEAST_ROUNDS 3
#define CONVINCING_ROUNDS 5
#define SAMPLES_A_ROUND 3
#define PRECISE 1.012 /* the high end of an interval over its low end */

uint64_t timing_now(const Timing *timing) {
    return timing->meter->clock(timing->meter->state, 0);
}

bool timing_is_noisy(const Timing *timing) {
    return timing->noise > NOISY;
}

/* How many launches of that length take about `allowance_ns`. */
static size_t launches_within(double ns, uint64_t allowance_ns, size_t least, size_t most) {
    return (size_t)fmin(fmax((double)allowance_ns / ns, (double)least), (double)most);
}

/* n is at most MAX_SAMPLES. Caches hold another candidate's data at first, hence the warm-up. */
static int timing_sample(const Timing *timing, const Candidate *candidate, size_t n,
                         uint64_t *ret_ns) {
    Plan plan = candidate_plan(timing->candidates, candidate);
    size_t warm_up = candidate->ns < LONG_LAUNCH_NS;
    uint64_t ns[MAX_SAMPLES + 1];

    TRY(timing->meter->sample(timing->meter->state, &plan, warm_up + n, ns));
    for (size_t i = 0; i < n; i++)
        ret_ns[i] = ns[warm_up + i];
    return 0;
}

static int timing_resample(const Timing *timing, Candidate *candidate, size_t n) {
    uint64_t ns[MAX_SAMPLES];

    TRY(timing_sample(timing, candidate, n, ns));
    candidate->n_samples = 0;
    for (size_t i = 0; i < n; i++)
        candidate_add_sample(candidate, ns[i]);
    return 0;
}

static size_t samples_wanted(const Timing *timing, const Candidate *candidate) {
    bool quick = timing->candidates->space.request->effort == EFFORT_QUICK;
    uint64_t allowance_ns = (quick ? 12 : 40) * MILLISECOND;

    return timing_is_noisy(timing) ? launches_within(candidate->ns, allowance_ns, 2, 12) : 3;
}

/* A factor on all timings that is too large to be noise, else 1. */
static double pace_of(double factor) {
    return fmax(factor, 1 / factor) > CHANGE_OF_PACE ? factor : 1;
}

/* Neighbours come and go. If the rival's time has moved, the candidate's is moved back to match. */
static int timing_level(const Timing *timing, Candidate *candidate, const Candidate *rival) {
    size_t n = launches_within(rival->ns, 10 * MILLISECOND, 1, 3);
    uint64_t ns[MAX_SAMPLES];

    TRY(timing_sample(timing, rival, n, ns));
    if (pace_of(undisturbed_time(ns, n) / rival->ns) == 1)
        return 0;
    n = launches_within(rival->ns, 60 * MILLISECOND, 3, MAX_SAMPLES / 2);
    TRY(timing_sample(timing, rival, n, ns));
    double moved_ns = candidate->ns / pace_of(undisturbed_time(ns, n) / rival->ns);
    /* That may be wrong, so it goes no further than a tie, which a race then settles. */
    candidate->ns =
        candidate->ns > rival->ns ? fmax(moved_ns, rival->ns) : fmin(moved_ns, rival->ns);
    return 0;
}

static int timing_measure(Timing *timing, Candidate *candidate, const Candidate *rival) {
    const Meter *meter = timing->meter;
    Plan plan = candidate_plan(timing->candidates, candidate);
    double bar = (rival ? rival->ns : INFINITY) * (timing_is_noisy(timing) ? HOPELESS : DOUBTFUL);
    uint64_t ns;

    TRY(meter->check(meter->state, &plan, &ns));
    candidate_add_sample(candidate, ns);
    if (candidate->ns > bar && candidate->ns < LONG_LAUNCH_NS) {
        TRY(meter->sample(meter->state, &plan, 1, &ns));
        candidate_add_sample(candidate, ns);
    }
    if (candidate->ns > bar)
        return 0;
    TRY(timing_resample(timing, candidate, samples_wanted(timing, candidate)));
    return rival && timing_is_noisy(timing) ? timing_level(timing, candidate, rival) : 0;
}

static Outcome outcome_of(int result) {
    if (result == -EBADMSG)
        return OUTCOME_REJECTED;
    return result == -E2BIG ? OUTCOME_SKIPPED : OUTCOME_FAILED;
}

int timing_try(Timing *timing, Candidate *candidate, const Candidate *rival) {
    if (candidate->outcome != OUTCOME_UNTRIED)
        return 0;

    int r = timing_measure(timing, candidate, rival);
    if (r == -DEVICE_LOST || r == -EBUSY)
        return r;
    if (r < 0)
        candidate_dismiss(candidate, outcome_of(r));
    else
        list_add(&timing->unwatched, candidate);
    if (timing->unwatched.n == MAX_LISTED || timing_now(timing) > timing->next_watch_ns)
        return timing_watch(timing);
    return 0;
}

int timing_prepare(Timing *timing, const CandidateList *list, bool guess) {
    CLEANUP(free) Plan *plans = calloc(list->n + 1, sizeof *plans);
    size_t n = 0;

    if (!plans)
        return fail_memory();
    for (size_t i = 0; i < list->n; i++)
        if (list->at[i]->outcome == OUTCOME_UNTRIED)
            plans[n++] = candidate_plan(timing->candidates, list->at[i]);
    return n > 0 ? timing->meter->prepare(timing->meter->state, plans, n, guess) : 0;
}

/* Watching takes a twentieth of the time at most. */
static void timing_watched(Timing *timing, uint64_t cost_ns) {
    timing->unwatched.n = 0;
    timing->next_watch_ns = timing_now(timing) + MAX(20 * cost_ns, 100 * MILLISECOND);
}

static int timing_learn_reference(Timing *timing) {
    Candidate *reference = timing->reference;

    TRY(timing_resample(timing, reference,
                        launches_within(reference->ns, 160 * MILLISECOND, 3, 19)));
    timing->noise = relative_spread(reference->samples, reference->n_samples);
    uint64_t least_ns = quantile(reference->samples, reference->n_samples, 0);
    timing->calm_ns = timing->calm_ns ? MIN(timing->calm_ns, least_ns) : least_ns;
    timing->usual_ns = reference->ns;
    return 0;
}

int timing_start(Timing *timing, Candidate *first, Candidate *second) {
    const Meter *meter = timing->meter;
    Plan plan = candidate_plan(timing->candidates, first),
         again = candidate_plan(timing->candidates, second);
    uint64_t ns;

    TRY(meter->adopt(meter->state, &plan));
    uint64_t began_ns = timing_now(timing);
    int r = meter->check(meter->state, &again, &ns);
    timing->new_group_ns = timing_now(timing) - began_ns;
    if (r < 0 && r != -DEVICE_LOST && r != -EBADMSG && second != first) {
        /* The fault may be that work-group's alone. */
        candidate_dismiss(second, outcome_of(r));
        second = first;
        r = meter->check(meter->state, &plan, &ns);
    }
    if (r == -EBADMSG)
        return fail(
            ENOEXEC,
            "two runs in the plain layout differ: %s. Write every element of the outputs, "
            "and let no result depend on the work-group or on what another work-item writes",
            failure());
    TRY(r);
    candidate_add_sample(second, ns);
    candidate_add_sample(first, ns);
    timing->reference = first;
    TRY(timing_learn_reference(timing));
    if (second != first)
        TRY(timing_resample(timing, second, samples_wanted(timing, second)));
    timing_watched(timing, 0);
    return 0;
}

/* The longest that the reference may take on a device that is not busy. */
static double drift_limit_ns(const Timing *timing) {
    const Request *request = timing->candidates->space.request;
    double calm_ns = (double)timing->calm_ns;

    if (request->device->kind == DEVICE_CPU || request->workload->n_kernels == 0)
        return fmax(calm_ns * MOST_DRIFT, calm_ns + HOST_JITTER_NS);
    return calm_ns * fmin(LEAST_DRIFT + 8 * timing->noise, MOST_DRIFT);
}

/* Times again those that a device slower by `factor` may have cost their place. */
static int timing_redo(Timing *timing, Candidate *const *candidates, size_t n, double factor) {
    const Candidate *best = candidates_best(timing->candidates, candidate_is_eligible, NULL);
    double bar = best ? best->ns * factor * DOUBTFUL : 0;

    for (size_t i = 0; i < n; i++)
        if (candidates[i]->outcome == OUTCOME_TIMED &&
            (candidates[i]->ns < bar || candidates[i]->plain))
            TRY(timing_resample(timing, candidates[i], samples_wanted(timing, candidates[i])));
    return 0;
}

/* Any sample near the calm time clears the device: noise only ever adds. */
static int timing_await_calm(Timing *timing, uint64_t *ns, size_t least, double *ret_worst) {
    const Meter *meter = timing->meter;
    size_t more = launches_within(timing->usual_ns, 120 * MILLISECOND, least, MAX_SAMPLES / 2);

    *ret_worst = 0;
    for (unsigned retry = 0;; retry++) {
        size_t n = retry == 0 ? least : more;

        TRY(timing_sample(timing, timing->reference, n, ns));
        double drift = (double)quantile(ns, n, 0) / (double)timing->calm_ns;
        if ((double)quantile(ns, n, 0) <= drift_limit_ns(timing))
            return 0;
        if (retry == DRIFT_RETRIES)
            return fail(EBUSY,
                        "the device is busy: the same kernel now takes %.1f times as long as when "
                        "tuning began; try again when it is idle",
                        drift);
        *ret_worst = fmax(*ret_worst, drift);
        meter->clock(meter->state, 25 * MILLISECOND << retry);
    }
}

int timing_watch(Timing *timing) {
    size_t n = launches_within(timing->usual_ns, 30 * MILLISECOND, 1,
                               timing_is_noisy(timing) ? MAX_SAMPLES / 2 : 3);
    uint64_t ns[MAX_SAMPLES];
    double worst;

    TRY(timing_await_calm(timing, ns, n, &worst));
    if (worst > 0) {
        timing->disturbances++;
        TRY(timing_redo(timing, timing->unwatched.at, timing->unwatched.n, worst));
    }

    /* The clock has ramped up, or a neighbour has left. */
    double speed_up = timing->usual_ns / undisturbed_time(ns, n);
    if (speed_up > (timing_is_noisy(timing) ? CHANGE_OF_PACE : 1.03 + 3 * timing->noise)) {
        double before_ns = timing->usual_ns;

        TRY(timing_learn_reference(timing));
        /* On a noisy device timing_level() has kept the candidates comparable already. */
        if (!timing_is_noisy(timing))
            TRY(timing_redo(timing, timing->candidates->all, timing->candidates->count,
                            before_ns / timing->usual_ns));
    }
    timing_watched(timing, (uint64_t)((double)(n + 1) * timing->usual_ns));
    return 0;
}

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
    return 0;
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
    } while (race->rounds < MAX(race->least_rounds, LEAST_ROUNDS) ||
             (race->rounds < race->most_rounds && timing_now(timing) < deadline_ns));

    /* Keeps the racers comparable with those that did not run. */
    double pace = pace_of(racers_least_ns(&race->racers) / before_ns);
    for (size_t i = 0; i < race->racers.n; i++)
        race->racers.at[i]->ns /= pace;
    return 0;
}
