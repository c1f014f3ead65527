/* What kernel.c, which builds a kernel, shares with scalars.c and pass.c, which launches it. */
#pragma once

#include "client/library/launch/binding.h"

#include <pthread.h>

typedef struct {
    ScalarValue values[MAX_SCALARS];
    unsigned unset;   /* a bit for each that has no value yet */
    uint64_t version; /* changes with the values */
} Scalars;

struct ltune_kernel {
    QueueInfo on;
    Workload *workload;
    pthread_mutex_t lock; /* over what follows, and the cl_kernels' arguments */
    QueueInfo other;      /* the latest other queue, which is retained; or zeroes */
    Bindings bindings;
    Scalars scalars;
    uint64_t n_versions;
};

/* Gives the kernel the manifest's values. */
int kernel_start_scalars(ltune_kernel *kernel);

/* Changes one of `scalars`, or on failure none. The caller holds the lock. */
int kernel_put_scalar(ltune_kernel *kernel, const ltune_scalar *given, Scalars *scalars);
