/* The devices that this process can see, and a hold on one of them. */
#pragma once

#include "client/library/opencl/opencl.h"

typedef struct {
    unsigned index;
    Device device;
    cl_context context;
    cl_command_queue queue; /* it profiles */
    uint64_t timer_tick_ns; /* 0 if the driver has no timer */
    bool runs_on_host;      /* so that anything else the host does disturbs its timing */
} Session;

/* An array of the Varlink type Device. A device's position is its index. */
int devices_list(json_t **ret);

/* Describes a device without taking hold of it. */
int device_look_up(unsigned index, Device *ret);

/* -EBUSY if the device takes no further context. */
int session_open(unsigned index, Session **ret);
void session_close(Session *session);
DEFINE_CLEANUP(Session *, session_close)

/* A Sampler's clock for a real device. */
uint64_t host_clock(void *state, uint64_t wait_ns);

/* The fields that say whose measurement it is, and when it was made. */
json_t *origin_to_json(const Device *device, const char *time_key);
