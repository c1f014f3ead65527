/* Keeps memory's copies in other layouts, and knows which of them hold its latest contents. The
 * context's lock is held, and the queue is in order for the memory; see order.h. */
#pragma once

#include "client/layer/objects/memory.h"

/* The index of its shadow in that layout, or -1. */
int shadow_find(const Memory *memory, const MemoryLayout *layout);

/* Whether the device could hold this many more bytes, and leave the application enough. */
bool shadows_have_room(const Context *context, uint64_t more_bytes);

/* Makes a shadow in that layout current, and returns its index. If that takes a command, it comes
 * after `events`' waits and gives their event. */
int shadow_make_current(Memory *memory, const Queue *queue, const MemoryLayout *layout,
                        uint64_t conversion_ns, CommandEvents events);

/* Makes the application's own object current. `ret_event` may be NULL, and stays as it is if no
 * command is left running. */
int memory_make_current(Memory *memory, cl_command_queue queue, ContextDevice *device,
                        cl_event *ret_event);
