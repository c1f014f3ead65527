/* Finds the edges in a picture, in the layout that layouttune gives and in the plain one.
 *
 *     cc sobel.c -o sobel $(pkg-config --cflags --libs layouttune stb)
 *     ./sobel --tune photo.jpg edges.png
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS 1
#include <err.h>
#include <getopt.h>
#include <layouttune.h>
#include <limits.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHANNELS = 3, RUNS = 15, MAX_FOUND = 64 };

static const char usage[] =
    "usage: sobel [--device NAME] [--kernel FILE] [--tune] INPUT OUTPUT.png\n"
    "  --device  part of a device's name; default: the first GPU, else the first device\n"
    "  --kernel  default: sobel.cl beside this program\n"
    "  --tune    wait for a measurement, instead of asking for one in the background\n";

static double median_microseconds(ltune_kernel *kernel, ltune_array *const arrays[2]);

static void check(int status) {
    if (status < 0)
        errx(1, "%s", ltune_error());
}

static ltune_problem *describe(const char *source, int width, int height) {
    uint64_t shape[] = {width, height};
    ltune_problem *problem;

    check(ltune_problem_new("sobel", LTUNE_U8, CHANNELS, 2, shape, &problem));
    check(ltune_problem_set_source(problem, source, NULL));
    return problem;
}

/* Nothing here depends on the layout. Returns the kernel's time. */
static double filter(cl_command_queue queue, const ltune_answer *answer, const void *picture,
                     void *edges) {
    ltune_kernel *kernel;
    ltune_array *arrays[2];

    check(ltune_kernel_build(queue, answer, NULL, &kernel));
    check(ltune_array_new(queue, answer, "src", &arrays[0]));
    check(ltune_array_new(queue, answer, "dst", &arrays[1]));
    check(ltune_array_upload(arrays[0], picture));
    check(ltune_kernel_launch(kernel, arrays, 2, NULL));
    check(ltune_array_download(arrays[1], edges));

    double microseconds = median_microseconds(kernel, arrays);
    ltune_array_free(arrays[0]);
    ltune_array_free(arrays[1]);
    ltune_kernel_free(kernel);
    return microseconds;
}

static void compare_layouts(cl_device_id device, cl_command_queue queue, ltune_problem *problem,
                            bool wait, const void *picture, void *edges, void *plain_edges) {
    static const char *const sources[] = {"measured", "estimated", "stale", "default"};
    ltune_answer *answer, *plain;

    check(wait ? ltune_tune(problem, device, &answer) : ltune_submit(problem, device, &answer));
    check(ltune_answer_new(problem, device, NULL, &plain));
    double time = filter(queue, answer, picture, edges);
    double plain_time = filter(queue, plain, picture, plain_edges);

    printf("recipe     %s\n", ltune_answer_recipe(answer));
    if (*ltune_answer_note(answer))
        printf("note       %s\n", ltune_answer_note(answer));
    printf("%-10s %.1f us\n", sources[ltune_answer_source(answer)], time);
    printf("plain      %.1f us, %.2f times as long\n", plain_time, plain_time / time);
    ltune_answer_free(answer);
    ltune_answer_free(plain);
}

/* The rest is what any OpenCL program does. */

static void check_opencl(cl_int status, const char *doing) {
    if (status != CL_SUCCESS)
        errx(1, "%s: OpenCL error %d", doing, status);
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double event_microseconds(cl_event event, cl_profiling_info moment) {
    cl_ulong ns;

    check_opencl(clGetEventProfilingInfo(event, moment, sizeof ns, &ns, NULL), "timing the kernel");
    return ns / 1e3;
}

static double median_microseconds(ltune_kernel *kernel, ltune_array *const arrays[2]) {
    cl_event events[RUNS];
    double times[RUNS];

    for (int i = 0; i < RUNS; i++)
        check(ltune_kernel_launch(kernel, arrays, 2, &events[i]));
    check_opencl(clWaitForEvents(RUNS, events), "running the kernel");
    for (int i = 0; i < RUNS; i++) {
        times[i] = event_microseconds(events[i], CL_PROFILING_COMMAND_END) -
                   event_microseconds(events[i], CL_PROFILING_COMMAND_START);
        clReleaseEvent(events[i]);
    }
    qsort(times, RUNS, sizeof times[0], compare_times);
    return times[RUNS / 2];
}

/* The first device of that type with `part` in its name, or NULL. */
static cl_device_id find_device(cl_device_type type, const char *part) {
    cl_platform_id platforms[MAX_FOUND];
    cl_uint n_platforms = 0;

    clGetPlatformIDs(MAX_FOUND, platforms, &n_platforms);
    for (cl_uint p = 0; p < n_platforms && p < MAX_FOUND; p++) {
        cl_device_id devices[MAX_FOUND];
        cl_uint n_devices = 0;

        clGetDeviceIDs(platforms[p], type, MAX_FOUND, devices, &n_devices);
        for (cl_uint d = 0; d < n_devices && d < MAX_FOUND; d++) {
            char name[256] = "";

            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strcasestr(name, part)) {
                printf("device     %s\n", name);
                return devices[d];
            }
        }
    }
    return NULL;
}

static cl_device_id choose_device(const char *part) {
    cl_device_id device = find_device(CL_DEVICE_TYPE_GPU, part);

    if (!device)
        device = find_device(CL_DEVICE_TYPE_ALL, part);
    if (!device && *part)
        errx(1, "no OpenCL device has '%s' in its name; see tunectl devices", part);
    if (!device)
        errx(1, "there is no OpenCL device; see tunectl doctor");
    return device;
}

static cl_command_queue open_queue(cl_device_id device) {
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_opencl(status, "creating a context");
    cl_command_queue queue =
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check_opencl(status, "creating a queue");
    clReleaseContext(context);
    return queue;
}

static char *read_kernel(const char *path) {
    char beside[PATH_MAX + sizeof "sobel.cl"] = "", *source = NULL;
    size_t size = 0;

    if (!path) {
        if (readlink("/proc/self/exe", beside, PATH_MAX) < 0)
            err(1, "/proc/self/exe");
        memcpy(strrchr(beside, '/') + 1, "sobel.cl", sizeof "sobel.cl");
        path = beside;
    }
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&source, &size, '\0', file) < 0)
        errx(1, "cannot read the kernel from %s; name its file with --kernel", path);
    fclose(file);
    return source;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"kernel", required_argument, NULL, 'k'},
                                            {"tune", no_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *device_name = "", *kernel_path = NULL;
    bool wait = false;
    int option, width, height;

    while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
        if (option == 'd')
            device_name = optarg;
        else if (option == 'k')
            kernel_path = optarg;
        else if (option == 't')
            wait = true;
        else
            break;
    }
    if (option != -1 || argc - optind != 2) {
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? 0 : 2;
    }
    const char *input = argv[optind], *output = argv[optind + 1];

    unsigned char *picture = stbi_load(input, &width, &height, NULL, CHANNELS);
    if (!picture)
        errx(1, "cannot read %s as a PNG or JPEG: %s", input, stbi_failure_reason());
    size_t size = (size_t)width * height * CHANNELS;
    unsigned char *edges = malloc(2 * size);
    if (!edges)
        errx(1, "out of memory");

    char *source = read_kernel(kernel_path);
    cl_device_id device = choose_device(device_name);
    cl_command_queue queue = open_queue(device);
    ltune_problem *problem = describe(source, width, height);
    compare_layouts(device, queue, problem, wait, picture, edges, edges + size);
    if (memcmp(edges, edges + size, size) != 0)
        errx(1, "the two outputs differ");
    puts("The two outputs are identical.");
    if (!stbi_write_png(output, width, height, CHANNELS, edges, 0))
        err(1, "cannot write %s", output);

    ltune_problem_free(problem);
    clReleaseCommandQueue(queue);
    free(source);
    free(edges);
    stbi_image_free(picture);
    return 0;
}
