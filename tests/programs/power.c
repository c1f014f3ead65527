/* Power iteration on the normal matrix, x = A' A x, with A of SIZE rows and columns. */
#include "host.h"

static const char source[] =
    "__kernel void times(__global float *a, __global float *x, __global float *y, int n) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i < n) {\n"
    "        y[i] = 0.0f;\n"
    "        for (int j = 0; j < n; j++)\n"
    "            y[i] += a[i * n + j] * x[j];\n"
    "    }\n"
    "}\n"
    "\n"
    "__kernel void times_transposed(__global float *a, __global float *y, __global float *x,\n"
    "                               float scale, int n) {\n"
    "    int j = get_global_id(0);\n"
    "    if (j < n) {\n"
    "        float sum = 0.0f;\n"
    "        for (int i = 0; i < n; i++)\n"
    "            sum += a[i * n + j] * y[i];\n"
    "        x[j] = scale * sum;\n"
    "    }\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 2048, 40, source);
    int n = host.size;
    cl_mem a = random_buffer(&host, (size_t)n * n, 0, 1), x = random_buffer(&host, n, 0, 1);
    cl_mem y = buffer_from(&host, sizeof(float) * n, NULL);
    cl_kernel times = kernel_named(&host, "times");
    cl_kernel transposed = kernel_named(&host, "times_transposed");
    float scale = 4 / ((float)n * (float)n);

    SET(times, 0, a);
    SET(times, 1, x);
    SET(times, 2, y);
    SET(times, 3, n);
    SET(transposed, 0, a);
    SET(transposed, 1, y);
    SET(transposed, 2, x);
    SET(transposed, 3, scale);
    SET(transposed, 4, n);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        launch(&host, times, 1, (size_t[]){n}, (size_t[]){256});
        launch(&host, transposed, 1, (size_t[]){n}, (size_t[]){256});
    }
    loop_end(&host, x);
    return 0;
}
