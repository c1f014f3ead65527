#include "client/tunectl/print/candidates.h"

#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"

#define SKIPPED_SHOWN 2

static int candidates_compare(const void *a, const void *b) {
    double first = number_at(*(json_t *const *)a, "timeNs");
    double second = number_at(*(json_t *const *)b, "timeNs");

    return (first > second) - (first < second);
}

json_t *candidates_rank(const json_t *result) {
    json_t *ranking = json_array(), *winner = NULL;

    EACH (candidate, child_at(result, "candidates")) {
        if (!text_is(candidate, "outcome", "timed") || number_at(candidate, "timeNs") == 0)
            continue;
        if (!winner && same_at(candidate, result, "recipe"))
            winner = candidate;
        else
            json_array_append(ranking, candidate);
    }
    array_sort(ranking, candidates_compare);
    json_array_insert(ranking, 0, winner);
    return ranking;
}

void candidates_print_left_out(const json_t *result, RecipeWords *describe, bool all) {
    json_auto_t *groups = json_object();
    const char *why;
    json_t *group;

    EACH (candidate, child_at(result, "candidates"))
        if (!text_is(candidate, "outcome", "timed"))
            group_append(
                groups,
                phrase("%s: %s", text_at(candidate, "outcome"), text_at(candidate, "reason")).text,
                candidate);
    if (json_object_size(groups))
        print_heading("Left out");
    json_object_foreach (groups, why, group) {
        bool skipped = text_is(json_array_get(group, 0), "outcome", "skipped");
        size_t shown = skipped && !all ? SKIPPED_SHOWN : SIZE_MAX;

        print_line(skipped ? PLAIN : BAD, "  %s", why);
        EACH (candidate, group)
            if (candidate_index < shown)
                print_line(
                    DIM, "    %s",
                    describe(child_at(candidate, "recipe"), child_at(result, "problem")).text);
        if (json_array_size(group) > shown)
            print_line(DIM, "    and %zu more", json_array_size(group) - shown);
    }
}
