#include "schema/plan/repair.h"

#include "schema/model/layout.h"
#include "schema/model/pins.h"

static Order repair_order(const Format *format, const ArrayRecipe *recipe, unsigned accepted) {
    unsigned possible = 0;

    for (Order order = 0; order < ORDER_COUNT; order++)
        if (order_has_meaning(order, recipe->storage, format->channels) &&
            (!recipe->packed_texels || format->channels == 1 || order == ORDER_PLANAR))
            possible |= 1U << order;
    if (possible & accepted)
        possible &= accepted;
    return possible >> recipe->order & 1 ? recipe->order : (Order)__builtin_ctz(possible);
}

/* The nearest fold that the array fills and the device's images hold. */
static unsigned repair_fold(const Format *format, const ArrayRecipe *recipe, const Limits *limits) {
    uint64_t texels = divide_up(format->shape.extent[0], recipe->packed_texels ? 4 : 1);
    uint64_t planes = recipe->order == ORDER_PLANAR ? format->channels : 1;
    unsigned fold = recipe->fold_texels ? recipe->fold_texels : USUAL_FOLD_TEXELS;

    while (fold > 1 && (fold / 2 >= texels || (limits && fold > limits->image_width_texels)))
        fold /= 2;
    while (limits && fold < MAX_FOLD_TEXELS && 2 * (uint64_t)fold <= limits->image_width_texels &&
           (divide_up(texels, fold) * planes > limits->image_height_texels ||
            (recipe->storage == STORAGE_IMAGE_FROM_BUFFER &&
             fold < limits->image_pitch_alignment_texels)))
        fold *= 2;
    return fold;
}

static unsigned repair_alignment(const Format *format, const ArrayRecipe *recipe,
                                 const Limits *limits) {
    Layout layout;

    if (!limits || !limits->image_pitch_alignment_texels ||
        recipe->storage != STORAGE_IMAGE_FROM_BUFFER || layout_compute(format, recipe, &layout) < 0)
        return recipe->align_bytes;
    uint64_t needed = MIN(limits->image_pitch_alignment_texels, MAX_ALIGN_BYTES) *
                      layout.image.components * type_bytes(format->type);
    if (layout.image.pitch_bytes % needed == 0)
        return recipe->align_bytes;
    return MAX(recipe->align_bytes, (unsigned)power_of_two_above(needed));
}

static void repair_blocks(const Format *format, ArrayRecipe *recipe) {
    bool buffer = recipe->storage == STORAGE_BUFFER;

    /* One block of all the channels is the interleaved order. */
    if (buffer && recipe->order == ORDER_PLANAR && recipe->channel_block >= format->channels)
        recipe->order = ORDER_INTERLEAVED;
    if (!buffer || recipe->order != ORDER_PLANAR)
        recipe->channel_block = 0;
    if (!buffer || format->shape.rank == 1) {
        recipe->tile_width = recipe->tile_height = 0;
        recipe->swap_axes = false;
    }
}

void recipe_repair(const Workload *workload, const Format *formats, const Limits *limits,
                   const Constraints *accept, unsigned reorder, Recipe *recipe) {
    unsigned folds[MAX_ARRAYS] = {0}, alignments[MAX_ARRAYS] = {0};

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        ArrayRecipe *array = &recipe->arrays[i];
        unsigned group = workload->arrays[i].layout_of;

        if (constraints_find_pin(accept, i, array)) {
            array->handoff = handoff_simplest(array->storage, workload->arrays[i].in_place);
            if (array_is_folded(&formats[i], array->storage))
                array->fold_texels = repair_fold(&formats[i], array, limits);
            continue;
        }
        bool folded = array_is_folded(&formats[i], array->storage);
        if (reorder >> i & 1 && !workload->arrays[i].total)
            array->order = repair_order(&formats[i], array, accept->orders);
        repair_blocks(&formats[i], array);
        array->fold_texels = folded ? repair_fold(&formats[i], array, limits) : 0;
        if (folded || array->storage == STORAGE_IMAGE) {
            array->align_bytes = 0;
            array->odd_pitch = false;
        } else {
            array->align_bytes = repair_alignment(&formats[i], array, limits);
        }
        folds[group] = MAX(folds[group], array->fold_texels);
        alignments[group] = MAX(alignments[group], array->align_bytes);
    }
    for (unsigned i = 0; i < workload->n_arrays; i++) {
        ArrayRecipe *array = &recipe->arrays[i];
        unsigned group = workload->arrays[i].layout_of;

        if (constraints_find_pin(accept, i, NULL))
            continue;
        array->fold_texels = array->fold_texels ? folds[group] : 0;
        array->align_bytes = alignments[group];
    }
}
