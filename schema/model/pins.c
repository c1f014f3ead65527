/* Each array has one byte of Constraints.pins, which is part of the database's key: 0 for no pin,
 * or from the low bits up 1 + its order (2 bits), image, swapped and the alignment's log2 (4). */
#include "schema/model/pins.h"

#include <assert.h>

static_assert(MAX_ARRAYS <= sizeof(uint64_t) && ORDER_COUNT <= 3, "a pin has to fit its byte");

static ArrayRecipe pin_decode(uint8_t code) {
    return (ArrayRecipe){.order = (Order)((code & 3) - 1),
                         .storage = code & 4 ? STORAGE_IMAGE : STORAGE_BUFFER,
                         .swap_axes = code & 8,
                         .align_bytes = code >> 4 ? 1U << (code >> 4) : 0};
}

int constraints_pin(Constraints *accept, unsigned array, const ArrayRecipe *recipe) {
    unsigned shift = recipe->align_bytes ? (unsigned)__builtin_ctz(recipe->align_bytes) : 0;
    uint8_t code = (uint8_t)((recipe->order + 1) | (recipe->storage == STORAGE_IMAGE) << 2 |
                             recipe->swap_axes << 3 | shift << 4);
    ArrayRecipe kept = pin_decode(code);

    if (array >= MAX_ARRAYS)
        return fail(EINVAL, "a pin's array counts from 0 to %d", MAX_ARRAYS - 1);
    if (!array_recipe_equal(&kept, recipe))
        return fail(EINVAL, "a pin has only storage buffer or image, an order, swapAxes and "
                            "alignBytes from 2 to 32768");
    accept->pins &= ~(UINT64_C(0xff) << 8 * array);
    accept->pins |= (uint64_t)code << 8 * array;
    return 0;
}

bool constraints_find_pin(const Constraints *accept, unsigned array, ArrayRecipe *ret) {
    uint8_t code = (uint8_t)(accept->pins >> 8 * array);

    if (code & 3 && ret)
        *ret = pin_decode(code);
    return code & 3;
}

unsigned recipe_features_to_name(const Recipe *recipe, const Constraints *accept) {
    Recipe rest = *recipe;
    ArrayRecipe pin;

    for (unsigned array = 0; array < rest.n_arrays; array++)
        if (constraints_find_pin(accept, array, &pin) && pin.swap_axes)
            rest.arrays[array].swap_axes = false;
    return recipe_features(&rest);
}

static int pin_from_json(const json_t *pin, Constraints *accept) {
    ArrayRecipe recipe;
    json_t *inner;
    unsigned array;

    TRY(field_unsigned(pin, "array", REQUIRED, 0, MAX_ARRAYS - 1, &array));
    TRY(field_object(pin, "recipe", REQUIRED, &inner));
    TRY(array_recipe_from_json(inner, &recipe));
    return constraints_pin(accept, array, &recipe);
}

int pins_from_json(const json_t *problem, Constraints *accept) {
    json_t *list = NULL;

    TRY(field_array(problem, "pins", OPTIONAL, &list));
    for (size_t i = 0; i < json_array_size(list); i++)
        TRY(field_blame("pins", pin_from_json(json_array_get(list, i), accept)));
    return 0;
}

void pins_print_field(Text *text, const Constraints *accept) {
    unsigned count = 0;

    for (unsigned array = 0; array < MAX_ARRAYS; array++) {
        ArrayRecipe recipe;

        if (!constraints_find_pin(accept, array, &recipe))
            continue;
        text_printf(text, "%s{\"array\":%u,\"recipe\":", count++ ? "," : ",\"pins\":[", array);
        array_recipe_print(text, &recipe);
        text_printf(text, "}");
    }
    if (count > 0)
        text_printf(text, "]");
}
