/* Chooses the variant for a launch. The context's lock is held. */
#pragma once

#include "client/layer/apply/adapted.h"

typedef struct {
    TunedCase *tuned;
    unsigned index;
    const KernelOption *option;
    const DerivedVariant *variant; /* built, and right for the launch */
    double scale;                  /* the launch's work-items over the measured ones */
    bool on_trial;                 /* it may run only beside the original; see adapted.h */
} Choice;

/* Has the last word on an option with layouts. NULL admits all. */
typedef bool Admits(const Launch *launch, const Choice *choice);

/* False means the original. */
bool choice_make(Launch *launch, Admits *admits, Choice *ret);

/* Tells the user of a launch that ran so. */
void choice_report(const Launch *launch, const Choice *choice);
