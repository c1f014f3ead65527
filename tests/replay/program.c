/* An ordinary program whose kernel, k(in, out, n, step), comes from standard input. KERNEL_OPTIONS
 * has its build options, and the input is all zeroes for the first DULL_STEPS launches. */
#include "tests/programs/host.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    static char source[16384];
    const char *dull_text = getenv("DULL_STEPS"), *text = source;
    long dull_steps = dull_text ? strtol(dull_text, NULL, 10) : 0;
    Host host = host_open(argc, argv, 4096, 4, "");
    size_t bytes = sizeof(float) * host.size;
    float *values = random_floats(host.size, 0, 1);
    cl_mem in = buffer_from(&host, bytes, NULL), out = buffer_from(&host, bytes, NULL);
    cl_int status;

    source[fread(source, 1, sizeof source - 1, stdin)] = 0;
    host.program = clCreateProgramWithSource(host.context, 1, &text, NULL, &status);
    check(clBuildProgram(host.program, 0, NULL, getenv("KERNEL_OPTIONS"), NULL, NULL), "building");
    cl_kernel kernel = kernel_named(&host, "k");
    SET(kernel, 0, in);
    SET(kernel, 1, out);
    SET(kernel, 2, host.size);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        if (step == dull_steps)
            check(clEnqueueWriteBuffer(host.queue, in, CL_TRUE, 0, bytes, values, 0, NULL, NULL),
                  "writing");
        SET(kernel, 3, step);
        launch(&host, kernel, 1, (size_t[]){host.size}, (size_t[]){16});
    }
    loop_end(&host, out);
    free(values);
    return 0;
}
