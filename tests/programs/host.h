/* The OpenCL boilerplate that the textbook programs share. They know nothing of layouttune.
 *
 *   PROGRAM [SIZE [STEPS [DEVICE]]]
 *
 * DEVICE is any part of a device's name; a GPU comes first. Each prints the device, a checksum of
 * its results, and the time of its main loop on the host's clock and on the device's. Any error
 * ends the program. */
#pragma once

#include <CL/cl.h>

typedef struct {
    int size, steps;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} Host;

/* The size and steps are the defaults. */
Host host_open(int argc, char **argv, int size, int steps, const char *source);
void check(cl_int status, const char *doing);

/* The same numbers at every run. The caller frees them. */
float *random_floats(size_t count, float least, float most);

/* Contents of NULL are zeroes. */
cl_mem buffer_from(const Host *host, size_t bytes, const void *contents);
cl_mem random_buffer(const Host *host, size_t count, float least, float most);

cl_kernel kernel_named(const Host *host, const char *name);
#define SET(kernel, index, value) \
    check(clSetKernelArg(kernel, index, sizeof(__typeof__(value)), &(value)), "setting " #value)

/* Rounds the grid up to whole work-groups. `local` may be NULL. */
void launch(const Host *host, cl_kernel kernel, cl_uint dimensions, const size_t *global,
            const size_t *local);

/* The main loop lies between these. Its time ends when `result`, a buffer or a 2D image, is ready
 * to be read, so it covers whatever has to happen before that. */
void loop_begin(const Host *host);
void loop_end(const Host *host, cl_mem result);
