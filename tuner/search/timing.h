/* Checks and samples candidates, and watches the device for drift and for other work. */
#pragma once

#include "tuner/search/candidate.h"

#define MILLISECOND UINT64_C(1000000)

/* The device no longer works at all, and the candidate being tried is to blame. */
#define DEVICE_LOST ENOTRECOVERABLE

/* All that timing knows of a device. Times are of one pass and at least 1. */
typedef struct {
    /* Runs it once and compares its output. Fails as outcome_of() says, or with -DEVICE_LOST. */
    int (*check)(void *state, const Candidate *candidate, uint64_t *ret_ns);

    /* Times n passes of one that has been checked. */
    int (*sample)(void *state, const Candidate *candidate, size_t n, uint64_t *ret_ns);

    /* Waits that long, and then gives the time on a monotonic clock. */
    uint64_t (*clock)(void *state, uint64_t wait_ns);

    void *state;
} Sampler;

/* Set the first group, and start the rest from zeroes. Candidates must not move while it lives. */
typedef struct {
    Sampler sampler;
    bool quick;           /* take fewer samples */
    bool shares_host;     /* whatever else the host does disturbs it */
    bool accept_noisy;    /* go on while the device is busy */
    uint64_t deadline_ns; /* on the sampler's clock, for waiting on a busy device; 0: a default */

    Candidate *reference;   /* plain, which is timed again and again */
    Candidate *latest;      /* of all that were timed, linked through timed_before */
    double noise;           /* relative_spread() of the reference */
    uint64_t calm_ns;       /* its time when nothing disturbs it */
    double usual_ns;        /* and its typical time */
    uint64_t next_watch_ns; /* on the sampler's clock */
    unsigned n_unwatched;   /* the latest candidates, which no look at the reference followed */
    unsigned disturbances;  /* how often a look has found it slowed for a while */
    uint64_t waited_ns;     /* for the device to calm down; no allowance should count this */
    bool accepted_busy;     /* it went on while the device was busy */
} Timing;

uint64_t timing_now(const Timing *timing);

/* Whether a difference of a few percent needs more than a few samples. */
bool timing_is_noisy(const Timing *timing);

/* Whether it is far slower than plain, and so slow that each further run would be felt. */
bool timing_is_wasted_on(const Timing *timing, const Candidate *candidate);

/* Samples a candidate that the caller has checked, in `first_ns`. The first is the reference. */
int timing_add_checked(Timing *timing, Candidate *candidate, uint64_t first_ns);

/* Checks and samples a candidate, unless that has been done. One far slower than `rival`, which
 * may be NULL, is not sampled further. A bad candidate is its own outcome and no failure. */
int timing_try(Timing *timing, Candidate *candidate, const Candidate *rival);

/* Times the reference again, and waits while it is far slower than it was: -EBUSY at the deadline.
 * Candidates that were timed while the device was slower than it is now are timed again. */
int timing_watch(Timing *timing);

/* For races. n is at most MAX_SAMPLES. */
int timing_sample(const Timing *timing, const Candidate *candidate, size_t n, uint64_t *ret_ns);

/* How many launches of that length take about `allowance_ns`. */
size_t launches_within(double ns, uint64_t allowance_ns, size_t least, size_t most);

/* A factor on all timings that is too large to be noise, else 1. */
double pace_of(double factor);
