/* Gives memory its own layout back for whatever needs it; see also apply.h. */
#pragma once

#include "client/layer/apply/apply.h"

extern _Atomic bool layouts_ended;

/* For a command that is enqueued before the context's lock is given up. */
int use_prepare(Use *use, Queue *queue);
