/* The user's original kernels, run beside a workload: the right answer, and the time to beat. */
#pragma once

#include "tuner/measure/device_meter.h"

typedef struct Baseline Baseline;

/* `json` is the Varlink type Baseline. From here to its end the meter takes the original's output
 * as the right answer, and fails if plain's is another. Borrows all. */
int baseline_open(DeviceMeter *meter, const Request *request, const json_t *json, Baseline **ret);
void baseline_free(Baseline *baseline);
DEFINE_CLEANUP(Baseline *, baseline_free)

/* Times it and the winner in turns, and adds the figures to `timing`. */
int baseline_race(Baseline *baseline, const Meter *meter, const Plan *winner, ResultTiming *timing);

/* What was launched, for a person. */
const char *baseline_describe(const Baseline *baseline);

bool baseline_was_compared(const Baseline *baseline);
