#include "client/library/array/copier.h"

#include "client/library/opencl/binaries.h"
#include "kernels/embedded.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>

typedef struct Compiled {
    SLIST_ENTRY(Compiled) link;
    cl_kernel kernel;
    char options[];
} Compiled;

struct Copier {
    LIST_ENTRY(Copier) link;
    unsigned users;
    cl_context context; /* kept alive by the queue */
    cl_command_queue queue;
    cl_device_id device_id;
    Device device;
    atomic_bool uses_cache;
    pthread_mutex_t kernels_lock;
    SLIST_HEAD(, Compiled) kernels;
    Scratch *_Atomic spare[SCRATCH_KIND_COUNT];
};

static LIST_HEAD(, Copier) everyone = LIST_HEAD_INITIALIZER(everyone);
static pthread_mutex_t everyone_lock = PTHREAD_MUTEX_INITIALIZER;

static int find_or_add(cl_context context, cl_device_id device, Copier **ret) {
    for (Copier *known = LIST_FIRST(&everyone); known; known = LIST_NEXT(known, link))
        if (known->context == context && known->device_id == device) {
            known->users++;
            *ret = known;
            return 0;
        }

    CLEANUP(free) Copier *copier = calloc(1, sizeof *copier);
    if (!copier)
        return fail_memory();
    TRY(device_describe(device, context, &copier->device));
    cl_int status;
    copier->queue = clCreateCommandQueue(context, device, 0, &status);
    TRY(opencl_check(status, "creating a queue"));
    copier->users = 1;
    copier->context = context;
    copier->device_id = device;
    pthread_mutex_init(&copier->kernels_lock, NULL);
    LIST_INSERT_HEAD(&everyone, copier, link);
    *ret = TAKE(copier);
    return 0;
}

int copier_acquire(cl_command_queue queue, Copier **ret) {
    cl_context context;
    cl_device_id device;

    TRY(queue_owners(queue, &context, &device));
    pthread_mutex_lock(&everyone_lock);
    int result = find_or_add(context, device, ret);
    pthread_mutex_unlock(&everyone_lock);
    return result;
}

void copier_release(Copier *copier) {
    if (!copier)
        return;
    pthread_mutex_lock(&everyone_lock);
    bool last = --copier->users == 0;
    if (last)
        LIST_REMOVE(copier, link);
    pthread_mutex_unlock(&everyone_lock);
    if (!last)
        return;

    while (!SLIST_EMPTY(&copier->kernels)) {
        Compiled *compiled = SLIST_FIRST(&copier->kernels);

        SLIST_REMOVE_HEAD(&copier->kernels, link);
        clReleaseKernel(compiled->kernel);
        free(compiled);
    }
    for (unsigned kind = 0; kind < SCRATCH_KIND_COUNT; kind++)
        scratch_free(copier->spare[kind]);
    clReleaseCommandQueue(copier->queue);
    pthread_mutex_destroy(&copier->kernels_lock);
    free(copier);
}

void copier_use_cache(Copier *copier) {
    copier->uses_cache = true;
}

const Device *copier_device(const Copier *copier) {
    return &copier->device;
}

cl_command_queue copier_queue(const Copier *copier) {
    return copier->queue;
}

static int find_or_compile(Copier *copier, cl_command_queue queue, const char *options,
                           cl_kernel *ret) {
    for (Compiled *known = SLIST_FIRST(&copier->kernels); known; known = SLIST_NEXT(known, link))
        if (strcmp(known->options, options) == 0) {
            *ret = known->kernel;
            return 0;
        }

    size_t options_size = strlen(options) + 1;
    CLEANUP(free) Compiled *compiled = malloc(sizeof *compiled + options_size);
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    cl_int status;

    if (!compiled)
        return fail_memory();
    memcpy(compiled->options, options, options_size);
    const char *source = embedded_kernel_file("internal/copy.cl");
    uint64_t key = binaries_key(copier->device.model, copier->device.driver);
    TRY(copier->uses_cache ? program_build_cached(copier->context, copier->device_id, key, source,
                                                  options, &program)
                           : program_compile(queue, source, options, &program));
    compiled->kernel = clCreateKernel(program, "copy", &status);
    TRY(opencl_check(status, "creating a copy kernel"));
    SLIST_INSERT_HEAD(&copier->kernels, compiled, link);
    *ret = TAKE(compiled)->kernel;
    return 0;
}

int copier_lock_kernel(Copier *copier, cl_command_queue queue, const char *options,
                       cl_kernel *ret) {
    pthread_mutex_lock(&copier->kernels_lock);
    int result = find_or_compile(copier, queue, options, ret);
    if (result < 0)
        copier_unlock_kernel(copier);
    return result;
}

void copier_unlock_kernel(Copier *copier) {
    pthread_mutex_unlock(&copier->kernels_lock);
}

int copier_take_scratch(Copier *copier, cl_command_queue queue, ScratchKind kind,
                        uint64_t size_bytes, Scratch **ret) {
    Scratch *spare = atomic_exchange(&copier->spare[kind], NULL);

    if (spare && spare->size_bytes >= size_bytes && scratch_is_idle(spare)) {
        *ret = spare;
        return 0;
    }
    scratch_free(spare);
    return scratch_new(queue, kind, size_bytes, ret);
}

void copier_return_scratch(Copier *copier, Scratch *scratch) {
    if (scratch)
        scratch_free(atomic_exchange(&copier->spare[scratch->kind], scratch));
}
