/* Blurs a grey 8-bit image of SIZE by SIZE pixels, again and again. */
#include "host.h"

#include <stdlib.h>

static const char source[] =
    "__constant sampler_t edge =\n"
    "    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    "\n"
    "__kernel void blur(__read_only image2d_t in, __write_only image2d_t out, int radius) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x >= get_image_width(out) || y >= get_image_height(out))\n"
    "        return;\n"
    "    float sum = 0.0f;\n"
    "    for (int dy = -radius; dy <= radius; dy++)\n"
    "        for (int dx = -radius; dx <= radius; dx++)\n"
    "            sum += read_imagef(in, edge, (int2)(x + dx, y + dy)).x;\n"
    "    int side = 2 * radius + 1;\n"
    "    write_imagef(out, (int2)(x, y), (float4)(sum / (side * side)));\n"
    "}\n";

int main(int argc, char **argv) {
    Host host = host_open(argc, argv, 1024, 10, source);
    size_t n = host.size;
    int radius = 1;
    float *noise = random_floats(n * n / 4 + 1, -1, 1);
    cl_image_format format = {CL_R, CL_UNORM_INT8};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = n, .image_height = n};
    cl_kernel blur = kernel_named(&host, "blur");
    cl_mem images[2];

    for (int i = 0; i < 2; i++) {
        cl_int status;

        images[i] = clCreateImage(host.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &format,
                                  &shape, noise, &status);
        check(status, "creating an image");
    }
    free(noise);
    SET(blur, 2, radius);
    loop_begin(&host);
    for (int step = 0; step < host.steps; step++) {
        SET(blur, 0, images[step % 2]);
        SET(blur, 1, images[1 - step % 2]);
        launch(&host, blur, 2, (size_t[]){n, n}, (size_t[]){16, 16});
    }
    loop_end(&host, images[host.steps % 2]);
    return 0;
}
