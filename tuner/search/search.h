/* Decides which candidates to measure. docs/tuning.md describes the method. */
#pragma once

#include "tuner/search/candidates.h"
#include "tuner/search/meter.h"
#include "tuner/search/race.h"

typedef struct {
    Candidates candidates;
    const Meter *meter;
    Timing timing;
    Candidate *standing;  /* the request's, or NULL */
    CandidateList wanted; /* one candidate for each of the request's layouts that can be tried */
    CandidateList late;   /* not compiled in time for their round */
    Candidate *rival;     /* the leader, while every combination is timed */
    uint64_t start_ns;    /* how long it took to compile and try the first candidates */
    uint64_t extended_ns; /* the allowance is at least this */
    uint64_t traffic_bytes, ceiling_ns; /* of a pass; 0 until they are measured */
    uint64_t new_group_ns; /* what a first run with another work-group costs, compiler included */
} Search;

/* Measures until the effort or the budget is spent. Clear the search even after a failure. */
int search_run(Search *search, const Request *request, const Meter *meter);
void search_clear(Search *search);

static inline const Request *request_of(const Search *search) {
    return search->candidates.space.request;
}

/* The fastest so far of those that may win, or NULL. */
static inline Candidate *search_leader(const Search *search) {
    return candidates_best(&search->candidates, candidate_is_eligible, NULL);
}

/* Whether no caller will be handed plain, not even one that converts nothing. */
bool search_plain_is_far_behind(const Search *search);

/* Fails unless some timed candidate may win. */
int search_check_leader(const Search *search);
