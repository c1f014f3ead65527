/* Jacobi iteration for Poisson's equation in a cube of SIZE cells a side, from zero. */
#include "host.h"

static const char source[] =
    "#define AT(i, j, k) (((i) * n + (j)) * n + (k))\n"
    "\n"
    "__kernel void jacobi(__global const float *u, __global const float *f, __global float *v,\n"
    "                     int n, float h2) {\n"
    "    int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);\n"
    "    if (i > 0 && i < n - 1 && j > 0 && j < n - 1 && k > 0 && k < n - 1)\n"
    "        v[AT(i, j, k)] = (u[AT(i - 1, j, k)] + u[AT(i + 1, j, k)] + u[AT(i, j - 1, k)] +\n"
    "                          u[AT(i, j + 1, k)] + u[AT(i, j, k - 1)] + u[AT(i, j, k + 1)] -\n"
    "                          h2 * f[AT(i, j, k)]) / 6.0f;\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 128, 50, source);
    int n = host.size;
    size_t cells = (size_t)n * n * n;
    cl_mem f = random_buffer(&host, cells, -1, 1);
    cl_mem u[2] = {buffer_from(&host, sizeof(float) * cells, NULL),
                   buffer_from(&host, sizeof(float) * cells, NULL)};
    cl_kernel jacobi = kernel_named(&host, "jacobi");
    float h2 = 1 / ((float)n * (float)n);

    SET(jacobi, 1, f);
    SET(jacobi, 3, n);
    SET(jacobi, 4, h2);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        SET(jacobi, 0, u[step % 2]);
        SET(jacobi, 2, u[1 - step % 2]);
        launch(&host, jacobi, 3, (size_t[]){n, n, n}, (size_t[]){8, 8, 4});
    }
    loop_end(&host, u[host.steps % 2]);
    return 0;
}
