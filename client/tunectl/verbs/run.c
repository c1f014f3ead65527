/* Runs a command under the layer: with its winners, or to record and tune it. */
#include "client/tunectl/connect/child.h"
#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/loader.h"
#include "client/tunectl/connect/temporary.h"
#include "client/tunectl/print/summary.h"
#include "client/tunectl/verbs/recording.h"
#include "client/tunectl/verbs/verbs.h"
#include "schema/recording/recording.h"

#include <string.h>
#include <unistd.h>

/* As a shell has them. */
enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND };

typedef struct {
    const Arguments *arguments;
    LayerOptions options;
    LayerRun *layer; /* NULL: the command runs without it */
    LayerReport report;
    ChildEnd end;
    json_t *request; /* for TuneRecording */
} Run;

static void run_at_exit(Run *run) {
    layer_run_free(run->layer);
    json_decref(run->request);
}

/* The command does not pass through a shell. */
static const char *missing_advice(const char *program) {
    int cause = errno;
    bool in_this_folder = !strchr(program, '/') && access(program, F_OK) == 0;

    errno = cause;
    if (in_this_folder)
        return "; for the one in this folder, put ./ or its interpreter before its name";
    if (program[strcspn(program, "=/ ")] == '=')
        return "; put variables before tunectl, or after `-- env`";
    return strchr(program, ' ') ? "; give the command without quotes, or use `-- sh -c 'COMMAND'`"
                                : "";
}

static int command_exec(void *context) {
    const Run *run = context;
    char **command = run->arguments->command;

    execvpe(command[0], command, run->layer ? layer_run_environment(run->layer) : environ);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
    print_notice("cannot run %s: %m%s", command[0],
                 status == EXIT_NOT_FOUND ? missing_advice(command[0]) : "");
    return status;
}

static int command_run(Run *run) {
    TRY(child_run(command_exec, run, &run->end));
    if (!run->layer || layer_run_report(run->layer, &run->report) < 0)
        return 0;

    bool started = run->end.status != EXIT_NOT_FOUND && run->end.status != EXIT_NOT_RUNNABLE;
    if (run->arguments->option[OPTION_JSON])
        summary_print_json(&run->report);
    else if (started || run->report.processes)
        summary_print(&run->report, &run->options);
    return 0;
}

/* Whatever goes wrong on our side, the command runs. */
static int run_with_winners(Run *run) {
    char socket[SOCKET_PATH_SIZE];

    if (daemons_start_private(socket))
        run->options.socket = socket;
    if (layer_run_new(&run->options, &run->layer) < 0)
        print_notice("%s; the command runs untuned", failure());
    signals_hold();
    int result = command_run(run);
    run->options.socket = NULL;
    return result;
}

static int recording_tune_in_child(void *context) {
    const Run *run = context;

    /* Standard output is the command's. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (recording_tune(run->arguments, run->request, run->options.recording,
                       run->arguments->option[OPTION_RECORD]) >= 0)
        return EXIT_SUCCESS;
    print_notice("%s", failure());
    return EXIT_FAILURE;
}

static int run_tune(Run *run) {
    ChildEnd tuning;

    /* In a child, so that a signal ends it at once and the recording is still deleted. */
    TRY(child_run(recording_tune_in_child, run, &tuning));
    if (tuning.interrupted && tuning.status > EXIT_BY_SIGNAL) {
        print_notice("interrupted; the kernels that were finished keep their results");
        run->end = tuning;
    }
    return 0;
}

static int run_and_record(Run *run) {
    CLEANUP(temporary_folder) TemporaryFolder temporary = {0};
    const char *kept = run->arguments->option[OPTION_RECORD];
    bool tune = run->arguments->option[OPTION_TUNE];
    uint64_t limit = RECORDING_DEFAULT_LIMIT_BYTES;

    TRY(option_bytes(run->arguments, OPTION_RECORD_LIMIT, &limit));
    if (tune) {
        /* Better to learn now than after a long command that nothing can be tuned. */
        CLEANUP(daemons) Daemons daemons = {0};
        json_auto_t *inventory = NULL;

        TRY(daemons_reach(run->arguments, REACH_OWN, &daemons));
        if (run->arguments->option[OPTION_DEVICE])
            TRY(inventory_devices(run->arguments, &daemons, "ListDevices", &inventory));
    }
    signals_hold();
    if (!kept)
        TRY(temporary_folder_make(&temporary));
    run->options.recording = kept ? kept : temporary.path;
    TRY(recording_create(run->options.recording, limit));
    TRY(layer_run_new(&run->options, &run->layer));
    TRY(command_run(run));
    if (run->report.launches == 0)
        return 0;
    if (tune && !run->end.interrupted)
        return run_tune(run);
    if (run->arguments->option[OPTION_JSON])
        return 0;
    if (kept)
        print_notice("to tune them: tunectl tune --recording %s", phrase_shell_word(kept).text);
    else
        print_notice("interrupted, so nothing is tuned. For a program that ends only that way, use "
                     "--record FOLDER and then `tunectl tune --recording FOLDER`");
    return 0;
}

int verb_run(const Arguments *arguments) {
    CLEANUP(run) Run run = {arguments, .options.check = arguments->option[OPTION_CHECK]};
    bool tune = arguments->option[OPTION_TUNE], record = tune || arguments->option[OPTION_RECORD];
    OptionSet takes = TAKES(TUNE) | TAKES(RECORD) | TAKES(CHECK) | TAKES(TOLERANCE);

    if (!arguments->command)
        return fail(EINVAL, "name a command: tunectl run [OPTION...] -- COMMAND...");
    if (record && run.options.check)
        return fail(EINVAL, "--check compares tuned launches, and a recorded command runs "
                            "untuned; tune first, then use `tunectl run --check`");
    if (!tune)
        TRY(arguments_allow(arguments, takes | (record ? TAKES(RECORD_LIMIT) : 0),
                            "run without --tune"));
    TRY(kernels_request_new(arguments, &run.request));
    if (!tune && arguments->option[OPTION_TOLERANCE])
        print_notice("--tolerance counts only when tuning: with --tune, or in `tune --recording`");
    TRY(record ? run_and_record(&run) : run_with_winners(&run));
    return run.end.status;
}
