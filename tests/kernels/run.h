/* Runs a workload in seeded random recipes and holds its output against a reference. */
#pragma once

#include "schema/plan/plan.h"
#include "tests/kernels/reference.h"
#include "tests/support/device.h"

#define DRAW(seed, ...) \
    ((unsigned[]){__VA_ARGS__})[rand_r(seed) % COUNT_OF(((unsigned[]){__VA_ARGS__}))]

/* A small format of the macro header's types, with no first extent. */
Format format_draw(Order order, unsigned *seed);

/* Fills `expected` for every array that is to be compared, given `inputs`. */
typedef void Reference(const Plan *plan, const HostArray *inputs, HostArray *expected);

typedef struct {
    const TestDevice *device;
    const Workload *workload;
    Reference *reference;
    Format format; /* its first extent varies */
    Storage storage;
    Order order;
    unsigned vector_width;
    void (*adjust)(Recipe *drawn); /* may be NULL */
} Trial;

/* Draws the rest of the recipe, and checks it at widths 1, 3, 17, 64 and 1999.
 * False if no such recipe exists on this device. */
bool trial_run(const Trial *trial, unsigned *seed);

/* LAYOUTTUNE_TEST_ROUNDS, or 1. */
unsigned trial_rounds(void);

/* LAYOUTTUNE_TEST_SEED, or 0. */
unsigned trial_seed(void);
