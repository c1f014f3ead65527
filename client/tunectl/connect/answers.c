#include "client/tunectl/connect/answers.h"

#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/connect/results.h"
#include "client/tunectl/print/reply.h"
#include "schema/plan/plan.h"

/* 0 for measured, and more for each weaker source. */
static int reply_rank(const json_t *reply) {
    const json_t *answer = child_at(reply, "answer") ? child_at(reply, "answer") : reply;
    int rank = names_find(&source_names, text_at(answer, "source"));

    return rank < 0 ? INT_MAX : rank;
}

int answer_fetch(const Daemons *daemons, const char *method, json_t *request, json_t **ret) {
    json_t *best = NULL;
    int result = 0;

    for (unsigned i = 0; i < daemons->count && (!best || reply_rank(best) > 0); i++) {
        json_auto_t *reply = NULL;

        result = daemon_call(daemons->each[i], method, request, &reply);
        if (result == 0 && (!best || reply_rank(reply) < reply_rank(best))) {
            json_decref(best);
            best = TAKE(reply);
        }
    }
    *ret = best;
    return best ? 0 : result;
}

int answer_fetch_listed(const Daemons *daemons, const json_t *inventory, const json_t *result,
                        json_t **ret) {
    json_auto_t *devices = inventory_of_model(child_at(inventory, "devices"), result);
    json_auto_t *problem = json_copy(child_at(result, "problem"));

    json_object_set_new(problem, "features", json_array());
    for (unsigned i = 0; i < feature_names.count; i++)
        json_array_append_new(child_at(problem, "features"), json_string(feature_names.names[i]));
    json_auto_t *request = json_pack("{s:O, s:{s:O*}}", "problem", problem, "device", "id",
                                     child_at(json_array_get(devices, 0), "id"));

    return answer_fetch(daemons, "GetResult", request, ret);
}

static int latest_fetch(const Arguments *arguments, Reach reach, const char *name, json_t **ret) {
    CLEANUP(daemons) Daemons daemons = {0};
    CLEANUP(result_list) ResultList list = {0};
    json_auto_t *filters = json_pack("{s:s}", "pattern", name), *inventory = NULL, *result = NULL;
    const ListedResult *latest = NULL;

    if (pattern_name_check(name) < 0)
        return fail_unknown_name(name);
    TRY(daemons_reach(arguments, reach, &daemons));
    TRY(inventory_devices(arguments, &daemons, "ListDevices", &inventory));
    TRY(result_list_fetch(&daemons, filters, inventory, result_to_json_text, &list));
    for (size_t i = 0; i < list.count; i++)
        if (!latest || list.items[i].unix_seconds > latest->unix_seconds)
            latest = &list.items[i];
    if (!latest)
        return fail_unknown_name(name);
    TRY(result_list_json(&list, latest, &result));
    TRY(answer_fetch_listed(&daemons, inventory, result, ret));
    return (int)list.count;
}

int answer_fetch_result(const Arguments *arguments, Reach reach, json_t **ret) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL;

    if (arguments->n_operands)
        return latest_fetch(arguments, reach, arguments->operands[0], ret);
    TRY(request_new_problem(arguments, &request, NULL));
    if (child_at(request, "pipeline"))
        return fail(EINVAL, "--pattern: %s takes one pattern, not a pipeline", arguments->verb);
    TRY(daemons_reach(arguments, reach, &daemons));
    return answer_fetch(&daemons, "GetResult", request, ret);
}

/* A daemon that lacks the source has guessed at its arrays and kernels. Here they are known. */
static int answer_redo(const Arguments *arguments, const Daemons *daemons, const json_t *request,
                       const json_t *text, json_t *answer) {
    CLEANUP(workload_free) Workload *workload = NULL;
    json_auto_t *inventory = NULL;
    const json_t *chosen = NULL;
    Problem problem;
    Device device;
    Recipe recipe;
    Plan plan;

    TRY(request_parse_workload(text, &workload));
    TRY(problem_from_json(child_at(request, "problem"), &problem));
    TRY(inventory_devices(arguments, daemons, "ListDevices", &inventory));
    EACH (each, child_at(inventory, "devices"))
        if (!chosen && text_is(each, "name", text_at(answer, "deviceName")))
            chosen = each;
    if (chosen)
        TRY(device_from_json(chosen, &device));
    if (chosen && text_is(answer, "source", "stale") &&
        recipe_from_json(child_at(answer, "recipe"), &recipe) == 0 &&
        plan_adapt(workload, &problem, &device, &recipe, &plan) == 0)
        return json_object_update_new(answer, plan_to_json(&plan)) < 0 ? fail_memory() : 0;
    TRY(plan_default(workload, &problem, chosen ? &device : NULL, &plan));
    json_object_set_new(answer, "source", json_string("default"));
    json_object_del(answer, "timing");
    json_object_update_new(answer, plan_to_json(&plan));
    json_object_set_new(answer, "note",
                        json_string("this source is not measured yet: run tunectl tune"));
    return 0;
}

int answer_query(const Arguments *arguments, const Daemons *daemons, json_t *request,
                 const json_t *workload, json_t **ret) {
    TRY(answer_fetch(daemons, "Query", request, ret));
    if (workload && (text_is(*ret, "source", "default") || text_is(*ret, "source", "stale")) &&
        !child_at(request, "pipeline"))
        TRY(answer_redo(arguments, daemons, request, workload, *ret));
    return 0;
}
