#include "tuner/measure/verify_on_host.h"

#include <pthread.h>
#include <stdatomic.h>

#define MAX_THREADS 16
#define ELEMENTS_A_THREAD (1 << 18)
#define PIECES_A_TURN 32

/* Threads take turns of a few pieces, so that one without a free core holds nobody up. */
typedef struct {
    VerifyPieces *verify;
    const void *task;
    void *memory[VERIFIED_BUFFERS];
    uint32_t pieces;
    _Atomic uint64_t next;
} Work;

static void *work_run(void *userdata) {
    Work *work = userdata;

    for (uint64_t at; (at = atomic_fetch_add(&work->next, PIECES_A_TURN)) < work->pieces;)
        work->verify(work->task, work->memory, at, MIN(at + PIECES_A_TURN, work->pieces));
    return NULL;
}

static void work_share(Work *work, uint64_t threads) {
    pthread_t others[MAX_THREADS];
    unsigned n = 0;

    while (n + 1 < MIN(threads, MAX_THREADS) &&
           pthread_create(&others[n], NULL, work_run, work) == 0)
        n++;
    work_run(work);
    while (n > 0)
        pthread_join(others[--n], NULL);
}

static VerifyPieces *verify_for(ElementType type) {
    static VerifyPieces *const by_bytes[][9] = {
        {[1] = verify_u8, [2] = verify_u16, [4] = verify_u32, [8] = verify_u64},
        {[2] = verify_f16, [4] = verify_f32, [8] = verify_f64}};

    return by_bytes[type_is_float(type)][type_bytes(type)];
}

static int buffer_map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, void **ret) {
    size_t size;
    cl_int status = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);

    if (status == CL_SUCCESS)
        *ret = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, &status);
    return opencl_check(status, "mapping an array for the verifier");
}

int verify_on_host(const Session *session, const Format *format, const void *task,
                   const cl_mem buffers[VERIFIED_BUFFERS], uint32_t pieces) {
    Work work = {.verify = verify_for(format->type), .task = task, .pieces = pieces};
    uint64_t elements = shape_pixels(&format->shape) * format->channels;
    int result = 0;

    for (unsigned i = 0; result == 0 && i < VERIFIED_BUFFERS; i++)
        if (i == VERIFIED_DATA || buffers[i] != buffers[VERIFIED_DATA])
            result =
                buffer_map(session->queue, buffers[i],
                           CL_MAP_READ | (i == VERIFIED_OTHER ? 0 : CL_MAP_WRITE), &work.memory[i]);
    if (result == 0)
        work_share(&work, MIN(session->device.compute_units, elements / ELEMENTS_A_THREAD));
    for (unsigned i = 0; i < VERIFIED_BUFFERS; i++) {
        cl_int status = work.memory[i] ? clEnqueueUnmapMemObject(session->queue, buffers[i],
                                                                 work.memory[i], 0, NULL, NULL)
                                       : CL_SUCCESS;

        if (result == 0)
            result = opencl_check(status, "unmapping an array for the verifier");
    }
    return result;
}
