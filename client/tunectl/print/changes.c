#include "client/tunectl/print/changes.h"

#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"

#include <math.h>

static double side_ns(const json_t *change, const char *side) {
    return number_at(child_at(child_at(change, side), "timing"), "timeNs");
}

json_t *change_new(json_t *before, json_t *after) {
    json_t *change =
        json_pack("{s:O, s:O, s:O, s:O}", "deviceName", child_at(after, "deviceName"), "problem",
                  child_at(after, "problem"), "before", before, "after", after);

    change_compare(change);
    return change;
}

void change_compare(json_t *change) {
    double before = side_ns(change, "before"), after = side_ns(change, "after");

    if (before == 0 || after == 0)
        return;
    bool same = same_at(child_at(change, "before"), child_at(change, "after"), "recipe");
    json_object_set_new(change, "winnerChanged", json_boolean(!same));
    json_object_set_new(change, "slowdownPercent",
                        json_real(round((after - before) * 1e4 / before) / 100));
}

Phrase change_describe(const json_t *change) {
    Phrase words = {""};

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        Phrase before = describe_aspect(child_at(child_at(change, "before"), "recipe"), aspect);
        Phrase after = describe_aspect(child_at(child_at(change, "after"), "recipe"), aspect);

        if (strcmp(before.text, after.text) != 0)
            phrase_add(&words, ", ", "%s %s -> %s", aspects[aspect].title, before.text, after.text);
    }
    return *words.text ? words : phrase("same");
}

size_t changes_count_slower(const json_t *changes, double threshold_percent) {
    size_t count = 0;

    EACH (change, changes)
        count += number_at(change, "slowdownPercent") > threshold_percent;
    return count;
}

bool change_is_listed(const json_t *change, double threshold_percent) {
    return flag_at(change, "winnerChanged") ||
           number_at(change, "slowdownPercent") > threshold_percent;
}

static Phrase change_heading(const json_t *change) {
    const json_t *before = child_at(change, "before"), *after = child_at(change, "after");
    Phrase heading =
        phrase("%s, driver %s", text_at(change, "deviceName"), text_at(before, "driverVersion"));

    if (!same_at(before, after, "driverVersion"))
        phrase_add(&heading, " -> ", "%s", text_at(after, "driverVersion"));
    return heading;
}

static void group_print(const char *heading, const json_t *changes, double threshold_percent) {
    CLEANUP(table_free) Table *table = table_new("PROBLEM|>BEFORE|>AFTER|>TIME|WINNER");

    EACH (change, changes) {
        double percent = number_at(change, "slowdownPercent");
        Style style = percent > threshold_percent    ? BAD
                      : percent < -threshold_percent ? GOOD
                                                     : PLAIN;

        table_add(table, PLAIN, describe_problem(child_at(change, "problem")).text);
        table_add(table, PLAIN, phrase_time(side_ns(change, "before")).text);
        table_add(table, PLAIN, phrase_time(side_ns(change, "after")).text);
        table_add(table, style, phrase("%+.1f%%", percent).text);
        table_add(table, flag_at(change, "winnerChanged") ? PLAIN : DIM,
                  change_describe(change).text);
    }
    print_line(BOLD, "%s", heading);
    table_print(table);
    putchar('\n');
}

void changes_print(const json_t *changes, double threshold_percent) {
    json_auto_t *groups = json_object();
    double changed = 0;
    const char *heading;
    json_t *group;

    EACH (change, changes) {
        changed += flag_at(change, "winnerChanged");
        if (change_is_listed(change, threshold_percent))
            group_append(groups, change_heading(change).text, change);
    }
    json_object_foreach (groups, heading, group)
        group_print(heading, group, threshold_percent);
    print_line(
        PLAIN, "%s changed; %s slower by more than %g%%.", phrase_count(changed, "winner").text,
        phrase_count((double)changes_count_slower(changes, threshold_percent), "problem").text,
        threshold_percent);
}
