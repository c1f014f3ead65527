/* All that the search knows of a device. The tests put scripted timings behind it. */
#pragma once

#include "schema/plan/plan.h"
#include "tuner/search/timing.h"

typedef struct {
    uint64_t read_bytes, written_bytes;
    bool in_place; /* it writes where it has read */
} Traffic;

/* Times are of one pass and at least 1. `state` is the Meter's own. */
typedef struct {
    /* These will be checked soon, so their kernels are worth compiling together. A guess is only
     * compiled where that costs no time. */
    int (*prepare)(void *state, const Plan *plans, size_t n, bool guess);

    /* Gives the first of these prepared plans that can run without waiting for a compiler, or n if
     * `wait_ns` pass before one can. */
    size_t (*next_compiled)(void *state, const Plan *plans, size_t n, uint64_t wait_ns);

    /* Runs a plan once and keeps its output as the right answer. */
    int (*adopt)(void *state, const Plan *plan);

    /* Runs a plan once and compares its output. -EBADMSG: it is wrong. -E2BIG: the compiled kernel
     * does not take this work-group, and nothing ran. */
    int (*check)(void *state, const Plan *plan, uint64_t *ret_ns);

    /* Times n passes of a plan that has been checked. */
    int (*sample)(void *state, const Plan *plan, size_t n, uint64_t *ret_ns);

    /* Takes the inputs from packed buffers and the outputs back. */
    int (*convert)(void *state, const Plan *plan, uint64_t *ret_ns);

    /* Times n of the fastest copies that move as much. */
    int (*copy)(void *state, Traffic traffic, size_t n, uint64_t *ret_ns);

    void (*progress)(void *state, const char *step, unsigned permille);

    /* Waits that long, and then gives the time on a monotonic clock. */
    uint64_t (*clock)(void *state, uint64_t wait_ns);

    /* A meter may run a slice of the array and scale the time. This checks a plan on the whole, and
     * holds the meter to that until it is called with NULL. */
    int (*use_whole)(void *state, const Plan *plan);

    /* Has check() use further data set number `index`, which counts up from 0, with plain's output
     * on it as the right answer. Returns 0 if there is none; after that only times can be taken. */
    int (*use_further)(void *state, const Plan *plain, unsigned index);

    void *state;
} Meter;
