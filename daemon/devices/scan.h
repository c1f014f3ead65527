/* One look at the machine: a worker for each driver, all at once, under a deadline. */
#pragma once

#include "schema/model/device.h"
#include "schema/model/drivers.h"

#include <uv.h>

/* Devices stand in their drivers' order, so each driver's n_devices says which are its own. */
typedef struct {
    DriverList drivers;
    Device *devices;
    size_t n_devices;
} Survey;

void survey_clear(Survey *survey);

/* The driver of one of the survey's devices, and the device's index in that driver. */
const Driver *survey_driver(const Survey *survey, const Device *device, unsigned *ret_index);

typedef struct Scan Scan;

/* Comes from the event loop, once. It takes over the survey's contents; the scan is then freed. */
typedef void ScanDone(void *data, Survey *survey);

int scan_start(uv_loop_t *loop, uint64_t deadline_ms, ScanDone *done, void *data, Scan **ret);

/* Kills the workers, so that `done` comes soon. */
void scan_abort(Scan *scan);
