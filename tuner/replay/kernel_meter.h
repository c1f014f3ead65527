/* All that the search for an ordinary kernel knows of the kernel and the device. */
#pragma once

#include "schema/model/device.h"
#include "schema/ordinary/analysis.h"
#include "tuner/search/timing.h"

/* Bit i: a recipe's formula i converts pixels as the driver does. */
typedef struct {
    unsigned read, write;
} TexelFormulas;

typedef struct {
    const Device *device;
    const KernelLaunch *launch;
    const KernelAnalysis *analysis;
    /* For each argument, the first that ever holds the same memory, as two buffers do that change
     * places at each step. Such arguments take one layout. */
    unsigned tied_to[LAUNCH_MAX_ARGUMENTS];
    TexelFormulas formulas[LAUNCH_MAX_ARGUMENTS]; /* for images; all, for what is not done to one */
} KernelFacts;

typedef struct {
    uint64_t fill_ns, restore_ns;
} ConversionTime;

typedef struct {
    Candidate candidate; /* first, so that it leads back here; its subject is the meter's */
    OrdinaryRecipe recipe;
    ConversionTime conversions[LAUNCH_MAX_ARGUMENTS];
    double conversion_ns; /* for an average launch, if other kernels took the same layouts */
} KernelCandidate;

/* Any call may fail with -DEVICE_LOST. */
typedef struct {
    Sampler sampler; /* its state is passed to the calls below too */

    /* Compiles these together, and dismisses those that cannot be made. */
    int (*prepare)(void *state, KernelCandidate *const *candidates, size_t count);

    /* Makes it again the way that an application will, which knows only the scalars in `kept`. */
    int (*finalise)(void *state, KernelCandidate *candidate, uint64_t kept);

    int (*time_conversion)(void *state, unsigned argument, const MemoryLayout *layout,
                           ConversionTime *ret);

    /* Loads a data set, and takes the right answer from plain. Returns 1, or 0 if the data are too
     * dull to prove anything. The last set is as the program had it. */
    int (*load)(void *state, unsigned data_set);
    unsigned data_sets;
} KernelMeter;

/* Such a failure is no fault of one candidate or one kernel. */
static inline bool stops_tuning(int result) {
    return result == -DEVICE_LOST || result == -EBUSY;
}
