/* An OpenCL layer for tests: it reports each call to the rules and fakes what they ask for. */
#pragma once

#include "tests/faults/objects.h"
#include "tests/faults/rules.h"

#include <CL/cl_layer.h>

extern const cl_icd_dispatch *next;

/* Starts a hook: declares `actions`, and `error` for the status that they want returned.
 * `facts` is a JSON object, which is taken, or NULL. */
#define ASK_RULES(name, facts) \
    json_auto_t *actions = layer_ask(#name, facts); \
    cl_int error = (cl_int)integer_at(actions, "error")

json_t *layer_ask(const char *call, json_t *facts);

/* Answers a clGet*Info call with `data`. */
cl_int info_reply(const void *data, size_t data_size, size_t size, void *value, size_t *ret_size);

/* Each fills in its part of the table. */
void hook_devices(cl_icd_dispatch *hooks);
void hook_commands(cl_icd_dispatch *hooks);

/* Gives a constructor's caller its status, and returns NULL. */
static inline void *refuse(cl_int error, cl_int *ret_status) {
    if (ret_status)
        *ret_status = error;
    return NULL;
}
