/* Turns a search's measurements into a decision, with figures from fresh samples. */
#pragma once

#include "schema/model/result.h"
#include "tuner/search/search.h"

#define MAX_OPTIONS 128

typedef struct {
    const Candidate *winner, *plain;
    ResultTiming timing;
    size_t n_options;
    ResultOption options[MAX_OPTIONS]; /* the winner's comes first */
} Decision;

int finals_run(Search *search, Decision *ret);
