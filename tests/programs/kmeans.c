/* Assigns SIZE points of 16 features to the nearest of 8 centres, which change each step. */
#include "host.h"

#include <stdlib.h>

static const char source[] =
    "float distance2(__global const float *p, __global const float *q, int features) {\n"
    "    float sum = 0.0f;\n"
    "    for (int f = 0; f < features; f++)\n"
    "        sum += (p[f] - q[f]) * (p[f] - q[f]);\n"
    "    return sum;\n"
    "}\n"
    "\n"
    "__kernel void assign(__global const float *points, __global const float *centres,\n"
    "                     __global int *labels, int n, int features, int k) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i >= n)\n"
    "        return;\n"
    "    int best = 0;\n"
    "    float least = INFINITY;\n"
    "    for (int c = 0; c < k; c++) {\n"
    "        float d = distance2(points + i * features, centres + c * features, features);\n"
    "        if (d < least) {\n"
    "            least = d;\n"
    "            best = c;\n"
    "        }\n"
    "    }\n"
    "    labels[i] = best;\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 1 << 18, 40, source);
    int n = host.size, features = 16, k = 8;
    size_t centre_count = (size_t)k * features;
    cl_mem points = random_buffer(&host, (size_t)n * features, 0, 1);
    cl_mem centres = buffer_from(&host, sizeof(float) * centre_count, NULL);
    cl_mem labels = buffer_from(&host, sizeof(int) * n, NULL);
    cl_kernel assign = kernel_named(&host, "assign");

    SET(assign, 0, points);
    SET(assign, 1, centres);
    SET(assign, 2, labels);
    SET(assign, 3, n);
    SET(assign, 4, features);
    SET(assign, 5, k);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        float *guess = random_floats(centre_count, 0, 1);

        check(clEnqueueWriteBuffer(host.queue, centres, CL_TRUE, 0, sizeof(float) * centre_count,
                                   guess, 0, NULL, NULL),
              "writing the centres");
        free(guess);
        launch(&host, assign, 1, (size_t[]){n}, (size_t[]){256});
    }
    loop_end(&host, labels);
    return 0;
}
