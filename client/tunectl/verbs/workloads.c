#include "client/tunectl/connect/daemons.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

static void workloads_print(const json_t *reply) {
    CLEANUP(table_free) Table *table = table_new("NAME|SOURCE HASH|KIND|>RESULTS|>AGE");

    EACH (workload, child_at(reply, "workloads")) {
        bool builtin = flag_at(workload, "builtin");
        const char *kind = flag_at(workload, "latest") ? "submitted" : "submitted earlier";

        table_add(table, builtin ? PLAIN : BOLD, text_at(workload, "name"));
        table_add(table, PLAIN, text_at(workload, "sourceHash"));
        table_add(table, PLAIN, builtin ? "built-in" : kind);
        table_add(table, PLAIN, phrase("%.0f", number_at(workload, "results")).text);
        table_add(table, PLAIN,
                  builtin ? "" : phrase_age(number_at(workload, "submittedAtUnixSeconds")).text);
    }
    table_print(table);
    if (json_array_size(child_at(reply, "workloads")) == 0)
        print_line(PLAIN, "No workload matches.");
}

/* One that two daemons know appears once, with the results of both. */
static void workload_merge(json_t *workloads, json_t *workload) {
    EACH (known, workloads)
        if (same_at(known, workload, "name") && same_at(known, workload, "sourceHash")) {
            json_integer_set(
                child_at(known, "results"),
                (json_int_t)(number_at(known, "results") + number_at(workload, "results")));
            return;
        }
    json_array_append(workloads, workload);
}

static void removal_print(const json_t *reply) {
    print_line(PLAIN, "Removed %s and %s.",
               phrase_count(number_at(reply, "workloads"), "workload").text,
               phrase_count(number_at(reply, "results"), "result").text);
}

static int workload_remove(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    CLEANUP(free) char *name = allocated(strdup(arguments->option[OPTION_REMOVE]));
    json_auto_t *reply = NULL;
    char *hash = name;

    if (arguments->option[OPTION_DEVICE] || arguments->option[OPTION_PATTERN])
        return fail(EINVAL,
                    "--remove acts on every device and takes neither --device nor --pattern");
    strsep(&hash, "@");
    TRY(option_blame(OPTION_REMOVE, pattern_name_check(name)));

    json_auto_t *request =
        json_pack("{s:s, s:o*}", "name", name, "sourceHash", hash ? text_to_json(hash) : NULL);
    TRY(daemons_reach(arguments, REACH_TUNING, &daemons));
    TRY(daemon_call(daemons.each[0], "RemoveWorkload", request, &reply));
    return verb_output(arguments, reply, removal_print);
}

int verb_workloads(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *listed = json_array(), *reply = json_pack("{s:[]}", "workloads");
    const char *pattern = arguments->option[OPTION_PATTERN];

    if (arguments->option[OPTION_REMOVE])
        return workload_remove(arguments);
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    for (unsigned i = 0; i < daemons.count; i++)
        TRY(daemon_list(daemons.each[i], "ListWorkloads", NULL, "workloads", listed));
    EACH (workload, listed)
        if (!pattern || text_is(workload, "name", pattern))
            workload_merge(child_at(reply, "workloads"), workload);
    return verb_output(arguments, reply, workloads_print);
}
