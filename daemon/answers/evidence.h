/* Finds the stored result that says most about a problem, and what it offers this caller. */
#pragma once

#include "daemon/answers/answers.h"
#include "daemon/store/results.h"
#include "schema/model/result.h"
#include "schema/plan/plan.h"

/* A problem whose workload and source hash are known. */
typedef struct {
    Store *store;
    const Device *device;
    const Workload *workload;
    Problem problem;
} Subject;

/* -ENOENT if the workload is unknown. */
int subject_make(Store *store, const Problem *problem, const Device *device, Subject *ret);

typedef struct {
    Row row;
    Source source;
    bool same_shape;
    bool as_timed; /* the plan is the choice, unchanged and at its own shape */
    bool complete; /* this driver's, at this shape, and it tried all that the caller accepts */
    Findings result;
    ResultOption choice; /* as it was timed */
    Plan plan;           /* the choice, at this problem */
} Evidence;

/* Returns 0 if no result is of any use. `passes` is as in a Question. */
int evidence_find(const Subject *subject, uint64_t passes, Evidence *ret);

/* The same, among this driver's results at this shape alone. */
int evidence_find_current(const Subject *subject, Evidence *ret);

/* Everything that the result timed: the winner, the other options, and plain. Returns how many.
 * The caller frees the array. */
int evidence_options(const Subject *subject, const Evidence *evidence, ResultOption **ret);

/* One of its recipes at this problem. Returns 1 if it runs as it was timed and 0 if it was adapted.
 */
int evidence_plan(const Subject *subject, const Evidence *evidence, const Recipe *recipe,
                  Plan *ret);

/* Makes an option the choice and sets `source` to suit. Fails if the caller or the device cannot
 * take it. */
int evidence_choose(const Subject *subject, const ResultOption *option, Evidence *evidence);

/* The choice's timing. Returns false if it was not timed at this shape as it is. */
bool evidence_timing(const Evidence *evidence, ResultTiming *ret);

/* Why it is not measured, or NULL if it is. */
json_t *evidence_note(const Subject *subject, const Evidence *evidence);

/* What the tuner had to say about the result, or NULL. */
json_t *evidence_tuner_note(const Subject *subject, const Evidence *evidence);

/* A worker's "others": what won for other workloads and formats on this model, fitted to this
 * problem. The most alike come first, and among those the greatest gains. */
int subject_other_winners(const Subject *subject, json_t **ret);
