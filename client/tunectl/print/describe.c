#include "client/tunectl/print/describe.h"

#include "client/tunectl/print/reply.h"

Phrase describe_aspect(const json_t *recipe, Aspect aspect) {
    CLEANUP(text_clear) Text text = {0};

    recipe_describe(&text, recipe, aspect);
    return phrase("%s", text.bytes ? text.bytes : "");
}

Phrase describe_recipe(const json_t *recipe, const json_t *problem) {
    Phrase words = {""};

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        Phrase value = describe_aspect(recipe, aspect);

        if (!*value.text ||
            (aspects[aspect].usual && strcmp(value.text, aspects[aspect].usual) == 0))
            continue;
        if (aspect == ASPECT_ORDER && number_at(problem, "channels") <= 1 &&
            strcmp(value.text, "interleaved") == 0)
            continue;
        if (aspect <= ASPECT_ORDER)
            phrase_add(&words, ", ", "%s", value.text);
        else
            phrase_add(&words, ", ", "%s %s", aspects[aspect].title, value.text);
    }
    return words;
}

Phrase describe_problem(const json_t *problem) {
    Phrase words = phrase("%s", text_at(problem, "pattern")), only = {""};

    phrase_add(&words, " ", "%sx%.0f %s", text_at(problem, "elementType"),
               MAX(number_at(problem, "channels"), 1),
               phrase_join(child_at(problem, "shape"), "x").text);
    EACH (storage, child_at(problem, "storages"))
        phrase_add(&only, ", ", "%s", json_string_value(storage));
    EACH (order, child_at(problem, "orders"))
        phrase_add(&only, ", ", "%s", json_string_value(order));
    if (child_at(problem, "vectorWidths"))
        phrase_add(&only, ", ", "width %s",
                   phrase_join(child_at(problem, "vectorWidths"), "/").text);
    if (child_at(problem, "maxPaddingPercent"))
        phrase_add(&only, ", ", "padding<=%.0f%%", number_at(problem, "maxPaddingPercent"));
    EACH (pin, child_at(problem, "pins")) {
        json_auto_t *alone = json_pack("{s:[O*]}", "arrays", child_at(pin, "recipe"));

        Phrase layout = describe_recipe(alone, problem);
        bool plain = !strcmp(layout.text, "buffer") || !strcmp(layout.text, "buffer, interleaved");

        phrase_add(&only, pin_index ? "/" : ", ", "%s%.0f%s", pin_index ? "" : "pinned ",
                   number_at(pin, "array"), plain ? "" : phrase(" (%s)", layout.text).text);
    }
    if (*only.text)
        phrase_add(&words, " ", "[%s]", only.text);
    return words;
}

Phrase describe_order(const json_t *result) {
    const json_t *arrays = child_at(child_at(result, "recipe"), "arrays");
    json_auto_t *first = json_pack("{s:[O*]}", "arrays", json_array_get(arrays, 0));
    Phrase order = describe_aspect(first, ASPECT_ORDER);
    const char *beyond_channels = strchr(order.text, ' ');

    if (number_at(child_at(result, "problem"), "channels") > 1)
        return order;
    return phrase("%s", beyond_channels ? beyond_channels + 1 : "-");
}

Phrase describe_width(const json_t *result) {
    const json_t *kernel = json_array_get(child_at(child_at(result, "recipe"), "kernels"), 0);
    double rows = MAX(number_at(kernel, "blockY"), 1), slices = number_at(kernel, "blockZ");
    Phrase words = kernel ? phrase("%.0f", number_at(kernel, "vectorWidth")) : phrase("-");

    if (rows > 1 || slices > 1)
        phrase_add(&words, "x", "%.0f", rows);
    if (slices > 1)
        phrase_add(&words, "x", "%.0f", slices);
    return words;
}

Phrase describe_pitch(const json_t *result) {
    const json_t *layout = child_at(result, "layout"), *strides = child_at(layout, "strideBytes");
    const json_t *recipe = child_at(result, "recipe");
    const json_t *width = json_array_get(child_at(child_at(result, "problem"), "shape"), 0);
    double padding = json_number_value(json_array_get(strides, 1)) -
                     json_number_value(json_array_get(strides, 0)) * json_number_value(width);
    Phrase rule = describe_aspect(recipe, ASPECT_PITCH);

    /* A workload's first input need not have the problem's width; then only the rule is known. */
    if (json_array_size(strides) < 2 || child_at(layout, "blockSizes") ||
        strcmp(rule.text, "tight") == 0 || padding < 0 ||
        padding > 2 * number_at(json_array_get(child_at(recipe, "arrays"), 0), "alignBytes"))
        return rule;
    return padding > 0 ? phrase("+%.0fB", padding) : phrase("tight");
}

Phrase describe_gain_over_plain(const json_t *timing) {
    if (flag_at(timing, "tie"))
        return phrase("tie");
    return phrase("%sx (%s-%s)",
                  phrase_figure(number_at(timing, "plainNs") / number_at(timing, "timeNs")).text,
                  phrase_figure(number_at(timing, "gainLowPermille") / 1000).text,
                  phrase_figure(number_at(timing, "gainHighPermille") / 1000).text);
}

bool timing_loses_to_baseline(const json_t *timing) {
    return child_at(timing, "baselineNs") &&
           number_at(timing, "baselineHighNs") < number_at(timing, "timeNs");
}

Phrase describe_gain(const json_t *timing) {
    double ns = number_at(timing, "timeNs"), low = number_at(timing, "baselineLowNs") / ns,
           high = number_at(timing, "baselineHighNs") / ns;

    if (!child_at(timing, "baselineNs"))
        return describe_gain_over_plain(timing);
    if (low <= 1 && high >= 1)
        return phrase("tie with the baseline");
    return phrase("%sx (%s-%s)%s the baseline",
                  phrase_figure(number_at(timing, "baselineNs") / ns).text, phrase_figure(low).text,
                  phrase_figure(high).text, high < 1 ? ", a loss to" : " over");
}

Phrase describe_age(const json_t *result) {
    return flag_at(result, "stale") ? phrase("stale")
                                    : phrase_age(number_at(result, "tunedAtUnixSeconds"));
}

Phrase describe_tuning(const json_t *result) {
    return phrase("Tuned %s ago in %s, effort %s, driver %s",
                  phrase_age(number_at(result, "tunedAtUnixSeconds")).text,
                  phrase_time(number_at(result, "tuningMs") * 1e6).text, text_at(result, "effort"),
                  text_at(result, "driverVersion"));
}

double timing_gb_per_second(const json_t *timing, const char *time_key) {
    double ns = number_at(timing, time_key);

    return ns > 0 ? number_at(timing, "trafficBytes") / ns : 0;
}

Phrase describe_ceiling_share(const json_t *timing) {
    double ceiling = timing_gb_per_second(timing, "ceilingNs");

    return ceiling > 0 ? phrase("%.0f%%", 100 * timing_gb_per_second(timing, "timeNs") / ceiling)
                       : phrase("-");
}
