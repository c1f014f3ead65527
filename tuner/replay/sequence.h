/* Walks a recording's steps as the layer would, to count what layouts cost in conversions. */
#pragma once

#include "schema/recording/recording.h"
#include "tuner/replay/kernel_meter.h"

/* How a case's launches use their memory. */
typedef struct {
    const KernelCandidate *candidate; /* NULL: in the application's layouts */
    uint64_t unwritten;               /* bit i: argument i is surely only read */
    bool ignored;                     /* its launches take any layout */
} CaseUse;

/* For each case, what conversions cost its average launch. A conversion back counts for the case
 * that left the memory in its layout. Both arrays have an entry for each case. */
int sequence_conversions(const Recording *recording, const CaseUse *uses, double *ret_ns);

/* Fills in KernelFacts.tied_to. */
int sequence_ties(const Recording *recording, size_t subject, unsigned ret[LAUNCH_MAX_ARGUMENTS]);

/* Calls `visit` for each memory argument of each launch of a case. */
void sequence_each_memory(const Recording *recording, size_t subject,
                          void (*visit)(void *state, unsigned argument, unsigned memory),
                          void *state);
