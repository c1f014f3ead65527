/* The job of tuning a recording on one device. Its worker sends each case's result as it finishes,
 * so a crash costs only the case in hand. */
#pragma once

#include "daemon/jobs/queue.h"
#include "daemon/store/store.h"

/* Adds to the worker's request what to replay, and what earlier workers of this job have done. */
int replay_fill_request(const Job *job, json_t *request);

/* Stores a KernelResult and passes it to the job's waiters. */
int replay_record_kernel(Job *job, Store *store, json_t *kernel);

/* After too many crashes: goes on without the case that `trying` belongs to. Returns false if it
 * names none, or one that was left out before. */
bool replay_drop_case(Job *job, const json_t *trying);

/* Once the worker is done: fails if any case was dropped. */
int replay_check_complete(const Job *job);
