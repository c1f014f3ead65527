/* Transposes a matrix of SIZE rows and columns, back and forth. */
#include "host.h"

static const char source[] =
    "__kernel void transpose(__global const float *in, __global float *out, int width,\n"
    "                        int height) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x < width && y < height)\n"
    "        out[x * height + y] = in[y * width + x];\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 2048, 41, source);
    int n = host.size;
    cl_mem matrices[2] = {random_buffer(&host, (size_t)n * n, -1, 1),
                          buffer_from(&host, sizeof(float) * n * n, NULL)};
    cl_kernel transpose = kernel_named(&host, "transpose");

    SET(transpose, 2, n);
    SET(transpose, 3, n);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        SET(transpose, 0, matrices[step % 2]);
        SET(transpose, 1, matrices[1 - step % 2]);
        launch(&host, transpose, 2, (size_t[]){n, n}, NULL);
    }
    loop_end(&host, matrices[host.steps % 2]);
    return 0;
}
