/* A problem may pin arrays to the layouts that the caller already has, and tune the rest. */
#pragma once

#include "schema/model/recipe.h"

/* `array` counts in the workload's order. The recipe may have storage buffer or image, an order,
 * alignBytes and swapAxes: what memory that is not ours can be. */
int constraints_pin(Constraints *accept, unsigned array, const ArrayRecipe *recipe);

/* False if the array is not pinned. `ret` may be NULL. */
bool constraints_find_pin(const Constraints *accept, unsigned array, ArrayRecipe *ret);

/* The set of Feature that the caller must name. It can run the layouts that it pinned. */
unsigned recipe_features_to_name(const Recipe *recipe, const Constraints *accept);

/* The field "pins" of a Problem. The printer adds a comma before it, or nothing. */
int pins_from_json(const json_t *problem, Constraints *accept);
void pins_print_field(Text *text, const Constraints *accept);
