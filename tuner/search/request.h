/* What a tune is asked to do. */
#pragma once

#include "schema/model/result.h"
#include "schema/plan/plan.h"

#define MAX_OTHERS 8

/* A candidate that took an earlier worker down. */
typedef struct {
    Recipe recipe;
    const char *reason;
} Avoided;

typedef struct {
    const Device *device;
    const Workload *workload;
    Problem problem;
    Format measured; /* the problem's, or fewer rows of it */
    Effort effort;
    uint64_t started_ns, budget_ns; /* a budget of 0 is none */
    uint64_t memory_budget_bytes;   /* likewise */
    Recipe standing, hint;          /* absent if they have no arrays */
    Recipe others[MAX_OTHERS];      /* won other problems on this device; the most alike first */
    size_t n_others;
    Avoided *avoided;
    size_t n_avoided;
    ArrayRecipe layouts[MAX_WANTED_LAYOUTS]; /* of the first input, to be among the options */
    size_t n_layouts;
    bool every_layout;
    bool accept_noisy;
    Workload *submitted; /* `workload`, unless that is built in */
} Request;

/* Borrows from `json` and `device`. Start from zeroes, and clear it even after a failure. */
int request_read(const json_t *json, const Device *device, Request *request);
void request_clear(Request *request);

/* Sets `measured`. Fails, naming the limit, if the device cannot hold the problem at all. */
int request_fit(Request *request);

/* Halves the rows, or the one row. False if only one pixel is left. */
bool shape_shrink(Shape *shape);
