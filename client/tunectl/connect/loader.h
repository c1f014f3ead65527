/* Gets the layer into a command and all its children, and reads back what it saw there. */
#pragma once

#include "schema/base/base.h"

typedef struct {
    const char *recording; /* a folder from recording_create(); NULL: apply the winners */
    bool check;            /* while applying, also run the original and compare */
    const char *socket;    /* a daemon to ask for recipes before the usual ones, or NULL */
} LayerOptions;

/* Sums over every process that loaded the layer, however it ended. */
typedef struct {
    uint64_t processes;              /* 0: no OpenCL call was seen */
    uint64_t kernels, tuned_kernels; /* launched at least once; one in two processes counts once */
    uint64_t launches, tuned_launches;
    uint64_t conversions;
    int64_t saved_ns; /* estimated from the tuned times, less the conversions */
    uint64_t checked_launches, differing_launches;
    /* Distinct sentences that the user should see: a kernel left out of a recording, or where
     * --check found a difference. They hold the program's own text, so escape them. */
    char **messages;
    size_t n_messages;
} LayerReport;

typedef struct LayerRun LayerRun;

/* Fails if the layer is not installed. Leaves this process's own environment alone. */
int layer_run_new(const LayerOptions *options, LayerRun **ret);
void layer_run_free(LayerRun *run);
DEFINE_CLEANUP(LayerRun *, layer_run_free)

/* This process's environment with the layer's variables, for execvpe(). The run owns it. */
char *const *layer_run_environment(const LayerRun *run);

/* Call it after the command has ended. The run owns the messages. */
int layer_run_report(LayerRun *run, LayerReport *ret);
