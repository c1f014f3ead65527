#include "daemon/daemon.h"

#include "daemon/log.h"
#include "daemon/notify.h"
#include "daemon/store/import.h"

#include <malloc.h>

static int config_load(const Settings *settings, Config *ret) {
    Config config = config_defaults(settings->system);
    int r = settings->config ? config_read(settings->config, &config) : 0;

    /* As when it runs as another user with HOME unchanged. */
    if ((r == -EACCES || r == -ENOTDIR) && !settings->config_required && !settings->system)
        log_line("%s; going on without it", failure());
    else if (r < 0 && (r != -ENOENT || settings->config_required)) {
        config_clear(&config);
        return r;
    }
    if (settings->policy >= 0)
        config.policy = (unsigned)settings->policy;
    *ret = config;
    return 0;
}

static void log_sentence(const char *sentence) {
    log_line("%s", sentence);
}

/* Returns at once for most devices. While an import commits it must wait, as any write does. */
static void daemon_inherit_results(Daemon *daemon) {
    const Survey *survey = &daemon->inventory.survey;

    for (size_t i = 0; i < survey->n_devices && !daemon_is_importing(daemon); i++)
        if (store_inherit_results(daemon->store, &survey->devices[i]) < 0)
            log_line("cannot take over the earlier results of %s: %s", survey->devices[i].name,
                     failure());
}

static void daemon_read_drop_ins(Daemon *daemon) {
    const Config *config = &daemon->config;

    if (config->drop_in_folder)
        import_folder(daemon->store, config->drop_in_folder, config->drop_in_source, log_sentence);
    daemon_inherit_results(daemon);
    malloc_trim(0);
}

static void daemon_reload(Daemon *daemon) {
    Config config;

    daemon->reload_wanted = daemon_is_importing(daemon);
    if (daemon->reload_wanted)
        return;
    if (config_load(daemon->settings, &config) < 0) {
        log_line("%s; the running config stays", failure());
        return;
    }
    config_clear(&daemon->config);
    daemon->config = config;
    cache_clear(&daemon->cache);
    daemon_read_drop_ins(daemon);
    automatic_restart(&daemon->automatic);
    log_line("reloaded; the policy is %s", policy_names.names[config.policy]);
}

void daemon_set_importing(Daemon *daemon, bool importing) {
    daemon->scheduler.paused = importing;
    if (importing || daemon->stopping)
        return;
    daemon_inherit_results(daemon);
    if (daemon->reload_wanted)
        daemon_reload(daemon);
    scheduler_wake(&daemon->scheduler);
    server_retry_waiting(&daemon->server);
    malloc_trim(0);
}

static void on_scanned(void *data, bool devices_changed) {
    Daemon *daemon = data;

    cache_clear(&daemon->cache);
    if (devices_changed) {
        daemon_inherit_results(daemon);
        automatic_restart(&daemon->automatic);
    }
    scheduler_wake(&daemon->scheduler);
    server_retry_waiting(&daemon->server);
}

static void on_refill(void *data) {
    Daemon *daemon = data;

    automatic_refill(&daemon->automatic);
    /* A result with all its candidates takes megabytes while it is parsed. */
    if (daemon->scheduler.queue.count == 0)
        malloc_trim(0);
}

/* The event loop ends once the workers are gone and an import, if any, has committed. */
static void daemon_stop(Daemon *daemon) {
    daemon->stopping = true;
    notify_stopping(&daemon->watchdog);
    scheduler_stop(&daemon->scheduler);
    server_stop(&daemon->server);
    inventory_stop(&daemon->inventory);
}

static void on_signal(uv_signal_t *handle, int signal) {
    Daemon *daemon = handle->data;

    if (!daemon->stopping)
        (signal == SIGHUP ? daemon_reload : daemon_stop)(daemon);
}

static void daemon_catch_signals(Daemon *daemon) {
    static const int caught[COUNT_OF(daemon->signals)] = {SIGHUP, SIGINT, SIGTERM};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is a failed write, like a full disk */
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, caught[i]);
        uv_unref((uv_handle_t *)&daemon->signals[i]);
    }
}

static int daemon_serve(Daemon *daemon, Listener *listener, CallHandler *handler) {
    const Settings *settings = daemon->settings;

    if (uv_loop_init(&daemon->loop) < 0)
        return fail(EIO, "cannot start the event loop");
    daemon_catch_signals(daemon);
    TRY(config_load(settings, &daemon->config));

    bool inherited = listener->fd >= 0;
    if (!inherited)
        TRY(listener_claim(listener, settings->socket));
    TRY(store_open(settings->database, settings->lazy_scan ? CHECK_IF_QUICK : CHECK_ALWAYS,
                   &daemon->store));
    if (store_error(daemon->store))
        log_sentence(store_error(daemon->store));
    daemon_read_drop_ins(daemon);
    if (!inherited)
        TRY(listener_bind(listener, settings->socket));
    TRY(server_start(&daemon->server, &daemon->loop, listener->fd, handler, daemon));

    daemon->scheduler = (Scheduler){.config = &daemon->config,
                                    .store = daemon->store,
                                    .inventory = &daemon->inventory,
                                    .refill = on_refill,
                                    .data = daemon};
    daemon->automatic.scheduler = &daemon->scheduler;
    scheduler_start(&daemon->scheduler, &daemon->loop);
    inventory_start(&daemon->inventory, &daemon->loop, &daemon->config, on_scanned, daemon);
    if (!settings->lazy_scan)
        inventory_rescan(&daemon->inventory);
    notify_ready(&daemon->watchdog, &daemon->loop);
    log_line("listening on %s; the policy is %s",
             inherited ? "the inherited socket" : settings->socket,
             policy_names.names[daemon->config.policy]);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    return 0;
}

int daemon_run(const Settings *settings, Listener *listener, CallHandler *handler) {
    /* It lasts until the process ends, because the signal handlers do. */
    static Daemon daemon;

    daemon.settings = settings;
    int r = daemon_serve(&daemon, listener, handler);
    cache_clear(&daemon.cache);
    store_close(TAKE(daemon.store));
    config_clear(&daemon.config);
    return r;
}
