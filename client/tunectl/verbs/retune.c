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
#include "schema/base/text.h"

/* A store can hold 100,000 problems, so only those that were measured stay as JSON values. */
typedef struct {
    json_t *counts, *tuned;
    size_t total;
    Table *unmeasured;
    bool as_json;
    Text json; /* the changes, with commas between them */
} Tally;

static void tally_at_exit(Tally *tally) {
    json_decref(tally->counts);
    json_decref(tally->tuned);
    table_free(tally->unmeasured);
    free(tally->json.bytes);
}

static void unmeasured_add(Table *table, const json_t *change) {
    table_add(table, PLAIN, describe_problem(child_at(change, "problem")).text);
    table_add(table, PLAIN, text_at(change, "deviceName"));
    table_add(table, text_is(change, "outcome", "planned") ? PLAIN : WARN,
              text_at(change, "outcome"));
    table_add(table, PLAIN,
              text_is(change, "outcome", "deferred") ? "" : text_at(change, "message"));
}

static void tally_add(json_t *change, void *context) {
    Tally *tally = context;

    change_compare(change);
    count_add(tally->counts, text_at(change, "outcome"));
    if (tally->as_json) {
        CLEANUP(free) char *text = allocated(json_dumps(change, JSON_OUTPUT));

        text_printf(&tally->json, "%s%s", tally->total ? "," : "", text);
    } else if (text_is(change, "outcome", "tuned")) {
        json_array_append(tally->tuned, change);
    } else {
        unmeasured_add(tally->unmeasured, change);
    }
    tally->total++;
}

static void tally_print(const Tally *tally, double threshold_percent) {
    static const char *const wordings[][2] = {
        {"tuned", "measured"},
        {"planned", "would be measured"},
        {"deferred", "did not fit in the budget"},
        {"busy", "put off because the device is busy"},
        {"failed", "failed"},
    };
    size_t tuned = json_array_size(tally->tuned);
    Phrase summary = {""};

    for (size_t i = 0; i < COUNT_OF(wordings); i++) {
        double count = number_at(tally->counts, wordings[i][0]);

        if (count > 0)
            phrase_add(&summary, "; ", "%s %s", phrase_count(count, "problem").text,
                       wordings[i][1]);
    }
    table_print(tally->unmeasured);
    if (tuned < tally->total)
        putchar('\n');
    print_line(PLAIN, "%s.", *summary.text ? summary.text : "Nothing to measure");
    if (tuned > 0) {
        putchar('\n');
        changes_print(tally->tuned, threshold_percent);
    }
}

static int problems_retune(const Arguments *arguments, const Daemons *daemons, Tally *tally) {
    json_auto_t *request = NULL;

    TRY(request_new(arguments, &request));
    json_object_set_new(request, "pattern", json_string(arguments->operands[0]));
    json_object_set_new(request, "staleOnly", json_boolean(arguments->option[OPTION_STALE]));
    json_object_set_new(request, "catalogue", json_boolean(arguments->option[OPTION_CATALOGUE]));
    json_object_set_new(request, "dryRun", json_boolean(arguments->option[OPTION_DRY_RUN]));

    return daemon_follow_each(daemons->each[0], "Retune", request, "change", tally_add, tally);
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

static int named_retune(const Arguments *arguments, uint64_t start_ns, Tally *tally,
                        json_t *outcome) {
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
    return problems_retune(arguments, &daemons, tally);
}

static int all_retune(const Arguments *arguments, uint64_t start_ns, Tally *tally,
                      json_t *outcome) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *inventory = NULL, *kernels = NULL;

    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));
    TRY(problems_retune(arguments, &daemons, tally));
    TRY(inventory_devices(arguments, &daemons, "ListDevices", &inventory));
    TRY(kernels_list(arguments, inventory, false, &kernels));
    return kernels_renew(arguments, kernels, start_ns, outcome);
}

static bool outcome_has(const Tally *tally, const json_t *outcome, const char *what) {
    EACH (kernel, child_at(outcome, "unrenewed"))
        if (text_is(kernel, "outcome", what))
            return true;
    return child_at(tally->counts, what);
}

int verb_retune(const Arguments *arguments) {
    CLEANUP(tally)
    Tally tally = {json_object(), json_array(),
                   .unmeasured = table_new("PROBLEM|DEVICE|OUTCOME|WHY"),
                   .as_json = arguments->option[OPTION_JSON]};
    json_auto_t *outcome = json_pack("{s:[], s:[]}", "kernels", "unrenewed");
    json_auto_t *request = NULL;
    double threshold = DEFAULT_THRESHOLD_PERCENT;

    TRY(option_percent(arguments, OPTION_THRESHOLD, &threshold));
    TRY(request_new(arguments, &request));

    /* What was finished before an interruption is still worth listing. */
    int result =
        (arguments->n_operands ? named_retune : all_retune)(arguments, now_ns(), &tally, outcome);
    size_t problems = tally.total;
    size_t kernels = json_array_size(child_at(outcome, "kernels")) +
                     json_array_size(child_at(outcome, "unrenewed"));
    if (problems + kernels == 0)
        TRY(result);
    if (tally.json.failed)
        return fail_memory();
    if (tally.as_json) {
        print_json_start(outcome);
        printf(",\"changes\":[%s]}\n", problems ? tally.json.bytes : "");
    } else {
        if (problems || !kernels)
            tally_print(&tally, threshold);
        if (problems && kernels)
            putchar('\n');
        renewal_print(outcome);
    }
    TRY(result);
    if (outcome_has(&tally, outcome, "failed"))
        return fail(EIO, "not everything could be measured; earlier results are kept");
    if (outcome_has(&tally, outcome, "busy"))
        return fail(EBUSY, "the device is busy; earlier results are kept, so try again when it is "
                           "idle, or add --accept-noisy");
    if (arguments->n_operands && outcome_has(&tally, outcome, "unrecorded"))
        return fail(ENOENT,
                    "%s has no kept recording; `tunectl run --tune -- COMMAND` tunes it "
                    "again, and --record FOLDER keeps one",
                    arguments->operands[0]);
    return 0;
}
