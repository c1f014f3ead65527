/* The devices and probes of the daemons reached, as one list each. */
#pragma once

#include "client/tunectl/connect/daemons.h"

#define NO_DEVICE_ADVICE \
    "No OpenCL device found. Install a driver (pocl-opencl-icd needs no GPU), or run `tunectl " \
    "doctor`."

/* {devices, drivers}, from ListDevices or Rescan, narrowed to --device. */
int inventory_devices(const Arguments *arguments, const Daemons *daemons, const char *method,
                      json_t **ret);

/* For `--device gpu` or `cpu`: the name of the first such device, which the caller frees. NULL for
 * any other --device, if there is none of that kind, or if the word is part of a device's name. */
char *inventory_name_of_kind(const Arguments *arguments);

/* Adds `probes`: the latest for each model. */
int inventory_add_probes(const Daemons *daemons, json_t *inventory);

/* Whether any of its devices has the same value under `key` as `item` has under `item_key`. */
bool inventory_has(const json_t *inventory, const char *key, const json_t *item,
                   const char *item_key);

/* How many of the devices have this one's model, or 0 if an earlier one has it too. */
unsigned inventory_model_count(const json_t *devices, size_t index);

/* A new array of the items that belong to the device's model. */
json_t *inventory_of_model(const json_t *items, const json_t *device);
