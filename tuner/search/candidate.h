/* One thing to measure, and what became of it. Pixel kernels and ordinary kernels share this. */
#pragma once

#include "schema/model/recipe.h"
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
extern const char *const outcome_names[]; /* of all but the last */

typedef struct Candidate {
    uint64_t key; /* of its layouts and launches; first, for the index */
    union {
        void *subject; /* an ordinary kernel's: whatever its Sampler needs */
        struct {       /* a pixel kernel's */
            Recipe recipe;
            uint64_t code;   /* the same for those that share their compiled kernels */
            uint64_t family; /* ...that differ only in width, lanes, pitch and launch */
            uint64_t layout; /* ...whose first input lies alike */
            uint64_t size_bytes;
            unsigned padding_percent;
            unsigned features; /* that a caller needs to run it */
            bool converts;     /* an input or output is not a packed buffer */
        };
    };
    bool plain;     /* but for its work-group */
    bool eligible;  /* it may win: the caller accepts it and it fits */
    bool confirmed; /* it was right on the further data sets too */
    Outcome outcome;
    char *reason;                  /* owned; why it is not timed */
    uint64_t samples[MAX_SAMPLES]; /* the latest */
    size_t n_samples;
    double ns;                      /* their summary */
    struct Candidate *timed_before; /* Timing's list */
} Candidate;

void candidate_add_sample(Candidate *candidate, uint64_t ns);

/* Ends a candidate with this thread's failure() as the reason. */
void candidate_dismiss(Candidate *candidate, Outcome outcome);

/* What a failed check makes of a candidate: -EBADMSG rejects it and -E2BIG skips it. */
Outcome outcome_of(int result);

typedef struct {
    size_t n;
    Candidate *at[MAX_LISTED];
} CandidateList;

/* Passes over NULL and repeats, and whatever does not fit. */
void list_add(CandidateList *list, Candidate *candidate);

/* The fastest first. */
void list_sort(CandidateList *list);
