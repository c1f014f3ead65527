/* A made-up device behind a Meter: timings from a formula, on a clock of its own. */
#pragma once

#include "tuner/search/finals.h"

#define SECOND (1000 * MILLISECOND)

typedef struct Script Script;

struct Script {
    Device device;
    Request request;

    /* The device's nature. A test may change any of these before tuning. */
    double (*cost_ns)(const Plan *plan);
    double (*pace)(const Script *script);     /* slows everything by this factor; may be NULL */
    int (*flaw)(const Plan *plan);            /* what checking a plan gives; may be NULL */
    int (*hidden_flaw)(const Plan *plan);     /* the same on further data */
    bool (*never_compiles)(const Plan *plan); /* in time; may be NULL */
    double noise;                             /* every sample is off by up to this share */
    double outliers; /* the share of samples that take five times as long */
    uint64_t program_ns, kernel_ns, first_launch_ns, random;

    /* What a tune did with it. */
    uint64_t now_ns;
    bool on_further_data;
    unsigned programs, kernels, first_launches, conversions;
    json_t *compiled, *launched, *checked; /* sets */
    Search search;
    Decision decision;
};

/* A quiet GPU that compiles per kernel, and a noisy CPU that compiles per work-group too. */
Script *script_gpu(const char *pattern, ElementType type, unsigned channels, const char *shape);
Script *script_cpu(const char *pattern, ElementType type, unsigned channels, const char *shape);
void script_free(Script *script);
DEFINE_CLEANUP(Script *, script_free)

/* Tunes from a cold start. The search and the decision stay until the next tune. */
int script_tune(Script *script);

/* The least is planar, width 8, an odd pitch and 32x8 work-items, in buffers. */
double cost_usual(const Plan *plan);
#define USUAL_BEST_NS 200000.0

double script_true_ns(const Script *script, const Candidate *candidate);

/* Uniform in [0, 1). */
double random_unit(uint64_t *state);
