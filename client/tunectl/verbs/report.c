#include "client/tunectl/connect/answers.h"
#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/connect/results.h"
#include "client/tunectl/print/changes.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/report/page.h"
#include "client/tunectl/verbs/verbs.h"

#include <math.h>

typedef struct {
    Daemons daemons;
    json_t *inventory;
    ResultList winners, history;
} Report;

static void report_at_exit(Report *report) {
    daemons_at_exit(&report->daemons);
    json_decref(report->inventory);
    result_list_at_exit(&report->winners);
    result_list_at_exit(&report->history);
}

/* Listings leave the candidates out. */
static int winner_load(const Report *report, const ListedResult *item, json_t **ret) {
    TRY(result_list_json(&report->winners, item, ret));

    json_auto_t *reply = NULL;
    int fetched = answer_fetch_listed(&report->daemons, report->inventory, *ret, &reply);

    /* It may have been removed since it was listed. */
    if (fetched < 0)
        return fetched == -ENOENT ? 0 : fetched;

    json_t *candidates = child_at(child_at(reply, "result"), "candidates");
    EACH (candidate, candidates)
        json_object_del(candidate, "samplesNs");
    json_object_set(*ret, "candidates", candidates);
    return 0;
}

/* Sets a winner against the latest result that another driver gave for the same source, if any. */
static int change_load(const Report *report, const ListedResult *item, json_t **ret) {
    const ResultList *history = &report->history;
    json_auto_t *before = NULL, *after = NULL;

    for (size_t i = result_list_find(history, item->key);
         i < history->count && strcmp(history->items[i].key, item->key) == 0; i++) {
        json_auto_t *other = NULL;

        if (!after)
            TRY(result_list_json(&report->winners, item, &after));
        TRY(result_list_json(history, &history->items[i], &other));
        if (!same_at(other, after, "driver") && same_at(other, after, "problem") &&
            history->items[i].unix_seconds >= number_at(before, "tunedAtUnixSeconds")) {
            json_decref(before);
            before = TAKE(other);
        }
    }
    *ret = before ? change_new(before, after) : NULL;
    return 0;
}

typedef int Loader(const Report *report, const ListedResult *item, json_t **ret);

static int array_print(const Report *report, const char *key, Loader *load) {
    size_t count = 0;

    printf(",\"%s\":[", key);
    for (size_t i = 0; i < report->winners.count; i++) {
        json_auto_t *json = NULL;

        TRY(load(report, &report->winners.items[i], &json));
        if (json && count++)
            putchar(',');
        if (json)
            json_dumpf(json, stdout, JSON_OUTPUT);
    }
    putchar(']');
    return 0;
}

static int report_print_json(const Report *report) {
    print_json_start(report->inventory);
    TRY(array_print(report, "results", winner_load));
    TRY(array_print(report, "changes", change_load));
    puts("}");
    return 0;
}

static int latest_first(const void *a, const void *b) {
    const ListedResult *first = *(const ListedResult *const *)a,
                       *second = *(const ListedResult *const *)b;

    if (first->unix_seconds != second->unix_seconds)
        return first->unix_seconds > second->unix_seconds ? -1 : 1;
    return (first > second) - (first < second);
}

static int reading_order(const void *a, const void *b) {
    const ListedResult *first = *(const ListedResult *const *)a,
                       *second = *(const ListedResult *const *)b;

    return (first > second) - (first < second);
}

/* The figures cover all the model's results, and the lists only the latest. */
static int section_fill(const Report *report, json_t *device) {
    const ResultList *winners = &report->winners;
    CLEANUP(free) const ListedResult **own = allocated(calloc(winners->count + 1, sizeof(void *)));
    json_auto_t *results = json_array(), *changes = json_array();
    double logs = 0, best = 0;
    size_t count = 0, ties = 0;

    for (const ListedResult *item = winners->items; item < winners->items + winners->count; item++)
        if (listed_result_is_for(item, device)) {
            own[count++] = item;
            logs += log(item->gain);
            best = fmax(best, item->gain);
            ties += item->tie;
        }

    size_t shown = MIN(count, PAGE_MAX_RESULTS);
    qsort(own, count, sizeof(void *), latest_first);
    qsort(own, shown, sizeof(void *), reading_order);
    for (size_t i = 0; i < shown; i++) {
        json_auto_t *result = NULL, *change = NULL;

        TRY(winner_load(report, own[i], &result));
        TRY(change_load(report, own[i], &change));
        chart_keep_drawn_candidates(result);
        json_array_append(results, result);
        json_array_append(changes, change);
    }
    json_object_update_new(
        device, json_pack("{s:O, s:O, s:I, s:I, s:o*, s:o*}", "results", results, "changes",
                          changes, "count", (json_int_t)count, "ties", (json_int_t)ties, "meanGain",
                          json_real(exp(logs / (double)count)), "bestGain", json_real(best)));
    return 0;
}

int verb_report(const Arguments *arguments) {
    CLEANUP(report) Report report = {0};
    json_auto_t *filters = NULL, *kernels = NULL;

    TRY(request_new_listing(arguments, &filters));
    TRY(daemons_reach(arguments, REACH_BOTH, &report.daemons));
    TRY(inventory_devices(arguments, &report.daemons, "ListDevices", &report.inventory));
    TRY(inventory_add_probes(&report.daemons, report.inventory));
    TRY(kernels_list(arguments, report.inventory, arguments->option[OPTION_JSON], &kernels));
    /* A report is made to be passed on, and where a recording lies is the user's own business. */
    EACH (kernel, kernels)
        json_object_del(kernel, "recording");
    json_object_set(report.inventory, "kernels", kernels);
    TRY(result_list_fetch(&report.daemons, filters, report.inventory, result_to_json_text,
                          &report.winners));

    /* On one daemon, what another driver measured is stale, and the rest need not come twice. */
    json_object_del(filters, "stale");
    if (report.daemons.count == 1 && !arguments->option[OPTION_STALE])
        json_object_set_new(filters, "stale", json_true());
    json_object_set_new(filters, "history", json_true());
    TRY(result_list_fetch(&report.daemons, filters, report.inventory, result_to_json_text,
                          &report.history));
    if (arguments->option[OPTION_JSON])
        return report_print_json(&report);

    const json_t *devices = child_at(report.inventory, "devices");
    page_start();
    EACH (device, devices) {
        unsigned copies = inventory_model_count(devices, device_index);
        json_auto_t *section = json_copy(device);

        if (!copies)
            continue;
        TRY(section_fill(&report, section));
        page_add_device(section, copies, report.inventory);
    }
    page_end(json_array_size(devices));
    return 0;
}
