/* SIZE particles, kept as an array of structs, falling through air onto a floor. */
#include "host.h"

static const char source[] = "typedef struct {\n"
                             "    float x, y, z;\n"
                             "    float vx, vy, vz;\n"
                             "    float mass, charge, radius, temperature;\n"
                             "    float age, drag;\n"
                             "} Particle;\n"
                             "\n"
                             "__kernel void kick(__global Particle *p, float dt, int n) {\n"
                             "    int i = get_global_id(0);\n"
                             "    if (i >= n)\n"
                             "        return;\n"
                             "    float keep = 1.0f - dt * p[i].drag;\n"
                             "    p[i].vx *= keep;\n"
                             "    p[i].vy *= keep;\n"
                             "    p[i].vz = p[i].vz * keep - 9.81f * dt;\n"
                             "    if (p[i].z < 0.0f)\n"
                             "        p[i].vz = fabs(p[i].vz);\n"
                             "}\n"
                             "\n"
                             "__kernel void drift(__global Particle *p, float dt, int n) {\n"
                             "    int i = get_global_id(0);\n"
                             "    if (i >= n)\n"
                             "        return;\n"
                             "    p[i].x += dt * p[i].vx;\n"
                             "    p[i].y += dt * p[i].vy;\n"
                             "    p[i].z += dt * p[i].vz;\n"
                             "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 1 << 20, 100, source);
    int n = host.size;
    cl_mem particles = random_buffer(&host, (size_t)n * 12, 0, 1);
    cl_kernel kernels[] = {kernel_named(&host, "kick"), kernel_named(&host, "drift")};
    float dt = 0.01F;

    for (int k = 0; k < 2; k++) {
        SET(kernels[k], 0, particles);
        SET(kernels[k], 1, dt);
        SET(kernels[k], 2, n);
    }
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++)
        for (int k = 0; k < 2; k++)
            launch(&host, kernels[k], 1, (size_t[]){n}, (size_t[]){128});
    loop_end(&host, particles);
    return 0;
}
