/* C = alpha A B + beta C, for square matrices of SIZE rows. */
#include "host.h"

static const char source[] =
    "__kernel void matmul(__global const float *a, __global const float *b, __global float *c,\n"
    "                     float alpha, float beta, int n) {\n"
    "    int col = get_global_id(0), row = get_global_id(1);\n"
    "    if (row >= n || col >= n)\n"
    "        return;\n"
    "    float sum = 0.0f;\n"
    "    for (int k = 0; k < n; k++)\n"
    "        sum += a[row * n + k] * b[k * n + col];\n"
    "    c[row * n + col] = alpha * sum + beta * c[row * n + col];\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 512, 10, source);
    int n = host.size;
    size_t count = (size_t)n * n;
    cl_mem a = random_buffer(&host, count, -1, 1), b = random_buffer(&host, count, -1, 1);
    cl_mem c = random_buffer(&host, count, -1, 1);
    cl_kernel matmul = kernel_named(&host, "matmul");
    float alpha = 1.5F, beta = 0.25F;

    SET(matmul, 0, a);
    SET(matmul, 1, b);
    SET(matmul, 2, c);
    SET(matmul, 3, alpha);
    SET(matmul, 4, beta);
    SET(matmul, 5, n);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++)
        launch(&host, matmul, 2, (size_t[]){n, n}, (size_t[]){16, 16});
    loop_end(&host, c);
    return 0;
}
