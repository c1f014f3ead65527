#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

static void result_add(Table *table, const json_t *result) {
    const json_t *timing = child_at(result, "timing"), *recipe = child_at(result, "recipe");
    const json_t *kernels = child_at(recipe, "kernels");
    Phrase age = phrase_age(number_at(result, "tunedAtUnixSeconds"));
    Phrase width = phrase("%.0f", number_at(child_at(result, "layout"), "vectorWidth"));

    table_add(table, PLAIN, describe_problem(child_at(result, "problem")).text);
    table_add(table, PLAIN, describe_axis(recipe, AXIS_STORAGE).text);
    table_add(table, PLAIN, describe_order(result).text);
    table_add(table, PLAIN, describe_pitch(result).text);
    table_add(table, PLAIN, json_array_size(kernels) ? width.text : "-");
    table_add(table, BOLD, phrase_figure(timing_gb_per_second(timing, "timeNs")).text);
    table_add(table, PLAIN, describe_ceiling_share(timing).text);
    table_add(table, flag_at(timing, "tie") ? DIM : GOOD, describe_gain(timing).text);
    table_add(table, flag_at(result, "stale") ? WARN : PLAIN,
              flag_at(result, "stale") ? "stale" : age.text);
}

static void model_print(const json_t *device, unsigned copies, const json_t *results,
                        bool filtered) {
    CLEANUP(table_free)
    Table *table = table_new("PROBLEM|STORAGE|ORDER|PITCH|>VEC|>GB/s|>CEIL|GAIN|>AGE");
    unsigned count = 0, stale = 0;

    print_line(BOLD, "%s%s, driver %s", copies > 1 ? phrase("%u x ", copies).text : "",
               text_at(device, "name"), text_at(device, "driverVersion"));
    EACH (result, results)
        if (same_at(result, device, "model")) {
            result_add(table, result);
            count++;
            stale += flag_at(result, "stale");
        }
    table_print(table);
    if (count == 0 && filtered)
        print_line(DIM, "  No result matches.");
    else if (count == 0)
        print_line(DIM, "  Nothing is measured yet. Try `tunectl tune --shape 1920x1080`.");
    if (stale)
        print_line(WARN, "  %s from an earlier driver or source: run `tunectl retune --stale`.",
                   phrase_count(stale, "result").text);
}

int verb_show(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *filters = NULL, *inventory = NULL;

    TRY(request_new_listing(arguments, &filters));
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    TRY(inventory_devices(arguments, &daemons, "ListDevices", &inventory));
    TRY(inventory_add_results(&daemons, filters, inventory));
    if (arguments->option[OPTION_JSON]) {
        print_json(inventory);
        return 0;
    }

    const json_t *devices = child_at(inventory, "devices");
    if (json_array_size(devices) == 0)
        print_line(WARN, NO_DEVICE_ADVICE);
    EACH (device, devices) {
        unsigned copies = inventory_model_count(devices, device_index);

        if (copies && device_index)
            putchar('\n');
        if (copies)
            model_print(device, copies, child_at(inventory, "results"),
                        arguments->option[OPTION_PATTERN] || arguments->option[OPTION_STALE]);
    }
    return 0;
}
