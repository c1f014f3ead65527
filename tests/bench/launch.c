/* The host's time in a launch through the library, over that in the bare OpenCL calls that it
 * stands for. Prints a line of JSON for each case. Usage: bench-launch DEVICE [--smoke] */
#include "schema/base/text.h"
#include "tests/support/device.h"

#include <err.h>
#include <stdio.h>

#define BATCH 64
#define ROUNDS 401
#define SIDE 64

#define PORT \
    "LT_KERNEL(scale, LT_IN(src), LT_OUT(dst), LT_ARG(float, gain)) {" \
    "    lt_write(dst, 0, gain * lt_read(src, 0));" \
    "}"
#define ORDINARY \
    "kernel void scale(global const float *src, global float *dst, float gain, int width) {" \
    "    int i = get_global_id(1) * width + get_global_id(0);" \
    "    dst[i] = gain * src[i];" \
    "}"

typedef struct {
    const char *name;
    bool swaps, sets_scalar, wants_event;
} Case;

typedef struct {
    TestDevice device;
    ltune_kernel *port;
    ltune_array *arrays[3]; /* the last is the first again */
    cl_kernel ordinary;
    cl_mem buffers[3];
    size_t local[2];
} Rig;

static void check(int status) {
    if (status < 0)
        errx(1, "%s", failure());
}

static void rig_open(Rig *rig) {
    cl_command_queue queue = rig->device.queue;
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    ltune_problem *problem;
    ltune_answer *answer;

    check(ltune_problem_new("scale", LTUNE_F32, 1, 2, (uint64_t[]){SIDE, SIDE}, &problem));
    check(ltune_problem_set_source(problem, PORT, "{\"scalars\": {\"gain\": 1}}"));
    check(ltune_answer_new(problem, rig->device.id, NULL, &answer));
    check(ltune_kernel_build(queue, answer, NULL, &rig->port));
    for (unsigned i = 0; i < 2; i++) {
        check(ltune_array_new(queue, answer, NULL, &rig->arrays[i]));
        check(ltune_array_fill(rig->arrays[i], NULL, NULL, &(float){1}));
        rig->buffers[i] = ltune_array_memory(rig->arrays[i]);
        rig->local[i] = MIN(ltune_answer_work_group(answer, i), SIDE);
    }
    rig->arrays[2] = rig->arrays[0];
    rig->buffers[2] = rig->buffers[0];
    ltune_answer_free(answer);
    ltune_problem_free(problem);

    check(program_compile(queue, ORDINARY, "", &program));
    rig->ordinary = clCreateKernel(program, "scale", NULL);
    for (cl_uint i = 0; i < 2; i++)
        clSetKernelArg(rig->ordinary, i, sizeof(cl_mem), &rig->buffers[i]);
    clSetKernelArg(rig->ordinary, 2, sizeof(float), &(float){1});
    clSetKernelArg(rig->ordinary, 3, sizeof(int), &(int){SIDE});
}

static void launch_bare(const Rig *rig, const Case *how, unsigned turn, cl_event *event) {
    for (cl_uint i = 0; how->swaps && i < 2; i++)
        clSetKernelArg(rig->ordinary, i, sizeof(cl_mem), &rig->buffers[turn + i]);
    if (how->sets_scalar)
        clSetKernelArg(rig->ordinary, 2, sizeof(float), &(float){1});
    check(opencl_check(clEnqueueNDRangeKernel(rig->device.queue, rig->ordinary, 2, NULL,
                                              (size_t[]){SIDE, SIDE}, rig->local, 0, NULL, event),
                       "launching"));
}

static void launch_port(const Rig *rig, const Case *how, unsigned turn, cl_event *event) {
    if (how->sets_scalar)
        check(ltune_kernel_set_real(rig->port, "gain", 1));
    check(ltune_kernel_launch(rig->port, rig->arrays + (how->swaps ? turn : 0), 2, event));
}

/* The queue is held meanwhile, so that a CPU's kernels do not compete with the host. */
static uint64_t batch_time(const Rig *rig, const Case *how, bool bare) {
    CLEANUP(clReleaseEvent) cl_event gate = NULL;
    cl_event events[BATCH];

    if (rig->device.description.kind == DEVICE_CPU) {
        gate = clCreateUserEvent(rig->device.context, NULL);
        clEnqueueBarrierWithWaitList(rig->device.queue, 1, &gate, NULL);
    }
    uint64_t start = now_ns();
    for (unsigned i = 0; i < BATCH; i++)
        (bare ? launch_bare : launch_port)(rig, how, i % 2, how->wants_event ? &events[i] : NULL);
    uint64_t ns = now_ns() - start;

    if (gate)
        clSetUserEventStatus(gate, CL_COMPLETE);
    check(opencl_check(clFinish(rig->device.queue), "finishing"));
    for (unsigned i = 0; how->wants_event && i < BATCH; i++)
        clReleaseEvent(events[i]);
    return ns;
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(int argc, char **argv) {
    static const Case cases[] = {{"the same arrays", false, false, false},
                                 {"with an event", false, false, true},
                                 {"arrays swapped", true, false, false},
                                 {"arrays swapped, a scalar set", true, true, false}};
    size_t rounds = argc > 2 ? 3 : ROUNDS;
    Rig rig;

    if (argc < 2)
        errx(2, "usage: bench-launch DEVICE [--smoke]");
    setenv("LAYOUTTUNE_TEST_DEVICE", argv[1], true);
    check(test_device_open(&rig.device));
    rig_open(&rig);
    for (const Case *how = cases; how < cases + COUNT_OF(cases); how++) {
        uint64_t ns[2][ROUNDS];

        for (size_t round = 0; round < rounds; round++)
            for (size_t turn = 0; turn < 2; turn++)
                ns[(round + turn) % 2][round] = batch_time(&rig, how, (round + turn) % 2);
        for (unsigned bare = 0; bare < 2; bare++)
            qsort(ns[bare], rounds, sizeof **ns, ascending);
        printf("{\"name\": \"%s\", \"libraryNs\": %llu, \"bareNs\": %llu}\n", how->name,
               LLU(ns[0][rounds / 2] / BATCH), LLU(ns[1][rounds / 2] / BATCH));
    }
    ltune_kernel_free(rig.port);
    ltune_array_free(rig.arrays[0]);
    ltune_array_free(rig.arrays[1]);
    clReleaseKernel(rig.ordinary);
    test_device_close(&rig.device);
    return 0;
}
