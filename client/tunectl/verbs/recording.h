/* Tuning a recording, for `run --tune` and `tune --recording`. */
#pragma once

#include "client/tunectl/options/arguments.h"

/* Prints each kernel's outcome. `request` is from kernels_request_new(). */
int recording_tune(const Arguments *arguments, json_t *request, const char *folder, bool keep);

int verb_tune_recording(const Arguments *arguments);
