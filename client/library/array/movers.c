#include "client/library/array/movers.h"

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

struct Movers {
    LIST_ENTRY(Movers) link;
    unsigned users;
    cl_context context; /* kept alive by its users' queues */
    cl_device_id device_id;
    Device device;
    pthread_mutex_t kernels_lock;
    SLIST_HEAD(, Compiled) kernels;
    Scratch *_Atomic spare[SCRATCH_KIND_COUNT];
};

static LIST_HEAD(, Movers) everyone = LIST_HEAD_INITIALIZER(everyone);
static pthread_mutex_t everyone_lock = PTHREAD_MUTEX_INITIALIZER;

static int find_or_add(cl_context context, cl_device_id device, Movers **ret) {
    for (Movers *known = LIST_FIRST(&everyone); known; known = LIST_NEXT(known, link))
        if (known->context == context && known->device_id == device) {
            known->users++;
            *ret = known;
            return 0;
        }

    CLEANUP(free) Movers *movers = calloc(1, sizeof *movers);
    if (!movers)
        return fail_memory();
    TRY(device_describe(device, context, &movers->device));
    movers->users = 1;
    movers->context = context;
    movers->device_id = device;
    pthread_mutex_init(&movers->kernels_lock, NULL);
    LIST_INSERT_HEAD(&everyone, movers, link);
    *ret = TAKE(movers);
    return 0;
}

int movers_acquire(cl_command_queue queue, Movers **ret) {
    cl_context context;
    cl_device_id device;

    TRY(queue_owners(queue, &context, &device));
    pthread_mutex_lock(&everyone_lock);
    int result = find_or_add(context, device, ret);
    pthread_mutex_unlock(&everyone_lock);
    return result;
}

void movers_release(Movers *movers) {
    if (!movers)
        return;
    pthread_mutex_lock(&everyone_lock);
    bool last = --movers->users == 0;
    if (last)
        LIST_REMOVE(movers, link);
    pthread_mutex_unlock(&everyone_lock);
    if (!last)
        return;

    while (!SLIST_EMPTY(&movers->kernels)) {
        Compiled *compiled = SLIST_FIRST(&movers->kernels);

        SLIST_REMOVE_HEAD(&movers->kernels, link);
        clReleaseKernel(compiled->kernel);
        free(compiled);
    }
    for (unsigned kind = 0; kind < SCRATCH_KIND_COUNT; kind++)
        scratch_free(movers->spare[kind]);
    pthread_mutex_destroy(&movers->kernels_lock);
    free(movers);
}

const Device *movers_device(const Movers *movers) {
    return &movers->device;
}

bool movers_share_context(const Movers *a, const Movers *b) {
    return a->context == b->context;
}

static int find_or_compile(Movers *movers, cl_command_queue queue, const char *options,
                           cl_kernel *ret) {
    for (Compiled *known = SLIST_FIRST(&movers->kernels); known; known = SLIST_NEXT(known, link))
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
    TRY(program_compile(queue, embedded_kernel_file("internal/copy.cl"), options, &program));
    compiled->kernel = clCreateKernel(program, "copy", &status);
    TRY(opencl_check(status, "creating a copy kernel"));
    SLIST_INSERT_HEAD(&movers->kernels, compiled, link);
    *ret = TAKE(compiled)->kernel;
    return 0;
}

int movers_lock_kernel(Movers *movers, cl_command_queue queue, const char *options,
                       cl_kernel *ret) {
    pthread_mutex_lock(&movers->kernels_lock);
    int result = find_or_compile(movers, queue, options, ret);
    if (result < 0)
        movers_unlock_kernel(movers);
    return result;
}

void movers_unlock_kernel(Movers *movers) {
    pthread_mutex_unlock(&movers->kernels_lock);
}

int movers_borrow_scratch(Movers *movers, cl_command_queue queue, ScratchKind kind,
                          uint64_t size_bytes, Scratch **ret) {
    Scratch *spare = atomic_exchange(&movers->spare[kind], NULL);

    if (spare && spare->size_bytes >= size_bytes) {
        *ret = spare;
        return 0;
    }
    scratch_free(spare);
    return scratch_new(queue, kind, size_bytes, ret);
}

void movers_return_scratch(Movers *movers, Scratch *scratch) {
    if (scratch)
        scratch_free(atomic_exchange(&movers->spare[scratch->kind], scratch));
}
