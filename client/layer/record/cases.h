/* Sorts launches into cases, and counts them. The journal's lock is held. */
#pragma once

#include "client/layer/record/journal.h"

/* A case, or the launches of a kernel that are skipped for one reason. It is never freed. */
typedef struct {
    uint64_t key;
    unsigned journal; /* its serial */
    uint64_t place;   /* of its counts */
    Counts counts;
    KernelLaunch *first; /* NULL if it is skipped, and the rest is then unused */
    unsigned number;
    unsigned n_snapshots;
    uint64_t next_snapshot, next_sample; /* the earliest ordinals */
} Case;

/* NULL if the launch has none yet. */
Case *case_find(const Journal *journal, const Launch *launch, const Device *device);

/* Whether case_add() would give the launch a case rather than skip it. */
bool case_is_welcome(const Journal *journal, const Launch *launch, const Device *device);

/* For a launch that the driver took. `device` is NULL if it is unknown. Gives NULL if not even the
 * reason for skipping it can be written. */
Case *case_add(Journal *journal, const Launch *launch, const Device *device);

void case_count_launch(Journal *journal, Case *recorded, const Launch *launch);
void case_count_time(Case *recorded, uint64_t ns);
