/* Standardises each column of a table of SIZE rows and columns. */
#include "host.h"

static const char source[] =
    "__kernel void moments(__global const float *data, __global float *mean, __global float "
    "*spread,\n"
    "                      int rows, int cols) {\n"
    "    int j = get_global_id(0);\n"
    "    if (j >= cols)\n"
    "        return;\n"
    "    mean[j] = 0.0f;\n"
    "    for (int i = 0; i < rows; i++)\n"
    "        mean[j] += data[i * cols + j];\n"
    "    mean[j] /= rows;\n"
    "    spread[j] = 0.0f;\n"
    "    for (int i = 0; i < rows; i++) {\n"
    "        float d = data[i * cols + j] - mean[j];\n"
    "        spread[j] += d * d;\n"
    "    }\n"
    "    spread[j] = sqrt(spread[j] / rows);\n"
    "}\n"
    "\n"
    "__kernel void standardise(__global const float *data, __global const float *mean,\n"
    "                          __global const float *spread, __global float *scores,\n"
    "                          int rows, int cols) {\n"
    "    int j = get_global_id(0), i = get_global_id(1);\n"
    "    if (i < rows && j < cols)\n"
    "        scores[i * cols + j] = (data[i * cols + j] - mean[j]) / spread[j];\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 2048, 20, source);
    int n = host.size;
    cl_mem data = random_buffer(&host, (size_t)n * n, 0, 100);
    cl_mem mean = buffer_from(&host, sizeof(float) * n, NULL);
    cl_mem spread = buffer_from(&host, sizeof(float) * n, NULL);
    cl_mem scores = buffer_from(&host, sizeof(float) * n * n, NULL);
    cl_kernel moments = kernel_named(&host, "moments");
    cl_kernel standardise = kernel_named(&host, "standardise");

    SET(moments, 0, data);
    SET(moments, 1, mean);
    SET(moments, 2, spread);
    SET(moments, 3, n);
    SET(moments, 4, n);
    SET(standardise, 0, data);
    SET(standardise, 1, mean);
    SET(standardise, 2, spread);
    SET(standardise, 3, scores);
    SET(standardise, 4, n);
    SET(standardise, 5, n);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        launch(&host, moments, 1, (size_t[]){n}, (size_t[]){64});
        launch(&host, standardise, 2, (size_t[]){n, n}, (size_t[]){16, 16});
    }
    loop_end(&host, scores);
    return 0;
}
