/* One case of a recording on its way through tuning, and the result that it ends in. */
#pragma once

#include "tuner/replay/kernel_finals.h"

typedef enum {
    CASE_PASSED_OVER, /* not asked for, or finished */
    CASE_WAITING,
    CASE_SEARCHED, /* it waits for the kernels that share its memory */
} CaseState;

typedef struct {
    size_t subject;
    char key[HASH_TEXT_SIZE];
    CaseState state;
    double share; /* of the time that the program spent in kernels */
    uint64_t spent_ns;
    struct Replayer *replayer;
    KernelSearch search;
    Finalists finalists;  /* once they are chosen, only those that are to be run */
    double conversion_ns; /* of the first, for an average launch */
    char *reason;         /* why it is left alone, or NULL */
} TunedCase;

/* Varlink type KernelResult. */
json_t *tuned_case_to_json(const TunedCase *tuned, const Recording *recording, const Device *device,
                           double tolerance);
