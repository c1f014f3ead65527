/* The replies that list the store. */
#pragma once

#include "daemon/store/store.h"

/* This machine's devices, or with `narrowed` only those that the call named. */
typedef struct {
    const Device *devices;
    size_t n_devices;
    bool narrowed;
    bool hide_source; /* the caller may not read submitted kernels */
    bool own_user;    /* the caller may know where recordings lie */
} Scope;

/* The replies of ListResults, ListKernels, ListProbes and Export. They read every parameter but
 * `device`. */
typedef int Listing(Store *store, const Scope *scope, const json_t *parameters, Text *reply);
Listing list_results, list_kernels, list_probes, list_export;

/* QueryKernels's reply. It reads only `after`. */
int list_program_kernels(Store *store, const char *model, const char *driver, const char *program,
                         const json_t *parameters, Text *reply);

/* Gives the problems that a retune of this device covers, each once, with no source hash.
 * `pattern` may be NULL. Start with *cursor 0. Returns 1 with a problem, and 0 at the end. Tuning
 * meanwhile may bring a problem round again, so stop once *cursor passes what store_last_id() gave
 * at the start. After a long run of rows with nothing to give it returns -EAGAIN, so that queries
 * get a turn. */
int list_next_problem(Store *store, const Device *device, const char *pattern, bool stale_only,
                      int64_t *cursor, Problem *ret);
