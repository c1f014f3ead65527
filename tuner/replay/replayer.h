/* The KernelMeter of a real device: it launches one recorded case, and variants of it. */
#pragma once

#include "tuner/replay/batch.h"
#include "tuner/replay/memories.h"

/* What all the cases of a request share. */
typedef struct {
    const Session *session;
    const Recording *recording;
    VariantTarget *target;
    Batcher *batcher;
    Comparer *comparer;
    const json_t *avoid; /* what ended earlier workers: the request's list */
    uint64_t memory_budget_bytes;
} ReplayTools;

typedef struct Replayer Replayer;

/* Has the kernel parsed and built. The sentence of a failure says why the kernel is left alone.
 * Then *ret_facts has its analysis if there is one, which lasts as long as *ret does. */
int replayer_new(const ReplayTools *tools, size_t subject, const char *case_key, Replayer **ret,
                 KernelFacts *ret_facts);
void replayer_free(Replayer *replayer);

KernelMeter replayer_meter(Replayer *replayer);

/* Gives back the device's memory, until the meter next loads data. */
void replayer_rest(Replayer *replayer);
