/* The replies that walk the store, a page at a time. A page may be empty and still have a next. */
#pragma once

#include "daemon/store/store.h"

/* This machine's devices, or with `narrowed` only those that the call named. */
typedef struct {
    const Device *devices;
    size_t n_devices;
    bool narrowed;
    bool hide_source; /* the caller may not read submitted kernels */
} Scope;

/* The replies of ListResults, ListProbes and Export. They read every parameter but `device`. */
int list_results(Store *store, const Scope *scope, const json_t *parameters, json_t **ret_reply);
int list_probes(Store *store, const Scope *scope, json_t **ret_reply);
int list_export(Store *store, const Scope *scope, const json_t *parameters, json_t **ret_reply);

/* Walks the problems that a retune of this device covers, each once, with no source hash. Start
 * with *cursor 0. Returns 1 with a problem, and 0 at the end. Tuning meanwhile may bring a problem
 * round again, so stop once *cursor passes what list_problems_end() gave at the start.
 * After a long run of rows with nothing to give it returns -EAGAIN, so that queries get a turn. */
int list_next_problem(Store *store, const Device *device, bool stale_only, int64_t *cursor,
                      Problem *ret);
int64_t list_problems_end(Store *store);
