/* A long call's Progress replies. */
#pragma once

#include "daemon/jobs/queue.h"
#include "daemon/varlink/call.h"

typedef struct {
    uint64_t done, total; /* problems; the caller keeps these */
    uint64_t skipped;     /* of those done, the ones that took no time */
    uint64_t started_ns;  /* when its first job began to run */
    unsigned permille;
} Progress;

/* Says nothing to a client that is not reading. `call` may be NULL. */
void progress_send(Progress *progress, Call *call, const Job *job, const char *step);
