#include "tuner/search/timing.h"

#include <math.h>

#define HOPELESS 3.0  /* times the rival's time */
#define DOUBTFUL 1.25 /* likewise, on a quiet device */
#define NOISY 0.03
#define CHANGE_OF_PACE 1.55

/* A launch this long needs no warm-up, and no hiccup makes it look hopeless. */
#define LONG_LAUNCH_NS (40 * MILLISECOND)

/* A CPU fills its caches in a small part of this. */
#define LONG_HOST_LAUNCH_NS (15 * MILLISECOND)

/* Neighbours can halve a CPU's speed and leave it fit to tune. */
#define MOST_DRIFT 2.25
#define LEAST_DRIFT 1.3

/* Pauses double from the first to the longest. A passing disturbance is over within the first few.
 */
#define FIRST_PAUSE_NS (25 * MILLISECOND)
#define LONGEST_PAUSE_NS (800 * MILLISECOND)
#define USUAL_PATIENCE_NS (30000 * MILLISECOND)

/* The host's scheduler alone can add this much to any launch. */
#define HOST_JITTER_NS 100000

uint64_t timing_now(const Timing *timing) {
    return timing->sampler.clock(timing->sampler.state, 0);
}

bool timing_is_noisy(const Timing *timing) {
    return timing->noise > NOISY;
}

bool timing_is_wasted_on(const Timing *timing, const Candidate *candidate) {
    return candidate->outcome == OUTCOME_TIMED &&
           candidate->ns > fmax(LONG_LAUNCH_NS, HOPELESS * timing->reference->ns);
}

size_t launches_within(double ns, uint64_t allowance_ns, size_t least, size_t most) {
    return (size_t)fmin(fmax((double)allowance_ns / ns, (double)least), (double)most);
}

/* Caches hold another candidate's data at first, hence the warm-up. */
int timing_sample(const Timing *timing, const Candidate *candidate, size_t n, uint64_t *ret_ns) {
    size_t warm_up = candidate->ns < (timing->shares_host ? LONG_HOST_LAUNCH_NS : LONG_LAUNCH_NS);
    uint64_t ns[MAX_SAMPLES + 1];

    TRY(timing->sampler.sample(timing->sampler.state, candidate, warm_up + n, ns));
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
    uint64_t allowance_ns = (timing->quick ? 12 : 40) * MILLISECOND;

    return timing_is_noisy(timing) ? launches_within(candidate->ns, allowance_ns, 2, 12) : 3;
}

double pace_of(double factor) {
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
    const Sampler *sampler = &timing->sampler;
    double bar = (rival ? rival->ns : INFINITY) * (timing_is_noisy(timing) ? HOPELESS : DOUBTFUL);
    uint64_t ns;

    TRY(sampler->check(sampler->state, candidate, &ns));
    candidate_add_sample(candidate, ns);
    if (rival && candidate->ns > bar &&
        candidate->ns < fmin(LONG_LAUNCH_NS, 2 * HOPELESS * rival->ns)) {
        TRY(sampler->sample(sampler->state, candidate, 1, &ns));
        candidate_add_sample(candidate, ns);
    }
    if (candidate->ns > bar)
        return 0;
    TRY(timing_resample(timing, candidate, samples_wanted(timing, candidate)));
    /* One that is far ahead sets the pace from now on, and its rival's samples are dear. */
    if (!rival || !timing_is_noisy(timing) ||
        (timing->shares_host && candidate->ns * HOPELESS < rival->ns))
        return 0;
    return timing_level(timing, candidate, rival);
}

static void timing_keep(Timing *timing, Candidate *candidate) {
    candidate->timed_before = timing->latest;
    timing->latest = candidate;
    timing->n_unwatched++;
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
        timing_keep(timing, candidate);
    if (timing->n_unwatched == MAX_LISTED || timing_now(timing) > timing->next_watch_ns)
        return timing_watch(timing);
    return 0;
}

/* Watching takes a twentieth of the time at most. */
static void timing_watched(Timing *timing, uint64_t cost_ns) {
    timing->n_unwatched = 0;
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

int timing_add_checked(Timing *timing, Candidate *candidate, uint64_t first_ns) {
    candidate_add_sample(candidate, first_ns);
    timing_keep(timing, candidate);
    if (timing->reference && timing->shares_host && first_ns > LONG_LAUNCH_NS)
        return 0;
    if (timing->reference)
        return timing_resample(timing, candidate, samples_wanted(timing, candidate));
    timing->reference = candidate;
    TRY(timing_learn_reference(timing));
    timing_watched(timing, 0);
    return 0;
}

/* The longest that the reference may take on a device that is not busy. */
static double drift_limit_ns(const Timing *timing) {
    double calm_ns = (double)timing->calm_ns;

    if (timing->shares_host)
        return fmax(calm_ns * MOST_DRIFT, calm_ns + HOST_JITTER_NS);
    return calm_ns * fmin(LEAST_DRIFT + 8 * timing->noise, MOST_DRIFT);
}

/* Times again those of the latest n that a device slower by `factor` may have cost their place. */
static int timing_redo(Timing *timing, size_t n, double factor) {
    double bar = INFINITY;

    for (const Candidate *each = timing->latest; each; each = each->timed_before)
        if (each->outcome == OUTCOME_TIMED && each->eligible)
            bar = fmin(bar, each->ns * factor * DOUBTFUL);
    for (Candidate *each = timing->latest; each && n-- > 0; each = each->timed_before)
        if (each->outcome == OUTCOME_TIMED && (each->ns < bar || each->plain))
            TRY(timing_resample(timing, each, samples_wanted(timing, each)));
    return 0;
}

/* Takes the device as it is now for its calm state. */
static int timing_accept_busy(Timing *timing) {
    timing->accepted_busy = true;
    timing->calm_ns = 0;
    TRY(timing_learn_reference(timing));
    return timing_redo(timing, SIZE_MAX, 1);
}

/* Any sample near the calm time clears the device: noise only ever adds. */
static int timing_await_calm(Timing *timing, uint64_t *ns, size_t least, double *ret_worst) {
    size_t more = launches_within(timing->usual_ns, 120 * MILLISECOND, least, MAX_SAMPLES / 2);

    *ret_worst = 0;
    for (uint64_t pause_ns = FIRST_PAUSE_NS;; pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS)) {
        size_t n = pause_ns == FIRST_PAUSE_NS ? least : more;
        uint64_t began_ns = timing_now(timing);

        TRY(timing_sample(timing, timing->reference, n, ns));
        double drift = (double)quantile(ns, n, 0) / (double)timing->calm_ns;
        if ((double)quantile(ns, n, 0) <= drift_limit_ns(timing))
            return 0;
        bool lasts = pause_ns == LONGEST_PAUSE_NS;
        if (lasts && timing->accept_noisy)
            return timing_accept_busy(timing);
        if (lasts && (timing->deadline_ns ? began_ns > timing->deadline_ns
                                          : timing->waited_ns > USUAL_PATIENCE_NS))
            return fail(EBUSY,
                        "the device is busy: the same kernel takes %.1f times as long as when "
                        "tuning began, after a wait of %.0f s; try again when it is idle, allow a "
                        "longer wait with --budget, or take a noisy result with --accept-noisy",
                        drift, (double)timing->waited_ns / 1e9);
        *ret_worst = fmax(*ret_worst, drift);
        timing->waited_ns += timing->sampler.clock(timing->sampler.state, pause_ns) - began_ns;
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
        TRY(timing_redo(timing, timing->n_unwatched, worst));
    }

    /* The clock has ramped up, or a neighbour has left. */
    double speed_up = timing->usual_ns / undisturbed_time(ns, n);
    if (speed_up > (timing_is_noisy(timing) ? CHANGE_OF_PACE : 1.03 + 3 * timing->noise)) {
        double before_ns = timing->usual_ns;

        TRY(timing_learn_reference(timing));
        /* On a noisy device timing_level() has kept the candidates comparable already. */
        if (!timing_is_noisy(timing))
            TRY(timing_redo(timing, SIZE_MAX, before_ns / timing->usual_ns));
    }
    timing_watched(timing, (uint64_t)((double)(n + 1) * timing->usual_ns));
    return 0;
}
