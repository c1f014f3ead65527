#include "client/tunectl/connect/answers.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"
#include "client/tunectl/verbs/verbs.h"

enum { FORMAT_JSONL, FORMAT_T4 };

static const Names format_names = {"format", 2, (const char *const[]){"jsonl", "t4"}};

/* T4's word for what became of a candidate. */
static const char *t4_invalidity(const json_t *candidate) {
    if (text_is(candidate, "outcome", "timed"))
        return "correct";
    if (text_is(candidate, "outcome", "rejected"))
        return "correctness";
    return text_is(candidate, "outcome", "skipped") ? "constraints" : "runtime";
}

static json_t *t4_result(const json_t *candidate) {
    json_t *configuration = json_object(), *runtimes = json_array();
    bool timed = text_is(candidate, "outcome", "timed");

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        json_object_set_new(
            configuration, aspects[aspect].key,
            json_string(describe_aspect(child_at(candidate, "recipe"), aspect).text));
    EACH (sample, child_at(candidate, "samplesNs"))
        json_array_append_new(runtimes, json_real(json_number_value(sample) / 1e6));

    /* Readers look for the objective in every entry, and take text there for a failure. */
    json_t *time = timed ? json_real(number_at(candidate, "timeNs") / 1e6)
                         : json_string(text_at(candidate, "reason"));
    return json_pack("{s:o, s:{s:o}, s:s, s:i, s:[{s:s, s:o, s:s}], s:[s]}", "configuration",
                     configuration, "times", "runtimes", runtimes, "invalidity",
                     t4_invalidity(candidate), "correctness", timed, "measurements", "name", "time",
                     "value", time, "unit", "ms", "objectives", "time");
}

static int export_t4(const Arguments *arguments) {
    json_auto_t *reply = NULL, *results = json_array();

    TRY(answer_fetch_result(arguments, REACH_BOTH, &reply));
    EACH (candidate, child_at(child_at(reply, "result"), "candidates"))
        json_array_append_new(results, t4_result(candidate));

    json_auto_t *document = json_pack("{s:s, s:{s:s}, s:O}", "schema_version", "1.0.0", "metadata",
                                      "timeunit", "milliseconds", "results", results);
    print_json(document);
    return 0;
}

int verb_export(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL;
    unsigned format = FORMAT_JSONL;
    double withheld = 0;

    TRY(option_choice(arguments, OPTION_FORMAT, &format_names, &format));
    if (format == FORMAT_T4)
        return export_t4(arguments);
    TRY(arguments_allow(arguments, TAKES(PATTERN) | TAKES(FORMAT), "export without --format t4"));
    TRY(request_new_listing(arguments, &request));
    TRY(daemons_reach(arguments, REACH_SYSTEM, &daemons));
    TRY(daemon_pages_start(daemons.each[0], "Export", request));
    for (int more = 1; more;) {
        json_auto_t *page = NULL;

        TRY(more = daemon_pages_next(daemons.each[0], "Export", request, &page));
        EACH (record, child_at(page, "records"))
            print_json(record);
        withheld += number_at(page, "withheldWorkloads");
    }
    if (withheld > 0)
        print_notice("left out the source of %s; export as root or a member of the group "
                     "layouttune to include it",
                     phrase_count(withheld, "workload").text);
    return 0;
}
