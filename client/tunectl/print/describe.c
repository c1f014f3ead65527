#include "client/tunectl/print/describe.h"

#include "client/tunectl/print/reply.h"

const AxisName axis_names[AXIS_COUNT] = {
    {"storage", "storage"}, {"order", "order"}, {"pitch", "pitch"},       {"vectorWidth", "width"},
    {"workGroup", "group"}, {"tile", "tile"},   {"transfer", "transfer"},
};

static Phrase array_value(const json_t *array, Axis axis) {
    Phrase value = {""};

    if (axis == AXIS_ORDER)
        return phrase("%s", text_at(array, "order"));
    if (axis == AXIS_STORAGE) {
        value = phrase("%s", text_at(array, "storage"));
        if (flag_at(array, "packedTexels"))
            phrase_add(&value, " ", "packed");
        if (!text_is(array, "handoff", "direct"))
            phrase_add(&value, " via ", "%s", text_at(array, "handoff"));
        return value;
    }
    if (number_at(array, "foldTexels") > 0)
        phrase_add(&value, " ", "fold %.0f", number_at(array, "foldTexels"));
    if (number_at(array, "alignBytes") > 0)
        phrase_add(&value, " ", "%s %.0f", flag_at(array, "oddPitch") ? "odd" : "align",
                   number_at(array, "alignBytes"));
    return *value.text ? value : phrase("tight");
}

static Phrase kernel_value(const json_t *kernel, Axis axis) {
    const json_t *tile = child_at(kernel, "tile");

    if (axis == AXIS_WIDTH)
        return phrase("%.0f%s", number_at(kernel, "vectorWidth"),
                      text_is(kernel, "lanes", "loop") ? " loop" : "");
    if (axis == AXIS_TILE)
        return tile ? phrase("%s+%.0f", text_at(tile, "order"), number_at(tile, "paddingElements"))
                    : phrase("none");

    json_auto_t *group = json_copy(child_at(kernel, "workGroup"));
    if (json_integer_value(json_array_get(group, 2)) == 1)
        json_array_remove(group, 2);
    Phrase value = phrase_join(group, "x");
    if (number_at(kernel, "steps") > 1)
        phrase_add(&value, " ", "by %.0f", number_at(kernel, "steps"));
    return value;
}

Phrase describe_axis(const json_t *recipe, Axis axis) {
    Phrase first = {""}, all = {""};
    bool differ = false;

    if (axis == AXIS_TRANSFER) {
        all = phrase("%s", child_at(recipe, "transfer") ? text_at(recipe, "transfer") : "auto");
        if (flag_at(recipe, "pinned"))
            phrase_add(&all, " ", "pinned");
        return all;
    }
    EACH (part, child_at(recipe, axis < AXIS_WIDTH ? "arrays" : "kernels")) {
        Phrase value = axis < AXIS_WIDTH ? array_value(part, axis) : kernel_value(part, axis);

        if (part_index == 0)
            first = value;
        differ |= strcmp(value.text, first.text) != 0;
        phrase_add(&all, " / ", "%s", value.text);
    }
    return differ ? all : first;
}

Phrase describe_recipe(const json_t *recipe, const json_t *problem) {
    static const char *const unremarkable[AXIS_COUNT] = {
        [AXIS_PITCH] = "tight", [AXIS_TILE] = "none", [AXIS_TRANSFER] = "auto"};
    Phrase words = {""};

    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        Phrase value = describe_axis(recipe, axis);

        if (!*value.text || (unremarkable[axis] && strcmp(value.text, unremarkable[axis]) == 0))
            continue;
        if (axis == AXIS_ORDER && number_at(problem, "channels") <= 1 &&
            strcmp(value.text, "interleaved") == 0)
            continue;
        if (axis <= AXIS_ORDER)
            phrase_add(&words, ", ", "%s", value.text);
        else
            phrase_add(&words, ", ", "%s %s", axis_names[axis].title, value.text);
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
    if (*only.text)
        phrase_add(&words, " ", "[%s]", only.text);
    return words;
}

Phrase describe_order(const json_t *result) {
    if (number_at(child_at(result, "problem"), "channels") <= 1)
        return phrase("-");
    return phrase("%s", text_at(child_at(result, "layout"), "order"));
}

Phrase describe_pitch(const json_t *result) {
    const json_t *layout = child_at(result, "layout"), *strides = child_at(layout, "strideBytes");
    const json_t *recipe = child_at(result, "recipe");
    const json_t *width = json_array_get(child_at(child_at(result, "problem"), "shape"), 0);
    double padding = json_number_value(json_array_get(strides, 1)) -
                     json_number_value(json_array_get(strides, 0)) * json_number_value(width);
    Phrase rule = describe_axis(recipe, AXIS_PITCH);

    /* A workload's first input need not have the problem's width; then only the rule is known. */
    if (json_array_size(strides) < 2 || strcmp(rule.text, "tight") == 0 || padding < 0 ||
        padding > 2 * number_at(json_array_get(child_at(recipe, "arrays"), 0), "alignBytes"))
        return rule;
    return padding > 0 ? phrase("+%.0fB", padding) : phrase("tight");
}

Phrase describe_gain(const json_t *timing) {
    if (flag_at(timing, "tie"))
        return phrase("tie");
    return phrase("%sx (%s-%s)",
                  phrase_figure(number_at(timing, "plainNs") / number_at(timing, "timeNs")).text,
                  phrase_figure(number_at(timing, "gainLowPermille") / 1000).text,
                  phrase_figure(number_at(timing, "gainHighPermille") / 1000).text);
}

Phrase describe_age(const json_t *result) {
    return flag_at(result, "stale") ? phrase("stale")
                                    : phrase_age(number_at(result, "tunedAtUnixSeconds"));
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
