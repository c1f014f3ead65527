/* Chooses the variant for a launch. The context's lock is held. */
#pragma once

#include "client/layer/apply/results.h"

typedef struct {
    TunedCase *tuned;
    unsigned index;
    const KernelOption *option;
    const DerivedVariant *variant; /* built, and right for the launch */
    double scale;                  /* the launch's work-items over the measured ones */
} Choice;

/* `admits` has the last word on an option with layouts. False means the original. */
bool choice_make(Launch *launch, bool (*admits)(const Launch *launch, const Choice *choice),
                 Choice *ret);

/* Tells the user of a launch that ran so. */
void choice_report(const Launch *launch, const Choice *choice);
