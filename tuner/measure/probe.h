/* Measures bandwidth against start offset, stride, vector width, pitch and working-set size. */
#pragma once

#include "client/library/opencl/opencl.h"

/* Called before every point. `step` is the curve's name. */
typedef void ProbeProgress(void *userdata, const char *step, unsigned permille);

/* Gives the `curves` array of the Varlink type Probe. The queue must profile. A budget of 0 is a
 * quarter of the device's memory. `progress` may be NULL. */
int probe_run(cl_command_queue queue, const Device *device, uint64_t memory_budget_bytes,
              ProbeProgress *progress, void *userdata, json_t **ret_curves);
