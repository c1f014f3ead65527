#include "client/tunectl/connect/answers.h"
#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/changes.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/renew.h"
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

static int problems_retune(const Arguments *arguments, const Daemons *daemons, json_t *outcome) {
    json_auto_t *request = NULL, *changes = NULL;

    TRY(request_new(arguments, &request));
    json_object_set_new(request, "pattern", json_string(arguments->operands[0]));
    json_object_set_new(request, "staleOnly", json_boolean(arguments->option[OPTION_STALE]));
    json_object_set_new(request, "catalogue", json_boolean(arguments->option[OPTION_CATALOGUE]));
    json_object_set_new(request, "dryRun", json_boolean(arguments->option[OPTION_DRY_RUN]));

    int result = daemon_follow(daemons->each[0], "Retune", request, "change", &changes);
    EACH (change, changes)
        change_compare(change);
    json_object_set(outcome, "changes", changes);
    return result;
}

/* So that a new driver has made the kernels' results stale. */
static int kernels_rescan(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *reply = NULL;

    TRY(daemons_reach(arguments, REACH_KERNELS, &daemons));
    if (daemons.count)
        daemon_call(daemons.each[0], "Rescan", NULL, &reply);
    return 0;
}

static int named_retune(const Arguments *arguments, uint64_t start_ns, json_t *outcome) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *kernels = NULL, *wanted = json_array(), *reply = NULL;

    TRY(kernels_rescan(arguments));
    TRY(kernels_find(arguments, arguments->operands[0], &kernels));
    EACH (kernel, kernels)
        if (flag_at(kernel, "stale") || !arguments->option[OPTION_STALE])
            json_array_append(wanted, kernel);
    if (json_array_size(kernels))
        return kernels_renew(arguments, wanted, start_ns, outcome);
    TRY(answer_fetch_result(arguments, REACH_SYSTEM, &reply));
    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));
    return problems_retune(arguments, &daemons, outcome);
}

static int all_retune(const Arguments *arguments, uint64_t start_ns, json_t *outcome) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *inventory = NULL, *kernels = NULL;

    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));
    TRY(problems_retune(arguments, &daemons, outcome));
    TRY(inventory_devices(arguments, &daemons, "ListDevices", &inventory));
    TRY(kernels_list(arguments, inventory, false, &kernels));
    return kernels_renew(arguments, kernels, start_ns, outcome);
}

static bool outcome_has(const json_t *outcome, const char *what) {
    return outcomes_count(child_at(outcome, "changes"), what) > 0 ||
           outcomes_count(child_at(outcome, "unrenewed"), what) > 0;
}

int verb_retune(const Arguments *arguments) {
    json_auto_t *outcome = json_pack("{s:[], s:[], s:[]}", "changes", "kernels", "unrenewed");
    json_auto_t *request = NULL;
    double threshold = DEFAULT_THRESHOLD_PERCENT;

    TRY(option_percent(arguments, OPTION_THRESHOLD, &threshold));
    TRY(request_new(arguments, &request));

    /* What was finished before an interruption is still worth listing. */
    int result = (arguments->n_operands ? named_retune : all_retune)(arguments, now_ns(), outcome);
    size_t problems = json_array_size(child_at(outcome, "changes"));
    size_t kernels = json_array_size(child_at(outcome, "kernels")) +
                     json_array_size(child_at(outcome, "unrenewed"));
    if (problems + kernels == 0)
        TRY(result);
    if (arguments->option[OPTION_JSON]) {
        print_json(outcome);
    } else {
        if (problems || !kernels)
            retune_print(child_at(outcome, "changes"), threshold);
        if (problems && kernels)
            putchar('\n');
        renewal_print(outcome);
    }
    TRY(result);
    if (outcome_has(outcome, "failed"))
        return fail(EIO, "not everything could be measured; earlier results are kept");
    if (outcome_has(outcome, "busy"))
        return fail(EBUSY, "the device is busy; earlier results are kept, so try again when it is "
                           "idle, or add --accept-noisy");
    if (arguments->n_operands && outcome_has(outcome, "unrecorded"))
        return fail(ENOENT,
                    "%s has no kept recording; `tunectl run --tune -- COMMAND` tunes it "
                    "again, and --record FOLDER keeps one",
                    arguments->operands[0]);
    return 0;
}
