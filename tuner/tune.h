/* One tune, from the daemon's request to the Varlink type Result. */
#pragma once

#include "tuner/measure/device_meter.h"

int tune_run(DeviceMeter *device_meter, const Device *device, const json_t *request,
             uint64_t started_ns, json_t **ret_result);

