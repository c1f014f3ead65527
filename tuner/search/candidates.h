/* The candidates of one tune, each once, with what became of them. */
#pragma once

#include "tuner/search/axes.h"
#include "tuner/search/statistics.h"

#define MAX_SAMPLES 32
#define MAX_LISTED 64

typedef enum {
    OUTCOME_TIMED,
    OUTCOME_REJECTED,
    OUTCOME_FAILED,
    OUTCOME_SKIPPED,
    OUTCOME_UNTRIED
} Outcome;

typedef struct {
    uint64_t key;    /* of its layouts and launches; first, for the index */
    uint64_t code;   /* the same for those that share their compiled kernels */
    uint64_t family; /* the same for those that differ only in width, lanes, pitch and launch */
    uint64_t layout; /* the same for those whose first input lies alike */
    Recipe recipe;
    uint64_t size_bytes;
    unsigned padding_percent;
    bool plain;    /* but for its work-group */
    bool eligible; /* the caller accepts it and it fits; only plain is tried otherwise */
    bool converts; /* an input or output is not a packed buffer */
    Outcome outcome;
    char *reason;
    uint64_t samples[MAX_SAMPLES]; /* the latest */
    size_t n_samples;
    double ns; /* their summary */
} Trial;

typedef struct {
    Space space;
    Trial **all; /* in order of proposal */
    size_t count, n_skipped;
    size_t n_avoided; /* they come first */
    void *index;
} Trials;

/* The same for two layouts of an array if kernels cannot tell them apart. */
uint64_t layout_key(const Layout *layout);

/* Starts with the avoided candidates. Clear it even after a failure. */
int trials_init(Trials *trials, const Request *request);
void trials_clear(Trials *trials);

/* The trial of this recipe or of one that comes to the same, old or new. NULL, with the reason in
 * failure(), if it cannot be tried; the first recipe for each reason is kept as skipped. */
Trial *trials_add(Trials *trials, const Recipe *recipe);

/* The same, with a smaller launch or tight rows if that is what it takes. */
Trial *trials_add_nearest(Trials *trials, const Recipe *recipe);

/* Says whether a timed trial is of interest. `like` is the caller's. */
typedef bool TrialFilter(const Trial *trial, const Trial *like);
TrialFilter trial_is_eligible, trial_is_plain, trial_is_unconverted, trial_has_layout;

/* The fastest timed trial that passes, or NULL. */
Trial *trials_best(const Trials *trials, TrialFilter *filter, const Trial *like);

/* At the size that is measured. */
Plan trial_plan(const Trials *trials, const Trial *trial);

void trial_add_sample(Trial *trial, uint64_t ns);

/* Ends a trial with this thread's failure() as the reason. */
void trial_dismiss(Trial *trial, Outcome outcome);

/* Buffer before image, interleaved before the rest, then least padding, narrowest and no tile. */
bool trial_is_simpler(const Trial *a, const Trial *b);

typedef struct {
    size_t n;
    Trial *at[MAX_LISTED];
} TrialList;

/* Passes over NULL and repeats, and whatever does not fit. */
void list_add(TrialList *list, Trial *trial);

/* The fastest first. */
void list_sort(TrialList *list);

/* Up to `most` timed trials that pass and are within `slack` times the best of them, fastest first.
 * With `one_a_family`, only the fastest of each family. */
TrialList trials_top(const Trials *trials, TrialFilter *filter, size_t most, double slack,
                     bool one_a_family);
