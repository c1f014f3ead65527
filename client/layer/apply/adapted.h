/* A winner is built for one size and for some scalars' values. For a launch with others, the same
 * steps are applied anew. The tuner has not seen that code, so it runs only on copies until it has
 * given the original's bits, sooner, on the application's own data. The user's cache keeps the
 * proof. The context's lock is held. */
#pragma once

#include "client/layer/apply/results.h"

/* The adaptation of the case's winner to this launch, which has one option. NULL if there can be
 * none. Until it is `proven`, its option may be used only for a trial. */
TunedCase *adapted_get(const Launch *launch, TunedKernel *kernel, TunedCase *measured,
                       double scale);

/* Counts what this launch loses without it. Returns whether that has come to be worth a trial. */
bool adapted_is_due(const Launch *launch, TunedCase *adapted, double lost_ns);

typedef struct {
    bool differs;
    bool telling; /* the launch wrote varied bytes, in which a difference would show */
    uint64_t winner_ns, original_ns;
} TrialOutcome;

/* `outcome` is NULL if the trial could not be made. */
void adapted_note_trial(const Launch *launch, TunedCase *adapted, const TrialOutcome *outcome);
