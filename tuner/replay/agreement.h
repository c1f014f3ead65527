/* Chooses for kernels that share memory together, so that the whole program is fastest. */
#pragma once

#include "tuner/replay/kernel_search.h"

#define MAX_CHOICES 8

typedef struct {
    const KernelCandidate *candidate; /* for its layouts and their conversions */
    double ns;
} Choice;

/* A case with something to choose. The first choice is in the application's layouts. */
typedef struct {
    size_t subject;
    Choice choices[MAX_CHOICES];
    unsigned count;

    unsigned chosen;
    double conversion_ns; /* of its average launch, given what all have chosen */
} Party;

/* Each set of layouts that the search timed, at its fastest. */
Party party_from_search(const KernelSearch *search);

/* `uses` says how every case of the recording uses memory, and gets the parties' choices. */
int parties_agree(const Recording *recording, CaseUse *uses, Party *parties, size_t count);
