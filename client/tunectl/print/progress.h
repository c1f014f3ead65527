/* Progress on stderr: a bar with the time left on a terminal, and elsewhere a line now and then. */
#pragma once

#include "client/tunectl/print/phrase.h"

/* Declare it as `CLEANUP(progress) Progress progress = {0};`. */
typedef struct {
    bool bar_drawn;
    uint64_t printed_ns; /* the latest plain line, or else the start */
} Progress;

/* Takes the Varlink type Progress. */
void progress_show(Progress *progress, const json_t *report);
void progress_at_exit(Progress *progress);
