/* Runs the queue: one job at a time on each device, in a worker that lives only while it has work.
 */
#pragma once

#include "daemon/devices/inventory.h"
#include "daemon/jobs/faults.h"
#include "daemon/jobs/queue.h"
#include "daemon/store/store.h"

typedef struct {
    Queue queue;
    Faults faults;
    bool paused; /* while another thread writes to the store; set it, then scheduler_wake() */

    bool outdated; /* a job has ended whose driver was replaced while it ran; refill clears it */

    const Config *config;
    Store *store;
    Inventory *inventory;
    void (*refill)(void *data); /* may add work, just before jobs are started */
    void *data;

    uv_idle_t soon;
    uv_timer_t later;
    LIST_HEAD(, Runner) runners;
} Scheduler;

/* The caller fills in config, store, inventory, refill and data first. */
void scheduler_start(Scheduler *scheduler, uv_loop_t *loop);

/* Cancels every job and kills every worker. */
void scheduler_stop(Scheduler *scheduler);

/* Has it look at the queue again, from the event loop. */
void scheduler_wake(Scheduler *scheduler);
