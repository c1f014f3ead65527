/* Whether a tune's times were taken beside other work. */
#pragma once

#include "tuner/search/timing.h"
#include "tuner/worker/load.h"

/* Why the result is noisy, as a clause for its note, or NULL. `since` is from the tune's start. */
const char *noise_cause(const Timing *timing, const Load *since);
