#include "tuner/replay/batch.h"

#include "schema/base/text.h"
#include "tuner/compile/compiler.h"

#include <pthread.h>
#include <sched.h>

/* Each child takes time to start, and up to half a gibibyte of the device's memory. */
#define MAX_CHILDREN 7
#define CHILDREN_A_KERNEL 3
#define DEVICE_BYTES_A_CHILD (UINT64_C(8) << 30)

/* Every `stride`th variant, as one program. */
typedef struct {
    const Session *session;
    Compiler *compiler; /* NULL: this process */
    DerivedVariant *const *variants;
    size_t count, stride;
    pthread_t thread;
    bool running, broken;
} Share;

struct Batcher {
    const Session *session;
    Share children[MAX_CHILDREN];
    size_t count;
};

static int share_compile(const Share *share) {
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    const DerivedVariant *first = share->variants[0];
    cl_command_queue queue = share->session->queue;
    cl_int status = CL_SUCCESS;
    Text text = {0};

    text_printf(&text, "%s", first->common);
    for (size_t i = 0; i < share->count; i += share->stride)
        text_printf(&text, "%s", share->variants[i]->variant.code);
    CLEANUP(free) char *source = text_take(&text);
    if (!source)
        return fail_memory();
    TRY(share->compiler ? compiler_compile(share->compiler, queue, source, first->options, &program)
                        : program_compile(queue, source, first->options, &program));
    for (size_t i = 0; i < share->count && status == CL_SUCCESS; i += share->stride)
        share->variants[i]->kernel =
            clCreateKernel(program, share->variants[i]->variant.kernel, &status);
    return opencl_check(status, "creating a kernel");
}

static void *child_run(void *userdata) {
    Share *child = userdata;
    int r = child->variants ? share_compile(child) : compiler_open(child->compiler);

    child->broken = r < 0 && r != -ENOEXEC;
    return NULL;
}

static void child_start(Share *child) {
    child->running = pthread_create(&child->thread, NULL, child_run, child) == 0;
    child->broken = !child->running;
}

int batcher_new(const Session *session, size_t kernels, uint64_t memory_budget_bytes,
                Batcher **ret) {
    uint64_t usable_bytes = MIN(memory_budget_bytes ? memory_budget_bytes : UINT64_MAX,
                                session->device.limits.memory_bytes);
    Batcher *batcher = calloc(1, sizeof *batcher);
    size_t wanted =
        MIN(MIN(kernels * CHILDREN_A_KERNEL, MAX_CHILDREN), usable_bytes / DEVICE_BYTES_A_CHILD);
    cpu_set_t cores;

    if (!batcher)
        return fail_memory();
    batcher->session = session;
    if (session->runs_on_host || sched_getaffinity(0, sizeof cores, &cores) < 0)
        wanted = 0;
    else
        wanted = MIN(wanted, (size_t)CPU_COUNT(&cores) / 2);
    while (batcher->count < wanted &&
           compiler_start(session->index, &batcher->children[batcher->count].compiler) == 0) {
        batcher->children[batcher->count].session = session;
        child_start(&batcher->children[batcher->count++]);
    }
    *ret = batcher;
    return 0;
}

void batcher_await(Batcher *batcher) {
    for (size_t i = 0; i < batcher->count; i++)
        if (batcher->children[i].running)
            pthread_join(batcher->children[i].thread, NULL);
    for (size_t i = batcher->count; i-- > 0;) {
        batcher->children[i].running = false;
        if (!batcher->children[i].broken)
            continue;
        compiler_stop(batcher->children[i].compiler);
        batcher->children[i] = batcher->children[--batcher->count];
    }
}

void batcher_free(Batcher *batcher) {
    if (!batcher)
        return;
    batcher_await(batcher);
    for (size_t i = 0; i < batcher->count; i++)
        compiler_stop(batcher->children[i].compiler);
    free(batcher);
}

void batcher_build(Batcher *batcher, DerivedVariant *const *variants, size_t count) {
    batcher_await(batcher);
    size_t shares = MIN(batcher->count + 1, count);

    for (size_t i = 1; i < shares; i++) {
        Share *child = &batcher->children[i - 1];

        child->variants = variants + i;
        child->count = count - i;
        child->stride = shares;
        child_start(child);
    }
    if (count > 0)
        share_compile(&(Share){
            .session = batcher->session, .variants = variants, .count = count, .stride = shares});
    batcher_await(batcher);
}

int batcher_build_one(const Batcher *batcher, DerivedVariant *variant) {
    return share_compile(
        &(Share){.session = batcher->session, .variants = &variant, .count = 1, .stride = 1});
}
