/* The daemon's queue: status and cancel. */
#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

static int status_fetch(const Arguments *arguments, const Daemons *daemons, json_t **ret) {
    json_auto_t *inventory = NULL, *jobs = json_array();

    TRY(daemon_call(daemons->each[0], "GetStatus", NULL, ret));
    if (!arguments->option[OPTION_DEVICE])
        return 0;
    TRY(inventory_devices(arguments, daemons, "ListDevices", &inventory));
    EACH (job, child_at(*ret, "jobs"))
        if (inventory_has(inventory, "name", job, "deviceName"))
            json_array_append(jobs, job);
    json_object_set(*ret, "jobs", jobs);
    return 0;
}

static void status_print(const json_t *status) {
    CLEANUP(table_free) Table *facts = table_new("|");
    CLEANUP(table_free) Table *jobs = table_new(">JOB|STATE|>DONE|PROBLEM|DEVICE|ORIGIN");

    print_line(BOLD, "layouttuned %s", text_at(status, "version"));
    table_add_fact(facts, "Policy", PLAIN, text_at(status, "policy"));
    table_add_fact(facts, "Database", PLAIN, text_at(status, "database"));
    if (child_at(status, "storeError"))
        table_add_fact(facts, "Fault", BAD, text_at(status, "storeError"));
    table_add_fact(facts, "Results", PLAIN, phrase("%.0f", number_at(status, "results")).text);
    table_add_fact(facts, "You may", PLAIN,
                   flag_at(status, "mayTune") ? "query and tune" : "only query");
    table_print(facts);
    putchar('\n');
    EACH (job, child_at(status, "jobs")) {
        bool running = text_is(job, "state", "running");

        table_add(jobs, BOLD, phrase("%.0f", number_at(job, "id")).text);
        table_add(jobs, running ? GOOD : PLAIN, text_at(job, "state"));
        table_add(jobs, PLAIN,
                  running ? phrase("%.0f%%", number_at(job, "permille") / 10).text : "");
        table_add(jobs, PLAIN, text_at(job, "problem"));
        table_add(jobs, PLAIN, text_at(job, "deviceName"));
        table_add(jobs, PLAIN, text_at(job, "origin"));
    }
    table_print(jobs);
    if (json_array_size(child_at(status, "jobs")) == 0)
        print_line(PLAIN, "  The queue is empty.");
}

int verb_status(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *status = NULL;

    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));
    TRY(status_fetch(arguments, &daemons, &status));
    return verb_output(arguments, status, status_print);
}

static int cancel_listed(const Arguments *arguments, const Daemons *daemons, json_t **ret) {
    json_auto_t *status = NULL;
    double cancelled = 0;

    TRY(status_fetch(arguments, daemons, &status));
    const json_t *jobs = child_at(status, "jobs");

    /* From the back, so that none starts only to be cancelled. */
    for (size_t i = json_array_size(jobs); i-- > 0;) {
        json_auto_t *request = json_pack("{s:O}", "id", child_at(json_array_get(jobs, i), "id"));
        json_auto_t *reply = NULL;
        int result = daemon_call(daemons->each[0], "Cancel", request, &reply);

        if (result != -ENOENT)
            TRY(result);
        cancelled += number_at(reply, "cancelled");
    }
    *ret = json_pack("{s:i}", "cancelled", (int)cancelled);
    return 0;
}

static void cancel_print(const json_t *reply) {
    print_line(PLAIN, "Cancelled %s.", phrase_count(number_at(reply, "cancelled"), "job").text);
}

int verb_cancel(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = json_object(), *reply = NULL;
    bool many = arguments->option[OPTION_ALL] || arguments->option[OPTION_DEVICE];
    uint64_t id;

    if (many == (arguments->n_operands > 0))
        return fail(
            EINVAL,
            "cancel takes either a job's number from `tunectl status`, or --all or --device");
    if (!many) {
        TRY(number_parse(arguments->operands[0], 1, INT64_MAX, &id));
        json_object_set_new(request, "id", json_integer((json_int_t)id));
    }
    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));
    if (arguments->option[OPTION_DEVICE])
        TRY(cancel_listed(arguments, &daemons, &reply));
    else
        TRY(daemon_call(daemons.each[0], "Cancel", request, &reply));
    return verb_output(arguments, reply, cancel_print);
}
