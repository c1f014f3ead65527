/* Moves all of a buffer's or an image's bytes, unpadded, between the device and the host, whatever
 * access the host was given. Both wait until it is done. */
#pragma once

#include "client/layer/base/next.h"

typedef struct {
    cl_context context;
    cl_mem handle;
    const LaunchArgument *description;
    cl_mem_flags flags;
} DeviceMemory;

/* It starts after `waits`. The caller frees the bytes. */
int contents_read(cl_command_queue queue, DeviceMemory from, CommandEvents waits, void **ret);
int contents_write(cl_command_queue queue, DeviceMemory to, const void *bytes);
