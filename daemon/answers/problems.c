/* What the store knows of one problem: for explaining it, and for tuning it again. */
#include "daemon/answers/evidence.h"

#include <string.h>

/* The result that a query at this very shape rests on, else the one stored for just this problem.
 * Returns 0 if there is neither. */
static int find_result(Store *store, const Problem *problem, const Device *device, bool whole,
                       json_t **ret) {
    Subject subject;
    Evidence evidence;
    ResultSummary result;
    int64_t id = 0;
    int status = subject_make(store, problem, device, &subject);
    Key key = key_make(device, &subject.problem);

    if (status == 0 && evidence_find(&subject, 0, &evidence) > 0 && evidence.same_shape)
        id = evidence.row.id;
    else if ((status = store_standing_id(store, &key, &id)) <= 0)
        return status;

    json_auto_t *json = NULL;
    TRY(store_load_result(store, id, whole, &json));
    TRY(result_summary_from_json(json, &result));
    bool stale = strcmp(result.origin.driver, key.driver) != 0 ||
                 (*key.problem.source_hash &&
                  strcmp(result.problem.source_hash, key.problem.source_hash) != 0);
    json_object_set_new(json, "stale", json_boolean(stale));
    *ret = TAKE(json);
    return 1;
}

json_t *problem_result(Store *store, const Problem *problem, const Device *device) {
    json_t *result = NULL;

    find_result(store, problem, device, false, &result);
    return result;
}

int answer_result(Store *store, const Problem *problem, const Device *device, json_t **ret_reply) {
    Question question = {.stages = {{*problem, 1}}, .n_stages = 1};
    json_auto_t *result = NULL, *answer = NULL;
    char text[PROBLEM_TEXT_SIZE];
    Source source;

    TRY(answer_question(store, &question, device, NULL, &answer, &source));
    TRY(find_result(store, problem, device, true, &result));
    if (!result)
        return fail(ENOENT, "%s is not measured on %s: run tunectl tune",
                    problem_format(problem, text), device->name);
    *ret_reply = json_pack("{sO sO}", "result", result, "answer", answer);
    return *ret_reply ? 0 : fail_memory();
}

bool problem_is_tuned(Store *store, const Problem *problem, const Device *device) {
    Subject subject;
    Evidence evidence;

    if (subject_make(store, problem, device, &subject) < 0 ||
        evidence_find_current(&subject, &evidence) <= 0)
        return false;
    return evidence.complete ||
           memcmp(&evidence.row.key.problem.accept, &problem->accept, sizeof problem->accept) == 0;
}

/* A submitted text goes as it came, since compilers' messages should name the caller's file. */
static json_t *workload_for_worker(const Workload *workload, json_t *submitted) {
    return submitted ? json_incref(submitted)
                     : json_pack("{ss ss ss*}", "name", workload->name, "source", workload->source,
                                 "manifest", workload->manifest);
}

int problem_fill_request(Store *store, const Problem *problem, json_t *submitted,
                         const Device *device, json_t *request) {
    Subject subject = {.store = store, .device = device, .problem = *problem};
    Format formats[MAX_ARRAYS];
    Evidence evidence;
    json_t *others;

    TRY(submitted ? store_parse_workload(store, submitted, problem->source_hash, &subject.workload)
                  : subject_make(store, problem, device, &subject));
    subject.problem.features = FEATURES_ALL;
    const Workload *workload = subject.workload;
    TRY(workload_formats(workload, &problem->format, formats));
    if (json_object_set_new(request, "problem", problem_to_json(&subject.problem)))
        return fail_memory();
    if (!workload_builtin(workload->name) &&
        json_object_set_new(request, "workload", workload_for_worker(workload, submitted)))
        return fail_memory();
    if (evidence_find(&subject, 0, &evidence) > 0)
        json_object_set_new(request, evidence.same_shape ? "standing" : "hint",
                            recipe_to_json(&evidence.plan.recipe));
    TRY(subject_other_winners(&subject, &others));
    return json_object_set_new(request, "others", others) < 0 ? fail_memory() : 0;
}
