/* Gives the problems of the machine's devices, each once for a set of twins: first those in
 * the store, then those of the catalogue that have never been measured. */
#pragma once

#include "daemon/devices/select.h"
#include "daemon/store/store.h"

typedef struct {
    DeviceRef ref;       /* borrowed */
    const char *pattern; /* the only one wanted, or NULL; borrowed */
    bool stale_only, catalogue;
    bool unasked; /* only the devices that the policy may tune */
    int64_t end;  /* store_last_id() at the start */

    /* The position, which starts as zeroes. */
    size_t device, entry;
    int64_t row;
} ProblemCursor;

/* Returns 1 with a problem and its device, 0 at the end, and -EAGAIN to be called again after
 * a turn of the event loop. */
int problem_cursor_next(ProblemCursor *cursor, Store *store, const Survey *survey,
                        const Config *config, const Device **ret_device, Problem *ret_problem);
