#include "client/tunectl/verbs/renew.h"

#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"

static void unrenewed_add(json_t *outcome, const json_t *kernel, const char *what,
                          const char *message) {
    json_array_append_new(child_at(outcome, "unrenewed"),
                          json_pack("{s:O, s:O, s:s, s:o}", "name", child_at(kernel, "name"),
                                    "case", child_at(kernel, "case"), "outcome", what, "message",
                                    text_to_json(message)));
}

/* One call serves those of one recording, device and tolerance. */
static json_t *groups_new(const json_t *kernels) {
    json_t *groups = json_object();

    EACH (kernel, kernels)
        group_append(groups,
                     phrase("%s %g %llx", text_at(kernel, "model"), number_at(kernel, "tolerance"),
                            LLU(hash_text(HASH_START, text_at(kernel, "recording"))))
                         .text,
                     kernel);
    return groups;
}

static int group_tune(const Arguments *arguments, const json_t *group, json_t *request,
                      json_t *renewed) {
    CLEANUP(daemons) Daemons daemons = {0};
    const json_t *first = json_array_get(group, 0);
    json_t *only = json_array();

    EACH (kernel, group)
        json_array_append(only, child_at(kernel, "name"));
    json_object_set_new(request, "only", only);
    json_object_set(request, "tolerance", child_at(first, "tolerance"));
    if (!child_at(request, "device"))
        json_object_set_new(request, "device",
                            json_pack("{s:O}", "model", child_at(first, "model")));
    TRY(daemons_reach(arguments, REACH_OWN, &daemons));
    return kernels_tune(daemons.each[0], request, text_at(first, "recording"), true, renewed);
}

static bool case_is_among(const json_t *kernels, const json_t *kernel) {
    EACH (other, kernels)
        if (same_at(other, kernel, "case") && same_at(other, kernel, "model"))
            return true;
    return false;
}

static int group_renew(const Arguments *arguments, const json_t *group, uint64_t start_ns,
                       json_t *outcome) {
    const char *folder = text_at(json_array_get(group, 0), "recording"), *what = "failed";
    Phrase message = phrase("%s no longer holds it, or the budget ran out", folder);
    json_auto_t *request = NULL;
    int result = 0;

    TRY(request_new(arguments, &request));
    json_t *budget = child_at(request, "budgetMs");
    json_integer_set(budget,
                     json_integer_value(budget) - (json_int_t)(now_ns() - start_ns) / 1000000);
    if (!*folder) {
        what = "unrecorded";
        message = phrase("no recording was kept: run `tunectl run --tune -- COMMAND`");
    } else if (arguments->option[OPTION_DRY_RUN]) {
        what = "planned";
        message = phrase("from %s", folder);
    } else if (budget && json_integer_value(budget) <= 0) {
        what = "deferred";
        message = phrase("the budget ran out");
    } else if ((result = group_tune(arguments, group, request, child_at(outcome, "kernels"))) < 0) {
        what = result == -EBUSY ? "busy" : "failed";
        message = phrase("%s", failure());
    }
    EACH (kernel, group)
        if (!case_is_among(child_at(outcome, "kernels"), kernel))
            unrenewed_add(outcome, kernel, what, message.text);
    return result == -ECANCELED ? result : 0;
}

int kernels_renew(const Arguments *arguments, const json_t *kernels, uint64_t start_ns,
                  json_t *outcome) {
    json_auto_t *groups = groups_new(kernels);
    const char *key;
    json_t *group;

    json_object_foreach (groups, key, group)
        TRY(group_renew(arguments, group, start_ns, outcome));
    return 0;
}

void renewal_print(const json_t *outcome) {
    CLEANUP(table_free) Table *table = table_new("=KERNEL|OUTCOME|WHY");

    kernels_print(child_at(outcome, "kernels"), false);
    EACH (kernel, child_at(outcome, "unrenewed")) {
        table_add(table, BOLD, kernel_full_name(kernel).text);
        table_add(table, text_is(kernel, "outcome", "planned") ? PLAIN : WARN,
                  text_at(kernel, "outcome"));
        table_add(table, PLAIN, text_at(kernel, "message"));
    }
    table_print(table);
}
