#include "client/tunectl/connect/daemons.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/changes.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

static double outcomes_count(const json_t *changes, const char *outcome) {
    double count = 0;

    EACH (change, changes)
        count += text_is(change, "outcome", outcome);
    return count;
}

static void unmeasured_print(const json_t *changes) {
    CLEANUP(table_free) Table *table = table_new("PROBLEM|DEVICE|OUTCOME|WHY");

    EACH (change, changes) {
        if (text_is(change, "outcome", "tuned"))
            continue;
        table_add(table, PLAIN, describe_problem(child_at(change, "problem")).text);
        table_add(table, PLAIN, text_at(change, "deviceName"));
        table_add(table, text_is(change, "outcome", "planned") ? PLAIN : WARN,
                  text_at(change, "outcome"));
        table_add(table, PLAIN,
                  text_is(change, "outcome", "deferred") ? "" : text_at(change, "message"));
    }
    table_print(table);
}

static void retune_print(const json_t *changes, double threshold_percent) {
    static const char *const wordings[][2] = {
        {"tuned", "measured"},
        {"planned", "would be measured"},
        {"deferred", "did not fit in the budget"},
        {"busy", "put off because the device is busy"},
        {"failed", "failed"},
    };
    double tuned = outcomes_count(changes, "tuned");
    Phrase summary = {""};

    for (size_t i = 0; i < COUNT_OF(wordings); i++) {
        double count = outcomes_count(changes, wordings[i][0]);

        if (count > 0)
            phrase_add(&summary, "; ", "%s %s", phrase_count(count, "problem").text,
                       wordings[i][1]);
    }
    unmeasured_print(changes);
    if (tuned < (double)json_array_size(changes))
        putchar('\n');
    print_line(PLAIN, "%s.", *summary.text ? summary.text : "Nothing to measure");
    if (tuned > 0) {
        putchar('\n');
        changes_print(changes, threshold_percent);
    }
}

int verb_retune(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL, *changes = NULL;
    double threshold = DEFAULT_THRESHOLD_PERCENT;

    TRY(option_percent(arguments, OPTION_THRESHOLD, &threshold));
    TRY(request_new(arguments, &request));
    json_object_set_new(request, "staleOnly", json_boolean(arguments->option[OPTION_STALE]));
    json_object_set_new(request, "catalogue", json_boolean(arguments->option[OPTION_CATALOGUE]));
    json_object_set_new(request, "dryRun", json_boolean(arguments->option[OPTION_DRY_RUN]));
    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));

    /* What was finished before an interruption is still worth listing. */
    int result = daemon_follow(daemons.each[0], "Retune", request, "change", &changes);
    if (json_array_size(changes) == 0)
        TRY(result);
    EACH (change, changes)
        change_compare(change);
    json_auto_t *outcome = json_pack("{s:O}", "changes", changes);
    if (arguments->option[OPTION_JSON])
        print_json(outcome);
    else
        retune_print(changes, threshold);
    TRY(result);
    if (outcomes_count(changes, "failed") > 0)
        return fail(EIO, "not every problem could be measured; earlier results are kept");
    if (outcomes_count(changes, "busy") > 0)
        return fail(EBUSY,
                    "the device is busy; earlier results are kept, so try again when it is idle");
    return 0;
}
