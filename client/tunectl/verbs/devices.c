#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

static void devices_print(const json_t *inventory) {
    CLEANUP(table_free) Table *table = table_new("ID|KIND|NAME|LOCATION|DRIVER|>UNITS|>MEMORY");

    EACH (device, child_at(inventory, "devices")) {
        double memory = number_at(child_at(device, "limits"), "memoryBytes");

        table_add(table, PLAIN, text_at(device, "id"));
        table_add(table, PLAIN, text_at(device, "kind"));
        table_add(table, child_at(device, "unusable") ? DIM : BOLD, text_at(device, "name"));
        table_add(table, PLAIN, text_at(device, "location"));
        table_add(table, PLAIN, text_at(device, "driverVersion"));
        table_add(table, PLAIN, phrase("%.0f", number_at(device, "computeUnits")).text);
        table_add(table, PLAIN, phrase_bytes(memory).text);
    }
    table_print(table);
    EACH (device, child_at(inventory, "devices"))
        if (child_at(device, "unusable"))
            print_line(WARN, "%s cannot be used: %s", text_at(device, "id"),
                       text_at(device, "unusable"));
        else if (flag_at(device, "display"))
            print_line(DIM, "%s drives a display or has a watchdog, so it is not tuned unasked.",
                       text_at(device, "id"));
    if (json_array_size(child_at(inventory, "devices")) == 0)
        print_line(WARN, NO_DEVICE_ADVICE);
    EACH (driver, child_at(inventory, "drivers"))
        if (child_at(driver, "error"))
            print_line(WARN, "No device from %s: %s", text_at(driver, "library"),
                       text_at(driver, "error"));
}

static int devices_list(const Arguments *arguments, Reach reach, const char *method) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *inventory = NULL;

    TRY(daemons_reach(arguments, reach, &daemons));
    TRY(inventory_devices(arguments, &daemons, method, &inventory));
    return verb_output(arguments, inventory, devices_print);
}

int verb_devices(const Arguments *arguments) {
    return devices_list(arguments, REACH_BOTH, "ListDevices");
}

int verb_rescan(const Arguments *arguments) {
    return devices_list(arguments, REACH_SYSTEM, "Rescan");
}
