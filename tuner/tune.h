/* One tune, from the daemon's request to the Varlink type Result. */
#pragma once

#include "tuner/measure/device_meter.h"

/* On success it has sent the result, before waiting for compiles that came too late for it. */
int tune_run(DeviceMeter *device_meter, const Device *device, const json_t *request,
             uint64_t started_ns);
