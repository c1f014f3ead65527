#include "client/generate/generate.h"
#include "client/tunectl/connect/answers.h"
#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/verbs/verbs.h"
#include "client/variant/variant.h"
#include "schema/ordinary/kernel_result.h"
#include "schema/ordinary/source.h"
#include "schema/recording/cache.h"

#include <unistd.h>

/* A file gets the program's bytes as they are, and a terminal no control sequence. */
static void source_print(const json_t *outcome) {
    const char *source = json_string_value(child_at(outcome, "source"));
    CLEANUP(free) char *escaped = isatty(STDOUT_FILENO) ? text_escape(source, "\n\t") : NULL;

    fputs(escaped ? escaped : source, stdout);
}

/* The empty line ends the comment even if the options end in a backslash. */
static void options_add(Text *text, const char *options) {
    CLEANUP(free) char *escaped = text_escape(options, "");

    if (*escaped)
        text_printf(text, "// Build with: %s\n\n", escaped);
}

static void original_add(Text *text, const json_t *source) {
    for (size_t i = 0; i < program_source_unit_count(source); i++) {
        SourceUnit unit = program_source_unit(source, i);

        options_add(text, unit.options ? unit.options : "");
        text_printf(text, "%s\n", unit.text);
    }
}

static int winner_add(Text *text, const json_t *kernel, const KernelResult *result,
                      const json_t *source) {
    CLEANUP(variant_target_free) VariantTarget *target = NULL;
    CLEANUP(variant_free) DerivedVariant *derived = NULL;
    KernelSubject subject = {source, result->name, &result->launch};

    TRY(variant_target_new(NULL, NULL, text_at(kernel, "model"), text_at(kernel, "driver"),
                           &target));
    TRY(variant_derive(target, &subject, &result->options[0].recipe, true, &derived));
    options_add(text, derived->options);
    text_printf(text, "%s%s", derived->common, derived->variant.code);
    return 0;
}

static int kernel_emit(const Arguments *arguments, const json_t *kernel) {
    CLEANUP(free) KernelResult *result = allocated(malloc(sizeof *result));
    CLEANUP(text_clear) Text text = {0};
    json_auto_t *source = NULL;

    TRY(kernel_result_from_json(kernel, result));
    if (source_cache_load(strtoull(result->program, NULL, 16), &source) < 0)
        return fail(ENOENT, "the source of %s is not in your cache; `%s` puts it there",
                    result->name, kernel_renewing_command(kernel).text);
    if (flag_at(kernel, "stale"))
        print_notice("this was verified under an earlier driver or release; `%s` renews it",
                     kernel_renewing_command(kernel).text);
    if (result->option_count) {
        TRY(winner_add(&text, kernel, result, source));
    } else {
        print_notice("this is the program's own source, since %s is left alone: %s", result->name,
                     result->reason);
        original_add(&text, source);
    }

    json_auto_t *outcome = json_pack("{s:O, s:o}", "kernel", kernel, "source",
                                     text_to_json(allocated(text.failed ? NULL : text.bytes)));
    return verb_output(arguments, outcome, source_print);
}

/* Only a caller who may tune is given source. An empty hash takes the one submitted last. */
static int workload_fetch(const Daemons *daemons, const Problem *problem, Workload **ret) {
    json_auto_t *found = NULL;

    for (unsigned i = 0; i < daemons->count && !found; i++) {
        json_auto_t *request = json_pack("{s:s}", "pattern", problem->pattern);

        TRY(daemon_pages_start(daemons->each[i], "Export", request));
        for (int more = 1; more;) {
            json_auto_t *page = NULL;

            TRY(more = daemon_pages_next(daemons->each[i], "Export", request, &page));
            EACH (record, child_at(page, "records")) {
                json_t *text = child_at(record, "workload");

                if (!text ||
                    (*problem->source_hash ? !text_is(text, "sourceHash", problem->source_hash)
                                           : number_at(text, "submittedAtUnixSeconds") <
                                                 number_at(found, "submittedAtUnixSeconds")))
                    continue;
                json_decref(found);
                found = json_incref(text);
            }
        }
    }
    if (!found)
        return fail(ENOENT, "no daemon gives you the source of %s; name its file with --kernel",
                    problem->pattern);
    return request_parse_workload(found, ret);
}

/* `text` is the workload's, or NULL. */
static int answer_emit(const Arguments *arguments, const Daemons *daemons, const json_t *asked,
                       const json_t *text, json_t *answer) {
    CLEANUP(workload_free) Workload *own = NULL;
    CLEANUP(free) char *source = NULL;
    Problem problem;
    Recipe recipe;
    Plan plan;

    TRY(problem_from_json(asked, &problem));
    const Workload *workload = workload_builtin(problem.pattern);
    if (!workload) {
        TRY(text ? request_parse_workload(text, &own) : workload_fetch(daemons, &problem, &own));
        workload = own;
    }
    TRY(recipe_from_json(child_at(answer, "recipe"), &recipe));
    TRY(plan_make(workload, &problem.format, &recipe, &plan));
    TRY(generate_standalone(&plan, &source));
    if (!text_is(answer, "source", "measured"))
        print_notice("this recipe is %s, not measured; `tunectl tune` finds the best",
                     text_at(answer, "source"));

    json_auto_t *outcome =
        json_pack("{s:O, s:o}", "answer", answer, "source", text_to_json(source));
    return verb_output(arguments, outcome, source_print);
}

static int problem_emit(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL, *text = NULL, *answer = NULL;

    TRY(request_new_problem(arguments, &request, &text));
    if (child_at(request, "pipeline"))
        return fail(EINVAL, "--pattern: emit takes one pattern, not a pipeline");
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    TRY(answer_query(arguments, &daemons, request, text, &answer));
    return answer_emit(arguments, &daemons, child_at(request, "problem"), text, answer);
}

static int latest_emit(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *reply = NULL;

    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    int count = answer_fetch_result(arguments, REACH_BOTH, &reply);
    TRY(count);
    if (count > 1)
        print_notice("this is the latest of %d results; --shape and --type choose another", count);
    return answer_emit(arguments, &daemons, child_at(child_at(reply, "result"), "problem"), NULL,
                       child_at(reply, "answer"));
}

int verb_emit(const Arguments *arguments) {
    json_auto_t *kernels = NULL;

    if (!arguments->n_operands)
        return problem_emit(arguments);
    TRY(kernels_find(arguments, arguments->operands[0], &kernels));
    const json_t *first = json_array_get(kernels, 0);
    if (!first)
        return latest_emit(arguments);
    if (json_array_size(kernels) > 1)
        print_notice("this is %s, at %s on %s; `tunectl show` lists %s of that name",
                     kernel_full_name(first).text, kernel_describe_grid(first).text,
                     text_at(first, "deviceName"),
                     phrase_count((double)json_array_size(kernels), "case").text);
    return kernel_emit(arguments, first);
}
