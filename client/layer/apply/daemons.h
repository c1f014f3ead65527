/* Asks the daemons for a program's results. */
#pragma once

#include "schema/model/device.h"

/* A list of KernelResult, unchecked, with those of the user's own daemon first. A daemon that is
 * missing or slow adds nothing. NULL for lack of memory. */
json_t *daemons_query(const Device *device, uint64_t program_key);
