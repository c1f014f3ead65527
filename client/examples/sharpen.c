/* The tutorial's program. Run it in the folder that holds sharpen.cl.
 *
 *     cc sharpen.c -o sharpen $(pkg-config --cflags --libs layouttune)
 */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS 1
#include <err.h>
#include <layouttune.h>
#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 360, CHANNELS = 3 };

static void check(int status) {
    if (status < 0)
        errx(1, "%s", ltune_error());
}

static ltune_array *wrap(cl_command_queue queue, cl_mem buffer, unsigned channels) {
    const uint64_t shape[] = {WIDTH, HEIGHT};
    ltune_array *array;

    check(ltune_array_wrap(queue, buffer, LTUNE_U8, channels, 2, shape, 0, NULL, &array));
    return array;
}

static ltune_kernel *build(cl_command_queue queue, cl_device_id device, ltune_array *arrays[3]) {
    const char *manifest = "{\"ranks\": [2], \"arrays\": {\"mask\": {\"channels\": 1}}, "
                           "\"scalars\": {\"amount\": 384}}";
    const uint64_t shape[] = {WIDTH, HEIGHT};
    ltune_problem *problem;
    ltune_answer *answer;
    ltune_kernel *kernel;

    check(ltune_problem_new("sharpen", LTUNE_U8, CHANNELS, 2, shape, &problem));
    check(ltune_problem_set_source_with(problem, NULL, "sharpen.cl", NULL, manifest));
    check(ltune_problem_pin(problem, "src", ltune_array_layout(arrays[0])));
    check(ltune_problem_pin(problem, "mask", ltune_array_layout(arrays[1])));
    check(ltune_problem_pin(problem, "dst", ltune_array_layout(arrays[2])));
    check(ltune_submit(problem, device, &answer));
    puts(ltune_answer_source(answer) == LTUNE_MEASURED ? "measured" : ltune_answer_note(answer));
    check(ltune_kernel_build(queue, answer, NULL, &kernel));
    ltune_answer_free(answer);
    ltune_problem_free(problem);
    return kernel;
}

static cl_mem buffer_from(cl_command_queue queue, void *contents, size_t size) {
    cl_context context;

    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, contents, NULL);
    if (!buffer)
        errx(1, "cannot allocate %zu bytes on the device", size);
    return buffer;
}

static cl_command_queue open_first_device(cl_device_id *ret_device) {
    cl_platform_id platform;

    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, ret_device, NULL) != CL_SUCCESS)
        errx(1, "the first OpenCL platform has no device; run tunectl doctor");
    cl_context context = clCreateContext(NULL, 1, ret_device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, *ret_device, 0, NULL);
    if (!queue)
        errx(1, "cannot open the device; run tunectl doctor");
    clReleaseContext(context);
    return queue;
}

int main(void) {
    static uint8_t picture[HEIGHT * WIDTH * CHANNELS], weights[HEIGHT * WIDTH];
    cl_device_id device;
    uint64_t checksum = 0;

    for (size_t i = 0; i < sizeof picture; i++)
        picture[i] = i % 251;
    for (size_t i = 0; i < sizeof weights; i++)
        weights[i] = i % 256;

    cl_command_queue queue = open_first_device(&device);
    cl_mem src = buffer_from(queue, picture, sizeof picture);
    cl_mem mask = buffer_from(queue, weights, sizeof weights);
    cl_mem dst = buffer_from(queue, picture, sizeof picture);

    /* Once: */
    ltune_array *arrays[] = {wrap(queue, src, 3), wrap(queue, mask, 1), wrap(queue, dst, 3)};
    ltune_kernel *kernel = build(queue, device, arrays);

    /* In place of clSetKernelArg and clEnqueueNDRangeKernel: */
    check(ltune_kernel_set_integer(kernel, "amount", 384));
    check(ltune_kernel_launch(kernel, arrays, 3, NULL));

    if (clEnqueueReadBuffer(queue, dst, CL_TRUE, 0, sizeof picture, picture, 0, NULL, NULL))
        errx(1, "cannot read the result");
    for (size_t i = 0; i < sizeof picture; i++)
        checksum += i * picture[i];
    printf("checksum %llu\n", (unsigned long long)checksum);

    ltune_kernel_free(kernel);
    for (unsigned i = 0; i < 3; i++)
        ltune_array_free(arrays[i]);
    clReleaseMemObject(src);
    clReleaseMemObject(mask);
    clReleaseMemObject(dst);
    clReleaseCommandQueue(queue);
    return 0;
}
