#include "client/tunectl/connect/answers.h"
#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/answer.h"
#include "client/tunectl/print/candidates.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/kernel_story.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

#include <math.h>

#define FASTEST_SHOWN 3
#define KINDS_SHOWN 20

/* A tie explains a candidate that is this much faster than the winner, and nothing else does. */
#define WIDEST_TIE 1.1
/* Past this ratio between the winner's two times, the device's speed changed during the tune. */
#define WIDEST_DRIFT 1.5

static bool candidate_is(const json_t *candidate, const json_t *result, const char *recipe_key) {
    return json_equal(child_at(candidate, "recipe"), child_at(result, recipe_key));
}

/* The search times candidates one after another, so a device whose speed changes makes its times
 * disagree with the final race, which takes turns. */
static bool search_times_agree(const json_t *result, const json_t *ranking) {
    const json_t *winner = json_array_get(ranking, 0), *next = json_array_get(ranking, 1);
    const json_t *timing = child_at(result, "timing");
    double drift = number_at(winner, "timeNs") / number_at(timing, "timeNs");
    bool timed_whole = !child_at(result, "measuredShape") &&
                       json_array_size(child_at(child_at(result, "recipe"), "kernels"));

    if (flag_at(result, "noisy"))
        return false;
    if (!winner || !candidate_is(winner, result, "recipe"))
        return true;
    if (timed_whole && (drift > WIDEST_DRIFT || drift < 1 / WIDEST_DRIFT))
        return false;
    /* Plain is timed even where the problem's constraints rule it out. */
    if (next && candidate_is(next, result, "plainRecipe") &&
        number_at(timing, "plainNs") < number_at(timing, "timeNs"))
        next = json_array_get(ranking, 2);
    return !next || number_at(winner, "timeNs") <= WIDEST_TIE * number_at(next, "timeNs");
}

/* The winner and plain with the times of the final race. */
static json_t *finalists_new(const json_t *result, const json_t *ranking) {
    json_t *finalists = json_array();

    EACH (candidate, ranking) {
        bool won = candidate_is(candidate, result, "recipe");

        if (won || candidate_is(candidate, result, "plainRecipe"))
            json_array_append_new(
                finalists,
                json_pack("{s:O, s:O*, s:O}", "recipe", child_at(candidate, "recipe"),
                          "paddingPercent", child_at(candidate, "paddingPercent"), "timeNs",
                          child_at(child_at(result, "timing"), won ? "timeNs" : "plainNs")));
    }
    return finalists;
}

/* The fastest candidate that has this value on the aspect, or with `equal` false any other value.
 */
static const json_t *ranking_find(const json_t *ranking, Aspect aspect, const char *value,
                                  bool equal) {
    EACH (candidate, ranking)
        if ((strcmp(describe_aspect(child_at(candidate, "recipe"), aspect).text, value) == 0) ==
            equal)
            return candidate;
    return NULL;
}

/* The titles of the other axes on which two candidates differ. */
static Phrase others_describe(const json_t *a, const json_t *b, Aspect besides) {
    Phrase titles = {""};

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (aspect != besides && strcmp(describe_aspect(child_at(a, "recipe"), aspect).text,
                                        describe_aspect(child_at(b, "recipe"), aspect).text) != 0)
            phrase_add(&titles, ", ", "%s", aspects[aspect].title);
    return titles;
}

/* An axis is worth what is lost by keeping plain's value on it and choosing the rest freely. Where
 * the winner has plain's value, it is set against the best other one. */
static json_t *axes_new(const json_t *result, const json_t *ranking) {
    json_t *axes = json_array();
    const json_t *own = NULL;

    EACH (candidate, ranking)
        if (candidate_is(candidate, result, "recipe"))
            own = candidate;
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        Phrase won = describe_aspect(child_at(result, "recipe"), aspect);
        Phrase plain = describe_aspect(child_at(result, "plainRecipe"), aspect);
        bool departs = strcmp(won.text, plain.text) != 0;
        const json_t *rival = ranking_find(ranking, aspect, plain.text, departs);

        if (!own || !rival)
            continue;
        json_array_append_new(
            axes, json_pack("{s:s, s:s, s:s, s:s, s:O, s:O, s:s}", "axis", aspects[aspect].key,
                            "winner", won.text, "plain", plain.text, "against",
                            describe_aspect(child_at(rival, "recipe"), aspect).text, "winnerNs",
                            child_at(own, "timeNs"), "againstNs", child_at(rival, "timeNs"),
                            "alsoDiffers", others_describe(own, rival, aspect).text));
    }
    return axes;
}

static Phrase interval_describe(const json_t *candidate) {
    double half = (number_at(candidate, "highNs") - number_at(candidate, "lowNs")) / 2;
    double percent = 100 * half / number_at(candidate, "timeNs");

    if (!child_at(candidate, "highNs") || json_array_size(child_at(candidate, "samplesNs")) == 1)
        return phrase("-");
    return percent < 100 ? phrase("±%.0f%%", percent) : phrase("wide");
}

/* Whether it is the first in `seen` with all its axes but pitch and work-group. Adds it. */
static bool kind_is_new(json_t *seen, const json_t *candidate) {
    size_t before = json_object_size(seen);
    Phrase kind = {""};

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (aspect != ASPECT_PITCH && aspect != ASPECT_GROUP)
            phrase_add(&kind, ",", "%s",
                       describe_aspect(child_at(candidate, "recipe"), aspect).text);
    json_object_set_new(seen, kind.text, json_null());
    return json_object_size(seen) > before;
}

static void ranking_print(const json_t *result, const json_t *ranking, bool all) {
    CLEANUP(table_free)
    Table *table =
        table_new(">RANK|STORAGE|ORDER|PITCH|VEC|GROUP|TILE|TRANSFER|>MEM|>TIME|>95%|SPEED");
    const json_t *first = json_array_get(ranking, 0);
    json_auto_t *kinds = json_object();
    bool varies[ASPECT_COUNT];
    size_t hidden = 0;

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        varies[aspect] = ranking_find(
            ranking, aspect, describe_aspect(child_at(first, "recipe"), aspect).text, false);
    EACH (candidate, ranking) {
        bool won = candidate_is(candidate, result, "recipe");
        bool plain = candidate_is(candidate, result, "plainRecipe");
        Style style = won ? GOOD : plain ? BOLD : PLAIN;
        double ns = number_at(candidate, "timeNs"),
               padding = number_at(candidate, "paddingPercent");

        bool leads_kind = kind_is_new(kinds, candidate) && json_object_size(kinds) <= KINDS_SHOWN;

        if (!all && !won && !plain && !leads_kind && candidate_index >= FASTEST_SHOWN) {
            hidden++;
            continue;
        }
        table_add(table, style,
                  phrase("%s%zu",
                         won     ? "won "
                         : plain ? "plain "
                                 : "",
                         candidate_index + 1)
                      .text);
        for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
            table_add(table, style,
                      varies[aspect] ? describe_aspect(child_at(candidate, "recipe"), aspect).text
                                     : "");
        table_add(table, style, phrase("+%.0f%%", padding).text);
        table_add(table, style, phrase_ms(ns).text);
        table_add(table, DIM, interval_describe(candidate).text);
        table_add_bar(table, won ? GOOD : ACCENT, number_at(first, "timeNs") / ns);
    }
    table_print(table);
    if (hidden)
        print_line(DIM, "  These are the fastest of each kind; --all lists the other %zu.", hidden);
    if (number_at(json_array_get(ranking, 1), "timeNs") > 0 &&
        number_at(json_array_get(ranking, 1), "timeNs") < number_at(first, "timeNs") &&
        !candidate_is(json_array_get(ranking, 1), result, "plainRecipe"))
        print_line(DIM, "  The second is not clearly faster: a tie goes to the earlier winner or "
                        "the simpler layout.");
}

static void finalists_print(const json_t *result, const json_t *ranking, bool all) {
    json_auto_t *finalists = finalists_new(result, ranking);
    size_t others = json_array_size(ranking) - json_array_size(finalists);

    print_heading("The winner and plain, timed in turns after the search");
    ranking_print(result, finalists, true);
    if (others)
        print_line(WARN,
                   "  The device's speed changed during the search, so the times of the %s cannot "
                   "be compared%s. Tune again when it is idle.",
                   phrase_count((double)others, "other candidate").text,
                   all ? "" : " (--all lists them)");
    EACH (candidate, ranking)
        if (all && !candidate_is(candidate, result, "recipe") &&
            !candidate_is(candidate, result, "plainRecipe"))
            print_line(
                DIM, "    %s",
                describe_recipe(child_at(candidate, "recipe"), child_at(result, "problem")).text);
}

static void axes_print(const json_t *axes) {
    CLEANUP(table_free)
    Table *table = table_new("AXIS|WINNER|AGAINST|>ITS BEST|>WORTH|ALSO DIFFERS IN");

    EACH (axis, axes) {
        double worth = number_at(axis, "againstNs") / number_at(axis, "winnerNs");
        bool plain = !strcmp(text_at(axis, "against"), text_at(axis, "plain"));

        for (Aspect i = 0; i < ASPECT_COUNT; i++)
            if (text_is(axis, "axis", aspects[i].key))
                table_add(table, PLAIN, aspects[i].title);
        table_add(table, PLAIN, text_at(axis, "winner"));
        table_add(table, PLAIN,
                  phrase("%s (%s)", text_at(axis, "against"), plain ? "plain" : "next best").text);
        table_add(table, PLAIN, phrase_ms(number_at(axis, "againstNs")).text);
        table_add(table, BOLD, phrase("%sx", phrase_figure(worth).text).text);
        table_add(table, DIM, text_at(axis, "alsoDiffers"));
    }
    if (json_array_size(axes))
        print_heading("What each axis contributed");
    table_print(table);
}

static void build_options_print(const json_t *answer) {
    Recipe recipe;

    if (recipe_from_json(child_at(answer, "recipe"), &recipe) == 0 && recipe_features(&recipe)) {
        putchar('\n');
        print_line(PLAIN, "  `tunectl emit` prints its code. The macro header cannot run it; "
                          "`tunectl query --features none` gives the best that it can.");
        return;
    }
    EACH (kernel, child_at(answer, "kernels")) {
        print_heading(phrase("Build options for %s", text_at(kernel, "name")).text);
        print_verbatim("%s", text_at(kernel, "buildOptions"));
    }
}

static void explanation_print(const json_t *reply, const json_t *ranking, bool all) {
    const json_t *result = child_at(reply, "result"), *answer = child_at(reply, "answer");
    const json_t *problem = child_at(result, "problem");

    answer_print_heading(problem, answer);
    print_line(PLAIN, "  %s", describe_tuning(result).text);
    print_heading(
        phrase("Winner: %s", describe_recipe(child_at(result, "recipe"), problem).text).text);
    answer_print_timing(result, phrase_ms);
    if (child_at(result, "baseline"))
        print_line(
            PLAIN, "  The baseline is %s. %s", text_at(child_at(result, "baseline"), "launches"),
            flag_at(child_at(result, "baseline"), "compared") ? "The results agree with it."
                                                              : "Its results were not compared.");
    if (child_at(result, "kernelTimes")) {
        print_heading("Each kernel");
        answer_print_parts(child_at(result, "kernelTimes"), "KERNEL");
    }
    if (flag_at(reply, "comparable")) {
        print_heading("Candidates, as timed during the search");
        ranking_print(result, ranking, all);
    } else {
        finalists_print(result, ranking, all);
    }
    axes_print(child_at(reply, "axes"));
    candidates_print_left_out(result, describe_recipe, all);
    print_heading("To apply it by hand");
    answer_print_layouts(answer);
    build_options_print(answer);
}

static int kernels_explain(const Arguments *arguments, json_t *kernels) {
    if (arguments->option[OPTION_JSON]) {
        json_auto_t *outcome = json_pack("{s:O}", "kernels", kernels);

        print_json(outcome);
        return 0;
    }
    EACH (kernel, kernels) {
        if (kernel_index)
            putchar('\n');
        kernel_story_print(kernel, arguments->option[OPTION_ALL]);
    }
    return 0;
}

static int pipeline_explain(const Arguments *arguments) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *request = NULL, *workload = NULL, *answer = NULL;

    TRY(request_new_problem(arguments, &request, &workload));
    TRY(daemons_reach(arguments, REACH_BOTH, &daemons));
    TRY(answer_query(arguments, &daemons, request, workload, &answer));
    if (arguments->option[OPTION_JSON]) {
        print_json(answer);
        return 0;
    }
    answer_print_heading(child_at(request, "problem"), answer);
    print_heading("Each stage, in the layout that they share");
    answer_print_stages(request, answer);
    print_line(DIM, "  With one of them as --pattern, explain ranks its candidates.");
    return 0;
}

int verb_explain(const Arguments *arguments) {
    json_auto_t *kernels = NULL, *reply = NULL;

    if (arguments->n_operands)
        TRY(kernels_find(arguments, arguments->operands[0], &kernels));
    if (json_array_size(kernels))
        return kernels_explain(arguments, kernels);

    if (!arguments->n_operands && arguments->option[OPTION_PATTERN] &&
        strchr(arguments->option[OPTION_PATTERN], ','))
        return pipeline_explain(arguments);

    int count = answer_fetch_result(arguments, REACH_BOTH, &reply);
    TRY(count);
    if (count > 1)
        print_notice("this is the latest of %d results; --shape and --type choose another", count);

    json_auto_t *ranking = candidates_rank(child_at(reply, "result"));
    bool comparable = search_times_agree(child_at(reply, "result"), ranking);
    json_object_set_new(reply, "axes",
                        comparable ? axes_new(child_at(reply, "result"), ranking) : json_array());
    json_object_set_new(reply, "comparable", json_boolean(comparable));
    if (arguments->option[OPTION_JSON])
        print_json(reply);
    else
        explanation_print(reply, ranking, arguments->option[OPTION_ALL]);
    return 0;
}
