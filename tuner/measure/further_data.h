/* Chooses the data sets that finalists are checked on, by what plain makes of each. */
#pragma once

#include "tuner/measure/test_arrays.h"

#define DOUBT_SIZE 512

/* Gives the test arrays that set, and plain's output on it as the right answer. */
typedef int AdoptFunction(void *state, const Plan *plain, DataSet set, uint64_t *ret_ns);

/* Set the first group, and start the rest from zeroes. */
typedef struct {
    TestArrays *arrays;
    AdoptFunction *adopt;
    void *state;
    bool keep_to_range; /* floats outside 0..1 have crashed or hung this kernel */

    uint64_t usual_ns;
    Coverage coverage[MAX_ARRAYS];
    DataSet kept[DATA_KINDS];
    unsigned n_kept, next_kind;
    const char *blind_to_edges; /* a total that hardly changes with the edge pixels, or NULL */
} FurtherData;

/* Adopts the usual set, which the others are measured against. */
int further_data_start(FurtherData *data, const Plan *plain);

/* Adopts further set number `index`, which counts up from 0. Returns 0 if there is none. */
int further_data_use(FurtherData *data, const Plan *plain, unsigned index);

/* Once no set is left: what they could not prove, and the remedy, or "". */
void further_data_doubt(const FurtherData *data, const Workload *workload, char ret[DOUBT_SIZE]);

void further_data_clear(FurtherData *data);
