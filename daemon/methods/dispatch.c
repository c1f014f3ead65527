/* From a message to its method, and org.varlink.service. */
#include "daemon/methods/interfaces.h"
#include "daemon/methods/methods.h"
#include "daemon/varlink/peer.h"

#include <string.h>
#include <unistd.h>

#define SERVICE_INTERFACE "org.varlink.service"

enum {
    PRIVILEGED = 1 << 0,    /* it runs code, or changes what others are told */
    NEEDS_DEVICES = 1 << 1, /* waits for the first scan */
    WRITES = 1 << 2,        /* waits for an import to commit */
    STREAMS = 1 << 3,       /* needs "more" */
    CACHED = 1 << 4,        /* the same for everyone until the store, devices or config change */
    OWN_USER = 1 << 5,      /* it opens the caller's private files */
};

typedef struct {
    const char *name;
    Method *method;
    unsigned flags;
} Entry;

static const Entry entries[] = {
    {INTERFACE ".Query", method_query, CACHED},
    {INTERFACE ".QueryKernels", method_query_kernels, CACHED},
    {INTERFACE ".ListDevices", method_list_devices, NEEDS_DEVICES},
    {INTERFACE ".Tune", method_tune, PRIVILEGED | NEEDS_DEVICES | WRITES},
    {INTERFACE ".Retune", method_retune, PRIVILEGED | STREAMS},
    {INTERFACE ".Rescan", method_rescan, PRIVILEGED},
    {INTERFACE ".ListResults", method_list_results, NEEDS_DEVICES},
    {INTERFACE ".GetResult", method_get_result, NEEDS_DEVICES},
    {INTERFACE ".RunProbe", method_run_probe, PRIVILEGED | NEEDS_DEVICES},
    {INTERFACE ".ListProbes", method_list_probes, NEEDS_DEVICES},
    {INTERFACE ".ListWorkloads", method_list_workloads, 0},
    {INTERFACE ".RemoveWorkload", method_remove_workload, PRIVILEGED | WRITES},
    {INTERFACE ".TuneRecording", method_tune_recording, OWN_USER | STREAMS | NEEDS_DEVICES},
    {INTERFACE ".ListKernels", method_list_kernels, NEEDS_DEVICES},
    {INTERFACE ".RemoveKernels", method_remove_kernels, PRIVILEGED | WRITES},
    {INTERFACE ".GetStatus", method_get_status, 0},
    {INTERFACE ".Cancel", method_cancel, PRIVILEGED},
    {INTERFACE ".Export", method_export, NEEDS_DEVICES},
    {INTERFACE ".Import", method_import, PRIVILEGED | WRITES},
    {SERVICE_INTERFACE ".GetInfo", method_get_info, 0},
    {SERVICE_INTERFACE ".GetInterfaceDescription", method_get_interface_description, 0},
};

static const char *interface_description(const char *name, size_t length) {
    char file[128];

    snprintf(file, sizeof file, "%.*s.varlink", (int)length, name);
    return interface_file(file);
}

static int reply_no_interface(Call *call, const char *name, size_t length) {
    return call_service_error(call, "InterfaceNotFound",
                              json_pack("{s:s%}", "interface", name, length));
}

int method_get_info(Daemon *daemon, Call *call, json_t *parameters) {
    (void)daemon, (void)parameters;
    return call_reply(call,
                      json_pack("{s:s,s:s,s:s,s:s,s:[s,s]}", "vendor", "layouttune", "product",
                                "layouttuned", "version", VERSION, "url", "man:layouttuned(8)",
                                "interfaces", SERVICE_INTERFACE, INTERFACE));
}

int method_get_interface_description(Daemon *daemon, Call *call, json_t *parameters) {
    const char *name;

    (void)daemon;
    TRY_PARAMETER(field_string(parameters, "interface", REQUIRED, &name));
    const char *description = interface_description(name, strlen(name));
    if (!description)
        return reply_no_interface(call, name, strlen(name));
    return call_reply(call, json_pack("{s:s}", "description", description));
}

static int reply_no_method(Call *call, const char *name) {
    const char *dot = strrchr(name, '.');

    if (dot && !interface_description(name, (size_t)(dot - name)))
        return reply_no_interface(call, name, (size_t)(dot - name));
    return call_service_error(call, "MethodNotFound", json_pack("{s:s}", "method", name));
}

static const Entry *entry_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (strcmp(entries[i].name, name) == 0)
            return &entries[i];
    return NULL;
}

static int entry_call(const Entry *entry, Daemon *daemon, Call *call, json_t *parameters) {
    if ((entry->flags & PRIVILEGED) && !peer_may_tune(call->fd))
        return fail(EPERM,
                    "only root, the daemon's user and the group " TUNING_GROUP " may call %s; "
                    "join the group, or use a daemon of your own (tunectl --user)",
                    strrchr(entry->name, '.') + 1);
    if ((entry->flags & OWN_USER) && call->uid != geteuid())
        return fail(EPERM, "a recording is private, and this daemon is another user's; use a "
                           "daemon of your own (tunectl --user)");
    if ((entry->flags & STREAMS) && !call->more)
        return call_service_error(call, "ExpectedMore", json_object());
    if (((entry->flags & NEEDS_DEVICES) && !inventory_ready(&daemon->inventory)) ||
        ((entry->flags & WRITES) && daemon_is_importing(daemon)))
        return call_wait(call);
    return entry->method(daemon, call, parameters);
}

int methods_handle(void *data, Call *call, const char *text, size_t size) {
    Daemon *daemon = data;
    uint64_t version = store_changes(daemon->store), now_ms = uv_now(&daemon->loop);
    size_t reply_size, sent = call->output.size;
    CLEANUP(message_clear) Message message = {0};

    const char *reply = cache_find(&daemon->cache, text, size, version, now_ms, &reply_size);
    if (reply)
        return call_reply_bytes(call, reply, reply_size);

    int r = message_parse(text, size, &message);
    call->oneway = message.oneway;
    call->more = message.more;
    TRY(r);
    const Entry *entry = entry_find(message.method);
    if (!entry)
        return reply_no_method(call, message.method);
    TRY(entry_call(entry, daemon, call, message.parameters));

    if ((entry->flags & CACHED) && call->output.size > sent && !call->broken)
        cache_put(&daemon->cache, text, size, version, now_ms, buffer_bytes(&call->output) + sent,
                  call->output.size - sent);
    return 0;
}
