/* The machine's devices as last seen, and when to look again. */
#pragma once

#include "daemon/config.h"
#include "daemon/devices/scan.h"

typedef struct {
    Survey survey;           /* replaced by each scan: keep a device's id, never its address */
    uint64_t scans_finished; /* 0: nothing is known yet */

    const Config *config;
    void (*scanned)(void *data, bool devices_changed);
    void *data;
    uv_timer_t watch;
    Scan *scan;
    bool scan_again;
    uint64_t next_hint_ms, hint_interval_ms;
} Inventory;

/* Loads no driver yet. After the first scan, it scans again whenever a driver's files change. */
void inventory_start(Inventory *inventory, uv_loop_t *loop, const Config *config,
                     void (*scanned)(void *data, bool devices_changed), void *data);
void inventory_stop(Inventory *inventory);

/* Whether the devices are known. If not, the first scan is now under way. */
bool inventory_ready(Inventory *inventory);

/* Returns what scans_finished will be once a scan that starts no earlier than now is over. */
uint64_t inventory_rescan(Inventory *inventory);

/* A client has a driver that is not in the survey. Rescans, ever more rarely while that finds
 * nothing: a container may keep its own driver for good. */
void inventory_hint(Inventory *inventory);
