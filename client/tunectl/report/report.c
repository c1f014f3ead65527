#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/changes.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/report/page.h"
#include "client/tunectl/verbs/query.h"
#include "client/tunectl/verbs/verbs.h"

static json_t *device_reference_new(const json_t *report, const json_t *result) {
    EACH (device, child_at(report, "devices"))
        if (same_at(device, result, "model"))
            return json_pack("{s:O}", "id", child_at(device, "id"));
    return NULL;
}

/* Listings leave the candidates out. */
static int candidates_add(const Daemons *daemons, const json_t *report, json_t *result) {
    json_auto_t *request = json_pack("{s:O, s:o*}", "problem", child_at(result, "problem"),
                                     "device", device_reference_new(report, result));
    json_auto_t *reply = NULL;
    int fetched = answer_fetch(daemons, "GetResult", request, &reply);

    /* It may have been removed since it was listed. */
    if (fetched < 0)
        return fetched == -ENOENT ? 0 : fetched;

    json_t *candidates = child_at(child_at(reply, "result"), "candidates");
    EACH (candidate, candidates)
        json_object_del(candidate, "samplesNs");
    json_object_set(result, "candidates", candidates);
    return 0;
}

static int history_fetch(const Daemons *daemons, json_t *filters, json_t *groups) {
    json_auto_t *history = json_array();

    json_object_del(filters, "stale");
    json_object_set_new(filters, "history", json_true());
    for (unsigned i = 0; i < daemons->count; i++)
        TRY(daemon_list(daemons->each[i], "ListResults", filters, "results", history));
    EACH (result, history) {
        CLEANUP(free) char *key = result_key(result);

        group_append(groups, key, result);
    }
    return 0;
}

/* Sets each winner against the latest result that another driver gave for the same source. */
static json_t *changes_new(const json_t *results, const json_t *groups) {
    json_t *changes = json_array();

    EACH (result, results) {
        CLEANUP(free) char *key = result_key(result);
        json_t *before = NULL;

        EACH (other, json_object_get(groups, key))
            if (!same_at(other, result, "driver") && same_at(other, result, "problem") &&
                number_at(other, "tunedAtUnixSeconds") >= number_at(before, "tunedAtUnixSeconds"))
                before = other;
        if (before) {
            json_auto_t *after = json_copy(result);

            json_object_del(after, "candidates");
            json_array_append_new(changes, change_new(before, after));
        }
    }
    return changes;
}

int verb_report(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *filters = NULL, *report = NULL, *history = json_object();

    TRY(request_new_listing(arguments, &filters));
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    TRY(inventory_devices(arguments, &daemons, "ListDevices", &report));
    TRY(inventory_add_results(&daemons, filters, report));
    TRY(inventory_add_probes(&daemons, report));
    EACH (result, child_at(report, "results"))
        TRY(candidates_add(&daemons, report, result));
    TRY(history_fetch(&daemons, filters, history));
    json_object_set_new(report, "changes", changes_new(child_at(report, "results"), history));
    return verb_output(arguments, report, page_write);
}
