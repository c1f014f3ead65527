/* Saves what the application does. Nothing that goes wrong here reaches the application. */
#pragma once

#include "client/layer/objects/kernel.h"

/* Makes the application's own launch, and returns its status. */
cl_int record_launch(const Launch *launch);

/* After a command other than a launch was enqueued. */
void record_uses(const Use *uses, size_t count);

/* After memory stopped being watchable. */
void record_unwatched(const Memory *memory);
