#include "tuner/measure/verify.h"

#include "tuner/measure/element.h"
#include "tuner/measure/embedded.h"
#include "tuner/measure/verify_on_host.h"

#include <inttypes.h>
#include <string.h>

#define PIECE_ELEMENTS 8192
#define GPU_LANES 128

/* As in verify.cl. */
enum { FILL, POISON, COMPARE, LOCATE };

typedef struct {
    cl_ulong extent[MAX_RANK];
    AxisMap axes[N_AXES];
    cl_ulong low, high, span;
    cl_ulong n_samples;
    cl_uint action, channels, piece_pixels, pieces_a_row;
    cl_uint seed, random_mask, level_mask, quarters_flipped, edges_only, shuffled;
    cl_int exponent, exponent_step;
    cl_float relative;
    cl_uint unused;
} Task;

typedef struct {
    cl_float absolute[MAX_CHANNELS];
    cl_uint piece, element;
} Findings;

typedef struct {
    cl_kernel kernel;
    size_t lanes; /* work-items to a piece */
} Checker;

struct Verifier {
    const Session *session;
    cl_mem findings;
    Checker checkers[TYPE_COUNT][2]; /* the second is for a split x axis */
};

int verifier_new(const Session *session, Verifier **ret) {
    CLEANUP(verifier_free) Verifier *verifier = calloc(1, sizeof *verifier);

    if (!verifier)
        return fail_memory();
    verifier->session = session;
    TRY(buffer_new(session->queue, CL_MEM_READ_WRITE, sizeof(Findings), NULL, &verifier->findings));
    *ret = TAKE(verifier);
    return 0;
}

void verifier_free(Verifier *verifier) {
    if (!verifier)
        return;
    for (ElementType type = 0; type < TYPE_COUNT; type++)
        for (unsigned split = 0; split < 2; split++)
            if (verifier->checkers[type][split].kernel)
                clReleaseKernel(verifier->checkers[type][split].kernel);
    if (verifier->findings)
        clReleaseMemObject(verifier->findings);
    free(verifier);
}

static bool splits_x(const Layout *layout) {
    return layout->map.axes[AXIS_X].block > 0;
}

static Checker *checker_for(Verifier *verifier, const Layout *layout) {
    return &verifier->checkers[layout->format.type][splits_x(layout)];
}

int verifier_prepare(Verifier *verifier, const Layout *layout) {
    Checker *checker = checker_for(verifier, layout);
    ElementType type = layout->format.type;
    const Session *session = verifier->session;
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    char options[64];
    cl_int status;
    size_t most;

    if (checker->kernel || session->runs_on_host)
        return 0;
    snprintf(options, sizeof options, "-DBits=%s -DREAL_BYTES=%u -DSPLIT_X=%d",
             element_types[type].opencl_bits, type_is_float(type) ? type_bytes(type) : 0,
             splits_x(layout));
    if (program_compile(session->queue, embedded_tuner_file("verify.cl"), options, &program) < 0)
        return fail(EIO, "building the verifier: %s", failure());
    CLEANUP(clReleaseKernel) cl_kernel kernel = clCreateKernel(program, "verify", &status);
    TRY(opencl_check(status, "creating the verifier"));
    TRY(kernel_group_limit(session->queue, kernel, &most));
    most = MIN(most, session->device.limits.max_work_group[0]);
    checker->lanes = MIN(most, GPU_LANES);
    checker->kernel = TAKE(kernel);
    return 0;
}

static Task task_new(const Layout *layout, unsigned action) {
    const Format *format = &layout->format;
    Task task = {.action = action,
                 .channels = format->channels,
                 .piece_pixels = round_up(PIECE_ELEMENTS / format->channels, GPU_LANES)};

    memcpy(task.extent, format->shape.extent, sizeof task.extent);
    memcpy(task.axes, layout->map.axes, sizeof task.axes);
    task.pieces_a_row = divide_up(task.extent[0], task.piece_pixels);
    return task;
}

static int task_enqueue(Verifier *verifier, const Layout *layout, const Task *task, cl_mem data,
                        cl_mem other) {
    const Checker *checker = checker_for(verifier, layout);
    const cl_mem buffers[] = {data, other, verifier->findings};
    uint64_t pieces = task->pieces_a_row * task->extent[1] * task->extent[2] * task->extent[3];

    if (pieces >= UINT32_MAX)
        return fail(E2BIG, "the array has too many rows to verify; lower the memory budget");
    if (verifier->session->runs_on_host)
        return verify_on_host(verifier->session, &layout->format, task, buffers, pieces);
    TRY(verifier_prepare(verifier, layout));
    size_t items = pieces * checker->lanes;
    cl_kernel kernel = checker->kernel;
    cl_int status = clSetKernelArg(kernel, 0, sizeof *task, task);
    for (unsigned i = 0; status == CL_SUCCESS && i < COUNT_OF(buffers); i++)
        status = clSetKernelArg(kernel, i + 1, sizeof(cl_mem), &buffers[i]);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(verifier->session->queue, kernel, 1, NULL, &items,
                                        &checker->lanes, 0, NULL, NULL);
    return opencl_check(status, "launching the verifier");
}

/* All bits set are a NaN in every float type, which spreads to whatever depends on it. */
static int set_all_bits(const Verifier *verifier, cl_mem buffer, uint64_t size) {
    const uint64_t ones = UINT64_MAX;

    return opencl_check(clEnqueueFillBuffer(verifier->session->queue, buffer, &ones,
                                            MIN(size & -size, sizeof(cl_uint)), 0, size, 0, NULL,
                                            NULL),
                        "filling a buffer");
}

static int spoil_padding(const Verifier *verifier, const Layout *layout, cl_mem data) {
    return layout_padding_percent(layout) > 0 ? set_all_bits(verifier, data, layout->size_bytes)
                                              : 0;
}

static void task_set_filling(Task *task, const Filling *filling, ElementType type) {
    task->low = element_from_value(type, filling->low);
    task->high = element_from_value(type, filling->high);
    task->span = element_from_value(type, filling->span);
    task->seed = filling->seed;
    task->random_mask = filling->coarse ? 0xff000000U : UINT32_MAX;
    task->level_mask = MAX(filling->spread.levels, 1) - 1;
    task->quarters_flipped = filling->spread.quarters_flipped;
    task->edges_only = filling->edges_only;
    task->shuffled = filling->shuffled;
    task->exponent = filling->spread.exponent;
    task->exponent_step = filling->spread.exponent_step;
}

static int samples_upload(const Verifier *verifier, const WorkloadArray *array, ElementType type,
                          cl_mem *ret) {
    CLEANUP(free) uint64_t *bits = calloc(array->n_samples, sizeof *bits);

    if (!bits)
        return fail_memory();
    for (size_t i = 0; i < array->n_samples; i++)
        bits[i] = element_from_value(type, array->samples[i]);
    return buffer_new(verifier->session->queue, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                      array->n_samples * sizeof *bits, bits, ret);
}

int verifier_fill(Verifier *verifier, const Plan *plan, unsigned array, DataSet set, cl_mem data) {
    const WorkloadArray *declared = &plan->workload->arrays[array];
    const Layout *layout = &plan->layouts[array];
    Filling filling = data_set_filling(set, plan->workload, array, layout->format.type);
    CLEANUP(clReleaseMemObject) cl_mem samples = NULL;
    Task task = task_new(layout, FILL);

    task_set_filling(&task, &filling, layout->format.type);
    task.n_samples = declared->n_samples;
    if (task.n_samples > 0)
        TRY(samples_upload(verifier, declared, layout->format.type, &samples));
    TRY(spoil_padding(verifier, layout, data));
    return task_enqueue(verifier, layout, &task, data, samples ? samples : data);
}

int verifier_poison(Verifier *verifier, const Plan *plan, unsigned array, cl_mem data,
                    cl_mem right) {
    const Layout *layout = &plan->layouts[array];
    Task task = task_new(layout, POISON);

    if (!right)
        return set_all_bits(verifier, data, layout->size_bytes);
    return task_enqueue(verifier, layout, &task, data, right);
}

static int buffer_read(const Verifier *verifier, cl_mem buffer, size_t offset, size_t size,
                       void *ret) {
    return opencl_check(clEnqueueReadBuffer(verifier->session->queue, buffer, CL_TRUE, offset, size,
                                            ret, 0, NULL, NULL),
                        "reading the verifier's finding");
}

static int element_read(const Verifier *verifier, cl_mem buffer, ElementType type, uint64_t index,
                        char ret[ELEMENT_TEXT_SIZE]) {
    uint64_t bits;

    TRY(buffer_read(verifier, buffer, index * type_bytes(type), type_bytes(type), &bits));
    element_format(type, &bits, ret);
    return 0;
}

static int fail_at(const Verifier *verifier, const Plan *plan, unsigned array, const Task *task,
                   const Findings *findings, cl_mem data, cl_mem right) {
    const Layout *layout = &plan->layouts[array];
    uint64_t x = (uint64_t)(findings->piece % task->pieces_a_row) * task->piece_pixels +
                 findings->element / task->channels;
    uint64_t pixel = findings->piece / task->pieces_a_row * task->extent[0] + x, rest = pixel;
    unsigned channel = findings->element % task->channels;
    uint64_t index[N_AXES] = {[CHANNEL_AXIS] = channel};
    char place[MAX_RANK * 24] = "", got[ELEMENT_TEXT_SIZE], wanted[ELEMENT_TEXT_SIZE];
    ElementType type = layout->format.type;

    for (unsigned axis = 0; axis < layout->format.shape.rank; rest /= task->extent[axis++]) {
        size_t length = strlen(place);

        index[axis] = rest % task->extent[axis];
        snprintf(place + length, sizeof place - length, "%s%" PRIu64, axis ? ", " : "",
                 index[axis]);
    }
    TRY(element_read(verifier, data, type, index_map_offset(&layout->map, index), got));
    TRY(element_read(verifier, right, type, pixel * task->channels + channel, wanted));
    return fail(EBADMSG, "%s at (%s), channel %u, is %s where plain gave %s",
                plan->workload->arrays[array].name, place, channel, got, wanted);
}

int verifier_compare(Verifier *verifier, const Plan *plan, unsigned array,
                     const Tolerance *tolerance, cl_mem data, cl_mem right) {
    const Layout *layout = &plan->layouts[array];
    Findings findings = {.piece = UINT32_MAX, .element = UINT32_MAX};
    Task task = task_new(layout, COMPARE);

    task.relative = tolerance->relative;
    memcpy(findings.absolute, tolerance->absolute, sizeof findings.absolute);
    /* A fill takes its own copy of the pattern, so unlike a write it need not be waited for. */
    TRY(opencl_check(clEnqueueFillBuffer(verifier->session->queue, verifier->findings,
                                         findings.absolute, sizeof findings.absolute, 0,
                                         sizeof findings.absolute, 0, NULL, NULL),
                     "starting a comparison"));
    TRY(opencl_check(clEnqueueFillBuffer(verifier->session->queue, verifier->findings,
                                         &findings.piece, sizeof(cl_uint),
                                         offsetof(Findings, piece), 2 * sizeof(cl_uint), 0, NULL,
                                         NULL),
                     "starting a comparison"));
    TRY(task_enqueue(verifier, layout, &task, data, right));
    TRY(buffer_read(verifier, verifier->findings, 0, sizeof findings, &findings));
    if (findings.piece == UINT32_MAX)
        return 0;
    task.action = LOCATE;
    TRY(task_enqueue(verifier, layout, &task, data, right));
    TRY(buffer_read(verifier, verifier->findings, 0, sizeof findings, &findings));
    return fail_at(verifier, plan, array, &task, &findings, data, right);
}

int verifier_sample(const Verifier *verifier, const Format *format, cl_mem right, Sample *ret) {
    uint64_t pixels = shape_pixels(&format->shape);
    size_t element_bytes = type_bytes(format->type), pixel_bytes = element_bytes * format->channels;
    size_t runs = pixels > (size_t)SAMPLED_RUNS * RUN_PIXELS ? SAMPLED_RUNS : 1;
    size_t run_pixels = runs > 1 ? RUN_PIXELS : pixels, n = runs * run_pixels * format->channels;
    CLEANUP(free) char *bytes = calloc(n, element_bytes);
    CLEANUP(free) double *values = calloc(n, sizeof *values);

    if (!bytes || !values)
        return fail_memory();
    for (size_t i = 0; i < runs; i++) {
        /* Each run starts somewhere in its own part, so that they do not line up in a column. */
        uint64_t part = pixels / runs;
        uint64_t start = i * part + hash_bytes(HASH_START, &i, sizeof i) % (part - run_pixels + 1);

        TRY(buffer_read(verifier, right, start * pixel_bytes, run_pixels * pixel_bytes,
                        bytes + i * run_pixels * pixel_bytes));
    }
    for (size_t i = 0; i < n; i++)
        values[i] = element_value(format->type, bytes + i * element_bytes);
    *ret = (Sample){*format, runs * run_pixels, TAKE(values)};
    return 0;
}
