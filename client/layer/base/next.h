/* What lies beneath the layer. The layer links no loader: a plain call such as clFinish(), here or
 * in the code that it shares with the tuner, goes to the next layer or the driver. */
#pragma once

#include "client/variant/variant.h"

#include <CL/cl_icd.h>

const cl_icd_dispatch *next_table(const void *object);

/* Passes on the application's call. */
#define NEXT(name, object, ...) next_table(object)->name(object, ##__VA_ARGS__)

/* Under a loader with layers, all calls go to one table. */
void next_set(const cl_icd_dispatch *table);
bool next_is_loader(void);

/* Under one without, the hooks are written into each driver's own table, of `size_bytes`. */
void next_patch(cl_icd_dispatch *table, size_t size_bytes, const cl_icd_dispatch *hooks);
void next_unpatch(void);

/* How every clEnqueue call ends. */
#define WAIT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *ret_event
#define WAIT_ARGUMENTS wait_count, wait_list, ret_event
#define NO_EVENTS ((CommandEvents){0})

/* How every clGet...Info call ends. */
#define INFO_PARAMETERS cl_uint key, size_t size, void *value, size_t *ret_size
#define INFO_ARGUMENTS key, size, value, ret_size

cl_int info_reply(const void *answer, size_t answer_bytes, size_t size, void *value,
                  size_t *ret_size);

#define UNPACK(...) __VA_ARGS__
