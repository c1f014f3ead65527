/* Which devices a client or the config means. Results are borrowed from the survey. */
#pragma once

#include "daemon/config.h"
#include "daemon/devices/scan.h"

/* Varlink type DeviceRef. Each is NULL if absent, and borrowed from the JSON. */
typedef struct {
    const char *id, *model, *driver;
} DeviceRef;

/* Reads a method's "device" parameter. */
int device_ref_from_parameters(const json_t *parameters, DeviceRef *ret);
bool device_ref_is_empty(const DeviceRef *ref);
bool device_ref_matches(const DeviceRef *ref, const Device *device);

/* Whether results of one hold for the other. */
bool device_is_twin(const Device *a, const Device *b);

bool device_is_ignored(const Config *config, const Device *device);

/* Fails, with the reason, for a device that is ignored or unusable. */
int device_check_tunable(const Config *config, const Device *device);

/* Whether the policy may launch kernels on it. A long one freezes a screen or trips a watchdog. */
bool device_is_tuned_unasked(const Config *config, const Device *device);

const Device *survey_find_id(const Survey *survey, const char *id);

/* The one device meant, preferring a GPU that can be tuned; or -ENODEV with cause and remedy. */
int survey_select(const Survey *survey, const Config *config, const DeviceRef *ref,
                  const Device **ret);

/* Fails with -ENODEV, naming what there is and each driver that gave nothing. */
int survey_fail_no_device(const Survey *survey, const DeviceRef *ref);

/* Whether it is the first of its twins that `ref` matches and that may be tuned. */
bool survey_is_delegate(const Survey *survey, const Config *config, const DeviceRef *ref,
                        bool unasked, const Device *device);
