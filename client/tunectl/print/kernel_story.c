#include "client/tunectl/print/kernel_story.h"

#include "client/tunectl/print/candidates.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"

#define FASTEST_SHOWN 8

static void heading_print(const json_t *kernel) {
    const json_t *local = child_at(child_at(kernel, "launch"), "local");

    print_line(BOLD, "%s on %s", kernel_full_name(kernel).text, text_at(kernel, "deviceName"));
    print_line(PLAIN, "  %s of %s work-items in %s%s: %.0f%% of the program's time in kernels",
               phrase_count(number_at(kernel, "launches"), "launch").text,
               kernel_describe_grid(kernel).text, local ? "groups of " : "the driver's groups",
               phrase_join(local, "x").text, number_at(kernel, "sharePermille") / 10);
    print_line(PLAIN, "  %s", describe_tuning(kernel).text);
    if (flag_at(kernel, "stale"))
        print_line(WARN, "  Stale: from an earlier driver or release, and not in use. Run `%s`.",
                   kernel_renewing_command(kernel).text);
    if (flag_at(kernel, "noisy"))
        print_line(WARN, "  Noisy: it was timed on a busy device.");
    if (child_at(kernel, "note"))
        print_line(WARN, "  Note: %s", text_at(kernel, "note"));
}

static void outcome_print(const json_t *kernel) {
    CLEANUP(table_free) Table *table = table_new("|");
    const json_t *timing = child_at(kernel, "timing");
    double conversion_ns =
        number_at(json_array_get(child_at(kernel, "options"), 0), "conversionNs");
    double tolerance = number_at(kernel, "tolerance");

    putchar('\n');
    if (!child_at(kernel, "recipe")) {
        print_line(BOLD, "Left alone: %s", text_at(kernel, "reason"));
        if (timing)
            print_line(PLAIN, "  A launch takes %s.", phrase_ms(number_at(timing, "plainNs")).text);
        return;
    }
    print_line(BOLD, "Winner: %s", kernel_describe_recipe(child_at(kernel, "recipe")).text);
    table_add_fact(table, "Time", BOLD, phrase_ms(number_at(timing, "timeNs")).text);
    table_add_fact(table, "Original", PLAIN, phrase_ms(number_at(timing, "plainNs")).text);
    table_add_fact(table, "Gain", GOOD, describe_gain(timing).text);
    table_add_fact(
        table, "Conversion", PLAIN,
        conversion_ns > 0
            ? phrase("%s a launch, over the recorded run", phrase_ms(conversion_ns).text).text
            : "none");
    table_add_fact(table, "Results", PLAIN,
                   tolerance > 0 ? phrase("within a relative tolerance of %g", tolerance).text
                                 : "the same bits");
    table_print(table);
}

static void steps_print(const json_t *kernel, bool changed, const char *heading) {
    CLEANUP(table_free) Table *table = table_new("|");
    bool any = false;

    EACH (step, child_at(kernel, "steps"))
        if (flag_at(step, "changed") == changed) {
            table_add_fact(table, text_at(step, "step"), PLAIN, text_at(step, "text"));
            any = true;
        }
    if (any)
        print_heading(heading);
    table_print(table);
}

static void fallbacks_print(const json_t *kernel) {
    CLEANUP(table_free) Table *table = table_new(">TIME|WHAT CHANGES");

    EACH (option, child_at(kernel, "options")) {
        if (option_index == 1)
            print_heading("For launches that the winner does not fit");
        if (option_index == 0)
            continue;
        table_add(table, PLAIN, phrase_ms(number_at(option, "timeNs")).text);
        table_add(table, PLAIN, kernel_describe_recipe(child_at(option, "recipe")).text);
    }
    table_print(table);
}

static void ranking_print(const json_t *kernel, bool all) {
    CLEANUP(table_free) Table *table = table_new(">RANK|>TIME|WHAT CHANGES");
    json_auto_t *ranking = candidates_rank(kernel);
    size_t count = json_array_size(ranking), shown = all ? count : MIN(count, FASTEST_SHOWN);

    if (count == 0 || (flag_at(kernel, "noisy") && !all))
        return;
    print_heading("Candidates, as timed during the search and without conversion");
    for (size_t i = 0; i < shown; i++) {
        const json_t *candidate = json_array_get(ranking, i);
        bool won = same_at(candidate, kernel, "recipe");
        Style style = won ? GOOD : PLAIN;

        table_add(table, style, phrase("%s%zu", won ? "won " : "", i + 1).text);
        table_add(table, style, phrase_ms(number_at(candidate, "timeNs")).text);
        table_add(table, style, kernel_describe_recipe(child_at(candidate, "recipe")).text);
    }
    table_print(table);
    if (shown < count)
        print_line(DIM, "  --all lists the other %zu.", count - shown);
}

static Phrase candidate_describe(const json_t *recipe, const json_t *problem) {
    (void)problem;
    return kernel_describe_recipe(recipe);
}

void kernel_story_print(const json_t *kernel, bool all) {
    heading_print(kernel);
    outcome_print(kernel);
    steps_print(kernel, true, "Changed");
    steps_print(kernel, false, "Not changed");
    fallbacks_print(kernel);
    ranking_print(kernel, all);
    candidates_print_left_out(kernel, candidate_describe, all);
}
