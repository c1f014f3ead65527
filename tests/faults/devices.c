/* Fakes what a device says of itself, and a device that allows one context at a time. */
#include "tests/faults/layer.h"

#include <sys/file.h>
#include <unistd.h>

#define MAX_DEVICES 8

static int device_index(cl_device_id device) {
    cl_device_id devices[MAX_DEVICES];
    cl_platform_id platform = NULL;
    cl_uint n = 0;

    next->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &n);
    for (unsigned i = 0; i < MIN(n, MAX_DEVICES); i++)
        if (devices[i] == device)
            return (int)i;
    return -1;
}

static cl_int hook_clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t size,
                                   void *value, size_t *ret_size) {
    ASK_RULES(clGetDeviceInfo,
              json_pack("{si si}", "key", (int)key, "device", device_index(device)));
    const json_t *bytes = json_object_get(actions, "bytes");

    if (error)
        return error;
    if (!bytes)
        return next->clGetDeviceInfo(device, key, size, value, ret_size);

    size_t n = json_array_size(bytes);
    unsigned char data[n + 1];
    for (size_t i = 0; i < n; i++)
        data[i] = (unsigned char)json_integer_value(json_array_get(bytes, i));
    return info_reply(data, n, size, value, ret_size);
}

/* The one context is a lock on a file, so that it counts across processes. */
static cl_context exclusive_context;
static int exclusive_fd = -1;

static cl_context hook_clCreateContext(const cl_context_properties *properties, cl_uint n,
                                       const cl_device_id *devices,
                                       void (*notify)(const char *, const void *, size_t, void *),
                                       void *data, cl_int *ret_status) {
    ASK_RULES(clCreateContext, json_pack("{si}", "device", device_index(devices[0])));
    if (error)
        return refuse(error, ret_status);
    if (!json_object_get(actions, "exclusive"))
        return next->clCreateContext(properties, n, devices, notify, data, ret_status);

    int fd = rules_open_beside(".lock");
    if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        close(fd);
        return refuse(CL_DEVICE_NOT_AVAILABLE, ret_status);
    }
    exclusive_fd = fd;
    exclusive_context = next->clCreateContext(properties, n, devices, notify, data, ret_status);
    return exclusive_context;
}

static cl_int hook_clReleaseContext(cl_context context) {
    if (context && context == exclusive_context) {
        close(exclusive_fd);
        exclusive_context = NULL;
    }
    return next->clReleaseContext(context);
}

void hook_devices(cl_icd_dispatch *hooks) {
    hooks->clGetDeviceInfo = hook_clGetDeviceInfo;
    hooks->clCreateContext = hook_clCreateContext;
    hooks->clReleaseContext = hook_clReleaseContext;
}
