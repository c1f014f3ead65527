#include "client/tunectl/print/kernel.h"

#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/notes.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "schema/ordinary/recipe.h"

Phrase kernel_full_name(const json_t *kernel) {
    return phrase("%s@%.6s", text_at(kernel, "name"), text_at(kernel, "case"));
}

Phrase kernel_describe_grid(const json_t *kernel) {
    return phrase_join(child_at(child_at(kernel, "launch"), "global"), "x");
}

static const char *layout_word(const json_t *layout) {
    if (text_is(layout, "kind", "transposed"))
        return rows_make_planes((uint64_t)number_at(layout, "rowUnits"),
                                (uint64_t)number_at(layout, "unitBytes"))
                   ? "planar"
               : blocks_make_tiles((uint64_t)number_at(layout, "blockRows"),
                                   (uint64_t)number_at(layout, "unitBytes"))
                   ? "tiles"
                   : "transposed";
    return text_is(layout, "kind", "pitched")  ? "padded rows"
           : text_is(layout, "kind", "buffer") ? "image as buffer"
           : text_is(layout, "kind", "image")  ? "buffer as image"
                                               : "";
}

Phrase kernel_describe_recipe(const json_t *recipe) {
    Phrase words = {""};

    EACH (layout, child_at(recipe, "layouts"))
        if (!strstr(words.text, layout_word(layout)))
            phrase_add(&words, ", ", "%s", layout_word(layout));
    if (child_at(recipe, "block"))
        phrase_add(&words, ", ", "block %s", phrase_extents(child_at(recipe, "block")).text);
    if (child_at(recipe, "manner") && !text_is(recipe, "manner", "loop"))
        phrase_add(&words, " ", "%s", text_at(recipe, "manner"));
    if (flag_at(recipe, "spread"))
        phrase_add(&words, " ", "spread");
    if (child_at(recipe, "local"))
        phrase_add(&words, ", ", "group %s", phrase_extents(child_at(recipe, "local")).text);
    if (flag_at(recipe, "wide"))
        phrase_add(&words, ", ", "wide");
    if (flag_at(recipe, "swapAxes"))
        phrase_add(&words, ", ", "axes swapped");
    if (json_array_size(child_at(recipe, "constants")) || flag_at(recipe, "fixedGrid"))
        phrase_add(&words, ", ", "constants");
    if (flag_at(recipe, "restricted"))
        phrase_add(&words, ", ", "restrict");
    return *words.text ? words : phrase("as the program has it");
}

Phrase kernel_describe_change(const json_t *kernel) {
    if (!child_at(kernel, "recipe"))
        return phrase("left alone: %s", text_at(kernel, "reason"));

    Phrase words = kernel_describe_recipe(child_at(kernel, "recipe"));
    if (number_at(kernel, "tolerance") > 0)
        phrase_add(&words, "; ", "tolerance %g", number_at(kernel, "tolerance"));
    return words;
}

Phrase kernel_renewing_command(const json_t *kernel) {
    return child_at(kernel, "recording") ? phrase("tunectl retune %s", text_at(kernel, "name"))
                                         : phrase("tunectl run --tune -- COMMAND");
}

void kernel_keep_shown(json_t *kernel) {
    json_object_del(child_at(kernel, "launch"), "arguments");
    json_object_del(kernel, "options");
}

static void row_add(Table *table, const json_t *kernel, const char *name, bool with_age) {
    const json_t *timing = child_at(kernel, "timing");
    bool tuned = child_at(kernel, "recipe");
    Phrase gain = tuned ? describe_gain(timing) : phrase("-");

    phrase_add(&gain, " ", "%s", flag_at(kernel, "noisy") ? "noisy" : "");
    table_add(table, BOLD, name);
    table_add(table, PLAIN, kernel_describe_grid(kernel).text);
    table_add(table, tuned ? PLAIN : DIM, kernel_describe_change(kernel).text);
    table_add(table, PLAIN, timing ? phrase_ms(number_at(timing, "timeNs")).text : "-");
    table_add(table, tuned ? GOOD : DIM, gain.text);
    table_add(table, flag_at(kernel, "stale") ? WARN : PLAIN,
              with_age ? describe_age(kernel).text : "");
}

void kernels_print(const json_t *kernels, bool with_age) {
    CLEANUP(table_free) Table *table = table_new("=KERNEL|GRID|WHAT CHANGED|>TIME|GAIN|>AGE");
    json_auto_t *names = json_object(), *commands = json_object();
    CLEANUP(notes) Notes notes = {0};
    const char *command;
    json_t *count;

    EACH (kernel, kernels) {
        count_add(names, text_at(kernel, "name"));
        if (flag_at(kernel, "stale"))
            count_add(commands, kernel_renewing_command(kernel).text);
    }
    EACH (kernel, kernels) {
        const char *name = text_at(kernel, "name");

        row_add(table, kernel, number_at(names, name) > 1 ? kernel_full_name(kernel).text : name,
                with_age);
        notes_add(&notes, name, text_at(kernel, "note"));
    }
    table_print(table);
    notes_print(&notes);
    json_object_foreach (commands, command, count)
        print_line(WARN, "  %s from an earlier driver or release, and not in use: run `%s`.",
                   phrase_count(json_number_value(count), "result").text, command);
}
