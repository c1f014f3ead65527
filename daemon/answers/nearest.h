/* Which measured shapes lie nearest to one that is not measured. */
#pragma once

#include "daemon/store/results.h"

#define MAX_NEIGHBOURS 4

/* The sum over the axes of |log2(a / b)|, with the row width counted four times: it sets the pitch.
 */
double shape_distance(const Shape *a, const Shape *b);

/* Shapes other than the key's, nearest first. Returns how many. It looks at a few widths on each
 * side, so its cost does not grow with the store. */
int nearest_shapes(Store *store, const Key *key, Age age, Shape ret[MAX_NEIGHBOURS]);
