/* The candidates of one tune, each once, with what became of them. */
#pragma once

#include "tuner/search/candidate.h"
#include "tuner/search/settings.h"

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

/* What the frozen macro header can run, and what the library runs unless it is told more. */
static const unsigned usual_features[] = {0, FEATURE_GENERATED_KERNELS};

/* The same among those that may win and need no other features. */
Candidate *candidates_best_with(const Candidates *candidates, unsigned features);

/* At the size that is measured. */
Plan candidate_plan(const Candidates *candidates, const Candidate *candidate);

/* Fewest features, buffer before image, interleaved before the rest, then least padding, narrowest
 * and no tile. */
bool candidate_is_simpler(const Candidate *a, const Candidate *b);

/* Up to `most` timed candidates that pass and are within `slack` times the best of them, fastest
 * first. With `one_a_family`, only the fastest of each family. */
CandidateList candidates_top(const Candidates *candidates, CandidateFilter *filter, size_t most,
                             double slack, bool one_a_family);
