/* Lattice Boltzmann flow (D2Q9) on a periodic grid of SIZE by SIZE cells. */
#include "host.h"

static const char source[] =
    "__constant int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};\n"
    "__constant int cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};\n"
    "__constant float weight[9] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,\n"
    "                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};\n"
    "\n"
    "__kernel void stream_collide(__global const float *from, __global float *to, int nx, int ny,\n"
    "                             float omega) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x >= nx || y >= ny)\n"
    "        return;\n"
    "    float f[9], rho = 0.0f, ux = 0.0f, uy = 0.0f;\n"
    "    for (int q = 0; q < 9; q++) {\n"
    "        int sx = (x - cx[q] + nx) % nx, sy = (y - cy[q] + ny) % ny;\n"
    "        f[q] = from[(sy * nx + sx) * 9 + q];\n"
    "        rho += f[q];\n"
    "        ux += cx[q] * f[q];\n"
    "        uy += cy[q] * f[q];\n"
    "    }\n"
    "    ux /= rho;\n"
    "    uy /= rho;\n"
    "    for (int q = 0; q < 9; q++) {\n"
    "        float cu = 3.0f * (cx[q] * ux + cy[q] * uy);\n"
    "        float eq = weight[q] * rho * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * "
    "uy));\n"
    "        to[(y * nx + x) * 9 + q] = f[q] + omega * (eq - f[q]);\n"
    "    }\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 512, 60, source);
    int n = host.size;
    size_t count = (size_t)n * n * 9;
    cl_mem cells[2] = {random_buffer(&host, count, 0.1F, 0.12F),
                       buffer_from(&host, sizeof(float) * count, NULL)};
    cl_kernel kernel = kernel_named(&host, "stream_collide");
    float omega = 1.2F;

    SET(kernel, 2, n);
    SET(kernel, 3, n);
    SET(kernel, 4, omega);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        SET(kernel, 0, cells[step % 2]);
        SET(kernel, 1, cells[1 - step % 2]);
        launch(&host, kernel, 2, (size_t[]){n, n}, (size_t[]){16, 8});
    }
    loop_end(&host, cells[host.steps % 2]);
    return 0;
}
