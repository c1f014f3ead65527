/* Compiles many variants of one kernel: as one program, or as one for each of a few child
 * processes where the device is large and the host idle. */
#pragma once

#include "client/variant/variant.h"
#include "tuner/worker/session.h"

typedef struct Batcher Batcher;

/* The children get ready beside the caller's work. `kernels` is how many are to be tuned. */
int batcher_new(const Session *session, size_t kernels, uint64_t memory_budget_bytes,
                Batcher **ret);
void batcher_free(Batcher *batcher);
DEFINE_CLEANUP(Batcher *, batcher_free)

/* Call it before timing anything: the device stalls while a child takes hold of it. */
void batcher_await(Batcher *batcher);

/* The variants are from one reply. Those in a program that fails stay without a kernel. */
void batcher_build(Batcher *batcher, DerivedVariant *const *variants, size_t count);

/* Compiles one alone, so that a failure is its own. */
int batcher_build_one(const Batcher *batcher, DerivedVariant *variant);
