/* Compares close candidates by timing them in turn. */
#pragma once

#include "schema/model/result.h"
#include "tuner/search/timing.h"

#define MAX_RACERS 10

/* A standing winner stays unless it is surely this many times slower than another. */
#define KEEP_MARGIN 1.015

typedef struct {
    CandidateList racers; /* timed; at most MAX_RACERS */
    uint64_t allowance_ns;
    size_t least_rounds, most_rounds;
    bool to_the_end;                 /* nobody is dropped */
    int (*after_round)(void *state); /* may be NULL */
    void *state;
    size_t rounds;
    bool dropped[MAX_RACERS];
    uint64_t ns[MAX_RACERS][MAX_SERIES];
} Race;

/* Times the racers in turn, round after round, until their order is clear or time is up. Their
 * earlier samples, for which they may have been picked by luck, are replaced. */
int timing_race(Timing *timing, Race *race);

/* The same, and again if the device was disturbed meanwhile. */
int race_undisturbed(Timing *timing, Race *race);

/* The fastest that was not dropped, and one racer's time over another's. */
size_t race_leader(const Race *race);
Estimate race_ratio(const Race *race, size_t a, size_t b);

/* The times, the gain and its interval from a race that went to the end. The racers' own times
 * become those of the race. */
ResultTiming race_gain(const Race *race, size_t winner, size_t plain);
