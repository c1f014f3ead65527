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
    ResultList results; /* of every driver and source */
} Side;

static void side_at_exit(Side *side) {
    result_list_at_exit(&side->results);
}

static int result_collect(RecordKind kind, json_t *body, void *context) {
    Side *side = context;
    const char *pattern = side->arguments->option[OPTION_PATTERN];

    if (kind != RECORD_RESULT ||
        (pattern && !text_is(child_at(body, "problem"), "pattern", pattern)) ||
        !request_wants_device(side->arguments, text_at(body, "model"), text_at(body, "deviceName")))
        return 0;
    json_object_del(body, "candidates");
    json_object_del(body, "options");

    return result_list_add(&side->results, body, result_to_json_text);
}

static int side_read(Side *side, const char *path) {
    TRY(records_each(path, result_collect, side));
    result_list_sort(&side->results);
    return 0;
}

/* The results of one model and problem. */
static int group_load(const ResultList *list, const char *key, json_t **ret) {
    *ret = json_array();
    for (size_t i = result_list_find(list, key);
         i < list->count && strcmp(list->items[i].key, key) == 0; i++) {
        json_t *result = NULL;

        TRY(result_list_json(list, &list->items[i], &result));
        json_array_append_new(*ret, result);
    }
    return 0;
}

static bool starts_group(const ResultList *list, size_t i) {
    return i == 0 || strcmp(list->items[i].key, list->items[i - 1].key) != 0;
}

static bool list_has(const ResultList *list, const char *key) {
    size_t i = result_list_find(list, key);

    return i < list->count && strcmp(list->items[i].key, key) == 0;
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

/* How many of the list's problems the other has too, or lacks. */
static double problems_count(const ResultList *list, const ResultList *other, bool shared) {
    double count = 0;

    for (size_t i = 0; i < list->count; i++)
        count += starts_group(list, i) && list_has(other, list->items[i].key) == shared;
    return count;
}

static void element_print(const json_t *element, size_t index) {
    fputs(index ? "," : "", stdout);
    json_dumpf(element, stdout, JSON_OUTPUT);
}

/* Keeps the changes that are worth a row, or prints them all as JSON. */
typedef struct {
    double threshold;
    bool as_json;
    size_t count, slower;
    json_t *listed;
} Comparison;

static int lists_compare(const ResultList *before, const ResultList *after,
                         Comparison *comparison) {
    for (size_t i = 0; i < after->count; i++) {
        json_auto_t *earlier = NULL, *later = NULL, *changes = json_array();

        if (!starts_group(after, i) || !list_has(before, after->items[i].key))
            continue;
        TRY(group_load(before, after->items[i].key, &earlier));
        TRY(group_load(after, after->items[i].key, &later));
        group_compare(earlier, later, changes);
        comparison->slower += changes_count_slower(changes, comparison->threshold);
        EACH (change, changes) {
            if (comparison->as_json)
                element_print(change, comparison->count);
            else if (change_is_listed(change, comparison->threshold))
                json_array_append(comparison->listed, change);
            comparison->count++;
        }
    }
    return 0;
}

static int missing_print_json(const char *name, const ResultList *list, const ResultList *other) {
    size_t count = 0;

    printf(",\"%s\":[", name);
    for (size_t i = 0; i < list->count; i++) {
        json_auto_t *group = NULL;

        if (!starts_group(list, i) || list_has(other, list->items[i].key))
            continue;
        TRY(group_load(list, list->items[i].key, &group));
        element_print(group_latest(group, NULL, NULL), count++);
    }
    putchar(']');
    return 0;
}

static int diff_print_json(const ResultList *before, const ResultList *after,
                           Comparison *comparison) {
    json_auto_t *head = json_pack("{s:f}", "thresholdPercent", comparison->threshold);

    print_json_start(head);
    fputs(",\"changes\":[", stdout);
    TRY(lists_compare(before, after, comparison));
    printf("],\"slower\":%zu", comparison->slower);
    TRY(missing_print_json("onlyBefore", before, after));
    TRY(missing_print_json("onlyAfter", after, before));
    puts("}");
    return 0;
}

static void missing_print(const ResultList *list, const ResultList *other, const char *path) {
    double count = problems_count(list, other, false);

    if (count > 0)
        print_line(PLAIN, "%s only in %s.", phrase_count(count, "problem").text, path);
}

int verb_diff(const Arguments *arguments) {
    CLEANUP(side) Side before = {arguments, {0}}, after = {arguments, {0}};
    json_auto_t *listed = json_array();
    Comparison comparison = {DEFAULT_THRESHOLD_PERCENT, arguments->option[OPTION_JSON],
                             .listed = listed};

    TRY(option_percent(arguments, OPTION_THRESHOLD, &comparison.threshold));
    TRY(side_read(&before, arguments->operands[0]));
    TRY(side_read(&after, arguments->operands[1]));

    /* A canary that compared nothing must not pass. */
    if (problems_count(&after.results, &before.results, true) == 0)
        return fail(
            ENOENT, "nothing to compare: no problem%s is in both files for the same device model",
            arguments->option[OPTION_DEVICE] || arguments->option[OPTION_PATTERN] ? " that matches"
                                                                                  : "");
    if (comparison.as_json) {
        TRY(diff_print_json(&before.results, &after.results, &comparison));
    } else {
        TRY(lists_compare(&before.results, &after.results, &comparison));
        changes_print(listed, comparison.threshold);
        print_line(PLAIN, "Compared %s.", phrase_count((double)comparison.count, "problem").text);
        missing_print(&before.results, &after.results, arguments->operands[0]);
        missing_print(&after.results, &before.results, arguments->operands[1]);
    }
    return comparison.slower ? EXIT_SLOWER : 0;
}
