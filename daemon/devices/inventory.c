#include "daemon/devices/inventory.h"

#include "daemon/devices/displays.h"
#include "daemon/log.h"

#include <string.h>

/* Polling costs a few stat() calls, and unlike inotify follows links and folders yet to be made. */
#define WATCH_INTERVAL_MS 2000
#define LEAST_HINT_INTERVAL_MS 2000
#define MOST_HINT_INTERVAL_MS 600000

static bool same_devices(const Survey *a, const Survey *b) {
    if (a->n_devices != b->n_devices)
        return false;
    for (size_t i = 0; i < a->n_devices; i++)
        if (strcmp(a->devices[i].id, b->devices[i].id) != 0 ||
            strcmp(a->devices[i].driver, b->devices[i].driver) != 0 ||
            a->devices[i].display != b->devices[i].display ||
            a->devices[i].watchdog != b->devices[i].watchdog)
            return false;
    return true;
}

static void log_device(const Device *device) {
    const char *remark = device_unusable(device);

    if (!remark && (device->display || device->watchdog))
        remark = "it drives a display or has a watchdog, so policy auto needs \"tuneDisplays\"";
    log_line("device %s: %s, driver %s%s%s", device->id, device->name, device->driver_version,
             remark ? "; " : "", remark ? remark : "");
}

static void log_survey(const Survey *survey, bool with_devices) {
    for (size_t i = 0; i < survey->drivers.count; i++) {
        const Driver *driver = &survey->drivers.items[i];

        if (driver->error)
            log_line("driver %s (%s): %s", driver->library,
                     driver->file ? driver->file : "from the environment", driver->error);
    }
    for (size_t i = 0; with_devices && i < survey->n_devices; i++)
        log_device(&survey->devices[i]);
    if (survey->drivers.count == 0)
        log_line("no OpenCL driver is installed");
}

static void on_scan_done(void *data, Survey *survey) {
    Inventory *inventory = data;

    inventory->scan = NULL;
    if (uv_is_closing((uv_handle_t *)&inventory->watch)) {
        survey_clear(survey);
        return;
    }
    survey_find_displays(survey);
    bool changed = !same_devices(&inventory->survey, survey);
    survey_clear(&inventory->survey);
    inventory->survey = *survey;
    inventory->scans_finished++;
    if (changed) {
        inventory->hint_interval_ms = LEAST_HINT_INTERVAL_MS;
        inventory->next_hint_ms = 0;
    }
    log_survey(survey, changed);
    if (inventory->scan_again)
        inventory_rescan(inventory);
    inventory->scanned(inventory->data, changed);
}

uint64_t inventory_rescan(Inventory *inventory) {
    inventory->scan_again = true;
    if (inventory->scan)
        return inventory->scans_finished + 2;
    if (scan_start(inventory->watch.loop, inventory->config->scan_deadline_ms, on_scan_done,
                   inventory, &inventory->scan) < 0)
        log_line("cannot look for devices yet: %s", failure());
    else
        inventory->scan_again = false;
    return inventory->scans_finished + 1;
}

bool inventory_ready(Inventory *inventory) {
    if (inventory->scans_finished == 0 && !inventory->scan)
        inventory_rescan(inventory);
    return inventory->scans_finished > 0;
}

void inventory_hint(Inventory *inventory) {
    uint64_t now_ms = uv_now(inventory->watch.loop);

    if (inventory->scan || now_ms < inventory->next_hint_ms)
        return;
    inventory->next_hint_ms = now_ms + inventory->hint_interval_ms;
    inventory->hint_interval_ms = MIN(2 * inventory->hint_interval_ms, MOST_HINT_INTERVAL_MS);
    inventory_rescan(inventory);
}

static void on_watch(uv_timer_t *timer) {
    Inventory *inventory = timer->data;
    DriverList drivers;

    if (inventory->scan || (inventory->scans_finished == 0 && !inventory->scan_again) ||
        drivers_discover(&drivers) < 0)
        return;
    if (inventory->scan_again || drivers.fingerprint != inventory->survey.drivers.fingerprint)
        inventory_rescan(inventory);
    else if (survey_find_displays(&inventory->survey))
        inventory->scanned(inventory->data, true);
    drivers_clear(&drivers);
}

void inventory_start(Inventory *inventory, uv_loop_t *loop, const Config *config,
                     void (*scanned)(void *data, bool devices_changed), void *data) {
    *inventory = (Inventory){.config = config,
                             .scanned = scanned,
                             .data = data,
                             .hint_interval_ms = LEAST_HINT_INTERVAL_MS};
    uv_timer_init(loop, &inventory->watch);
    inventory->watch.data = inventory;
    uv_timer_start(&inventory->watch, on_watch, WATCH_INTERVAL_MS, WATCH_INTERVAL_MS);
}

void inventory_stop(Inventory *inventory) {
    uv_close((uv_handle_t *)&inventory->watch, NULL);
    if (inventory->scan)
        scan_abort(inventory->scan);
    survey_clear(&inventory->survey);
}
