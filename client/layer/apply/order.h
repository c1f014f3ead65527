/* A conversion reads and writes all of an object at a moment that the application knows nothing of.
 * So memory with shadows has a home queue, and its commands run in the order in which they were
 * enqueued. A command on another queue waits for the home, and makes that queue the home.
 *
 * Those waits only point back in time, so they cannot block for ever unless a user event is open.
 * Then no memory has a home, and commands wait only for its fence, which is older than the event.
 *
 * The context's lock is held. Where a wait cannot be enqueued, the host waits instead. */
#pragma once

#include "client/layer/objects/memory.h"

/* The next command on the queue comes after all earlier ones, even if it runs out of order. */
void order_within(const Queue *queue);

/* Before and after commands that use the memory. */
void order_before(Memory *root, Queue *queue);
void order_after(Memory *root, const Queue *queue);

/* Before a conversion: makes the queue the home, after every command on the memory so far. */
void order_gather(Memory *root, Queue *queue);

/* Memory without a home gets a fence after what is now on the queue. */
void order_fence(Memory *root, cl_command_queue queue);

/* Leaves it with a fence and no home. */
void order_leave_home(Memory *root);

/* The next command on this queue comes after the fence. */
void order_after_fence(Memory *root, cl_command_queue queue);
void order_wait_for_fence(Memory *root);
