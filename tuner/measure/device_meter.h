/* The Meter of a real device. */
#pragma once

#include "tuner/compile/programs.h"
#include "tuner/search/meter.h"
#include "tuner/search/request.h"
#include "tuner/worker/session.h"

/* It keeps buffers from one tune to the next, and borrows the programs. */
typedef struct DeviceMeter DeviceMeter;

int device_meter_new(const Session *session, Programs *programs, DeviceMeter **ret);
void device_meter_free(DeviceMeter *device_meter);

/* The meter serves this request until device_meter_end(), which must follow even a failure. */
int device_meter_begin(DeviceMeter *device_meter, const Request *request, Meter *ret);
void device_meter_end(DeviceMeter *device_meter);

/* What the latest tune's checks could not prove, or "". */
const char *device_meter_doubt(const DeviceMeter *device_meter);
