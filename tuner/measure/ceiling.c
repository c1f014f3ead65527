#include "tuner/measure/ceiling.h"

#include "tuner/measure/embedded.h"

#include <math.h>

/* As in ceiling.cl. A run is no power of two, so that runs do not share a cache's sets. */
#define RUNS 2
#define RUN_VECTORS 1040
#define STEP_BYTES (RUNS * sizeof(cl_uint16))
#define GPU_LANES 256
#define PIECES_A_CORE 16 /* at least, so that all cores end together */

/* As many as a racer gets, so that the caches and the cores are as warm. */
#define PASSES 4
#define ONE_CORE_BYTES (4 << 20)
#define BEYOND_CACHE_BYTES (UINT64_C(256) << 20)

void ceiling_clear(Ceiling *ceiling) {
    if (ceiling->kernel)
        clReleaseKernel(TAKE(ceiling->kernel));
}

int ceiling_time_copy(const Ceiling *ceiling, CeilingBuffers buffers, Traffic traffic,
                      uint64_t *ret_ns) {
    __attribute__((cleanup(span_clear))) Span span = {0};
    uint64_t bytes = divide_up(traffic.read_bytes + traffic.written_bytes, 2);

    for (uint64_t done = 0; done < bytes; done += buffers.size_bytes)
        TRY(buffer_copy(ceiling->session->queue, buffers.to, 0, buffers.from, 0,
                        MIN(buffers.size_bytes, bytes - done), &span));
    return span_finish(&span, ret_ns);
}

static int ceiling_compile(Ceiling *ceiling) {
    const Session *session = ceiling->session;
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    cl_int status;
    size_t most;

    if (program_compile(session->queue, embedded_tuner_file("ceiling.cl"), "", &program) < 0)
        return fail(EIO, "building the ceiling's kernel: %s", failure());
    CLEANUP(clReleaseKernel) cl_kernel kernel = clCreateKernel(program, "stream", &status);
    TRY(opencl_check(status, "creating the ceiling's kernel"));
    TRY(kernel_group_limit(session->queue, kernel, &most));
    most = MIN(most, session->device.limits.max_work_group[0]);
    ceiling->lanes = session->runs_on_host ? 1 : MIN(most, GPU_LANES);
    ceiling->kernel = TAKE(kernel);
    return 0;
}

/* A small array gets shorter runs, which are odd for the same reason. */
static uint64_t run_steps(const Session *session, uint64_t bytes) {
    uint64_t pieces =
        session->runs_on_host ? PIECES_A_CORE * MAX(session->device.compute_units, 1) : 1;
    uint64_t steps = divide_up(bytes / STEP_BYTES, pieces);

    return MIN(RUN_VECTORS, (steps - 1) | 1);
}

/* Whole pieces fall a little short of the traffic, so `ret_bytes` says what is moved. */
static int stream_enqueue(const Ceiling *ceiling, CeilingBuffers buffers, Traffic traffic,
                          cl_uint past_cache, Span *span, uint64_t *ret_bytes) {
    uint64_t most_bytes = MAX(traffic.read_bytes, traffic.written_bytes);
    uint64_t steps = run_steps(ceiling->session, MIN(most_bytes, buffers.size_bytes));
    uint64_t pieces = most_bytes / (steps * STEP_BYTES);
    uint64_t pieces_a_launch = buffers.size_bytes / (steps * STEP_BYTES);
    const cl_uint counts[] = {steps * traffic.read_bytes / most_bytes,
                              steps * traffic.written_bytes / most_bytes, past_cache};
    const cl_mem memory[] = {buffers.to, traffic.in_place ? buffers.to : buffers.from};
    cl_int status = CL_SUCCESS;

    for (unsigned i = 0; status == CL_SUCCESS && i < COUNT_OF(memory); i++)
        status = clSetKernelArg(ceiling->kernel, i, sizeof(cl_mem), &memory[i]);
    for (unsigned i = 0; status == CL_SUCCESS && i < COUNT_OF(counts); i++)
        status = clSetKernelArg(ceiling->kernel, COUNT_OF(memory) + i, sizeof *counts, &counts[i]);
    for (uint64_t done = 0; status == CL_SUCCESS && done < pieces; done += pieces_a_launch) {
        size_t items = MIN(pieces_a_launch, pieces - done) * ceiling->lanes;
        cl_event event;

        status = clEnqueueNDRangeKernel(ceiling->session->queue, ceiling->kernel, 1, NULL, &items,
                                        &ceiling->lanes, 0, NULL, &event);
        if (status == CL_SUCCESS)
            span_add(span, event);
    }
    *ret_bytes = pieces * (counts[0] + counts[1]) * STEP_BYTES;
    return opencl_check(status, "launching the ceiling's kernel");
}

static void spans_clear(Span (*spans)[2 * PASSES]) {
    for (unsigned i = 0; i < COUNT_OF(*spans); i++)
        span_clear(&(*spans)[i]);
}

int ceiling_time_kernel(Ceiling *ceiling, CeilingBuffers buffers, Traffic traffic, bool one_by_one,
                        uint64_t *ret_ns) {
    __attribute__((cleanup(spans_clear))) Span spans[2 * PASSES] = {0};
    uint64_t traffic_bytes = traffic.read_bytes + traffic.written_bytes;
    uint64_t least_ns = UINT64_MAX, driver_ns = UINT64_MAX, moved_bytes, ns;
    unsigned passes = traffic_bytes > BEYOND_CACHE_BYTES ? 1 : PASSES;

    if (MIN(MAX(traffic.read_bytes, traffic.written_bytes), buffers.size_bytes) < STEP_BYTES)
        return ceiling_time_copy(ceiling, buffers, traffic, ret_ns);
    if (!ceiling->kernel)
        TRY(ceiling_compile(ceiling));
    /* Where waking the other cores takes long beside the copy, the driver's may be the fastest. */
    for (unsigned i = 0; !one_by_one && traffic_bytes <= ONE_CORE_BYTES && i < PASSES; i++) {
        TRY(ceiling_time_copy(ceiling, buffers, traffic, &ns));
        driver_ns = MIN(driver_ns, ns);
    }
    /* Through the cache comes last, and leaves it as a candidate would. */
    for (unsigned i = 0; i < 2 * passes; i++) {
        TRY(stream_enqueue(ceiling, buffers, traffic, i < passes, &spans[i], &moved_bytes));
        if (one_by_one)
            TRY(opencl_check(clFinish(ceiling->session->queue), "running the ceiling's kernel"));
    }
    for (unsigned i = 0; i < 2 * passes; i++) {
        TRY(span_finish(&spans[i], &ns));
        least_ns = MIN(least_ns, ns);
    }
    *ret_ns = llround((double)least_ns * (double)traffic_bytes / (double)moved_bytes);
    *ret_ns = MIN(*ret_ns, driver_ns);
    return 0;
}
