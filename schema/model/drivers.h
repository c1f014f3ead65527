/* The OpenCL drivers that a loader would try, found without loading any. */
#pragma once

#include "schema/base/base.h"

typedef struct {
    char *library;  /* as it is named */
    char *resolved; /* its real path, or NULL if that is not known */
    char *file;     /* the .icd file, or NULL if a variable names the library */
    char *error;    /* why it gave no device, or NULL */
    unsigned n_devices;
} Driver;

typedef struct {
    Driver *items;
    size_t count;
    uint64_t fingerprint; /* changes when any of their files does */
} DriverList;

/* Follows OCL_ICD_FILENAMES, OCL_ICD_VENDORS and OPENCL_VENDOR_PATH. Each library appears once. */
int drivers_discover(DriverList *ret);
void drivers_clear(DriverList *drivers);

/* Keeps the first error. */
void driver_set_error(Driver *driver, const char *error);

/* Varlink type []Driver. */
json_t *drivers_to_json(const DriverList *drivers);
