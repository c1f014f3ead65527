/* The Gram matrix of SIZE signals: the dot product of every row with every other. */
#include "host.h"

static const char source[] =
    "__kernel void gram(__global float *signals, __global float *products, int count, int length) "
    "{\n"
    "    int j = get_global_id(0);\n"
    "    int i = get_global_id(1);\n"
    "    if (i < count && j < count) {\n"
    "        products[i * count + j] = 0.0f;\n"
    "        for (int t = 0; t < length; t++)\n"
    "            products[i * count + j] += signals[i * length + t] * signals[j * length + t];\n"
    "    }\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 512, 10, source);
    int count = host.size, length = host.size;
    cl_mem signals = random_buffer(&host, (size_t)count * length, -1, 1);
    cl_mem products = buffer_from(&host, sizeof(float) * count * count, NULL);
    cl_kernel gram = kernel_named(&host, "gram");

    SET(gram, 0, signals);
    SET(gram, 1, products);
    SET(gram, 2, count);
    SET(gram, 3, length);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++)
        launch(&host, gram, 2, (size_t[]){count, count}, (size_t[]){32, 8});
    loop_end(&host, products);
    return 0;
}
