#include "client/tunectl/connect/inventory.h"

#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"

static void append_unless_present(json_t *array, json_t *item, const char *key) {
    EACH (other, array)
        if (same_at(other, item, key))
            return;
    json_array_append(array, item);
}

int inventory_devices(const Arguments *arguments, const Daemons *daemons, const char *method,
                      json_t **ret) {
    json_auto_t *devices = json_array(), *drivers = json_array();
    const char *wanted = arguments->option[OPTION_DEVICE];

    for (unsigned i = 0; i < daemons->count; i++) {
        json_auto_t *reply = NULL;

        TRY(daemon_call(daemons->each[i], method, NULL, &reply));
        EACH (device, child_at(reply, "devices"))
            if (request_wants_device(arguments, text_at(device, "id"), text_at(device, "name")))
                append_unless_present(devices, device, "id");
        EACH (driver, child_at(reply, "drivers"))
            append_unless_present(drivers, driver, "library");
    }
    if (wanted && json_array_size(devices) == 0)
        return fail(ENODEV, "no device matches \"%s\"; `tunectl devices` lists them", wanted);
    *ret = json_pack("{s:O, s:O}", "devices", devices, "drivers", drivers);
    return 0;
}

char *inventory_name_of_kind(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    const char *wanted = arguments->option[OPTION_DEVICE], *name = NULL;
    json_auto_t *inventory = NULL;
    Arguments unnarrowed = *arguments;

    unnarrowed.option[OPTION_DEVICE] = NULL;
    if (!wanted || (strcasecmp(wanted, "gpu") != 0 && strcasecmp(wanted, "cpu") != 0) ||
        daemons_reach(arguments,
                      arguments->command || arguments->option[OPTION_RECORDING] ? REACH_OWN
                                                                                : REACH_BOTH,
                      &daemons) < 0 ||
        inventory_devices(&unnarrowed, &daemons, "ListDevices", &inventory) < 0)
        return NULL;
    EACH (device, child_at(inventory, "devices")) {
        if (strcasestr(text_at(device, "name"), wanted))
            return NULL;
        if (!name && strcasecmp(text_at(device, "kind"), wanted) == 0)
            name = text_at(device, "name");
    }
    return name ? allocated(strdup(name)) : NULL;
}

unsigned inventory_model_count(const json_t *devices, size_t index) {
    unsigned count = 0;

    EACH (device, devices)
        if (same_at(device, json_array_get(devices, index), "model")) {
            if (device_index < index)
                return 0;
            count++;
        }
    return count;
}

bool inventory_has(const json_t *inventory, const char *key, const json_t *item,
                   const char *item_key) {
    EACH (device, child_at(inventory, "devices"))
        if (json_equal(child_at(device, key), child_at(item, item_key)))
            return true;
    return false;
}

static int probes_compare(const void *a, const void *b) {
    double first = number_at(*(json_t *const *)a, "probedAtUnixSeconds");
    double second = number_at(*(json_t *const *)b, "probedAtUnixSeconds");

    return (first < second) - (first > second);
}

int inventory_add_probes(const Daemons *daemons, json_t *inventory) {
    json_auto_t *all = json_array();
    json_t *probes = json_array();

    json_object_set_new(inventory, "probes", probes);
    for (unsigned i = 0; i < daemons->count; i++)
        TRY(daemon_list(daemons->each[i], "ListProbes", NULL, "probes", all));
    array_sort(all, probes_compare);
    EACH (probe, all)
        if (inventory_has(inventory, "model", probe, "model"))
            append_unless_present(probes, probe, "model");
    return 0;
}

json_t *inventory_of_model(const json_t *items, const json_t *device) {
    json_t *own = json_array();

    EACH (item, items)
        if (same_at(item, device, "model"))
            json_array_append(own, item);
    return own;
}
