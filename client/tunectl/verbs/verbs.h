/* Each verb returns an exit status, or a negative errno with its sentence. */
#pragma once

#include "client/tunectl/options/arguments.h"
#include "client/tunectl/print/terminal.h"

enum { EXIT_WRONG_CALL = 2, EXIT_SLOWER = 3, EXIT_BUSY = 75 };

typedef int VerbFunction(const Arguments *arguments);

VerbFunction verb_devices, verb_rescan, verb_show, verb_query, verb_tune, verb_retune, verb_status,
    verb_cancel, verb_workloads, verb_probe, verb_explain, verb_report, verb_export, verb_import,
    verb_diff, verb_doctor, verb_run, verb_emit, verb_forget;

/* Prints a verb's outcome: as it is under --json, and otherwise through `print`. Returns 0. */
static inline int verb_output(const Arguments *arguments, const json_t *outcome,
                              void (*print)(const json_t *)) {
    (arguments->option[OPTION_JSON] ? print_json : print)(outcome);
    return 0;
}
