#include "tuner/programs.h"

#include "client/launch/program.h"
#include "schema/options.h"

#include <pthread.h>
#include <string.h>

/* The rest of a longer list waits for its turn, so that the worker is never silent for long. */
#define MAX_BATCH 32
#define MAX_KEPT 1024

typedef struct {
    uint64_t key;
    cl_kernel kernel;
} Compiled;

/* While `running`, only the thread touches the kernels and the result. */
typedef struct {
    bool running;
    pthread_t thread;
    const char *file;
    size_t n;
    uint64_t keys[MAX_BATCH];
    Plan plans[MAX_BATCH];
    Variant variants[MAX_BATCH];
    cl_kernel kernels[MAX_BATCH];
    int result;
} Batch;

struct Programs {
    const Session *session;
    Compiled *compiled;
    size_t count;
    Batch batch;
};

int programs_new(const Session *session, Programs **ret) {
    *ret = calloc(1, sizeof **ret);
    if (!*ret)
        return fail_memory();
    (*ret)->session = session;
    return 0;
}

static void programs_forget(Programs *programs) {
    while (programs->count > 0)
        clReleaseKernel(programs->compiled[--programs->count].kernel);
}

void programs_free(Programs *programs) {
    if (!programs)
        return;
    programs_wait(programs);
    programs_forget(programs);
    free(programs->compiled);
    free(programs);
}

void programs_trim(Programs *programs) {
    programs_wait(programs);
    if (programs->count > MAX_KEPT)
        programs_forget(programs);
}

static int variant_key(const Plan *plan, unsigned kernel, uint64_t *ret) {
    CLEANUP(free) char *options = plan_build_options(plan, kernel);

    if (!options)
        return fail_memory();
    *ret = hash_bytes(HASH_START, plan->workload->hash, HASH_TEXT_SIZE);
    *ret = hash_bytes(*ret, &kernel, sizeof kernel);
    *ret = hash_bytes(*ret, options, strlen(options));
    return 0;
}

static cl_kernel programs_find(const Programs *programs, uint64_t key) {
    for (size_t i = programs->count; i-- > 0;)
        if (programs->compiled[i].key == key)
            return programs->compiled[i].kernel;
    return NULL;
}

/* Takes the kernel, even if it fails. */
static int programs_keep(Programs *programs, uint64_t key, cl_kernel kernel) {
    Compiled *grown = reallocarray(programs->compiled, programs->count + 1, sizeof *grown);

    if (!grown) {
        clReleaseKernel(kernel);
        return fail_memory();
    }
    programs->compiled = grown;
    grown[programs->count++] = (Compiled){key, kernel};
    return 0;
}

static bool batch_holds(const Batch *batch, uint64_t key) {
    for (size_t i = 0; i < batch->n; i++)
        if (batch->keys[i] == key)
            return true;
    return false;
}

static void *batch_build(void *userdata) {
    Programs *programs = userdata;
    Batch *batch = &programs->batch;

    batch->result = variants_build(programs->session->queue, batch->variants, batch->n, batch->file,
                                   batch->kernels);
    return NULL;
}

void programs_wait(Programs *programs) {
    Batch *batch = &programs->batch;

    if (batch->running)
        pthread_join(batch->thread, NULL);
    for (size_t i = 0; batch->result == 0 && i < batch->n; i++)
        programs_keep(programs, batch->keys[i], batch->kernels[i]);
    batch->running = false;
    batch->n = 0;
}

int programs_prepare(Programs *programs, const Plan *plans, size_t n, const char *file) {
    Batch *batch = &programs->batch;

    programs_wait(programs);
    batch->result = -ECANCELED;
    for (size_t i = 0; i < n; i++)
        for (unsigned k = 0; k < plans[i].recipe.n_kernels && batch->n < MAX_BATCH; k++) {
            uint64_t key;

            TRY(variant_key(&plans[i], k, &key));
            if (programs_find(programs, key) || batch_holds(batch, key))
                continue;
            batch->plans[batch->n] = plans[i];
            batch->variants[batch->n] = (Variant){&batch->plans[batch->n], k};
            batch->keys[batch->n++] = key;
        }
    if (batch->n == 0)
        return 0;
    batch->file = file;
    batch->running = !programs->session->runs_on_host &&
                     pthread_create(&batch->thread, NULL, batch_build, programs) == 0;
    if (!batch->running)
        batch_build(programs);
    return 0;
}

int programs_get(Programs *programs, const Plan *plan, unsigned kernel, const char *file,
                 cl_kernel *ret) {
    uint64_t key;

    TRY(variant_key(plan, kernel, &key));
    if (!programs_find(programs, key))
        programs_wait(programs);
    *ret = programs_find(programs, key);
    if (*ret)
        return 0;
    TRY(variants_build(programs->session->queue, &(Variant){plan, kernel}, 1, file, ret));
    return programs_keep(programs, key, *ret);
}
