/* Progress on stderr: a bar with the time left on a terminal, and a few plain lines elsewhere. */
#pragma once

#include "client/tunectl/print/phrase.h"

/* Declare it as `CLEANUP(progress) Progress progress = {0};`. */
typedef struct {
    bool bar_drawn;
    Phrase subject; /* of the latest plain line */
    uint64_t printed_ns;
} Progress;

/* Takes the Varlink type Progress. */
void progress_show(Progress *progress, const json_t *report);
void progress_at_exit(Progress *progress);
