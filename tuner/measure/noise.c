#include "tuner/measure/noise.h"

#define NOTABLE_LOAD 0.25

/* A GPU that is shared in time slices has no other sign of it. */
#define SHARED_GPU_NOISE 0.15
#define LEAST_SLICED_NS 50000

const char *noise_cause(const Timing *timing, const Load *since) {
    if (timing->accepted_busy)
        return "the device was busy";
    /* Other work that moves no time has done no harm. */
    if (timing->shares_host && timing->noise > 0 && load_of_others(since) > NOTABLE_LOAD)
        return "other programs were using the processor";
    if (!timing->shares_host && timing->noise > SHARED_GPU_NOISE &&
        timing->usual_ns > LEAST_SLICED_NS)
        return "the device's times were unsteady, as when another program uses it";
    return NULL;
}
