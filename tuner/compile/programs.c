#include "tuner/compile/programs.h"

#include "client/library/launch/program.h"
#include "schema/plan/options.h"
#include "tuner/compile/compiler.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/queue.h>

/* The rest of a longer list waits for its turn, so that the worker is never silent for long. */
#define MAX_BATCH 32
#define MAX_KEPT 1024

/* A driver makes contexts one after another, so only the first few help a single tune. Each takes
 * up to half a gibibyte of the device's memory. */
#define MAX_COMPILERS 8
#define COMPILERS_A_TUNE 3
#define DEVICE_BYTES_A_COMPILER (UINT64_C(8) << 30)

/* With this much work in store for each, further compilers make up for their start. */
#define LONG_BACKLOG_NS UINT64_C(400000000)

typedef enum { SHELVED, GUESSED, WAITING, BUILDING, FINISHED } State;

typedef struct Entry {
    STAILQ_ENTRY(Entry) link;
    uint64_t key;
    State state;
    cl_kernel kernel; /* NULL if building it failed */
    Plan plan;
    unsigned index;
} Entry;

/* A thread that builds waiting entries: in its child, or here once no child is left. */
typedef struct {
    Programs *programs;
    Compiler *compiler;
    pthread_t thread;
    bool started;
} Builder;

struct Programs {
    const Session *session;
    pthread_mutex_t opening_lock; /* contexts made at once are all as late as the last */
    Builder builders[MAX_COMPILERS];
    unsigned n_builders, most_builders, device_index;

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    STAILQ_HEAD(, Entry) entries;
    size_t n_entries;
    unsigned n_compilers, n_opening;
    uint64_t built_ns, n_built; /* in this tune */
    bool stopping;
};

int programs_new(Programs **ret) {
    Programs *programs = malloc(sizeof *programs);

    if (!programs)
        return fail_memory();
    *programs = (Programs){.opening_lock = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&programs->entries);
    *ret = programs;
    return 0;
}

static void programs_forget(Programs *programs) {
    for (; programs->n_entries > 0; programs->n_entries--) {
        CLEANUP(free) Entry *entry = STAILQ_FIRST(&programs->entries);

        STAILQ_REMOVE_HEAD(&programs->entries, link);
        if (entry->kernel)
            clReleaseKernel(entry->kernel);
    }
}

void programs_free(Programs *programs) {
    if (!programs)
        return;
    pthread_mutex_lock(&programs->lock);
    programs->stopping = true;
    pthread_cond_broadcast(&programs->changed);
    pthread_mutex_unlock(&programs->lock);
    for (unsigned i = 0; i < programs->n_builders; i++) {
        if (programs->builders[i].started)
            pthread_join(programs->builders[i].thread, NULL);
        compiler_stop(programs->builders[i].compiler);
    }
    programs_forget(programs);
    free(programs);
}

/* Builds up to `most` entries of that state as one program, and returns how many, or the failure.
 * The lock is held before and after. */
static int build_some(Programs *programs, Compiler *compiler, State state, size_t most) {
    Entry *taken[MAX_BATCH], *entry;
    KernelVariant variants[MAX_BATCH];
    cl_kernel kernels[MAX_BATCH];
    size_t n = 0;

    STAILQ_FOREACH (entry, &programs->entries, link)
        if (entry->state == state && n < most) {
            entry->state = BUILDING;
            variants[n] = (KernelVariant){&entry->plan, entry->index};
            taken[n++] = entry;
        }
    if (n == 0)
        return 0;
    pthread_mutex_unlock(&programs->lock);
    const uint64_t began_ns = now_ns();
    int result = variants_build_with(compiler ? compiler_compile : NULL, compiler,
                                     programs->session->queue, variants, n, kernels);
    pthread_mutex_lock(&programs->lock);
    programs->built_ns += now_ns() - began_ns;
    programs->n_built += n;
    for (size_t i = 0; i < n; i++) {
        taken[i]->state = FINISHED;
        taken[i]->kernel = result < 0 ? NULL : kernels[i];
    }
    pthread_cond_broadcast(&programs->changed);
    return result < 0 ? result : (int)n;
}

static void *builder_run(void *userdata) {
    Builder *builder = userdata;
    Programs *programs = builder->programs;

    pthread_mutex_lock(&programs->opening_lock);
    bool has_child = builder->compiler && compiler_open(builder->compiler) == 0;
    pthread_mutex_unlock(&programs->opening_lock);

    pthread_mutex_lock(&programs->lock);
    programs->n_opening--;
    programs->n_compilers += has_child;
    pthread_cond_broadcast(&programs->changed);
    while (!programs->stopping) {
        int result = 0;

        if (has_child)
            result = build_some(programs, builder->compiler, WAITING, 1);
        if (has_child && result == 0)
            result = build_some(programs, builder->compiler, GUESSED, 1);
        if (programs->n_compilers + programs->n_opening == 0)
            result = build_some(programs, NULL, WAITING, MAX_BATCH);
        if (has_child && result < 0 && result != -ENOEXEC) {
            has_child = false;
            programs->n_compilers--;
        }
        if (result == 0)
            pthread_cond_wait(&programs->changed, &programs->lock);
    }
    pthread_mutex_unlock(&programs->lock);
    return NULL;
}

static void children_start(Programs *programs) {
    const unsigned wanted = MIN(programs->n_builders + COMPILERS_A_TUNE, programs->most_builders);

    while (programs->n_builders < wanted &&
           compiler_start(programs->device_index,
                          &programs->builders[programs->n_builders].compiler) == 0)
        programs->n_builders++;
}

static void builders_start(Programs *programs) {
    for (unsigned i = 0; i < programs->n_builders; i++) {
        Builder *builder = &programs->builders[i];

        if (builder->started)
            continue;
        builder->programs = programs;
        builder->started = pthread_create(&builder->thread, NULL, builder_run, builder) == 0;
        programs->n_opening += builder->started;
    }
}

void programs_recruit(Programs *programs, unsigned device_index, uint64_t memory_budget_bytes) {
    cpu_set_t cores;
    Device device;

    if (device_look_up(device_index, &device) < 0 || device.kind == DEVICE_CPU ||
        sched_getaffinity(0, sizeof cores, &cores) < 0)
        return;
    uint64_t usable_bytes =
        MIN(memory_budget_bytes ? memory_budget_bytes : UINT64_MAX, device.limits.memory_bytes);
    uint64_t wanted = MIN(usable_bytes / DEVICE_BYTES_A_COMPILER, (unsigned)CPU_COUNT(&cores) / 2);

    programs->most_builders = (unsigned)MIN(wanted, MAX_COMPILERS);
    programs->device_index = device_index;
    children_start(programs);
}

void programs_begin(Programs *programs, const Session *session) {
    pthread_mutex_lock(&programs->lock);
    programs->session = session;
    programs->built_ns = programs->n_built = 0;
    if (!session->runs_on_host)
        programs->n_builders = MAX(programs->n_builders, 1);
    builders_start(programs);
    pthread_mutex_unlock(&programs->lock);
}

static bool backlog_is_long(const Programs *programs) {
    const Entry *entry;
    uint64_t waiting = 0;

    STAILQ_FOREACH (entry, &programs->entries, link)
        waiting += entry->state == WAITING;
    return programs->n_compilers > 0 && programs->n_builders <= COMPILERS_A_TUNE &&
           waiting * programs->built_ns >
               LONG_BACKLOG_NS * programs->n_built * programs->n_compilers;
}

static uint64_t entry_key(const Plan *plan, unsigned index) {
    KernelCode code = plan_kernel_code(plan, index);

    return hash_bytes(hash_bytes(HASH_START, plan->workload->hash, HASH_TEXT_SIZE), &code,
                      sizeof code);
}

static Entry *entry_find(const Programs *programs, uint64_t key) {
    Entry *entry;

    STAILQ_FOREACH (entry, &programs->entries, link)
        if (entry->key == key)
            break;
    return entry;
}

/* The entry for a plan's kernel, brought at least as far as `state`. */
static int entry_require(Programs *programs, const Plan *plan, unsigned index, State state,
                         Entry **ret) {
    uint64_t key = entry_key(plan, index);
    Entry *entry = entry_find(programs, key);

    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry)
            return fail_memory();
        entry->key = key;
        STAILQ_INSERT_TAIL(&programs->entries, entry, link);
        programs->n_entries++;
    }
    if (entry->state < state) {
        entry->state = state;
        entry->plan = *plan;
        entry->index = index;
    }
    *ret = entry;
    return 0;
}

int programs_prepare(Programs *programs, const Plan *plans, size_t n, bool guess) {
    Entry *entry;
    int result = 0;

    pthread_mutex_lock(&programs->lock);
    for (size_t i = 0; i < n; i++)
        for (unsigned k = 0; k < plans[i].recipe.n_kernels && result == 0; k++)
            result = entry_require(programs, &plans[i], k, guess ? GUESSED : WAITING, &entry);
    if (backlog_is_long(programs)) {
        children_start(programs);
        builders_start(programs);
    }
    pthread_cond_broadcast(&programs->changed);
    pthread_mutex_unlock(&programs->lock);
    return result;
}

static bool plan_is_pending(const Programs *programs, const Plan *plan) {
    for (unsigned k = 0; k < plan->recipe.n_kernels; k++) {
        const Entry *entry = entry_find(programs, entry_key(plan, k));

        if (entry && (entry->state == WAITING || entry->state == BUILDING))
            return programs->builders[0].started;
    }
    return false;
}

size_t programs_next_compiled(Programs *programs, const Plan *plans, size_t n, uint64_t wait_ns) {
    const uint64_t second = 1000000000, until_ns = now_ns() + MIN(wait_ns, 3600 * second);
    const struct timespec until = {(time_t)(until_ns / second), (long)(until_ns % second)};
    size_t i;

    pthread_mutex_lock(&programs->lock);
    do
        for (i = 0; i < n && plan_is_pending(programs, &plans[i]);)
            i++;
    while (i == n && pthread_cond_clockwait(&programs->changed, &programs->lock, CLOCK_MONOTONIC,
                                            &until) == 0);
    pthread_mutex_unlock(&programs->lock);
    return i;
}

/* Nothing is timed while a child makes its context, which stalls the device. */
static int entry_await(Programs *programs, const Plan *plan, unsigned index, Entry **ret) {
    TRY(entry_require(programs, plan, index, WAITING, ret));
    if ((*ret)->state == WAITING)
        pthread_cond_broadcast(&programs->changed);
    while ((*ret)->state != FINISHED || programs->n_opening > 0) {
        if (programs->builders[0].started)
            pthread_cond_wait(&programs->changed, &programs->lock);
        else
            build_some(programs, NULL, WAITING, MAX_BATCH);
    }
    return 0;
}

int programs_get(Programs *programs, const Plan *plan, unsigned kernel, cl_kernel *ret) {
    Entry *entry;

    pthread_mutex_lock(&programs->lock);
    int result = entry_await(programs, plan, kernel, &entry);
    pthread_mutex_unlock(&programs->lock);
    TRY(result);
    if (!entry->kernel)
        TRY(variants_build(programs->session->queue, &(KernelVariant){plan, kernel}, 1,
                           &entry->kernel));
    *ret = entry->kernel;
    return 0;
}

void programs_end(Programs *programs) {
    Entry *entry;

    pthread_mutex_lock(&programs->lock);
    STAILQ_FOREACH (entry, &programs->entries, link)
        if (entry->state < BUILDING)
            entry->state = SHELVED;
    STAILQ_FOREACH (entry, &programs->entries, link)
        while (entry->state == BUILDING)
            pthread_cond_wait(&programs->changed, &programs->lock);
    if (programs->n_entries > MAX_KEPT)
        programs_forget(programs);
    pthread_mutex_unlock(&programs->lock);
}
