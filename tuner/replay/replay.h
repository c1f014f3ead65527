/* The worker's "replay" request: tunes a recording's kernels, and sends each result to the daemon.
 * docs/architecture.md has the request. */
#pragma once

#include "tuner/worker/session.h"

int replay_run(const Session *session, const json_t *request);
