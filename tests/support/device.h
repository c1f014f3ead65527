/* The OpenCL device that a C test or benchmark runs on. */
#pragma once

#include "client/library/opencl/opencl.h"

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; /* in-order, with profiling */
    Device description;
} TestDevice;

/* Opens the first device whose own or platform's name holds LAYOUTTUNE_TEST_DEVICE, in any case,
 * and prints its name. Without the variable it is the first GPU, else the first device. */
int test_device_open(TestDevice *ret);
void test_device_close(TestDevice *device);

/* The same as cmocka group fixtures. The state is a TestDevice. */
int test_device_setup(void **state);
int test_device_teardown(void **state);
