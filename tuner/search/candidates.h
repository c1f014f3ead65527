/* The candidates of one tune, each once, with what became of them. */
#pragma once

#include "tuner/search/settings.h"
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
} Candidate;

typedef struct {
    Space space;
    Candidate **all; /* in order of proposal */
    size_t count, n_skipped;
    size_t n_avoided; /* they come first */
    void *index;
} Candidates;

/* The same for two layouts of an array if kernels cannot tell them apart. */
uint64_t layout_key(const Layout *layout);

/* Starts with the avoided candidates. Clear it even after a failure. */
int candidates_init(Candidates *candidates, const Request *request);
void candidates_clear(Candidates *candidates);

/* The candidate of this recipe or of one that comes to the same, old or new. NULL, with the reason
 * in failure(), if it cannot be tried; the first recipe for each reason is kept as skipped. */
Candidate *candidates_add(Candidates *candidates, const Recipe *recipe);

/* The same, with a smaller launch or tight rows if that is what it takes. */
Candidate *candidates_add_nearest(Candidates *candidates, const Recipe *recipe);

/* Says whether a timed candidate is of interest. `like` is the caller's. */
typedef bool CandidateFilter(const Candidate *candidate, const Candidate *like);
CandidateFilter candidate_is_eligible, candidate_is_plain, candidate_is_unconverted,
    candidate_has_layout;

/* The fastest timed candidate that passes, or NULL. */
Candidate *candidates_best(const Candidates *candidates, CandidateFilter *filter,
                           const Candidate *like);

/* At the size that is measured. */
Plan candidate_plan(const Candidates *candidates, const Candidate *candidate);

void candidate_add_sample(Candidate *candidate, uint64_t ns);

/* Ends a candidate with this thread's failure() as the reason. */
void candidate_dismiss(Candidate *candidate, Outcome outcome);

/* Buffer before image, interleaved before the rest, then least padding, narrowest and no tile. */
bool candidate_is_simpler(const Candidate *a, const Candidate *b);

typedef struct {
    size_t n;
    Candidate *at[MAX_LISTED];
} CandidateList;

/* Passes over NULL and repeats, and whatever does not fit. */
void list_add(CandidateList *list, Candidate *candidate);

/* The fastest first. */
void list_sort(CandidateList *list);

/* Up to `most` timed candidates that pass and are within `slack` times the best of them, fastest
 * first. With `one_a_family`, only the fastest of each family. */
CandidateList candidates_top(const Candidates *candidates, CandidateFilter *filter, size_t most,
                             double slack, bool one_a_family);
