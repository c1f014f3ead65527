/* The devices as the caller's own environment shows them, looked at from child processes. */
#pragma once

#include "schema/base/base.h"

/* {devices, error?, drivers: [{library, file?, devices, error?}]}. The outer `devices` are what an
 * application sees through the loader; each driver's are what it gives when loaded alone. */
int survey_take(uint64_t timeout_ms, json_t **ret);
