/* Tells systemd how the service is doing. Built without libsystemd, it does nothing. */
#pragma once

#include <uv.h>

/* Also starts feeding the watchdog, from the event loop, so that a stuck loop is restarted. */
void notify_ready(uv_timer_t *watchdog, uv_loop_t *loop);
void notify_stopping(uv_timer_t *watchdog);
