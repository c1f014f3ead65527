/* Finishes searched cases that may share memory: they agree on layouts, run their finals, and keep
 * only what still pays by the finals' figures. */
#pragma once

#include "tuner/replay/tuned_case.h"

typedef struct {
    const Recording *recording;
    CaseUse *uses; /* for each case of the recording */
    TunedCase **cases;
    size_t count;
    void (*after_finals)(TunedCase *tuned); /* may be NULL */
} CaseGroup;

/* Leaves each case with finalists or a reason. */
int group_finish(const CaseGroup *group);

/* For a result that may be a failure: returns it if it stops_tuning(), and else makes its sentence
 * the reason why the case is left alone. */
int case_leave_alone(TunedCase *tuned, int result);
