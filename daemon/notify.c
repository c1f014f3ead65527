#include "daemon/notify.h"

#if HAVE_SYSTEMD
#include <systemd/sd-daemon.h>

static void on_watchdog(uv_timer_t *timer) {
    (void)timer;
    sd_notify(0, "WATCHDOG=1");
}

void notify_ready(uv_timer_t *watchdog, uv_loop_t *loop) {
    uint64_t deadline_us;

    uv_timer_init(loop, watchdog);
    if (sd_watchdog_enabled(0, &deadline_us) > 0)
        uv_timer_start(watchdog, on_watchdog, 0, deadline_us / 3000 + 1);
    sd_notify(0, "READY=1");
}

void notify_stopping(uv_timer_t *watchdog) {
    uv_close((uv_handle_t *)watchdog, NULL);
    sd_notify(0, "STOPPING=1");
}

#else

void notify_ready(uv_timer_t *watchdog, uv_loop_t *loop) {
    (void)watchdog, (void)loop;
}

void notify_stopping(uv_timer_t *watchdog) {
    (void)watchdog;
}

#endif
