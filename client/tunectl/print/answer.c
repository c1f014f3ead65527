#include "client/tunectl/print/answer.h"

#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"

static Phrase conversion_describe(const json_t *timing, TimeWords *time) {
    double ns = number_at(timing, "conversionNs");
    Phrase words = phrase("%s from and to packed data", time(ns).text);

    if (ns == 0)
        return phrase("none");
    if (child_at(timing, "breakEvenPasses"))
        phrase_add(&words, ", ", "repaid after %s",
                   phrase_count(number_at(timing, "breakEvenPasses"), "pass").text);
    else
        phrase_add(&words, ", ", "never repaid");
    return words;
}

static Phrase pass_describe(const json_t *timing, const char *key, TimeWords *time) {
    return phrase("%s, %s GB/s", time(number_at(timing, key)).text,
                  phrase_figure(timing_gb_per_second(timing, key)).text);
}

void answer_print_timing(const json_t *answer, TimeWords *time) {
    CLEANUP(table_free) Table *table = table_new("|");
    const json_t *timing = child_at(answer, "timing");

    Phrase winner = pass_describe(timing, "timeNs", time);
    if (number_at(timing, "ceilingNs") > 0)
        phrase_add(&winner, ", ", "%s of the ceiling", describe_ceiling_share(timing).text);
    table_add_fact(table, "Time", BOLD, winner.text);
    table_add_fact(table, "Plain", PLAIN, pass_describe(timing, "plainNs", time).text);
    if (child_at(timing, "baselineNs")) {
        table_add_fact(table, "Baseline", PLAIN, pass_describe(timing, "baselineNs", time).text);
        table_add_fact(table, "Over plain", PLAIN, describe_gain_over_plain(timing).text);
    }
    bool gains = child_at(timing, "baselineNs")
                     ? number_at(timing, "baselineLowNs") > number_at(timing, "timeNs")
                     : !flag_at(timing, "tie");
    table_add_fact(table, "Gain",
                   timing_loses_to_baseline(timing) ? WARN
                   : gains                          ? GOOD
                                                    : PLAIN,
                   describe_gain(timing).text);
    table_add_fact(table, "Conversion", PLAIN, conversion_describe(timing, time).text);
    table_print(table);
}

void answer_print_parts(const json_t *parts, const char *title) {
    CLEANUP(table_free)
    Table *table = table_new(phrase("%s|>WEIGHT|>TIME|>PLAIN|>BASELINE|>SHARE", title).text);
    double total = 0;

    EACH (part, parts)
        total += number_at(part, "timeNs") * MAX(number_at(part, "weight"), 1);
    EACH (part, parts) {
        table_add(table, BOLD, text_at(part, "name"));
        table_add(table, PLAIN,
                  child_at(part, "weight") ? phrase("%.0f", number_at(part, "weight")).text : "");
        for (const char *const *key =
                 (const char *const[]){"timeNs", "plainNs", "baselineNs", NULL};
             *key; key++)
            table_add(table, PLAIN,
                      child_at(part, *key) ? phrase_ms(number_at(part, *key)).text : "");
        table_add(table, PLAIN,
                  child_at(part, "timeNs") && total > 0
                      ? phrase("%.0f%%", 100 * number_at(part, "timeNs") *
                                             MAX(number_at(part, "weight"), 1) / total)
                            .text
                      : "not timed");
    }
    table_print(table);
}

/* Strides alone do not give the addresses of tiles and channel blocks. */
static void blocks_print(const json_t *array) {
    const json_t *layout = child_at(array, "layout"), *sizes = child_at(layout, "blockSizes");
    Phrase words = {""};

    EACH (size, sizes) {
        bool channels = size_index + 1 == json_array_size(sizes);

        if (json_number_value(size) > 0)
            phrase_add(&words, ", and of ", "%.0f %s lie %.0f B apart", json_number_value(size),
                       channels ? "channels" : phrase("in %c", "xyzw"[size_index % 4]).text,
                       json_number_value(
                           json_array_get(child_at(layout, "blockStrideBytes"), size_index)));
    }
    if (*words.text)
        print_line(PLAIN, "  %s's strides hold within a block. Blocks of %s.",
                   text_at(array, "name"), words.text);
}

static void arrays_print(const json_t *answer) {
    CLEANUP(table_free)
    Table *table = table_new("ARRAY|FORMAT|STORAGE|ORDER|STRIDES (B)|>CHANNEL (B)|>SIZE");

    EACH (array, child_at(answer, "arrays")) {
        const json_t *layout = child_at(array, "layout");
        json_t *recipe =
            json_array_get(child_at(child_at(answer, "recipe"), "arrays"), array_index);
        json_auto_t *alone = json_pack("{s:[O*]}", "arrays", recipe);
        Phrase storage = describe_aspect(alone, ASPECT_STORAGE);

        if (number_at(recipe, "foldTexels") > 0)
            phrase_add(&storage, ", ", "fold %.0f", number_at(recipe, "foldTexels"));
        table_add(table, BOLD, text_at(array, "name"));
        table_add(table, PLAIN, describe_problem(array).text);
        table_add(table, PLAIN, storage.text);
        table_add(table, PLAIN, describe_aspect(alone, ASPECT_ORDER).text);
        table_add(table, PLAIN, phrase_join(child_at(layout, "strideBytes"), ", ").text);
        table_add(table, PLAIN, phrase("%.0f", number_at(layout, "channelStrideBytes")).text);
        table_add(table, PLAIN, phrase_bytes(number_at(layout, "sizeBytes")).text);
    }
    table_print(table);
    EACH (array, child_at(answer, "arrays"))
        blocks_print(array);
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
        table_add(table, PLAIN, describe_aspect(alone, ASPECT_WIDTH).text);
        table_add(table, PLAIN, describe_aspect(alone, ASPECT_GROUP).text);
        table_add(table, PLAIN,
                  child_at(own, "tile") ? describe_aspect(alone, ASPECT_TILE).text : "");
    }
    table_print(table);
    if (json_array_size(child_at(answer, "kernels")) == 0)
        print_line(PLAIN, "  Transfer: %s", describe_aspect(recipe, ASPECT_TRANSFER).text);
}

void answer_print_heading(const json_t *problem, const json_t *answer) {
    print_line(BOLD, "%s on %s", describe_problem(problem).text,
               child_at(answer, "deviceName") ? text_at(answer, "deviceName")
                                              : "an unknown device");
    print_line(text_is(answer, "source", "measured") ? GOOD : WARN, "  Source: %s",
               text_at(answer, "source"));
    if (child_at(answer, "note"))
        print_line(WARN, "  Note: %s", text_at(answer, "note"));
}

static void stage_print(const json_t *stage) {
    putchar('\n');
    answer_print_layouts(stage);
    if (child_at(stage, "timing")) {
        putchar('\n');
        answer_print_timing(stage, phrase_time);
    }
}

void answer_print(const json_t *request, const json_t *answer) {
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

void answer_print_stages(const json_t *request, const json_t *answer) {
    json_auto_t *parts = json_array();

    EACH (stage, child_at(answer, "stages")) {
        const json_t *asked = json_array_get(child_at(request, "pipeline"), stage_index);
        json_t *part = json_pack("{s:s, s:O*}", "name", text_at(stage, "pattern"), "weight",
                                 child_at(asked, "weight"));

        json_object_update(part, child_at(stage, "timing"));
        json_array_append_new(parts, part);
    }
    answer_print_parts(parts, "STAGE");
}
