#include "client/tunectl/verbs/recording.h"

#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/verbs/verbs.h"
#include "schema/recording/recording.h"

/* The kernels that have no case, and so get no result. */
static int skipped_read(const char *folder, json_t *skipped) {
    CLEANUP(recording_free) Recording *recording = NULL;

    TRY(recording_open(folder, &recording));
    for (size_t i = 0; i < recording->n_skipped; i++)
        json_array_append_new(skipped, json_pack("{s:o, s:o}", "name",
                                                 text_to_json(recording->skipped[i].name), "reason",
                                                 text_to_json(recording->skipped[i].reason)));
    return 0;
}

static void outcome_print(const json_t *outcome) {
    const json_t *kernels = child_at(outcome, "kernels");
    size_t tuned = 0;

    kernels_print(kernels, false);
    EACH (kernel, child_at(outcome, "skipped"))
        print_line(WARN, "  %s was not recorded: %s", text_at(kernel, "name"),
                   text_at(kernel, "reason"));
    EACH (kernel, kernels)
        tuned += child_at(kernel, "recipe") != NULL;
    if (json_array_size(kernels) == 0)
        print_line(PLAIN, "The recording holds no kernel to tune.");
    else if (tuned == 0)
        print_line(PLAIN, "No kernel got faster. `tunectl explain NAME` says why.");
    else
        print_line(PLAIN, "`tunectl run -- COMMAND` now uses the winners, and `tunectl explain "
                          "NAME` says more of each.");
}

int recording_tune(const Arguments *arguments, json_t *request, const char *folder, bool keep) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *outcome = json_pack("{s:[], s:[]}", "kernels", "skipped");

    TRY(skipped_read(folder, child_at(outcome, "skipped")));
    TRY(daemons_reach(arguments, REACH_OWN, &daemons));

    /* What was finished before a failure is still worth listing. */
    int result = kernels_tune(daemons.each[0], request, folder, keep, child_at(outcome, "kernels"));
    if (result == 0 || json_array_size(child_at(outcome, "kernels")))
        verb_output(arguments, outcome, outcome_print);
    return result;
}

int verb_tune_recording(const Arguments *arguments) {
    json_auto_t *request = NULL;

    TRY(arguments_allow(arguments, TAKES(RECORDING) | TAKES(TOLERANCE) | TAKES_EFFORT,
                        "tune --recording"));
    TRY(kernels_request_new(arguments, &request));
    return recording_tune(arguments, request, arguments->option[OPTION_RECORDING], true);
}
