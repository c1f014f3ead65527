#include "tuner/measure/probe.h"

#include "kernels/embedded.h"
#include "tuner/search/groups.h"

#include <inttypes.h>
#include <stdio.h>

#define MIB (UINT64_C(1) << 20)

/* Each of the two buffers: beyond the caches of its kind of device, yet quick to pass over. */
#define GPU_BUFFER_BYTES (256 * MIB)
#define OTHER_BUFFER_BYTES (64 * MIB)
#define LEAST_BUFFER_BYTES (MIB / 4)

#define GROUP_ITEMS 256
#define MAX_POINTS 18
#define SAMPLES 7
#define LEAST_SAMPLES 3
#define POINT_NS 40000000 /* no more than LEAST_SAMPLES once a point has taken this long */
#define SAMPLE_NS 500000  /* shorter launches are timed in batches */
#define MAX_BATCH 256

#define CENTRE_PITCH 8192
#define COLUMNS 1792 /* floats, which fit the least pitch */
#define BAND_ROWS 256
#define CYCLE_READS 8
#define FILLING 1.0F

/* One point's launch, in the terms of probe.cl. */
typedef struct {
    char kernel[16];
    cl_uint count, first, step;
    uint64_t traffic_bytes; /* 0 if the point does not fit the buffers */
} Launch;

static Launch offset_launch(uint64_t buffer_bytes, uint64_t offset) {
    cl_uint count = (buffer_bytes - CENTRE_PITCH) / sizeof(cl_float);

    return (Launch){"width_1", count, offset / sizeof(cl_float), 0, 2 * sizeof(cl_float) * count};
}

static Launch stride_launch(uint64_t buffer_bytes, uint64_t stride) {
    cl_uint count = buffer_bytes / stride;

    return (Launch){"strided", count, 0, stride / sizeof(cl_float), 2 * sizeof(cl_float) * count};
}

static Launch width_launch(uint64_t buffer_bytes, uint64_t floats) {
    Launch launch = {.count = buffer_bytes / sizeof(cl_float) / floats,
                     .traffic_bytes = 2 * buffer_bytes};

    snprintf(launch.kernel, sizeof launch.kernel, "width_%u", (unsigned)floats);
    return launch;
}

/* Every pitch gets the same number of rows. */
static Launch pitch_launch(uint64_t buffer_bytes, uint64_t pitch) {
    uint64_t rows = buffer_bytes / (2 * CENTRE_PITCH - COLUMNS * sizeof(cl_float));
    cl_uint band_rows = MIN(rows, BAND_ROWS), count = rows / band_rows * COLUMNS;

    return (Launch){"columns", count, band_rows, pitch / sizeof(cl_float),
                    2 * sizeof(cl_float) * count * band_rows};
}

static Launch working_set_launch(uint64_t buffer_bytes, uint64_t set_bytes) {
    return (Launch){"cycle", buffer_bytes / sizeof(cl_uint4) / CYCLE_READS, 1,
                    set_bytes / sizeof(cl_uint4), set_bytes <= buffer_bytes ? buffer_bytes : 0};
}

static const struct {
    const char *name, *title, *x_unit;
    Launch (*launch)(uint64_t buffer_bytes, uint64_t x);
    unsigned xs[MAX_POINTS]; /* rising */
} curves[] = {
    {"offset", "Copying floats from a start offset", "bytes", offset_launch,
     .xs = {0, 4, 8, 16, 32, 64, 128, 256}},
    {"stride", "Copying floats that lie a stride apart", "bytes", stride_launch,
     .xs = {4, 8, 12, 16, 24, 32, 64, 128}},
    {"vector_width", "Copying one vector per work-item", "floats", width_launch,
     .xs = {1, 2, 4, 8, 16}},
    {"pitch", "Copying down columns, by row pitch", "bytes", pitch_launch,
     .xs = {7680, 8064, 8128, 8188, CENTRE_PITCH, 8196, 8208, 8256, 8320, 8448, 8704}},
    {"working_set", "Reading the same memory again and again", "bytes", working_set_launch,
     .xs = {1 << 14, 1 << 15, 1 << 16, 1 << 17, 1 << 18, 1 << 19, 1 << 20, 1 << 21, 1 << 22,
            1 << 23, 1 << 24, 1 << 25, 1 << 26, 1 << 27, 1 << 28}},
};

typedef struct {
    cl_command_queue queue;
    const Device *device;
    cl_program program;
    cl_mem to, from;
    uint64_t buffer_bytes; /* a power of two */
    ProbeProgress *progress;
    void *userdata;
} Probe;

static int prepare_kernel(const Probe *probe, cl_kernel kernel, const Launch *launch,
                          size_t *ret_group) {
    const char *doing = "preparing a probe";
    const cl_uint numbers[] = {launch->count, launch->first, launch->step};
    size_t most;

    TRY(opencl_check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &probe->to), doing));
    TRY(opencl_check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &probe->from), doing));
    for (cl_uint i = 0; i < COUNT_OF(numbers); i++)
        TRY(opencl_check(clSetKernelArg(kernel, 2 + i, sizeof numbers[i], &numbers[i]), doing));
    TRY(kernel_group_limit(probe->queue, kernel, &most));
    most = MIN(most, probe->device->limits.max_work_group[0]);
    *ret_group = power_of_two_below(MIN(most, GROUP_ITEMS));
    return 0;
}

static int time_batch(const Probe *probe, cl_kernel kernel, size_t items, size_t group,
                      uint64_t batch, uint64_t *ret_ns) {
    __attribute__((cleanup(span_clear))) Span span = {0};

    for (uint64_t i = 0; i < batch; i++) {
        bool timed = i == 0 || i == batch - 1; /* an event between launches can part them */
        cl_event event;

        TRY(opencl_check(clEnqueueNDRangeKernel(probe->queue, kernel, 1, NULL, &items, &group, 0,
                                                NULL, timed ? &event : NULL),
                         "launching a probe"));
        if (timed)
            span_add(&span, event);
    }
    return span_finish(&span, ret_ns);
}

static int compare_times(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

static int measure(const Probe *probe, const Launch *launch, json_int_t *ret_bytes_per_second) {
    uint64_t samples[SAMPLES], once_ns, spent_ns = 0;
    unsigned n = 0;
    size_t group;
    cl_int status;

    CLEANUP(clReleaseKernel)
    cl_kernel kernel = clCreateKernel(probe->program, launch->kernel, &status);
    TRY(opencl_check(status, "creating a probe's kernel"));
    TRY(prepare_kernel(probe, kernel, launch, &group));

    size_t items = round_up(launch->count, group);
    TRY(time_batch(probe, kernel, items, group, 1, &once_ns)); /* which also warms up */

    uint64_t batch = MIN(divide_up(SAMPLE_NS, MAX(once_ns, 1)), MAX_BATCH);
    for (; n < SAMPLES && (n < LEAST_SAMPLES || spent_ns < POINT_NS); spent_ns += samples[n++])
        TRY(time_batch(probe, kernel, items, group, batch, &samples[n]));
    qsort(samples, n, sizeof *samples, compare_times);

    uint64_t median_ns = samples[n / 2];
    if (median_ns == 0)
        return fail(EOPNOTSUPP, "the device's profiling clock does not advance");
    *ret_bytes_per_second =
        (json_int_t)((double)(launch->traffic_bytes * batch) * 1e9 / (double)median_ns);
    return 0;
}

static int append(json_t *list, json_t *item) {
    return json_array_append_new(list, item) < 0 ? fail_memory() : 0;
}

static int add_curve(const Probe *probe, unsigned index, json_t *list) {
    json_auto_t *points = json_array();
    const unsigned *xs = curves[index].xs;
    unsigned n_points = 1;

    while (n_points < MAX_POINTS && xs[n_points])
        n_points++;
    for (unsigned i = 0; i < n_points; i++) {
        Launch launch = curves[index].launch(probe->buffer_bytes, xs[i]);
        json_int_t rate = 0;

        if (launch.traffic_bytes == 0)
            break;
        if (probe->progress)
            probe->progress(probe->userdata, curves[index].name,
                            (1000 * index + 1000 * i / n_points) / COUNT_OF(curves));
        TRY(measure(probe, &launch, &rate));
        TRY(append(points, json_pack("{sI sI}", "x", (json_int_t)xs[i], "bytesPerSecond", rate)));
    }
    return append(list,
                  json_pack("{ss ss ss sO}", "name", curves[index].name, "title",
                            curves[index].title, "xUnit", curves[index].x_unit, "points", points));
}

/* Filled, because untouched memory may all be one page. */
static int filled_buffer_new(const Probe *probe, cl_mem *ret) {
    const cl_float filling = FILLING;

    TRY(buffer_new(probe->queue, CL_MEM_READ_WRITE, probe->buffer_bytes, NULL, ret));
    return opencl_check(clEnqueueFillBuffer(probe->queue, *ret, &filling, sizeof filling, 0,
                                            probe->buffer_bytes, 0, NULL, NULL),
                        "filling a probe's buffer");
}

static int probe_open(Probe *probe, uint64_t budget_bytes) {
    const Limits *limits = &probe->device->limits;
    uint64_t wanted = probe->device->kind == DEVICE_GPU ? GPU_BUFFER_BYTES : OTHER_BUFFER_BYTES;
    uint64_t allowed = MIN(budget_bytes / 2, limits->max_allocation_bytes);
    char options[64];

    probe->buffer_bytes = power_of_two_below(MIN(wanted, allowed));
    if (probe->buffer_bytes < LEAST_BUFFER_BYTES)
        return fail(E2BIG,
                    "the probe needs %" PRIu64 " bytes of device memory and may use %" PRIu64
                    "; raise memoryBudgetBytes",
                    2 * LEAST_BUFFER_BYTES, 2 * allowed);
    snprintf(options, sizeof options, "-DCOLUMNS=%d -DCYCLE_READS=%d", COLUMNS, CYCLE_READS);
    TRY(program_compile(probe->queue, embedded_kernel_file("internal/probe.cl"), options,
                        &probe->program));
    TRY(filled_buffer_new(probe, &probe->to));
    return filled_buffer_new(probe, &probe->from);
}

static void probe_close(Probe *probe) {
    if (probe->to)
        clReleaseMemObject(probe->to);
    if (probe->from)
        clReleaseMemObject(probe->from);
    if (probe->program)
        clReleaseProgram(probe->program);
}

int probe_run(cl_command_queue queue, const Device *device, uint64_t memory_budget_bytes,
              ProbeProgress *progress, void *userdata, json_t **ret_curves) {
    __attribute__((cleanup(probe_close)))
    Probe probe = {.queue = queue, .device = device, .progress = progress, .userdata = userdata};
    json_auto_t *list = json_array();

    TRY(probe_open(&probe,
                   memory_budget_bytes ? memory_budget_bytes : device->limits.memory_bytes / 4));
    for (unsigned i = 0; i < COUNT_OF(curves); i++)
        TRY(add_curve(&probe, i, list));
    *ret_curves = TAKE(list);
    return 0;
}
