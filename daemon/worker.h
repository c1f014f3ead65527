/* One layouttune-worker process: requests and replies are JSON objects, one a line. */
#pragma once

#include "schema/base/base.h"

#include <uv.h>

typedef struct Worker Worker;

/* No callback runs inside a function below. */
typedef struct {
    void (*message)(void *data, json_t *message);
    /* Comes once and last; the worker is then freed. `cause` reads "crashed (Aborted)". */
    void (*ended)(void *data, const char *cause);
    void *data;
} WorkerOwner;

/* Starts a worker that loads only the driver `library`. */
int worker_start(uv_loop_t *loop, const char *library, WorkerOwner owner, Worker **ret);

/* Takes `request`. The worker is killed if it then says nothing for `silence_ms`. */
void worker_send(Worker *worker, json_t *request, uint64_t silence_ms);

/* After either, no more messages come. The first lets it release its device in good order. */
void worker_dismiss(Worker *worker);
void worker_kill(Worker *worker);

/* Returns 0, or the errno and sentence of a message that reports an error. */
int worker_message_error(const json_t *message);
