#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"
#include "client/tunectl/verbs/records.h"
#include "client/tunectl/verbs/verbs.h"
#include "schema/protocol/export.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    const Arguments *arguments;
    Connection *daemon;
    json_t *inventory; /* this machine's devices that --device names */
    bool any_wanted;
} Import;

static int import_call(const Import *import, json_t *record, json_t **ret) {
    json_auto_t *request =
        json_pack("{s:[o*], s:b, s:b}", "records", record, "commit", !record, "withSource",
                  import->arguments->option[OPTION_WITH_SOURCE] != NULL);

    return daemon_call(import->daemon, "Import", request, ret);
}

/* One record a call, so that the daemon's objection is to the line just read. */
static int record_send(RecordKind kind, json_t *body, void *context) {
    Import *import = context;
    json_auto_t *reply = NULL;

    if (kind == RECORD_RESULT || kind == RECORD_PROBE || kind == RECORD_KERNEL) {
        if (!request_wants_device(import->arguments, "", text_at(body, "deviceName")) &&
            !inventory_has(import->inventory, "model", body, "model"))
            return 0;
        import->any_wanted = true;
    }
    return import_call(import, record_new(kind, json_incref(body)), &reply);
}

/* Hanging up rolls a merge back unless it has just finished, and nobody could then say which. */
static void merge_interrupted(int signal) {
    static const char words[] = "tunectl: the merge has begun; waiting to say how it ends. "
                                "Interrupt again to abandon it.\n";
    int saved = errno;

    (void)signal;
    (void)!write(STDERR_FILENO, words, sizeof words - 1);
    errno = saved;
}

static void merge_defer_interrupt(void) {
    struct sigaction inherited;

    sigaction(SIGINT, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN)
        sigaction(SIGINT,
                  &(struct sigaction){.sa_handler = merge_interrupted,
                                      .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
                  NULL);
}

static void import_print(const json_t *reply) {
    double skipped = number_at(reply, "skippedWorkloads");

    print_line(PLAIN, "%.0f added, %.0f replaced, %.0f unchanged.", number_at(reply, "added"),
               number_at(reply, "replaced"), number_at(reply, "unchanged"));
    if (skipped > 0)
        print_line(WARN, "Left out the source of %s; add --with-source if you trust this file.",
                   phrase_count(skipped, "workload").text);
}

int verb_import(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *inventory = NULL, *reply = NULL;
    const char *device = arguments->option[OPTION_DEVICE];

    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));
    /* The device need not be in this machine. */
    int listed = device ? inventory_devices(arguments, &daemons, "ListDevices", &inventory) : 0;
    if (listed != -ENODEV)
        TRY(listed);

    Import import = {arguments, daemons.each[0], inventory, false};
    int result = records_each(arguments->operands[0], record_send, &import);
    if (result == 0 && device && !import.any_wanted)
        result = fail(ENODEV, "no device in %s matches \"%s\"", arguments->operands[0], device);
    if (result < 0)
        return fail(-result, "%s; nothing was imported", failure());
    merge_defer_interrupt();
    TRY(import_call(&import, NULL, &reply));
    return verb_output(arguments, reply, import_print);
}
