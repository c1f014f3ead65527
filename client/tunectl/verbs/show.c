#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/connect/results.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/notes.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

#define COLUMNS "PROBLEM|STORAGE|ORDER|PITCH|>VEC|>GB/s|>CEIL|GAIN|>AGE"
enum { COLUMN_RATE = 5, COLUMN_GAIN = 7, COLUMN_AGE, COLUMN_COUNT };

/* The row's cells and then the note, with a tab after each cell. */
static char *row_text(const json_t *result) {
    const json_t *timing = child_at(result, "timing"), *recipe = child_at(result, "recipe");
    char *text;

    if (asprintf(&text, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s%s\t%s\t%s",
                 describe_problem(child_at(result, "problem")).text,
                 describe_aspect(recipe, ASPECT_STORAGE).text, describe_order(result).text,
                 describe_pitch(result).text, describe_width(result).text,
                 phrase_figure(timing_gb_per_second(timing, "timeNs")).text,
                 describe_ceiling_share(timing).text, describe_gain(timing).text,
                 flag_at(result, "noisy") ? " noisy" : "", describe_age(result).text,
                 text_at(result, "note")) < 0)
        text = NULL;
    return allocated(text);
}

static Style cell_style(const ListedResult *item, unsigned column, const char *text) {
    if (column == COLUMN_GAIN)
        return strstr(text, "loss") ? WARN : item->tie ? DIM : GOOD;
    return column == COLUMN_RATE ? BOLD : column == COLUMN_AGE && item->stale ? WARN : PLAIN;
}

/* Returns how many there are. */
static int results_print(const json_t *device, const ResultList *list) {
    CLEANUP(table_free) Table *table = table_new(COLUMNS);
    CLEANUP(notes) Notes notes = {0};
    unsigned count = 0, stale = 0;

    for (size_t i = 0; i < list->count; i++) {
        const ListedResult *item = &list->items[i];
        CLEANUP(free) char *text = NULL;

        if (!listed_result_is_for(item, device))
            continue;
        TRY(result_list_text(list, item, &text));
        char *rest = text;
        for (unsigned column = 0; column < COLUMN_COUNT; column++) {
            const char *cell = strsep(&rest, "\t");

            table_add(table, cell_style(item, column, cell), cell);
        }
        notes_add(&notes, text, rest);
        count++;
        stale += item->stale;
    }
    table_print(table);
    notes_print(&notes);
    if (stale)
        print_line(WARN, "  %s from an earlier driver or source: run `tunectl retune --stale`.",
                   phrase_count(stale, "result").text);
    return (int)count;
}

static int model_print(const json_t *device, unsigned copies, const ResultList *list,
                       const json_t *all_kernels, bool filtered) {
    json_auto_t *kernels = inventory_of_model(all_kernels, device);

    print_line(BOLD, "%s%s, driver %s", copies > 1 ? phrase("%u x ", copies).text : "",
               text_at(device, "name"), text_at(device, "driverVersion"));
    int count = results_print(device, list);
    TRY(count);
    if (count > 0 && json_array_size(kernels))
        putchar('\n');
    kernels_print(kernels, true);
    if (count == 0 && json_array_size(kernels) == 0)
        print_line(DIM, filtered ? "  No result matches."
                                 : "  Nothing is measured yet. Try `tunectl run --tune -- COMMAND` "
                                   "or `tunectl tune --shape 1920x1080`.");
    return 0;
}

static int show_json(const json_t *inventory, const ResultList *list) {
    print_json_start(inventory);
    fputs(",\"results\":[", stdout);
    for (size_t i = 0; i < list->count; i++) {
        CLEANUP(free) char *text = NULL;

        TRY(result_list_text(list, &list->items[i], &text));
        printf("%s%s", i ? "," : "", text);
    }
    puts("]}");
    return 0;
}

int verb_show(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    CLEANUP(result_list) ResultList list = {0};
    json_auto_t *filters = NULL, *inventory = NULL, *kernels = NULL;
    bool as_json = arguments->option[OPTION_JSON];

    TRY(request_new_listing(arguments, &filters));
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    TRY(inventory_devices(arguments, &daemons, "ListDevices", &inventory));
    TRY(result_list_fetch(&daemons, filters, inventory, as_json ? result_to_json_text : row_text,
                          &list));
    TRY(kernels_list(arguments, inventory, as_json, &kernels));
    json_object_set(inventory, "kernels", kernels);
    if (as_json)
        return show_json(inventory, &list);

    const json_t *devices = child_at(inventory, "devices");
    if (json_array_size(devices) == 0)
        print_line(WARN, NO_DEVICE_ADVICE);
    EACH (device, devices) {
        unsigned copies = inventory_model_count(devices, device_index);

        if (copies && device_index)
            putchar('\n');
        if (copies)
            TRY(model_print(device, copies, &list, kernels,
                            arguments->option[OPTION_PATTERN] || arguments->option[OPTION_STALE]));
    }
    return 0;
}
