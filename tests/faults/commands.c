/* Fakes what commands do and how long they take. Commands come from one thread at a time. */
#include "tests/faults/layer.h"

#include <stdio.h>

#define WAIT_PARAMETERS cl_uint n_waits, const cl_event *waits, cl_event *ret_event
#define WAIT_ARGUMENTS n_waits, waits, ret_event

/* Only commands that a rule gives a time move this clock, and only their events read it. */
static json_int_t clock_ns = 1;

/* The times that "batched" commands share, until the next wait. */
static json_t *batch;

static cl_int command_finish(const json_t *actions, cl_int status, const cl_event *event) {
    json_int_t start = clock_ns, percent = integer_at(actions, "percent");

    clock_ns += integer_at(actions, "ns") * (percent ? percent : 100) / 100;
    if (json_object_get(actions, "batched")) {
        batch = batch ? batch : json_pack("{sI}", "start", start);
        json_object_set_new(batch, "end", json_integer(clock_ns));
    }
    if (status == CL_SUCCESS && event && batch)
        object_remember(*event, json_incref(batch));
    else if (status == CL_SUCCESS && event)
        object_remember(*event, clock_ns > start
                                    ? json_pack("{sI sI}", "start", start, "end", clock_ns)
                                    : json_object());
    return status;
}

static cl_int hook_clGetEventProfilingInfo(cl_event event, cl_profiling_info key, size_t size,
                                           void *value, size_t *ret_size) {
    ASK_RULES(clGetEventProfilingInfo, NULL);
    cl_ulong ns =
        integer_at(object_facts(event), key == CL_PROFILING_COMMAND_END ? "end" : "start");

    if (error)
        return error;
    return ns ? info_reply(&ns, sizeof ns, size, value, ret_size)
              : next->clGetEventProfilingInfo(event, key, size, value, ret_size);
}

static void batch_end(void) {
    if (batch)
        json_decref(batch);
    batch = NULL;
}

static cl_int hook_clFinish(cl_command_queue queue) {
    ASK_RULES(clFinish, NULL);
    batch_end();
    return error ? error : next->clFinish(queue);
}

static cl_int hook_clWaitForEvents(cl_uint n, const cl_event *events) {
    ASK_RULES(clWaitForEvents, NULL);
    batch_end();
    return error ? error : next->clWaitForEvents(n, events);
}

#define UNPACK(...) __VA_ARGS__
#define COMMAND(name, parameters, ...) \
    static cl_int hook_##name(cl_command_queue queue, UNPACK parameters, WAIT_PARAMETERS) { \
        ASK_RULES(name, NULL); \
        if (error) \
            return error; \
        return command_finish(actions, next->name(queue, __VA_ARGS__, WAIT_ARGUMENTS), ret_event); \
    }

typedef const size_t *Triple;

#define RECT_PARAMETERS \
    Triple a, Triple b, Triple region, size_t p1, size_t p2, size_t p3, size_t p4
#define RECT_ARGUMENTS a, b, region, p1, p2, p3, p4

/* clang-format off */
COMMAND(clEnqueueReadBuffer, (cl_mem from, cl_bool wait, size_t at, size_t size, void *to),
        from, wait, at, size, to)
COMMAND(clEnqueueWriteBuffer, (cl_mem to, cl_bool wait, size_t at, size_t size, const void *from),
        to, wait, at, size, from)
COMMAND(clEnqueueCopyBuffer, (cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t size),
        from, to, from_at, to_at, size)
COMMAND(clEnqueueFillBuffer, (cl_mem to, const void *value, size_t unit, size_t at, size_t size),
        to, value, unit, at, size)
COMMAND(clEnqueueReadBufferRect, (cl_mem from, cl_bool wait, RECT_PARAMETERS, void *to),
        from, wait, RECT_ARGUMENTS, to)
COMMAND(clEnqueueWriteBufferRect, (cl_mem to, cl_bool wait, RECT_PARAMETERS, const void *from),
        to, wait, RECT_ARGUMENTS, from)
COMMAND(clEnqueueCopyBufferRect, (cl_mem from, cl_mem to, RECT_PARAMETERS),
        from, to, RECT_ARGUMENTS)
COMMAND(clEnqueueReadImage,
        (cl_mem from, cl_bool wait, Triple at, Triple region, size_t p1, size_t p2, void *to),
        from, wait, at, region, p1, p2, to)
COMMAND(clEnqueueWriteImage,
        (cl_mem to, cl_bool wait, Triple at, Triple region, size_t p1, size_t p2, const void *from),
        to, wait, at, region, p1, p2, from)
COMMAND(clEnqueueFillImage, (cl_mem to, const void *value, Triple at, Triple region),
        to, value, at, region)
COMMAND(clEnqueueCopyImage, (cl_mem from, cl_mem to, Triple from_at, Triple to_at, Triple region),
        from, to, from_at, to_at, region)
COMMAND(clEnqueueCopyImageToBuffer,
        (cl_mem from, cl_mem to, Triple from_at, Triple region, size_t to_at),
        from, to, from_at, region, to_at)
COMMAND(clEnqueueCopyBufferToImage,
        (cl_mem from, cl_mem to, size_t from_at, Triple to_at, Triple region),
        from, to, from_at, to_at, region)
COMMAND(clEnqueueUnmapMemObject, (cl_mem memory, void *host), memory, host)
/* clang-format on */

static void *hook_clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool wait,
                                     cl_map_flags flags, size_t at, size_t size, WAIT_PARAMETERS,
                                     cl_int *ret_status) {
    ASK_RULES(clEnqueueMapBuffer, NULL);
    if (error)
        return refuse(error, ret_status);
    void *host =
        next->clEnqueueMapBuffer(queue, memory, wait, flags, at, size, WAIT_ARGUMENTS, ret_status);
    command_finish(actions, host ? CL_SUCCESS : CL_MAP_FAILURE, ret_event);
    return host;
}

/* Notes the kernel's memory arguments. They are set in order, and the last is taken as output. */
static cl_int hook_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    ASK_RULES(clSetKernelArg, NULL);
    if (error)
        return error;

    cl_mem memory = value && size == sizeof(cl_mem) ? *(const cl_mem *)value : NULL;
    json_t *known = object_facts(kernel), *image = json_object_get(object_facts(memory), "image");
    if (image) {
        json_object_set_new(known, "output", json_integer((intptr_t)memory));
        if (json_is_true(image))
            json_object_set(json_object_get(known, "facts"), "images", image);
    }
    return next->clSetKernelArg(kernel, index, size, value);
}

/* Overwrites the output's first texel or four bytes. */
static cl_int output_spoil(cl_command_queue queue, cl_kernel kernel) {
    static const cl_uint junk[4] = {0x7b7b7b7b, 0x7b7b7b7b, 0x7b7b7b7b, 0x7b7b7b7b};
    static const size_t origin[3] = {0}, texel[3] = {1, 1, 1};
    cl_mem output = (cl_mem)(intptr_t)integer_at(object_facts(kernel), "output");

    if (json_is_true(json_object_get(object_facts(output), "image")))
        return next->clEnqueueFillImage(queue, output, junk, origin, texel, 0, NULL, NULL);
    return next->clEnqueueFillBuffer(queue, output, junk, 1, 0, sizeof *junk, 0, NULL, NULL);
}

static json_t *launch_facts_new(cl_kernel kernel, cl_uint rank, Triple group) {
    json_t *facts = json_copy(json_object_get(object_facts(kernel), "facts"));
    cl_ulong local_bytes = 0;
    char text[64] = "";

    if (group)
        snprintf(text, sizeof text, "%zux%zu", group[0], rank > 1 ? group[1] : 1);
    next->clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                                   &local_bytes, NULL);
    json_object_set_new(facts, "group", json_string(text));
    json_object_set_new(facts, "localBytes", json_integer((json_int_t)local_bytes));
    return facts;
}

static cl_int hook_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                          Triple offset, Triple size, Triple group,
                                          WAIT_PARAMETERS) {
    ASK_RULES(clEnqueueNDRangeKernel, launch_facts_new(kernel, rank, group));
    cl_int status;

    if (error)
        return error;
    if (json_object_get(actions, "skip"))
        status = next->clEnqueueMarkerWithWaitList(queue, WAIT_ARGUMENTS);
    else
        status =
            next->clEnqueueNDRangeKernel(queue, kernel, rank, offset, size, group, WAIT_ARGUMENTS);
    if (status == CL_SUCCESS && json_object_get(actions, "spoil"))
        status = output_spoil(queue, kernel);
    return command_finish(actions, status, ret_event);
}

#define HOOK(name) hooks->name = hook_##name

void hook_commands(cl_icd_dispatch *hooks) {
    HOOK(clGetEventProfilingInfo);
    HOOK(clFinish);
    HOOK(clWaitForEvents);
    HOOK(clEnqueueReadBuffer);
    HOOK(clEnqueueWriteBuffer);
    HOOK(clEnqueueCopyBuffer);
    HOOK(clEnqueueFillBuffer);
    HOOK(clEnqueueReadBufferRect);
    HOOK(clEnqueueWriteBufferRect);
    HOOK(clEnqueueCopyBufferRect);
    HOOK(clEnqueueReadImage);
    HOOK(clEnqueueWriteImage);
    HOOK(clEnqueueFillImage);
    HOOK(clEnqueueCopyImage);
    HOOK(clEnqueueCopyImageToBuffer);
    HOOK(clEnqueueCopyBufferToImage);
    HOOK(clEnqueueUnmapMemObject);
    HOOK(clEnqueueMapBuffer);
    HOOK(clSetKernelArg);
    HOOK(clEnqueueNDRangeKernel);
}
