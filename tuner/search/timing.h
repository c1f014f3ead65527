/* Takes a search's measurements: verifies and samples candidates, races them, and watches for
 * drift. */
#pragma once

#include "tuner/search/candidates.h"
#include "tuner/search/meter.h"

#define MILLISECOND UINT64_C(1000000)
#define MAX_RACERS 10

/* A standing winner stays unless it is surely this many times slower than another. */
#define KEEP_MARGIN 1.015

typedef struct {
    const Meter *meter;
    Candidates *candidates;
    Candidate *reference;   /* the first plain candidate, which is timed again and again */
    double noise;           /* relative_spread() of the reference */
    uint64_t calm_ns;       /* its time when nothing disturbs it */
    double usual_ns;        /* and its typical time */
    uint64_t next_watch_ns; /* on the meter's clock */
    CandidateList
        unwatched;         /* the latest candidates, which no look at the reference has followed */
    unsigned disturbances; /* how often a look has found it slowed for a while */
    uint64_t new_group_ns; /* what a first run with another work-group costs, compiler included */
} Timing;

uint64_t timing_now(const Timing *timing);

/* Whether a difference of a few percent needs more than a few samples. */
bool timing_is_noisy(const Timing *timing);

/* Takes the right answer from `first` and makes it the reference. `second` has to repeat it. */
int timing_start(Timing *timing, Candidate *first, Candidate *second);

/* Has the untried ones among these compiled. */
int timing_prepare(Timing *timing, const CandidateList *list, bool guess);

/* Verifies and samples a candidate, unless that has been done. One far slower than `rival`, which
 * may be NULL, is not sampled further. A bad candidate is its own outcome and no failure. */
int timing_try(Timing *timing, Candidate *candidate, const Candidate *rival);

/* Times the reference again. -EBUSY if it stays far slower than it was. Candidates that were timed
 * while the device was slower than it is now are timed again. */
int timing_watch(Timing *timing);

typedef struct {
    CandidateList racers; /* timed; at most MAX_RACERS */
    uint64_t allowance_ns;
    size_t least_rounds, most_rounds;
    bool to_the_end; /* nobody is dropped */
    size_t rounds;
    bool dropped[MAX_RACERS];
    uint64_t ns[MAX_RACERS][MAX_SERIES];
} Race;

/* Times the racers in turn, round after round, until their order is clear or time is up. Their
 * earlier samples, for which they may have been picked by luck, are replaced. */
int timing_race(Timing *timing, Race *race);

/* The fastest that was not dropped, and one racer's time over another's. */
size_t race_leader(const Race *race);
Estimate race_ratio(const Race *race, size_t a, size_t b);
