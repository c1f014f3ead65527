#include "client/tunectl/connect/answers.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/answer.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/verbs/recording.h"
#include "client/tunectl/verbs/verbs.h"
#include "schema/workload/baseline.h"

static int answer_output(const Arguments *arguments, const json_t *request, const json_t *answer) {
    if (!answer)
        return fail(EIO, "the daemon sent no answer");
    if (arguments->option[OPTION_JSON])
        print_json(answer);
    else
        answer_print(request, answer);
    return 0;
}

int verb_query(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL, *workload = NULL, *answer = NULL;

    TRY(request_new_problem(arguments, &request, &workload));
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    TRY(answer_query(arguments, &daemons, request, workload, &answer));
    return answer_output(arguments, request, answer);
}

/* A wrong result never wins, but it points to a fault in the kernel or the driver. */
static void rejections_report(Connection *daemon, const json_t *request, json_t *stage) {
    json_auto_t *problem = json_copy(child_at(request, "problem")), *reply = NULL;
    const json_t *first = NULL;
    unsigned count = 0;

    json_object_update(problem, stage);
    json_object_del(problem, "weight");
    json_auto_t *asked =
        json_pack("{s:O, s:O*}", "problem", problem, "device", child_at(request, "device"));
    if (daemon_call(daemon, "GetResult", asked, &reply) < 0)
        return;
    EACH (candidate, child_at(child_at(reply, "result"), "candidates"))
        if (text_is(candidate, "outcome", "rejected") && count++ == 0)
            first = candidate;
    if (first)
        print_notice("warning: the result of %s depends on the layout; `tunectl explain` lists %s\n"
                     "  with %s:\n  %s",
                     text_at(problem, "pattern"), phrase_count(count, "rejected candidate").text,
                     describe_recipe(child_at(first, "recipe"), problem).text,
                     text_at(first, "reason"));
}

int verb_tune(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL, *workload = NULL, *answers = NULL, *baseline = NULL;

    if (arguments->option[OPTION_RECORDING])
        return verb_tune_recording(arguments);
    if (arguments->option[OPTION_TOLERANCE])
        return fail(EINVAL, "--tolerance is for --recording; a kernel's manifest gives its own");
    TRY(request_new_problem(arguments, &request, &workload));
    if (workload)
        json_object_set_new(request, "workloads", json_pack("[O]", workload));
    if (arguments->option[OPTION_BASELINE])
        TRY(option_blame(OPTION_BASELINE, baseline_read(arguments->option[OPTION_BASELINE],
                                                        arguments->compiler_options, &baseline)));
    json_object_set(request, "baseline", baseline);
    TRY(daemons_reach(arguments, child_at(baseline, "recording") ? REACH_OWN : REACH_TUNING,
                      &daemons));
    int result = daemon_follow(daemons.each[0], "Tune", request, "answer", &answers);
    TRY(result == -ENOENT ? option_blame(OPTION_PATTERN, result) : result);
    TRY(answer_output(arguments, request, json_array_get(answers, 0)));
    if (!child_at(request, "pipeline"))
        rejections_report(daemons.each[0], request, NULL);
    EACH (stage, child_at(request, "pipeline"))
        rejections_report(daemons.each[0], request, stage);
    return 0;
}
