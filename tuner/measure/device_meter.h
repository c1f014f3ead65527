/* The Meter of a real device. */
#pragma once

#include "tuner/compile/programs.h"
#include "tuner/measure/test_arrays.h"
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

/* Until the end, this follows each adoption of plain's output, and may replace the right answer. */
typedef int ReferenceFunction(void *state, DataSet set);
void device_meter_set_reference(DeviceMeter *device_meter, ReferenceFunction *reference,
                                void *state);
TestArrays *device_meter_arrays(DeviceMeter *device_meter);

/* Each kernel's share of a pass. Returns 0 if the driver's clock cannot tell them apart. */
int device_meter_shares(DeviceMeter *device_meter, const Plan *plan, double ret[MAX_KERNELS]);
