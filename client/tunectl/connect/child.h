/* A child process that stands in for tunectl: it gets tunectl's signals and gives its status. */
#pragma once

#include "schema/base/base.h"

/* Added to a signal's number in an exit status. main() then ends by that signal. */
#define EXIT_BY_SIGNAL 256

typedef struct {
    int status;
    bool interrupted; /* tunectl was asked to end while it waited */
} ChildEnd;

/* From here on a signal waits for child_run() and cannot end tunectl, which can so tidy up. */
void signals_hold(void);

/* Calls `run` in a child with the signals as tunectl found them, and waits for it. */
int child_run(int (*run)(void *context), void *context, ChildEnd *ret);

/* Ends tunectl as the child ended, so that a shell's loop stops on Ctrl-C. */
_Noreturn void exit_by_signal(int signal);
