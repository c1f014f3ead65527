/* Policy auto: the work that the daemon gives itself. Under policy manual none of this acts. */
#pragma once

#include "daemon/jobs/problem_cursor.h"
#include "daemon/jobs/scheduler.h"

#define REMEMBERED_QUERIES 256
#define ALLOWANCES 64

typedef struct {
    Scheduler *scheduler;
    ProblemCursor backlog; /* stale problems, then the catalogue */
    bool has_backlog;

    /* Queried problems that have had their turn, so that one that fails is not tried for ever. */
    uint64_t remembered[REMEMBERED_QUERIES];
    size_t n_remembered;

    /* When each user's allowance of queried problems is whole again. Users may share a slot. */
    uint64_t allowance_whole_ms[ALLOWANCES];
} Automatic;

/* After the devices, the config or the store have changed under it: drops the jobs that are no
 * longer allowed, and starts over on stale problems and the catalogue. */
void automatic_restart(Automatic *automatic);

/* Queues the backlog's next problems, as far as there is room. */
void automatic_refill(Automatic *automatic);

/* An application asked about this problem and got no measured answer. */
void automatic_note_query(Automatic *automatic, const Device *device, const Problem *problem,
                          uid_t uid);
