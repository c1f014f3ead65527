#include "tuner/search/candidate.h"

#include <string.h>

const char *const outcome_names[] = {"timed", "rejected", "failed", "skipped"};

void candidate_add_sample(Candidate *candidate, uint64_t ns) {
    if (candidate->n_samples == MAX_SAMPLES)
        memmove(candidate->samples, candidate->samples + 1, --candidate->n_samples * sizeof ns);
    candidate->samples[candidate->n_samples++] = ns;
    candidate->ns = undisturbed_time(candidate->samples, candidate->n_samples);
    candidate->outcome = OUTCOME_TIMED;
}

void candidate_dismiss(Candidate *candidate, Outcome outcome) {
    candidate->outcome = outcome;
    candidate->reason = strdup(failure());
}

Outcome outcome_of(int result) {
    if (result == -EBADMSG)
        return OUTCOME_REJECTED;
    return result == -E2BIG ? OUTCOME_SKIPPED : OUTCOME_FAILED;
}

void list_add(CandidateList *list, Candidate *candidate) {
    for (size_t i = 0; i < list->n; i++)
        if (list->at[i] == candidate)
            return;
    if (candidate && list->n < MAX_LISTED)
        list->at[list->n++] = candidate;
}

static int speed_compare(const void *a, const void *b) {
    double left = (*(Candidate *const *)a)->ns, right = (*(Candidate *const *)b)->ns;

    return (left > right) - (left < right);
}

void list_sort(CandidateList *list) {
    qsort(list->at, list->n, sizeof *list->at, speed_compare);
}
