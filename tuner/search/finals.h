/* Turns a search's measurements into a decision, with figures from fresh samples. */
#pragma once

#include "schema/model/result.h"
#include "tuner/search/search.h"

#define MAX_OPTIONS 128

typedef struct {
    const Trial *winner, *plain;
    ResultTiming timing;
    size_t n_options;
    ResultOption options[MAX_OPTIONS]; /* the winner's comes first */
} Verdict;

int finals_run(Search *search, Verdict *ret);
