#include "daemon/answers/nearest.h"

#include <math.h>
#include <string.h>

#define WIDTH_WEIGHT 4
#define WIDTHS_EACH_SIDE 3

typedef struct {
    Store *store;
    const Key *key;
    Age age;
    Shape *shapes;
    double distances[MAX_NEIGHBOURS];
    int count;
} Search;

static double axis_distance(const Shape *a, const Shape *b, unsigned axis) {
    return fabs(log2((double)a->extent[axis] / (double)b->extent[axis])) *
           (axis ? 1 : WIDTH_WEIGHT);
}

double shape_distance(const Shape *a, const Shape *b) {
    double sum = 0;

    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        sum += axis_distance(a, b, axis);
    return sum;
}

static void remember(Search *search, const Shape *shape) {
    double distance = shape_distance(shape, &search->key->problem.format.shape);

    for (int i = 0; i < search->count; i++)
        if (memcmp(search->shapes[i].extent, shape->extent, sizeof shape->extent) == 0)
            return;
    if (distance == 0 ||
        (search->count == MAX_NEIGHBOURS && distance >= search->distances[MAX_NEIGHBOURS - 1]))
        return;
    search->count = MIN(search->count + 1, MAX_NEIGHBOURS);
    int place = search->count - 1;
    for (; place > 0 && search->distances[place - 1] > distance; place--) {
        search->shapes[place] = search->shapes[place - 1];
        search->distances[place] = search->distances[place - 1];
    }
    search->shapes[place] = *shape;
    search->distances[place] = distance;
}

/* Returns 0 if nothing lies on that side. */
static int probe(Search *search, const Shape *from, Side side, Shape *ret) {
    Key key = *search->key;

    key.problem.format.shape = *from;
    int found = store_next_shape(search->store, &key, search->age, side, ret);
    if (found > 0)
        remember(search, ret);
    return found;
}

/* Whether a shape of that width could be nearer than the nearest so far. */
static bool width_has_hope(const Search *search, const Shape *shape) {
    return search->count == 0 ||
           axis_distance(shape, &search->key->problem.format.shape, 0) < search->distances[0];
}

/* Searches outwards from `next`, a width at a time, while the width alone leaves hope. */
static int search_outwards(Search *search, Side side, Shape next) {
    const Shape *wanted = &search->key->problem.format.shape;

    for (int step = 0; step < WIDTHS_EACH_SIDE && width_has_hope(search, &next); step++) {
        Shape level = *wanted, edge = {wanted->rank, {next.extent[0] + (side == SIDE_ABOVE)}}, seen;

        /* `next` is the first of its width from this side. If it is past the wanted height already,
         * the others are further off. */
        level.extent[0] = next.extent[0];
        if (level.extent[0] != wanted->extent[0] &&
            shape_is_below(&next, &level) == (side == SIDE_ABOVE)) {
            TRY(probe(search, &level, SIDE_ABOVE, &seen));
            if (width_has_hope(search, &next))
                TRY(probe(search, &level, SIDE_BELOW, &seen));
        }
        int found = width_has_hope(search, &next) ? probe(search, &edge, side, &next) : 0;
        if (found <= 0)
            return found;
    }
    return 0;
}

int nearest_shapes(Store *store, const Key *key, Age age, Shape ret[MAX_NEIGHBOURS]) {
    Search search = {.store = store, .key = key, .age = age, .shapes = ret};
    const Shape *wanted = &key->problem.format.shape;
    Shape above, below;
    int any_above = probe(&search, wanted, SIDE_ABOVE, &above);
    int any_below = probe(&search, wanted, SIDE_BELOW, &below);

    TRY(any_above);
    TRY(any_below);
    /* The nearer width goes first, since it may leave the other no hope. */
    bool below_first = any_above && any_below &&
                       axis_distance(&below, wanted, 0) < axis_distance(&above, wanted, 0);
    if (below_first)
        TRY(search_outwards(&search, SIDE_BELOW, below));
    if (any_above)
        TRY(search_outwards(&search, SIDE_ABOVE, above));
    if (any_below && !below_first)
        TRY(search_outwards(&search, SIDE_BELOW, below));
    return search.count;
}
