/* The methods that read or trim the store. */
#include "daemon/answers/listings.h"
#include "daemon/methods/methods.h"
#include "daemon/store/kernels.h"
#include "daemon/varlink/peer.h"

#include <string.h>
#include <unistd.h>

static int reply_listing(Daemon *daemon, Call *call, const json_t *parameters, Listing *listing) {
    const Survey *survey = &daemon->inventory.survey;
    CLEANUP(free) Device *devices = calloc(survey->n_devices + 1, sizeof *devices);
    CLEANUP(text_clear) Text reply = {0};
    DeviceRef ref;

    if (!devices)
        return fail_memory();
    TRY_PARAMETER(device_ref_from_parameters(parameters, &ref));
    Scope scope = {.devices = devices,
                   .narrowed = !device_ref_is_empty(&ref),
                   .hide_source = listing == list_export && !peer_may_tune(call->fd),
                   .own_user = call->uid == geteuid()};
    for (size_t i = 0; i < survey->n_devices; i++)
        if (device_ref_matches(&ref, &survey->devices[i]))
            devices[scope.n_devices++] = survey->devices[i];
    if (scope.narrowed && scope.n_devices == 0)
        return survey_fail_no_device(survey, &ref);
    store_begin_reads(daemon->store);
    int r = listing(daemon->store, &scope, parameters, &reply);
    store_end_reads(daemon->store);
    return r < 0 ? r : call_reply_text(call, &reply);
}

int method_list_results(Daemon *daemon, Call *call, json_t *parameters) {
    return reply_listing(daemon, call, parameters, list_results);
}

int method_export(Daemon *daemon, Call *call, json_t *parameters) {
    return reply_listing(daemon, call, parameters, list_export);
}

int method_list_kernels(Daemon *daemon, Call *call, json_t *parameters) {
    return reply_listing(daemon, call, parameters, list_kernels);
}

int method_list_probes(Daemon *daemon, Call *call, json_t *parameters) {
    return reply_listing(daemon, call, parameters, list_probes);
}

int method_list_workloads(Daemon *daemon, Call *call, json_t *parameters) {
    json_t *reply;

    (void)parameters;
    TRY(store_list_workloads(daemon->store, &reply));
    return call_reply(call, reply);
}

typedef struct {
    const char *name, *hash;
} Removal;

static bool uses_workload(const Job *job, const void *context) {
    const Problem *problem = &job->work.problem;
    const Removal *removal = context;

    return strcmp(problem->pattern, removal->name) == 0 &&
           (!removal->hash || strcmp(problem->source_hash, removal->hash) == 0);
}

int method_remove_workload(Daemon *daemon, Call *call, json_t *parameters) {
    Removal removal = {0};
    json_t *reply;

    TRY_PARAMETER(field_string(parameters, "name", REQUIRED, &removal.name));
    TRY_PARAMETER(field_string(parameters, "sourceHash", OPTIONAL, &removal.hash));
    TRY(store_remove_workload(daemon->store, removal.name, removal.hash, &reply));
    queue_cancel(&daemon->scheduler.queue, uses_workload, &removal, "its workload was removed");
    return call_reply(call, reply);
}

int method_remove_kernels(Daemon *daemon, Call *call, json_t *parameters) {
    const char *name, *program = NULL;

    TRY_PARAMETER(field_string(parameters, "name", REQUIRED, &name));
    TRY_PARAMETER(field_string(parameters, "program", OPTIONAL, &program));
    int count = store_remove_kernels(daemon->store, name, program);
    return count < 0 ? count : call_reply(call, json_pack("{s:i}", "results", count));
}
