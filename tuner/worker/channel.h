/* The worker's lines to the daemon: one JSON object each. docs/architecture.md has the protocol. */
#pragma once

#include "schema/base/base.h"

/* Takes standard output for itself, so that nothing a driver or a kernel prints gets between. */
int channel_open(void);

/* Sends {key: value} and takes the value. Ends the process if the daemon has gone. */
void channel_send(const char *key, json_t *value);

void channel_progress(const char *step, unsigned permille);

/* Sends a negative errno value with this thread's failure(). */
void channel_error(int code);
