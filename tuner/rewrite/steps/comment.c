/* What an author must know to use a variant without the layer. */
#include "tuner/rewrite/steps/draft.h"

static const char *sizes(const Draft *draft, const uint64_t *values) {
    Text text = {0};

    for (unsigned axis = 0; axis < draft->launch->dimensions; axis++)
        text_printf(&text, "%s%llu", axis ? ", " : "", LLU(values[axis]));
    return format("{%s}", text_keep(&text));
}

static void launch_describe(const Draft *draft, Text *text) {
    const Variant *variant = &draft->variant;
    const uint64_t *local = variant->own_local ? draft->launch->local : variant->local;

    text_printf(text, "/* Launch it with ");
    if (variant->same_grid)
        text_printf(text, "global size %s, offset %s", sizes(draft, variant->global),
                    sizes(draft, variant->offset));
    else
        text_printf(text, "the program's own global size");
    text_printf(text, " and %s.\n",
                local[0] ? format("local size %s", sizes(draft, local)) : "no local size");
    if (variant->swapped)
        text_printf(text, " * In those and in the offset, the first two axes change places.\n");
    if (variant->same_grid && !variant->own_local)
        text_printf(text, " * That does the work of the program's grid of %s.\n",
                    sizes(draft, draft->launch->global));
}

static void layout_describe(const MemoryLayout *layout, const LaunchArgument *memory,
                            const char *name, Text *text) {
    char words[160];

    memory_layout_describe(layout, words, sizeof words);
    text_printf(text, " * `%s` is kept %s.\n", name, words);
    if (layout->kind == LAYOUT_BUFFER) {
        text_printf(text, " *   It holds %llu x %llu x %llu pixels of %u bytes, with no padding.\n",
                    LLU(memory->image.extent[0]), LLU(memory->image.extent[1]),
                    LLU(memory->image.extent[2]), memory->image.pixel_bytes);
        return;
    }
    if (layout->kind == LAYOUT_IMAGE) {
        text_printf(text, " *   Its channels are unsigned integers: one in a pixel of up to 4 "
                          "bytes, or else four.\n");
        return;
    }
    LayoutStrides strides = memory_layout_strides(layout, memory->size_bytes);
    const char *row = layout->block_rows ? format("r / %u * %llu + r %% %u", layout->block_rows,
                                                  LLU(strides.block), layout->block_rows)
                                         : format("r * %llu", LLU(strides.row));
    text_printf(text,
                " *   It takes %llu bytes. In units of %u bytes, what the program had at r * %u + "
                "c\n *   is now at %s + c * %llu.\n",
                LLU(memory_layout_bytes(layout, memory->size_bytes)), layout->unit_bytes,
                layout->row_units, row, LLU(strides.column));
}

static void names_list(const Draft *draft, uint64_t mask, const char *sentence, Text *text) {
    for (unsigned i = 0; i < draft->kernel.parameters.count; i++)
        if (mask & bit(i))
            text_printf(text, "%s`%s`%s", mask & (bit(i) - 1) ? ", " : sentence,
                        draft->kernel.parameters.items[i]->name, mask >> i > 1 ? "" : ".\n");
}

const char *draft_comment(const Draft *draft) {
    Text text = {0};

    launch_describe(draft, &text);
    names_list(draft, draft->variant.same_arguments,
               " * It is right only for the recorded value or size of ", &text);
    names_list(draft, draft->variant.unaliased, " * No other argument may share memory with ",
               &text);
    for (unsigned i = 0; i < draft->kernel.parameters.count; i++)
        if (draft->recipe->layouts[i].kind != LAYOUT_PLAIN)
            layout_describe(&draft->recipe->layouts[i], &draft->launch->arguments[i],
                            draft->kernel.parameters.items[i]->name, &text);
    return format("%s */\n", text_keep(&text));
}
