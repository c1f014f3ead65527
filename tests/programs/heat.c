/* The heat equation on a periodic plate of SIZE by SIZE cells. */
#include "host.h"

static const char source[] =
    "__kernel void diffuse(__global const float *old, __global float *next, int nx, int ny,\n"
    "                      float rate) {\n"
    "    int i = get_global_id(0), j = get_global_id(1);\n"
    "    if (i >= nx || j >= ny)\n"
    "        return;\n"
    "    int west = (i + nx - 1) % nx, east = (i + 1) % nx;\n"
    "    int south = (j + ny - 1) % ny, north = (j + 1) % ny;\n"
    "    float here = old[j * nx + i];\n"
    "    float around = old[j * nx + west] + old[j * nx + east] + old[south * nx + i] +\n"
    "                   old[north * nx + i];\n"
    "    next[j * nx + i] = here + rate * (around - 4.0f * here);\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 1024, 200, source);
    int n = host.size;
    cl_mem plates[2] = {random_buffer(&host, (size_t)n * n, 0, 100),
                        buffer_from(&host, sizeof(float) * n * n, NULL)};
    cl_kernel diffuse = kernel_named(&host, "diffuse");
    float rate = 0.2F;

    SET(diffuse, 2, n);
    SET(diffuse, 3, n);
    SET(diffuse, 4, rate);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        SET(diffuse, 0, plates[step % 2]);
        SET(diffuse, 1, plates[1 - step % 2]);
        launch(&host, diffuse, 2, (size_t[]){n, n}, (size_t[]){16, 16});
    }
    loop_end(&host, plates[host.steps % 2]);
    return 0;
}
