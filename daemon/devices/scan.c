#include "daemon/devices/scan.h"

#include "daemon/worker.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    Scan *scan;
    Driver *driver;
    Worker *worker;
    json_t *devices; /* NULL until the worker has listed them */
} Visit;

struct Scan {
    uv_timer_t finishing;
    Survey survey;
    ScanDone *done;
    void *data;
    size_t running;
    Visit visits[];
};

void survey_clear(Survey *survey) {
    drivers_clear(&survey->drivers);
    free(survey->devices);
    *survey = (Survey){0};
}

const Driver *survey_driver(const Survey *survey, const Device *device, unsigned *ret_index) {
    const Driver *driver = survey->drivers.items;
    unsigned index = (unsigned)(device - survey->devices);

    for (; index >= driver->n_devices; driver++)
        index -= driver->n_devices;
    *ret_index = index;
    return driver;
}

/* From model and location, which outlast reboots and upgrades. Twins that give no location are told
 * apart by their order. */
static void survey_make_id(const Survey *survey, const char *model, const char *location,
                           char ret[HASH_TEXT_SIZE]) {
    uint64_t hash = hash_bytes(HASH_START, model, strlen(model));

    hash = hash_bytes(hash, location, strlen(location));
    hash_format(hash, ret);
    for (size_t i = 0; i < survey->n_devices; i++)
        if (strcmp(survey->devices[i].id, ret) == 0 ||
            strcmp(survey->devices[i].former_id, ret) == 0) {
            hash = hash_bytes(hash, "+", 1);
            hash_format(hash, ret);
        }
}

static int survey_add(Survey *survey, Driver *driver, const json_t *json) {
    Device device;

    TRY(device_from_json(json, &device));
    survey_make_id(survey, device.model, device.location, device.id);
    if (device.former_model[0])
        survey_make_id(survey, device.former_model, device.location, device.former_id);
    Device *devices = reallocarray(survey->devices, survey->n_devices + 1, sizeof device);
    if (!devices)
        return fail_memory();
    survey->devices = devices;
    devices[survey->n_devices++] = device;
    driver->n_devices++;
    return 0;
}

static void on_closed(uv_handle_t *handle) {
    free(handle->data);
}

static void on_finished(uv_timer_t *timer) {
    Scan *scan = timer->data;

    for (size_t i = 0; i < scan->survey.drivers.count; i++) {
        Visit *visit = &scan->visits[i];
        int r = 0;

        for (size_t n = 0; n < json_array_size(visit->devices) && r == 0; n++)
            r = survey_add(&scan->survey, visit->driver, json_array_get(visit->devices, n));
        if (r < 0)
            driver_set_error(visit->driver, failure());
        if (visit->driver->n_devices == 0)
            driver_set_error(visit->driver, "it shows no device; check that the hardware is there "
                                            "and that the daemon's user may open it");
        json_decref(visit->devices);
    }
    uv_close((uv_handle_t *)timer, on_closed);
    scan->done(scan->data, &scan->survey);
}

static void scan_check_finished(Scan *scan) {
    if (scan->running == 0)
        uv_timer_start(&scan->finishing, on_finished, 0, 0);
}

static void on_message(void *data, json_t *message) {
    Visit *visit = data;

    if (json_object_get(message, "progress"))
        return;
    if (worker_message_error(message) < 0)
        driver_set_error(visit->driver, failure());
    visit->devices = json_incref(json_object_get(json_object_get(message, "done"), "devices"));
    worker_dismiss(visit->worker);
}

static void on_ended(void *data, const char *cause) {
    Visit *visit = data;

    if (!visit->devices) {
        failure_set("it %s while listing devices; install it again or remove it", cause);
        driver_set_error(visit->driver, failure());
    }
    visit->worker = NULL;
    visit->scan->running--;
    scan_check_finished(visit->scan);
}

static int visit_start(Visit *visit, uv_loop_t *loop, uint64_t deadline_ms) {
    const char *library = visit->driver->library;

    if (strchr(library, '/') && access(library, R_OK) < 0)
        return fail(ENOENT, "its library %s (%m); install it again or remove what names it",
                    errno == ENOENT ? "is missing" : "cannot be read");
    TRY(worker_start(loop, library, (WorkerOwner){on_message, on_ended, visit}, &visit->worker));
    worker_send(visit->worker, json_pack("{s:s}", "do", "list"), deadline_ms);
    visit->scan->running++;
    return 0;
}

int scan_start(uv_loop_t *loop, uint64_t deadline_ms, ScanDone *done, void *data, Scan **ret) {
    DriverList drivers;

    TRY(drivers_discover(&drivers));
    Scan *scan = calloc(1, sizeof *scan + drivers.count * sizeof(Visit));
    if (!scan) {
        drivers_clear(&drivers);
        return fail_memory();
    }
    scan->survey.drivers = drivers;
    scan->done = done;
    scan->data = data;
    uv_timer_init(loop, &scan->finishing);
    scan->finishing.data = scan;

    for (size_t i = 0; i < drivers.count; i++) {
        Visit *visit = &scan->visits[i];

        *visit = (Visit){.scan = scan, .driver = &drivers.items[i]};
        if (!visit->driver->error && visit_start(visit, loop, deadline_ms) < 0)
            driver_set_error(visit->driver, failure());
    }
    scan_check_finished(scan);
    *ret = scan;
    return 0;
}

void scan_abort(Scan *scan) {
    for (size_t i = 0; i < scan->survey.drivers.count; i++)
        if (scan->visits[i].worker)
            worker_kill(scan->visits[i].worker);
}
