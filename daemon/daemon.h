/* The daemon's parts, and their life from start to stop. */
#pragma once

#include "daemon/jobs/automatic.h"
#include "daemon/varlink/cache.h"
#include "daemon/varlink/listener.h"
#include "daemon/varlink/server.h"

/* From the command line, with the defaults filled in. */
typedef struct {
    const char *socket, *database, *config;
    bool config_required, system, lazy_scan;
    int policy; /* a Policy, or -1 to leave it to the config */
} Settings;

typedef struct {
    const Settings *settings;
    Config config;
    Store *store;
    Inventory inventory;
    Scheduler scheduler;
    Automatic automatic;
    Server server;
    ReplyCache cache;

    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_timer_t watchdog;
    bool reload_wanted, stopping;
} Daemon;

/* Serves `listener` until SIGTERM or SIGINT. */
int daemon_run(const Settings *settings, Listener *listener, CallHandler *handler);

/* While an import commits on its thread, a write here would stall every query. So jobs pause, and
 * calls that write wait until this is false. */
static inline bool daemon_is_importing(const Daemon *daemon) {
    return daemon->scheduler.paused;
}
void daemon_set_importing(Daemon *daemon, bool importing);
