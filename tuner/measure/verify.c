#include "tuner/measure/verify.h"

#include "tuner/measure/embedded.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define PIECE_ELEMENTS 8192
#define GPU_LANES 128
#define VALUE_TEXT_SIZE 32

/* As in verify.cl. */
enum { FILL, POISON, COMPARE, LOCATE };

typedef struct {
    cl_ulong extent[MAX_RANK], stride[MAX_RANK], channel_stride;
    cl_ulong low, span;
    cl_ulong n_samples;
    cl_uint action, channels, piece_pixels, pieces_a_row, seed;
    cl_float relative, absolute;
    cl_uint unused;
} Task;

struct Verifier {
    const Session *session;
    cl_mem verdict;
    cl_kernel kernels[TYPE_COUNT];
    size_t lanes[TYPE_COUNT]; /* work-items to a piece */
};

typedef union {
    uint64_t bits;
    float as_float;
    double as_double;
} Element;

int verifier_new(const Session *session, Verifier **ret) {
    CLEANUP(verifier_free) Verifier *verifier = calloc(1, sizeof *verifier);

    if (!verifier)
        return fail_memory();
    verifier->session = session;
    TRY(buffer_new(session->queue, CL_MEM_READ_WRITE, 2 * sizeof(cl_uint), NULL,
                   &verifier->verdict));
    *ret = TAKE(verifier);
    return 0;
}

void verifier_free(Verifier *verifier) {
    if (!verifier)
        return;
    for (ElementType type = 0; type < TYPE_COUNT; type++)
        if (verifier->kernels[type])
            clReleaseKernel(verifier->kernels[type]);
    if (verifier->verdict)
        clReleaseMemObject(verifier->verdict);
    free(verifier);
}

int verifier_prepare(Verifier *verifier, ElementType type) {
    static const char *const bits[] = {[1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
    const Session *session = verifier->session;
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    char options[64];
    cl_int status;
    size_t most;

    if (verifier->kernels[type])
        return 0;
    snprintf(options, sizeof options, "-DBits=%s -DREAL_BYTES=%u", bits[type_bytes(type)],
             type_is_float(type) ? type_bytes(type) : 0);
    if (program_compile(session->queue, embedded_tuner_file("verify.cl"), options, &program) < 0)
        return fail(EIO, "building the verifier: %s", failure());
    CLEANUP(clReleaseKernel) cl_kernel kernel = clCreateKernel(program, "verify", &status);
    TRY(opencl_check(status, "creating the verifier"));
    TRY(kernel_group_limit(session->queue, kernel, &most));
    most = MIN(most, session->device.limits.max_work_group[0]);
    verifier->lanes[type] = session->runs_on_host ? 1 : MIN(most, GPU_LANES);
    verifier->kernels[type] = TAKE(kernel);
    return 0;
}

static Task task_new(const Plan *plan, unsigned array, unsigned action) {
    const Layout *layout = &plan->layouts[array];
    const Format *format = &layout->format;
    unsigned bytes = type_bytes(format->type);
    Task task = {.channel_stride = layout->channel_stride_bytes / bytes,
                 .action = action,
                 .channels = format->channels,
                 .piece_pixels = round_up(PIECE_ELEMENTS / format->channels, GPU_LANES),
                 .seed = (array + 1) * 0x3c6ef372U,
                 .relative = plan->workload->relative_tolerance,
                 .absolute = plan->workload->absolute_tolerance};

    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        task.extent[axis] = format->shape.extent[axis];
        task.stride[axis] = layout->stride_bytes[axis] / bytes;
    }
    /* The least that rounding can move a half is far above a float's tolerance. */
    if (format->type == TYPE_F16 && task.relative > 0)
        task.relative = fmaxf(task.relative, 0x1p-10F);
    task.pieces_a_row = divide_up(task.extent[0], task.piece_pixels);
    return task;
}

static int task_enqueue(Verifier *verifier, ElementType type, const Task *task, cl_mem data,
                        cl_mem other) {
    const cl_mem buffers[] = {data, other, verifier->verdict};
    uint64_t pieces = task->pieces_a_row * task->extent[1] * task->extent[2] * task->extent[3];

    TRY(verifier_prepare(verifier, type));
    size_t items = pieces * verifier->lanes[type];
    cl_kernel kernel = verifier->kernels[type];
    if (pieces >= UINT32_MAX)
        return fail(E2BIG, "the array has too many rows to verify; lower the memory budget");
    cl_int status = clSetKernelArg(kernel, 0, sizeof *task, task);
    for (unsigned i = 0; status == CL_SUCCESS && i < COUNT_OF(buffers); i++)
        status = clSetKernelArg(kernel, i + 1, sizeof(cl_mem), &buffers[i]);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(verifier->session->queue, kernel, 1, NULL, &items,
                                        &verifier->lanes[type], 0, NULL, NULL);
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

/* A half is passed as a float. */
static uint64_t element_bits(ElementType type, double value) {
    Element element = {0};

    if (type == TYPE_F64)
        element.as_double = value;
    else if (type_is_float(type))
        element.as_float = (float)value;
    else
        element.bits = (uint64_t)(int64_t)value;
    return element.bits;
}

static void task_set_range(Task *task, const WorkloadArray *array, ElementType type) {
    double most = type_is_float(type) ? 1 : ldexp(1, 8 * (int)type_bytes(type)) - 1;
    double low = array->has_range ? array->range[0] : 0;
    double high = array->has_range ? array->range[1] : most;

    if (!type_is_float(type)) {
        low = fmin(fmax(ceil(low), 0), most);
        high = fmin(fmax(floor(high), low), most) + 1;
    }
    task->low = element_bits(type, low);
    task->span = element_bits(type, high - low);
}

static int samples_upload(const Verifier *verifier, const WorkloadArray *array, ElementType type,
                          cl_mem *ret) {
    CLEANUP(free) uint64_t *bits = calloc(array->n_samples, sizeof *bits);

    if (!bits)
        return fail_memory();
    for (size_t i = 0; i < array->n_samples; i++)
        bits[i] = element_bits(type, array->samples[i]);
    return buffer_new(verifier->session->queue, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                      array->n_samples * sizeof *bits, bits, ret);
}

int verifier_fill(Verifier *verifier, const Plan *plan, unsigned array, cl_mem data) {
    const WorkloadArray *declared = &plan->workload->arrays[array];
    ElementType type = plan->layouts[array].format.type;
    CLEANUP(clReleaseMemObject) cl_mem samples = NULL;
    Task task = task_new(plan, array, FILL);

    task_set_range(&task, declared, type);
    task.n_samples = declared->n_samples;
    if (task.n_samples > 0)
        TRY(samples_upload(verifier, declared, type, &samples));
    TRY(spoil_padding(verifier, &plan->layouts[array], data));
    return task_enqueue(verifier, plan->layouts[array].format.type, &task, data,
                        samples ? samples : data);
}

int verifier_poison(Verifier *verifier, const Plan *plan, unsigned array, cl_mem data,
                    cl_mem right) {
    Task task = task_new(plan, array, POISON);

    if (!right)
        return set_all_bits(verifier, data, plan->layouts[array].size_bytes);
    return task_enqueue(verifier, plan->layouts[array].format.type, &task, data, right);
}

static int buffer_read(const Verifier *verifier, cl_mem buffer, size_t offset, size_t size,
                       void *ret) {
    return opencl_check(clEnqueueReadBuffer(verifier->session->queue, buffer, CL_TRUE, offset, size,
                                            ret, 0, NULL, NULL),
                        "reading the verifier's finding");
}

static double half_value(unsigned bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, (int)exponent - 25);

    return bits >> 15 ? -size : size;
}

static int element_read(const Verifier *verifier, cl_mem buffer, ElementType type, uint64_t index,
                        char ret[VALUE_TEXT_SIZE]) {
    Element element = {0};

    TRY(buffer_read(verifier, buffer, index * type_bytes(type), type_bytes(type), &element));
    double value = type == TYPE_F64   ? element.as_double
                   : type == TYPE_F32 ? element.as_float
                   : type == TYPE_F16 ? half_value(element.bits)
                                      : (double)element.bits;
    snprintf(ret, VALUE_TEXT_SIZE, "%.*g", type == TYPE_F64 ? 17 : 10, value);
    return 0;
}

static int fail_at(const Verifier *verifier, const Plan *plan, unsigned array, const Task *task,
                   const cl_uint verdict[2], cl_mem data, cl_mem right) {
    const Format *format = &plan->layouts[array].format;
    uint64_t x = (uint64_t)(verdict[0] % task->pieces_a_row) * task->piece_pixels +
                 verdict[1] / task->channels;
    uint64_t pixel = verdict[0] / task->pieces_a_row * task->extent[0] + x, rest = pixel;
    unsigned channel = verdict[1] % task->channels;
    uint64_t offset = channel * task->channel_stride;
    char place[MAX_RANK * 24] = "", got[VALUE_TEXT_SIZE], wanted[VALUE_TEXT_SIZE];

    for (unsigned axis = 0; axis < format->shape.rank; rest /= task->extent[axis++]) {
        size_t length = strlen(place);

        snprintf(place + length, sizeof place - length, "%s%" PRIu64, axis ? ", " : "",
                 rest % task->extent[axis]);
        offset += rest % task->extent[axis] * task->stride[axis];
    }
    TRY(element_read(verifier, data, format->type, offset, got));
    TRY(element_read(verifier, right, format->type, pixel * task->channels + channel, wanted));
    return fail(EBADMSG, "%s at (%s), channel %u, is %s where plain gave %s",
                plan->workload->arrays[array].name, place, channel, got, wanted);
}

int verifier_compare(Verifier *verifier, const Plan *plan, unsigned array, cl_mem data,
                     cl_mem right) {
    Task task = task_new(plan, array, COMPARE);
    cl_uint verdict[2] = {0};

    TRY(set_all_bits(verifier, verifier->verdict, sizeof verdict));
    TRY(task_enqueue(verifier, plan->layouts[array].format.type, &task, data, right));
    TRY(buffer_read(verifier, verifier->verdict, 0, sizeof verdict, verdict));
    if (verdict[0] == UINT32_MAX)
        return 0;
    task.action = LOCATE;
    TRY(task_enqueue(verifier, plan->layouts[array].format.type, &task, data, right));
    TRY(buffer_read(verifier, verifier->verdict, 0, sizeof verdict, verdict));
    return fail_at(verifier, plan, array, &task, verdict, data, right);
}
