/* Seeded formats and recipes for property tests. Many of the recipes have no meaning. */
#pragma once

#include "schema/model/layout.h"

/* A number below `count`. Every run gives the same sequence. */
static inline unsigned draw(unsigned count) {
    static unsigned short seed[3] = {1, 2, 3};

    return (unsigned)(nrand48(seed) >> 8) % count;
}

static inline Format draw_format(void) {
    Format format = {draw(TYPE_COUNT), 1 + draw(5), {1 + draw(MAX_RANK), {1 + draw(150), 1, 1, 1}}};

    for (unsigned axis = 1; axis < format.shape.rank; axis++)
        format.shape.extent[axis] = 1 + draw(4);
    return format;
}

static inline ArrayRecipe draw_array_recipe(const Format *format) {
    ArrayRecipe recipe = {.storage = draw(STORAGE_COUNT)};

    recipe.order = draw(ORDER_COUNT);
    recipe.align_bytes = draw(2) ? 1U << draw(10) : 0;
    recipe.odd_pitch = recipe.align_bytes && draw(2);
    recipe.fold_texels = array_is_folded(format, recipe.storage) ? 1U << draw(8) : 0;
    recipe.packed_texels = format->shape.rank == 1 && draw(2);
    return recipe;
}

/* A buffer with its axes in any order, some split and some padded. */
static inline Layout draw_mapped_layout(const Format *format, unsigned (*below)(unsigned)) {
    IndexPart parts[2 * N_AXES];
    unsigned n_parts = 0;
    Layout layout;

    for (unsigned axis = 0; axis <= format->shape.rank; axis++)
        for (unsigned copies = below(3) ? 1 : 2; copies > 0; copies--) {
            unsigned place = below(n_parts + 1);

            parts[n_parts] = (IndexPart){.axis = axis < format->shape.rank ? axis : CHANNEL_AXIS};
            IndexPart added = parts[n_parts];
            parts[n_parts++] = parts[place];
            parts[place] = added;
        }
    for (unsigned i = 0; i < n_parts; i++) {
        for (unsigned later = i + 1; later < n_parts; later++)
            if (parts[later].axis == parts[i].axis)
                parts[i].block = 1 + below(4);
        if (below(6) == 0)
            parts[i].align = 1U << below(4);
    }
    if (layout_from_parts(format, parts, n_parts, &layout) < 0)
        abort();
    return layout;
}
