/* The answer for one workload, before it is put into JSON. */
#pragma once

#include "daemon/answers/evidence.h"

typedef struct {
    Subject subject;
    Evidence evidence; /* without `found`, only its plan and source */
    bool found;
    json_t *note; /* if not NULL, in place of the evidence's own; owned */
} Choice;

/* Has the stages agree on one layout of the first input, the one with the least total. */
int pipeline_agree(const Question *question, Choice *choices);
