#include "client/layer/apply/daemons.h"

#include "client/layer/base/report.h"
#include "schema/protocol/wire.h"

#define WAIT_NS UINT64_C(500000000)
#define MAX_PAGES 64

typedef enum { DAEMON_OWN, DAEMON_SYSTEM, DAEMON_COUNT } Daemon;

/* A slow daemon delays a process once. */
static _Atomic bool too_slow[DAEMON_COUNT];

static int daemon_connect(Daemon daemon, uint64_t deadline_ns, Connection **ret) {
    char path[SOCKET_PATH_SIZE];

    if (settings.socket)
        return connection_open(settings.socket, deadline_ns, ret);
    if (daemon == DAEMON_SYSTEM)
        return connection_open(SYSTEM_SOCKET, deadline_ns, ret);
    if (settings.private_socket && connection_open(settings.private_socket, deadline_ns, ret) == 0)
        return 0;
    int r = user_socket_path(path) ?: connection_open(path, deadline_ns, ret);
    return r == 0 || r == -ETIMEDOUT ? r : connection_open_private(deadline_ns, ret);
}

static int daemon_query(Daemon daemon, const Device *device, uint64_t program_key, json_t *list) {
    CLEANUP(connection_close) Connection *connection = NULL;
    uint64_t deadline_ns = now_ns() + WAIT_NS;
    char program[HASH_TEXT_SIZE];

    hash_format(program_key, program);
    json_auto_t *parameters = json_pack("{ss ss ss}", "model", device->model, "driver",
                                        device->driver, "program", program);
    if (!parameters)
        return fail_memory();
    TRY(daemon_connect(daemon, deadline_ns, &connection));
    for (unsigned page = 0; page < MAX_PAGES; page++) {
        json_auto_t *reply = NULL;

        TRY(connection_send(connection, "QueryKernels", parameters, false, deadline_ns));
        TRY(connection_receive(connection, deadline_ns, &reply));
        json_array_extend(list, json_object_get(reply, "kernels"));
        if (json_integer_value(json_object_get(reply, "stale")) > 0)
            report_message("some results are stale, since the driver or layouttune has changed; "
                           "`tunectl show` says how to renew them");
        json_t *next = json_object_get(reply, "next");
        if (!json_is_string(next) || json_object_set(parameters, "after", next) < 0)
            break;
    }
    return 0;
}

json_t *daemons_query(const Device *device, uint64_t program_key) {
    json_t *list = json_array();

    for (Daemon daemon = 0; list && daemon < (settings.socket ? 1 : DAEMON_COUNT); daemon++) {
        int r = too_slow[daemon] ? 0 : daemon_query(daemon, device, program_key, list);

        if (r == -ETIMEDOUT)
            too_slow[daemon] = true;
        if (r < 0)
            report_log("%s", failure());
    }
    return list;
}
