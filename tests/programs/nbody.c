/* Gravity between SIZE bodies, by direct summation. */
#include "host.h"

static const char source[] =
    "typedef struct {\n"
    "    float x, y, z, mass, vx, vy, vz;\n"
    "} Body;\n"
    "\n"
    "__kernel void accelerate(__global const Body *bodies, __global float *acceleration, int n,\n"
    "                         float softening) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i >= n)\n"
    "        return;\n"
    "    float ax = 0.0f, ay = 0.0f, az = 0.0f;\n"
    "    for (int j = 0; j < n; j++) {\n"
    "        float dx = bodies[j].x - bodies[i].x;\n"
    "        float dy = bodies[j].y - bodies[i].y;\n"
    "        float dz = bodies[j].z - bodies[i].z;\n"
    "        float r2 = dx * dx + dy * dy + dz * dz + softening;\n"
    "        float pull = bodies[j].mass / (r2 * sqrt(r2));\n"
    "        ax += pull * dx;\n"
    "        ay += pull * dy;\n"
    "        az += pull * dz;\n"
    "    }\n"
    "    acceleration[3 * i] = ax;\n"
    "    acceleration[3 * i + 1] = ay;\n"
    "    acceleration[3 * i + 2] = az;\n"
    "}\n"
    "\n"
    "__kernel void advance(__global Body *bodies, __global const float *acceleration, int n,\n"
    "                      float dt) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i >= n)\n"
    "        return;\n"
    "    Body b = bodies[i];\n"
    "    b.vx += dt * acceleration[3 * i];\n"
    "    b.vy += dt * acceleration[3 * i + 1];\n"
    "    b.vz += dt * acceleration[3 * i + 2];\n"
    "    b.x += dt * b.vx;\n"
    "    b.y += dt * b.vy;\n"
    "    b.z += dt * b.vz;\n"
    "    bodies[i] = b;\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 4096, 20, source);
    int n = host.size;
    cl_mem bodies = random_buffer(&host, (size_t)n * 7, 0, 1);
    cl_mem acceleration = buffer_from(&host, sizeof(float) * 3 * n, NULL);
    cl_kernel kernels[] = {kernel_named(&host, "accelerate"), kernel_named(&host, "advance")};
    float softening = 0.01F, dt = 0.0001F;

    for (int k = 0; k < 2; k++) {
        SET(kernels[k], 0, bodies);
        SET(kernels[k], 1, acceleration);
        SET(kernels[k], 2, n);
    }
    SET(kernels[0], 3, softening);
    SET(kernels[1], 3, dt);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++)
        for (int k = 0; k < 2; k++)
            launch(&host, kernels[k], 1, (size_t[]){n}, (size_t[]){64});
    loop_end(&host, bodies);
    return 0;
}
