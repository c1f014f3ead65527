#include "client/tunectl/verbs/query.h"

#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"
#include "schema/plan/plan.h"

static Phrase conversion_describe(const json_t *timing) {
    double ns = number_at(timing, "conversionNs");
    Phrase words = phrase("%s from and to packed data", phrase_time(ns).text);

    if (ns == 0)
        return phrase("none");
    if (child_at(timing, "breakEvenPasses"))
        phrase_add(&words, ", ", "repaid after %s",
                   phrase_count(number_at(timing, "breakEvenPasses"), "pass").text);
    else
        phrase_add(&words, ", ", "never repaid");
    return words;
}

static Phrase pass_describe(const json_t *timing, const char *key) {
    return phrase("%s, %s GB/s", phrase_time(number_at(timing, key)).text,
                  phrase_figure(timing_gb_per_second(timing, key)).text);
}

void answer_print_timing(const json_t *answer) {
    CLEANUP(table_free) Table *table = table_new("|");
    const json_t *timing = child_at(answer, "timing");

    Phrase time = pass_describe(timing, "timeNs");
    if (number_at(timing, "ceilingNs") > 0)
        phrase_add(&time, ", ", "%s of the ceiling", describe_ceiling_share(timing).text);
    table_add_fact(table, "Time", BOLD, time.text);
    table_add_fact(table, "Plain", PLAIN, pass_describe(timing, "plainNs").text);
    table_add_fact(table, "Gain", flag_at(timing, "tie") ? PLAIN : GOOD,
                   describe_gain(timing).text);
    table_add_fact(table, "Conversion", PLAIN, conversion_describe(timing).text);
    table_print(table);
}

static void arrays_print(const json_t *answer) {
    CLEANUP(table_free)
    Table *table = table_new("ARRAY|FORMAT|STORAGE|ORDER|STRIDES (B)|>CHANNEL (B)|>SIZE");

    EACH (array, child_at(answer, "arrays")) {
        const json_t *layout = child_at(array, "layout");
        json_t *recipe =
            json_array_get(child_at(child_at(answer, "recipe"), "arrays"), array_index);
        json_auto_t *alone = json_pack("{s:[O*]}", "arrays", recipe);
        Phrase storage = describe_axis(alone, AXIS_STORAGE);

        if (number_at(recipe, "foldTexels") > 0)
            phrase_add(&storage, ", ", "fold %.0f", number_at(recipe, "foldTexels"));
        table_add(table, BOLD, text_at(array, "name"));
        table_add(table, PLAIN, describe_problem(array).text);
        table_add(table, PLAIN, storage.text);
        table_add(table, PLAIN, text_at(layout, "order"));
        table_add(table, PLAIN, phrase_join(child_at(layout, "strideBytes"), ", ").text);
        table_add(table, PLAIN, phrase("%.0f", number_at(layout, "channelStrideBytes")).text);
        table_add(table, PLAIN, phrase_bytes(number_at(layout, "sizeBytes")).text);
    }
    table_print(table);
}

void answer_print_layouts(const json_t *answer) {
    CLEANUP(table_free) Table *table = table_new("KERNEL|VECTOR WIDTH|WORK-GROUP|LOCAL TILE");
    const json_t *recipe = child_at(answer, "recipe");

    arrays_print(answer);
    putchar('\n');
    EACH (kernel, child_at(answer, "kernels")) {
        json_t *own = json_array_get(child_at(recipe, "kernels"), kernel_index);
        json_auto_t *alone = json_pack("{s:[O*]}", "kernels", own);

        table_add(table, BOLD, text_at(kernel, "name"));
        table_add(table, PLAIN, describe_axis(alone, AXIS_WIDTH).text);
        table_add(table, PLAIN, describe_axis(alone, AXIS_GROUP).text);
        table_add(table, PLAIN, child_at(own, "tile") ? describe_axis(alone, AXIS_TILE).text : "");
    }
    table_print(table);
    if (json_array_size(child_at(answer, "kernels")) == 0)
        print_line(PLAIN, "  Transfer: %s", describe_axis(recipe, AXIS_TRANSFER).text);
}

void answer_print_heading(const json_t *problem, const json_t *answer) {
    print_line(BOLD, "%s on %s", describe_problem(problem).text,
               child_at(answer, "deviceName") ? text_at(answer, "deviceName")
                                              : "an unknown device");
    print_line(text_is(answer, "source", "measured") ? GOOD : WARN, "  Source: %s",
               text_at(answer, "source"));
    if (child_at(answer, "note"))
        print_line(PLAIN, "  Note: %s", text_at(answer, "note"));
}

static void stage_print(const json_t *stage) {
    putchar('\n');
    answer_print_layouts(stage);
    if (child_at(stage, "timing")) {
        putchar('\n');
        answer_print_timing(stage);
    }
}

static void answer_print(const json_t *request, const json_t *answer) {
    answer_print_heading(child_at(request, "problem"), answer);
    if (!child_at(answer, "stages"))
        stage_print(answer);
    EACH (stage, child_at(answer, "stages")) {
        const json_t *asked = json_array_get(child_at(request, "pipeline"), stage_index);

        print_heading(
            phrase("Stage %s, weight %.0f", text_at(stage, "pattern"), number_at(asked, "weight"))
                .text);
        stage_print(stage);
    }
}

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

int answer_fetch_result(const Arguments *arguments, Reach reach, json_t **ret) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL;

    TRY(request_new_problem(arguments, &request, NULL));
    if (child_at(request, "pipeline"))
        return fail(EINVAL, "--pattern: %s takes one pattern, not a pipeline", arguments->verb);
    TRY(daemons_reach(arguments, reach, &daemons));
    return answer_fetch(&daemons, "GetResult", request, ret);
}

static int answer_output(const Arguments *arguments, const json_t *request, const json_t *answer) {
    if (!answer)
        return fail(EIO, "the daemon sent no answer");
    if (arguments->option[OPTION_JSON])
        print_json(answer);
    else
        answer_print(request, answer);
    return 0;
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

int verb_query(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL, *workload = NULL, *answer = NULL;

    TRY(request_new_problem(arguments, &request, &workload));
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    TRY(answer_fetch(&daemons, "Query", request, &answer));
    if (workload && (text_is(answer, "source", "default") || text_is(answer, "source", "stale")) &&
        !child_at(request, "pipeline"))
        TRY(answer_redo(arguments, &daemons, request, workload, answer));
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
    json_auto_t *request = NULL, *workload = NULL, *answers = NULL;

    TRY(request_new_problem(arguments, &request, &workload));
    if (workload)
        json_object_set_new(request, "workloads", json_pack("[O]", workload));
    TRY(daemons_reach(arguments, REACH_TUNING, &daemons));
    int result = daemon_follow(daemons.each[0], "Tune", request, "answer", &answers);
    TRY(result == -ENOENT ? option_blame(OPTION_PATTERN, result) : result);
    TRY(answer_output(arguments, request, json_array_get(answers, 0)));
    if (!child_at(request, "pipeline"))
        rejections_report(daemons.each[0], request, NULL);
    EACH (stage, child_at(request, "pipeline"))
        rejections_report(daemons.each[0], request, stage);
    return 0;
}
