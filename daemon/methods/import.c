/* Import. Records wait as the connection's session, and committed on another thread. */
#include "daemon/store/import.h"
#include "daemon/log.h"
#include "daemon/methods/methods.h"

#include <string.h>

typedef struct {
    uv_work_t work;
    Daemon *daemon;
    Call *call; /* NULL once the client has vanished */
    Import *import;
    bool with_source;

    int r;
    json_t *reply;
    char *sentence; /* failure() belongs to the other thread */
} Commit;

static void commit_run(uv_work_t *work) {
    Commit *commit = work->data;

    commit->r = import_commit(commit->import, commit->with_source, &commit->reply);
    if (commit->r < 0)
        commit->sentence = strdup(failure());
}

static void on_committed(uv_work_t *work, int status) {
    Commit *commit = work->data;

    (void)status;
    import_free(commit->import);
    if (!commit->call)
        log_line("an import's caller has left; %s",
                 commit->r < 0 ? "nothing is stored" : "it was stored by then");
    else if (commit->r < 0)
        call_fail(commit->call,
                  commit->sentence ? fail(-commit->r, "%s", commit->sentence) : fail_memory());
    else
        call_reply(commit->call, TAKE(commit->reply));
    daemon_set_importing(commit->daemon, false);
    json_decref(commit->reply);
    free(commit->sentence);
    free(commit);
}

static void on_abandoned(void *data) {
    Commit *commit = data;

    commit->call = NULL;
    import_cancel(commit->import);
}

static void session_free(void *import) {
    import_free(import);
}

int method_import(Daemon *daemon, Call *call, json_t *parameters) {
    /* Held here, so that any failure drops the records so far. */
    CLEANUP(import_free) Import *import = TAKE(call->session);
    bool last = false, with_source = false;
    json_t *records;

    TRY_PARAMETER(field_array(parameters, "records", REQUIRED, &records));
    TRY_PARAMETER(field_bool(parameters, "commit", OPTIONAL, &last));
    TRY_PARAMETER(field_bool(parameters, "withSource", OPTIONAL, &with_source));
    if (!import)
        TRY(import_begin(daemon->store, &import));
    TRY(import_add(import, records));
    if (!last) {
        call->session = TAKE(import);
        call->session_free = session_free;
        return call_reply(call, json_object());
    }

    Commit *commit = malloc(sizeof *commit);
    if (!commit)
        return fail_memory();
    *commit = (Commit){.work.data = commit,
                       .daemon = daemon,
                       .call = call,
                       .import = TAKE(import),
                       .with_source = with_source};
    daemon_set_importing(daemon, true);
    uv_queue_work(&daemon->loop, &commit->work, commit_run, on_committed);
    return call_hold(call, (CallHolder){.abandoned = on_abandoned, .data = commit});
}
