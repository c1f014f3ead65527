#include "tests/support/device.h"

#include <stdio.h>
#include <string.h>

#define MAX_LISTED 16

/* 0 if the device is not the one wanted, and more the better it suits. */
static int suitability(cl_device_id id, const char *wanted) {
    Device device;

    if (device_describe(id, NULL, &device) < 0)
        return 0;
    if (wanted && *wanted)
        return strcasestr(device.name, wanted) || strcasestr(device.platform, wanted);
    return device.kind == DEVICE_GPU ? 2 : 1;
}

static int find_device(cl_device_id *ret) {
    const char *wanted = getenv("LAYOUTTUNE_TEST_DEVICE");
    cl_platform_id platforms[MAX_LISTED];
    cl_uint n_platforms = 0;
    int best = 0;

    TRY(opencl_check(clGetPlatformIDs(MAX_LISTED, platforms, &n_platforms), "listing platforms"));
    for (cl_uint p = 0; p < MIN(n_platforms, MAX_LISTED); p++) {
        cl_device_id ids[MAX_LISTED];
        cl_uint n_ids = 0;

        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_LISTED, ids, &n_ids) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < MIN(n_ids, MAX_LISTED); d++) {
            int score = suitability(ids[d], wanted);
            if (score > best) {
                best = score;
                *ret = ids[d];
            }
        }
    }
    if (best == 0)
        return fail(ENODEV, "no OpenCL device matches LAYOUTTUNE_TEST_DEVICE=%s",
                    wanted ? wanted : "");
    return 0;
}

int test_device_open(TestDevice *ret) {
    cl_device_id id = NULL;
    cl_int status;

    TRY(find_device(&id));
    CLEANUP(clReleaseContext)
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    TRY(opencl_check(status, "creating a context"));
    CLEANUP(clReleaseCommandQueue)
    cl_command_queue queue = clCreateCommandQueue(context, id, CL_QUEUE_PROFILING_ENABLE, &status);
    TRY(opencl_check(status, "creating a queue"));
    TRY(device_describe(id, context, &ret->description));
    ret->id = id;
    ret->context = TAKE(context);
    ret->queue = TAKE(queue);
    printf("device: %s (%s)\n", ret->description.name, ret->description.platform);
    return 0;
}

void test_device_close(TestDevice *device) {
    clFinish(device->queue);
    clReleaseCommandQueue(device->queue);
    clReleaseContext(device->context);
}

int test_device_setup(void **state) {
    static TestDevice device;

    if (test_device_open(&device) < 0) {
        fprintf(stderr, "%s\n", failure());
        return -1;
    }
    *state = &device;
    return 0;
}

int test_device_teardown(void **state) {
    if (*state)
        test_device_close(*state);
    return 0;
}
