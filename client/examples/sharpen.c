/* The tutorial's program. Run it in the folder that holds sharpen.cl and sharpen.json.
 *
 *     cc sharpen.c -o sharpen $(pkg-config --cflags --libs layouttune)
 */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS 1
#include <err.h>
#include <layouttune.h>
#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 360, CHANNELS = 3, MAX_TEXT = 4096 };

static void check(int status) {
    if (status < 0)
        errx(1, "%s", ltune_error());
}

static ltune_answer *ask(cl_device_id device, const char *source, const char *manifest) {
    const uint64_t shape[] = {WIDTH, HEIGHT};
    ltune_problem *problem;
    ltune_answer *answer;

    check(ltune_problem_new("sharpen", LTUNE_U8, CHANNELS, 2, shape, &problem));
    check(ltune_problem_set_source(problem, source, manifest));
    check(ltune_submit(problem, device, &answer));
    ltune_problem_free(problem);
    return answer;
}

static void sharpen(cl_command_queue queue, const ltune_answer *answer, uint8_t *picture,
                    const uint8_t *weights, int amount) {
    ltune_kernel *kernel;
    ltune_array *src, *mask, *dst;

    check(ltune_kernel_build(queue, answer, NULL, &kernel));
    check(ltune_array_new(queue, answer, "src", &src));
    check(ltune_array_new(queue, answer, "mask", &mask));
    check(ltune_array_new(queue, answer, "dst", &dst));

    check(ltune_array_upload(src, picture));
    check(ltune_array_upload(mask, weights));
    check(ltune_kernel_set_integer(kernel, "amount", amount));
    check(ltune_kernel_launch(kernel, (ltune_array *[]){src, mask, dst}, 3, NULL));
    check(ltune_array_download(dst, picture));

    ltune_array_free(src);
    ltune_array_free(mask);
    ltune_array_free(dst);
    ltune_kernel_free(kernel);
}

static void read_text(const char *path, char ret[MAX_TEXT]) {
    FILE *file = fopen(path, "r");

    if (!file)
        err(1, "cannot read %s", path);
    size_t size = fread(ret, 1, MAX_TEXT, file);
    fclose(file);
    if (size == MAX_TEXT)
        errx(1, "%s is too long; raise MAX_TEXT", path);
    ret[size] = '\0';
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
    char source[MAX_TEXT], manifest[MAX_TEXT];
    cl_device_id device;
    uint64_t checksum = 0;

    read_text("sharpen.cl", source);
    read_text("sharpen.json", manifest);
    for (size_t i = 0; i < sizeof picture; i++)
        picture[i] = i % 251;
    for (size_t i = 0; i < sizeof weights; i++)
        weights[i] = i % 256;

    cl_command_queue queue = open_first_device(&device);
    ltune_answer *answer = ask(device, source, manifest);
    sharpen(queue, answer, picture, weights, 384);

    for (size_t i = 0; i < sizeof picture; i++)
        checksum += i * picture[i];
    puts(ltune_answer_source(answer) == LTUNE_MEASURED ? "measured" : ltune_answer_note(answer));
    printf("checksum %llu\n", (unsigned long long)checksum);
    ltune_answer_free(answer);
    clReleaseCommandQueue(queue);
    return 0;
}
