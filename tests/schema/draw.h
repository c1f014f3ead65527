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
