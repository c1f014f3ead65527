/* An ordinary program that launches an empty kernel, with the arguments of tests/programs/host.h.
 * Batches through the loader and its layers take turns with batches straight to the driver. Each
 * line has both times for one launch in ns, first the host's alone and then until it has ended. */
#include "tests/programs/host.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static double now_ns(void) {
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 100, 1, "kernel void empty(global int *unused, int n) {}");
    cl_kernel kernel = kernel_named(&host, "empty");
    cl_mem buffer = buffer_from(&host, 64, NULL);
    const cl_icd_dispatch loader = {.clSetKernelArg = clSetKernelArg,
                                    .clEnqueueNDRangeKernel = clEnqueueNDRangeKernel};
    const cl_icd_dispatch *const ways[] = {&loader, *(cl_icd_dispatch **)kernel};
    Dl_info owner;

    if (dladdr(ways[1]->clEnqueueNDRangeKernel, &owner) &&
        strstr(owner.dli_fname, "layouttune-layer"))
        check(CL_INVALID_OPERATION, "getting past the layer, which takes a loader with layers");
    SET(kernel, 0, buffer);
    for (int turn = 0; turn < host.steps; turn++) {
        double enqueued[2], ended[2];

        for (int i = 0; i < 2; i++) {
            int way = (turn + i) % 2;
            double start = now_ns();

            for (int n = 0; n < host.size; n++) {
                check(ways[way]->clSetKernelArg(kernel, 1, sizeof n, &n), "setting an argument");
                check(ways[way]->clEnqueueNDRangeKernel(host.queue, kernel, 1, NULL, &(size_t){1},
                                                        NULL, 0, NULL, NULL),
                      "launching");
            }
            enqueued[way] = (now_ns() - start) / host.size;
            check(clFinish(host.queue), "waiting");
            ended[way] = (now_ns() - start) / host.size;
        }
        printf("turn: %.1f %.1f %.1f %.1f\n", enqueued[0], enqueued[1], ended[0], ended[1]);
    }
    return 0;
}
