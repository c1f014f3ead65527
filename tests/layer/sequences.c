/* An ordinary program that makes random OpenCL calls, and prints a digest of all that it is told.
 *
 * Each line of standard input is "SEED STEPS THREADS", and is run in a new context. With 0 steps it
 * takes a fixed tour. The first line's program is built from source, and the rest from its binary.
 */
#include "tests/layer/world.h"

#include <pthread.h>
#include <string.h>

#define MAX_THREADS 8

typedef struct {
    const Shared *shared;
    unsigned seed, steps;
    uint64_t digest;
    pthread_t thread;
} Sequence;

static unsigned char *binary;
static size_t binary_bytes;

static cl_program program_build(const Shared *shared) {
    cl_program program = binary
                             ? MAKE(clCreateProgramWithBinary, shared->context, 1, &shared->device,
                                    &binary_bytes, &(const unsigned char *){binary}, NULL)
                             : MAKE(clCreateProgramWithSource, shared->context, 1,
                                    &(const char *){world_source}, NULL);

    MUST(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    if (binary)
        return program;
    MUST(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof binary_bytes, &binary_bytes,
         NULL);
    binary = malloc(binary_bytes);
    MUST(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    return program;
}

static void *sequence_run(void *data) {
    Sequence *sequence = data;
    World world;

    world_open(&world, sequence->shared, sequence->seed);
    if (sequence->steps == 0)
        steps_tour(&world);
    for (unsigned i = 0; i < sequence->steps; i++)
        step_random(&world);
    sequence->digest = world_close(&world);
    return NULL;
}

static void line_run(cl_device_id device, unsigned seed, unsigned steps, unsigned threads) {
    Shared shared = {MAKE(clCreateContext, NULL, 1, &device, NULL, NULL), .device = device};
    Sequence sequences[MAX_THREADS];

    shared.program = program_build(&shared);
    shared.table =
        MAKE(clCreateBuffer, shared.context, CL_MEM_COPY_HOST_PTR, BYTES, (void *)world_source);
    for (unsigned i = 0; i < threads; i++) {
        sequences[i] = (Sequence){&shared, seed + i, steps, .digest = 0};
        must(pthread_create(&sequences[i].thread, NULL, sequence_run, &sequences[i]), "a thread");
    }
    for (unsigned i = 0; i < threads; i++)
        pthread_join(sequences[i].thread, NULL);
    clReleaseMemObject(shared.table);
    clReleaseProgram(shared.program);
    clReleaseContext(shared.context);
    printf("seed %u:", seed);
    for (unsigned i = 0; i < threads; i++)
        printf(" %016llx", (unsigned long long)sequences[i].digest);
    puts("");
}

/* Any argument is part of the device's name. */
static cl_device_id device_find(const char *wanted) {
    cl_platform_id platforms[8];
    cl_device_id device;
    cl_uint count;
    char name[256];

    MUST(clGetPlatformIDs, 8, platforms, &count);
    for (cl_uint i = 0; i < count && i < 8; i++)
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) &&
            !clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) &&
            strstr(name, wanted))
            return device;
    must(CL_DEVICE_NOT_FOUND, "finding the device");
    return NULL;
}

int main(int argc, char **argv) {
    cl_device_id device = device_find(argc > 1 ? argv[1] : "");
    char line[64];

    setlinebuf(stdout);
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        unsigned seed = strtoul(rest, &rest, 10), steps = strtoul(rest, &rest, 10);
        unsigned threads = strtoul(rest, &rest, 10);

        must(steps > MAX_STEPS || threads > MAX_THREADS, "reading a line");
        line_run(device, seed, steps, threads);
    }
    free(binary);
    return 0;
}
