/* What a job takes from the store, and what it leaves there. */
#pragma once

#include "daemon/jobs/queue.h"
#include "daemon/store/store.h"

/* Fills in the hash of the source that the problem means, or fails with -ENOENT. */
int problem_pin_source(Store *store, Problem *problem);

/* The worker's request. `index` is the device's in its driver. */
int job_make_request(const Job *job, Store *store, const Config *config, unsigned index,
                     json_t **ret);

/* Stores the worker's Result or Probe. */
int job_record_outcome(const Job *job, Store *store, json_t *outcome);

/* Notes that the worker ended while trying `recipe`, so that no worker tries it again. */
void job_record_crash(Job *job, Store *store, json_t *recipe, const char *cause);

/* Adds the likely remedy to failure(), which says that the plain layout ended a worker. */
void job_explain_crash(const Job *job);

bool array_holds(const json_t *array, const json_t *wanted);
