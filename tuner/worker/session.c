#include "tuner/worker/session.h"

#include <CL/cl_ext.h>
#include <time.h>

#define MAX_PLATFORMS 32
#define MAX_DEVICES 256

typedef struct {
    unsigned count;
    cl_device_id ids[MAX_DEVICES];
} DeviceIds;

static int devices_find(DeviceIds *ret) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms = 0;

    cl_int status = clGetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms);
    if (status == CL_PLATFORM_NOT_FOUND_KHR)
        return fail(ENODEV, "the driver offers no OpenCL platform; check that its hardware is "
                            "present and that this user may open it");
    TRY(opencl_check(status, "listing platforms"));

    ret->count = 0;
    for (cl_uint i = 0; i < MIN(n_platforms, MAX_PLATFORMS) && ret->count < MAX_DEVICES; i++) {
        cl_uint room = MAX_DEVICES - ret->count, found = 0;

        status =
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, ret->ids + ret->count, &found);
        if (status == CL_DEVICE_NOT_FOUND)
            continue;
        TRY(opencl_check(status, "listing devices"));
        ret->count += MIN(found, room);
    }
    return 0;
}

int devices_list(json_t **ret) {
    json_auto_t *list = json_array();
    DeviceIds found;

    TRY(devices_find(&found));
    for (unsigned i = 0; i < found.count; i++) {
        /* A busy device gives no context, and is described without one. */
        CLEANUP(clReleaseContext)
        cl_context context = clCreateContext(NULL, 1, &found.ids[i], NULL, NULL, NULL);
        Device device;

        TRY(device_describe(found.ids[i], context, &device));
        if (json_array_append_new(list, device_to_json(&device)) < 0)
            return fail_memory();
    }
    *ret = TAKE(list);
    return 0;
}

static int session_learn_timing(Session *session, cl_device_id id) {
    cl_device_type type;
    size_t tick_ns;

    TRY(opencl_check(clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL),
                     "asking for the device's type"));
    TRY(opencl_check(
        clGetDeviceInfo(id, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof tick_ns, &tick_ns, NULL),
        "asking for the timer's resolution"));
    session->runs_on_host = type & CL_DEVICE_TYPE_CPU;
    session->timer_tick_ns = tick_ns;
    return 0;
}

static int device_find(unsigned index, cl_device_id *ret) {
    DeviceIds found;

    TRY(devices_find(&found));
    if (index >= found.count)
        return fail(ENODEV, "the device has gone; run `tunectl rescan`");
    *ret = found.ids[index];
    return 0;
}

int device_look_up(unsigned index, Device *ret) {
    cl_device_id id;

    TRY(device_find(index, &id));
    return device_describe(id, NULL, ret);
}

int session_open(unsigned index, Session **ret) {
    cl_device_id id;
    cl_int status;

    TRY(device_find(index, &id));
    CLEANUP(session_close) Session *session = calloc(1, sizeof *session);
    if (!session)
        return fail_memory();
    session->index = index;
    session->context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    /* Some drivers call a device in exclusive use invalid. */
    if (status == CL_DEVICE_NOT_AVAILABLE || status == CL_INVALID_DEVICE)
        return fail(EBUSY, "the device is busy: another program holds it; try again later");
    TRY(opencl_check(status, "creating a context"));
    session->queue = clCreateCommandQueue(session->context, id, CL_QUEUE_PROFILING_ENABLE, &status);
    TRY(opencl_check(status, "creating a queue"));
    TRY(device_describe(id, session->context, &session->device));
    TRY(session_learn_timing(session, id));
    *ret = TAKE(session);
    return 0;
}

void session_close(Session *session) {
    if (!session)
        return;
    if (session->queue) {
        clFinish(session->queue);
        clReleaseCommandQueue(session->queue);
    }
    if (session->context)
        clReleaseContext(session->context);
    free(session);
}

uint64_t host_clock(void *state, uint64_t wait_ns) {
    const uint64_t second = 1000000000;

    (void)state;
    if (wait_ns > 0)
        nanosleep(&(struct timespec){wait_ns / second, wait_ns % second}, NULL);
    return now_ns();
}

json_t *origin_to_json(const Device *device, const char *time_key) {
    return json_pack("{ss ss so so sI}", "model", device->model, "driver", device->driver,
                     "deviceName", text_to_json(device->name), "driverVersion",
                     text_to_json(device->driver_version), time_key, (json_int_t)time(NULL));
}
