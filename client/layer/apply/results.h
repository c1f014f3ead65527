/* What the daemons know of a context's kernels, and the variants that were built from it. The
 * context's lock is held. */
#pragma once

#include "client/layer/objects/kernel.h"
#include "schema/ordinary/kernel_result.h"

/* About what rewriting and compiling cost, once. */
#define VARIANT_COST_NS 300e6

/* See adapted.h. */
typedef struct {
    uint64_t key;
    struct TunedCase *measured;
    double lost_ns, wait_ns; /* so far, and until the next trial */
    uint64_t launches;
    unsigned telling_trials;
    bool rows_adapted, proven;
} Adaptation;

typedef struct TunedCase {
    struct TunedCase *next;
    json_t *json; /* owns the result's texts */
    KernelResult result;
    uint64_t shape_key;
    DerivedVariant *variants[KERNEL_MAX_OPTIONS]; /* NULL until they are needed */
    bool failed[KERNEL_MAX_OPTIONS];
    bool got_allowance, logged, takes_fallbacks;
    double lost_ns;        /* without fallbacks */
    Adaptation adaptation; /* all zeroes for a case that was measured */
} TunedCase;

/* One kernel on one device. */
typedef struct {
    uint64_t key;
    TunedCase *cases, *adapted;
    unsigned cases_with_fallbacks;
    bool writes_known;
    uint64_t writes; /* see results_writes() */
} TunedKernel;

/* NULL if there is no result. */
TunedKernel *results_find(const Kernel *kernel, const ContextDevice *device);

int recipe_derive(const Kernel *kernel, ContextDevice *device, const KernelResult *result,
                  const OrdinaryRecipe *recipe, DerivedVariant **ret);

/* The option's variant, which tells its conditions but is not yet built. If either call fails, the
 * option is never tried again. */
int option_derive(const Kernel *kernel, ContextDevice *device, TunedCase *tuned, unsigned option);
int option_build(const Kernel *kernel, ContextDevice *device, TunedCase *tuned, unsigned option);
int option_give_up(const Kernel *kernel, TunedCase *tuned, unsigned option, int result);

/* Bit i: the application's own kernel may write memory argument i. */
uint64_t results_writes(const Kernel *kernel, ContextDevice *device);

void results_drop_variants(Context *context);
