#include "client/tunectl/connect/request.h"
#include "client/tunectl/connect/results.h"
#include "client/tunectl/print/changes.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"
#include "client/tunectl/verbs/records.h"
#include "client/tunectl/verbs/verbs.h"
#include "schema/protocol/export.h"

typedef struct {
    const Arguments *arguments;
    json_t *groups; /* by result_key(): the results of every driver and source */
} Side;

static int result_collect(RecordKind kind, json_t *body, void *context) {
    const Side *side = context;
    const char *pattern = side->arguments->option[OPTION_PATTERN];

    if (kind != RECORD_RESULT ||
        (pattern && !text_is(child_at(body, "problem"), "pattern", pattern)) ||
        !request_wants_device(side->arguments, text_at(body, "model"), text_at(body, "deviceName")))
        return 0;
    json_object_del(body, "candidates");
    json_object_del(body, "options");

    CLEANUP(free) char *key = result_key(body);
    group_append(side->groups, key, body);
    return 0;
}

static bool group_holds(const json_t *group, const json_t *result) {
    EACH (other, group)
        if (json_equal(other, result))
            return true;
    return false;
}

/* The latest result, only of the same source as `like` if that is given. Within one second, a
 * result that `older` does not hold is the later one. */
static json_t *group_latest(const json_t *group, const json_t *like, const json_t *older) {
    json_t *latest = NULL;

    EACH (result, group) {
        double lead =
            number_at(result, "tunedAtUnixSeconds") - number_at(latest, "tunedAtUnixSeconds");

        if ((!like ||
             same_at(child_at(result, "problem"), child_at(like, "problem"), "sourceHash")) &&
            (!latest || lead > 0 || (lead == 0 && !group_holds(older, result))))
            latest = result;
    }
    return latest;
}

/* Each source of a workload is set against its own earlier result, or else the name's latest. */
static void group_compare(const json_t *before, const json_t *after, json_t *changes) {
    EACH (result, after) {
        json_t *earlier = group_latest(before, result, NULL);

        if (result == group_latest(after, result, before))
            json_array_append_new(
                changes, change_new(earlier ? earlier : group_latest(before, NULL, NULL), result));
    }
}

static json_t *missing_new(json_t *groups, const json_t *others) {
    json_t *missing = json_array(), *group;
    const char *key;

    json_object_foreach (groups, key, group)
        if (!json_object_get(others, key))
            json_array_append(missing, group_latest(group, NULL, NULL));
    return missing;
}

static void missing_print(const json_t *missing, const char *path) {
    if (json_array_size(missing))
        print_line(PLAIN, "%s only in %s.",
                   phrase_count((double)json_array_size(missing), "problem").text, path);
}

int verb_diff(const Arguments *arguments) {
    json_auto_t *before = json_object(), *after = json_object(), *changes = json_array();
    double threshold = DEFAULT_THRESHOLD_PERCENT;
    const char *key;
    json_t *group;

    TRY(option_percent(arguments, OPTION_THRESHOLD, &threshold));
    TRY(records_each(arguments->operands[0], result_collect, &(Side){arguments, before}));
    TRY(records_each(arguments->operands[1], result_collect, &(Side){arguments, after}));
    json_object_foreach (after, key, group)
        if (json_object_get(before, key))
            group_compare(json_object_get(before, key), group, changes);

    /* A canary that compared nothing must not pass. */
    if (json_array_size(changes) == 0)
        return fail(
            ENOENT, "nothing to compare: no problem%s is in both files for the same device model",
            arguments->option[OPTION_DEVICE] || arguments->option[OPTION_PATTERN] ? " that matches"
                                                                                  : "");

    size_t slower = changes_count_slower(changes, threshold);
    json_auto_t *outcome =
        json_pack("{s:f, s:i, s:O, s:o, s:o}", "thresholdPercent", threshold, "slower", (int)slower,
                  "changes", changes, "onlyBefore", missing_new(before, after), "onlyAfter",
                  missing_new(after, before));
    if (arguments->option[OPTION_JSON]) {
        print_json(outcome);
    } else {
        changes_print(changes, threshold);
        print_line(PLAIN, "Compared %s.",
                   phrase_count((double)json_array_size(changes), "problem").text);
        missing_print(child_at(outcome, "onlyBefore"), arguments->operands[0]);
        missing_print(child_at(outcome, "onlyAfter"), arguments->operands[1]);
    }
    return slower ? EXIT_SLOWER : 0;
}
