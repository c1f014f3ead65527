/* GetStatus and Cancel. */
#include "daemon/methods/methods.h"
#include "daemon/varlink/peer.h"

#include <inttypes.h>

int method_get_status(Daemon *daemon, Call *call, json_t *parameters) {
    const char *error = store_error(daemon->store);

    (void)parameters;
    return call_reply(call, json_pack("{s:s,s:s,s:o,s:o*,s:I,s:b,s:o}", "version", VERSION,
                                      "policy", policy_names.names[daemon->config.policy],
                                      "database", text_to_json(daemon->settings->database),
                                      "storeError", error ? text_to_json(error) : NULL, "results",
                                      (json_int_t)store_count_results(daemon->store), "mayTune",
                                      peer_may_tune(call->fd), "jobs",
                                      queue_to_json(&daemon->scheduler.queue)));
}

static bool has_id(const Job *job, const void *id) {
    return job->id == *(const uint64_t *)id;
}

int method_cancel(Daemon *daemon, Call *call, json_t *parameters) {
    uint64_t id = 0;

    TRY_PARAMETER(field_u64(parameters, "id", OPTIONAL, 1, INT64_MAX, &id));
    if (id == 0)
        daemon->automatic.has_backlog = false;

    unsigned count =
        queue_cancel(&daemon->scheduler.queue, id ? has_id : NULL, &id, "the job was cancelled");
    if (id != 0 && count == 0)
        return fail(ENOENT, "there is no job %" PRIu64 "; `tunectl status` lists them", id);
    return call_reply(call, json_pack("{s:i}", "cancelled", (int)count));
}
