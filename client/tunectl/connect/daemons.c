#include "client/tunectl/connect/daemons.h"

#include "client/tunectl/connect/private.h"
#include "client/tunectl/print/progress.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

#define UNIT "layouttune.socket"
#define BRIEF_WAIT_NS UINT64_C(1000000000)

/* Long enough for a daemon that is still waiting for a hung driver. */
static uint64_t reply_deadline(void) {
    return now_ns() + UINT64_C(120000000000);
}

static bool exists_in(const char *folder, const char *name) {
    return folder && access(phrase("%s/%s", folder, name).text, F_OK) == 0;
}

/* Unit files count only where a service manager runs that could start them. */
static bool unit_installed(const char *runtime_folder, const char *unit) {
    static const char *const folders[] = {"/etc",     "/run", "/usr/local/lib",
                                          "/usr/lib", "/lib", UNIT_PREFIX};

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (exists_in(folders[i], unit))
            return exists_in(runtime_folder, "systemd/system") ||
                   exists_in(runtime_folder, "systemd/private");
    return false;
}

static bool system_service_installed(void) {
    return access(SYSTEM_SOCKET, F_OK) == 0 || unit_installed("/run", "systemd/system/" UNIT);
}

static bool user_service_installed(void) {
    return exists_in(getenv("XDG_CONFIG_HOME"), "systemd/user/" UNIT) ||
           exists_in(getenv("HOME"), ".config/systemd/user/" UNIT) ||
           exists_in(getenv("HOME"), ".local/share/systemd/user/" UNIT) ||
           unit_installed(getenv("XDG_RUNTIME_DIR"), "systemd/user/" UNIT);
}

static int daemons_add(Daemons *daemons, const char *path, const char *title) {
    TRY(connection_open(path, reply_deadline(), &daemons->each[daemons->count]));
    daemons->titles[daemons->count++] = title;
    return 0;
}

static int user_reach(Daemons *daemons) {
    char path[SOCKET_PATH_SIZE];

    if (user_socket_path(path) < 0 || daemons_add(daemons, path, "your own daemon") < 0)
        return fail(ECONNREFUSED, "your own daemon is not running; start it with `systemctl --user "
                                  "start " UNIT "`, or run `layouttuned &`");
    return 0;
}

static int system_reach(Daemons *daemons) {
    if (daemons_add(daemons, SYSTEM_SOCKET, "the system's daemon") < 0)
        return fail(ECONNREFUSED, "the system's daemon is not running; start it with `sudo "
                                  "systemctl start " UNIT "`");
    return 0;
}

static int tuning_reach(Daemons *daemons) {
    json_auto_t *status = NULL;

    if (system_reach(daemons) < 0) {
        Phrase stopped = phrase("%s", failure());

        if (geteuid() != 0 && user_reach(daemons) == 0)
            return 0;
        return fail(ECONNREFUSED, "%s", stopped.text);
    }
    TRY(daemon_call(daemons->each[0], "GetStatus", NULL, &status));
    if (flag_at(status, "mayTune"))
        return 0;
    connection_close(daemons->each[--daemons->count]);
    if (user_reach(daemons) < 0)
        return fail(EPERM,
                    "only root and group layouttune tune through the system's daemon, and %s",
                    failure());
    return 0;
}

static int private_reach(Daemons *daemons) {
    TRY(private_daemon_connect(&daemons->each[daemons->count]));
    daemons->titles[daemons->count++] = "a private daemon";
    return 0;
}

static const char *named_socket(void) {
    const char *socket = getenv(SOCKET_VARIABLE);

    return socket && *socket ? socket : NULL;
}

static int named_reach(const char *socket, Reach reach, Daemons *daemons) {
    struct stat status;

    if (reach == REACH_OWN && stat(socket, &status) == 0 && status.st_uid != geteuid())
        return fail(EPERM,
                    "a recording goes only to your own daemon, and %s is another user's; "
                    "unset " SOCKET_VARIABLE,
                    socket);
    if (daemons_add(daemons, socket, "the daemon at " SOCKET_VARIABLE) < 0)
        return fail(ECONNREFUSED, "%s; start `layouttuned --socket %s`, or unset " SOCKET_VARIABLE,
                    failure(), socket);
    return 0;
}

static int kernels_reach(const Arguments *arguments, Daemons *daemons) {
    if (user_reach(daemons) < 0 && private_database_exists())
        TRY(private_reach(daemons));
    if (!arguments->option[OPTION_USER])
        system_reach(daemons);
    return 0;
}

bool daemons_start_private(char ret_socket[SOCKET_PATH_SIZE]) {
    CLEANUP(connection_close) Connection *own = NULL;

    if (named_socket() || !private_database_exists())
        return false;
    if (user_socket_path(ret_socket) == 0 && connection_open(ret_socket, 0, &own) == 0)
        return false;
    return private_daemon_start(now_ns() + BRIEF_WAIT_NS, ret_socket) == 0;
}

int daemons_reach(const Arguments *arguments, Reach reach, Daemons *ret) {
    if (named_socket())
        return named_reach(named_socket(), reach, ret);
    if (reach == REACH_OWN)
        return user_reach(ret) == 0 ? 0 : private_reach(ret);
    if (reach == REACH_KERNELS)
        return kernels_reach(arguments, ret);
    if (!system_service_installed() || arguments->option[OPTION_USER]) {
        int reached = user_reach(ret);

        /* What `run --tune` stored stays within reach, whatever is installed. */
        if (reached < 0 && arguments->option[OPTION_USER] && private_database_exists())
            return private_reach(ret);
        if (reached == 0 || user_service_installed() || system_service_installed())
            return reached;
        return private_reach(ret);
    }
    if (reach == REACH_TUNING)
        return tuning_reach(ret);
    if (reach == REACH_BOTH && user_reach(ret) == 0) {
        if (system_reach(ret) < 0)
            print_notice("%s", failure());
        return 0;
    }
    return system_reach(ret);
}

void daemons_at_exit(Daemons *daemons) {
    for (unsigned i = 0; i < daemons->count; i++)
        connection_close(daemons->each[i]);
}

int daemon_call(Connection *daemon, const char *method, json_t *parameters, json_t **ret) {
    TRY(connection_send(daemon, method, parameters, false, reply_deadline()));
    TRY(connection_receive(daemon, reply_deadline(), ret));
    return 0;
}

int daemon_pages_start(Connection *daemon, const char *method, json_t *parameters) {
    json_object_del(parameters, "after");
    return connection_send(daemon, method, parameters, false, reply_deadline());
}

int daemon_pages_next(Connection *daemon, const char *method, json_t *parameters, json_t **ret) {
    TRY(connection_receive(daemon, reply_deadline(), ret));
    if (!child_at(*ret, "next"))
        return 0;
    json_object_set(parameters, "after", child_at(*ret, "next"));
    TRY(connection_send(daemon, method, parameters, false, reply_deadline()));
    return 1;
}

int daemon_list(Connection *daemon, const char *method, json_t *parameters, const char *key,
                json_t *all) {
    TRY(daemon_pages_start(daemon, method, parameters));
    for (int more = 1; more;) {
        json_auto_t *page = NULL;

        TRY(more = daemon_pages_next(daemon, method, parameters, &page));
        json_array_extend(all, child_at(page, key));
    }
    return 0;
}

int daemon_follow_each(Connection *daemon, const char *method, json_t *parameters, const char *key,
                       void (*take)(json_t *item, void *context), void *context) {
    CLEANUP(progress) Progress progress = {0};

    TRY(connection_send(daemon, method, parameters, true, reply_deadline()));
    for (int more = 1; more;) {
        json_auto_t *reply = NULL;

        more = connection_receive(daemon, NO_DEADLINE, &reply);
        TRY(more);
        if (child_at(reply, "progress"))
            progress_show(&progress, child_at(reply, "progress"));
        if (child_at(reply, key))
            take(child_at(reply, key), context);
    }
    return 0;
}

static void item_append(json_t *item, void *array) {
    json_array_append(array, item);
}

int daemon_follow(Connection *daemon, const char *method, json_t *parameters, const char *key,
                  json_t **ret) {
    *ret = json_array();
    return daemon_follow_each(daemon, method, parameters, key, item_append, *ret);
}
