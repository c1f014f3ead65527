#include "host.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static cl_event loop_marker;
static double loop_began_ms;

void check(cl_int status, const char *doing) {
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s: OpenCL error %d\n", doing, status);
    exit(EXIT_FAILURE);
}

static void *allocate(size_t bytes) {
    void *memory = calloc(bytes, 1);

    check(memory ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "allocating");
    return memory;
}

static cl_device_id device_find(cl_device_type type, const char *wanted) {
    cl_platform_id platforms[16];
    cl_uint platform_count;

    check(clGetPlatformIDs(16, platforms, &platform_count), "listing platforms");
    for (cl_uint p = 0; p < platform_count && p < 16; p++) {
        cl_device_id devices[16];
        cl_uint count = 0;
        char name[256];

        clGetDeviceIDs(platforms[p], type, 16, devices, &count);
        for (cl_uint d = 0; d < count && d < 16; d++) {
            check(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL), "naming");
            if (strcasestr(name, wanted)) {
                printf("device: %s\n", name);
                return devices[d];
            }
        }
    }
    return NULL;
}

static cl_device_id device_named(const char *wanted) {
    cl_device_id gpu = device_find(CL_DEVICE_TYPE_GPU, wanted);
    cl_device_id device = gpu ? gpu : device_find(CL_DEVICE_TYPE_ALL, wanted);

    if (device)
        return device;
    fprintf(stderr, "no device's name contains \"%s\"\n", wanted);
    exit(EXIT_FAILURE);
}

static int positive_number(const char *text) {
    char *end;
    long number = strtol(text, &end, 10);

    if (*end || number < 1 || number > INT32_MAX) {
        fprintf(stderr, "usage: PROGRAM [SIZE [STEPS [DEVICE]]]; \"%s\" is no count\n", text);
        exit(2);
    }
    return (int)number;
}

Host host_open(int argc, char **argv, int size, int steps, const char *source) {
    Host host = {.size = argc > 1 ? positive_number(argv[1]) : size,
                 .steps = argc > 2 ? positive_number(argv[2]) : steps};
    cl_device_id device = device_named(argc > 3 ? argv[3] : "");
    cl_int status;

    host.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    host.queue = clCreateCommandQueue(host.context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status, "creating a queue");
    host.program = clCreateProgramWithSource(host.context, 1, &source, NULL, &status);
    check(status, "creating the program");
    check(clBuildProgram(host.program, 1, &device, "", NULL, NULL), "building the program");
    return host;
}

float *random_floats(size_t count, float least, float most) {
    static uint64_t state = 1;
    float *values = allocate(count * sizeof *values);

    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        values[i] = least + (most - least) * (float)(state >> 40) / (1 << 24);
    }
    return values;
}

cl_mem buffer_from(const Host *host, size_t bytes, const void *contents) {
    void *zeroes = contents ? NULL : allocate(bytes);
    cl_int status;
    cl_mem buffer = clCreateBuffer(host->context, CL_MEM_READ_WRITE, bytes, NULL, &status);

    check(status, "creating a buffer");
    check(clEnqueueWriteBuffer(host->queue, buffer, CL_TRUE, 0, bytes, contents ? contents : zeroes,
                               0, NULL, NULL),
          "writing a buffer");
    free(zeroes);
    return buffer;
}

cl_mem random_buffer(const Host *host, size_t count, float least, float most) {
    float *values = random_floats(count, least, most);
    cl_mem buffer = buffer_from(host, count * sizeof *values, values);

    free(values);
    return buffer;
}

cl_kernel kernel_named(const Host *host, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(host->program, name, &status);

    check(status, name);
    return kernel;
}

void launch(const Host *host, cl_kernel kernel, cl_uint dimensions, const size_t *global,
            const size_t *local) {
    size_t whole[3];

    for (cl_uint i = 0; i < dimensions; i++)
        whole[i] = local ? (global[i] + local[i] - 1) / local[i] * local[i] : global[i];
    check(
        clEnqueueNDRangeKernel(host->queue, kernel, dimensions, NULL, whole, local, 0, NULL, NULL),
        "launching a kernel");
}

static double now_ms(void) {
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void loop_begin(const Host *host) {
    check(clFinish(host->queue), "waiting");
    loop_began_ms = now_ms();
    check(clEnqueueMarkerWithWaitList(host->queue, 0, NULL, &loop_marker), "marking the start");
}

static cl_ulong event_ns(cl_event event, cl_profiling_info moment) {
    cl_ulong ns;

    check(clGetEventProfilingInfo(event, moment, sizeof ns, &ns, NULL), "reading the clock");
    return ns;
}

static unsigned char *result_read(const Host *host, cl_mem result, size_t *ret_bytes,
                                  cl_event *ret_event) {
    size_t region[3] = {1, 1, 1};
    cl_mem_object_type type;

    check(clGetMemObjectInfo(result, CL_MEM_TYPE, sizeof type, &type, NULL), "asking");
    check(clGetMemObjectInfo(result, CL_MEM_SIZE, sizeof *ret_bytes, ret_bytes, NULL), "asking");
    unsigned char *bytes = allocate(*ret_bytes);
    if (type == CL_MEM_OBJECT_BUFFER) {
        check(clEnqueueReadBuffer(host->queue, result, CL_TRUE, 0, *ret_bytes, bytes, 0, NULL,
                                  ret_event),
              "reading the result");
        return bytes;
    }
    check(clGetImageInfo(result, CL_IMAGE_WIDTH, sizeof *region, &region[0], NULL), "asking");
    check(clGetImageInfo(result, CL_IMAGE_HEIGHT, sizeof *region, &region[1], NULL), "asking");
    check(clEnqueueReadImage(host->queue, result, CL_TRUE, (size_t[3]){0}, region, 0, 0, bytes, 0,
                             NULL, ret_event),
          "reading the result");
    return bytes;
}

void loop_end(const Host *host, cl_mem result) {
    uint64_t checksum = 0xcbf29ce484222325U;
    cl_event read;
    size_t size;
    unsigned char *bytes = result_read(host, result, &size, &read);
    double wall_ms = now_ms() - loop_began_ms;
    cl_ulong ready_ns = event_ns(read, CL_PROFILING_COMMAND_START);

    for (size_t i = 0; i < size; i++)
        checksum = (checksum ^ bytes[i]) * 0x100000001b3U;
    printf("checksum: %016llx\n", (unsigned long long)checksum);
    printf("wall: %.3f ms\n", wall_ms);
    printf("device time: %.3f ms\n",
           (double)(ready_ns - event_ns(loop_marker, CL_PROFILING_COMMAND_END)) / 1e6);
    free(bytes);
}
