#include "daemon/store/memo.h"

#include "daemon/store/internal.h"

#include <string.h>

bool shape_is_below(const Shape *a, const Shape *b) {
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        if (a->extent[axis] != b->extent[axis])
            return a->extent[axis] < b->extent[axis];
    return false;
}

Memo *store_memo(Store *store) {
    Memo *memo = &store->memo;
    /* Counted before the snapshot is taken, so that what an import replaces never outlasts it. */
    uint64_t changes = store->reading ? store->changes_at_read : store->changes;

    if (memo->changes != changes) {
        memset(memo, 0, sizeof *memo);
        memo->changes = changes;
    }
    return memo;
}

static bool same_search(const Search *search, const Key *key, Age age) {
    const Problem *a = &search->key.problem, *b = &key->problem;

    return search->age == age && a->format.type == b->format.type &&
           a->format.channels == b->format.channels &&
           a->format.shape.rank == b->format.shape.rank && strcmp(a->pattern, b->pattern) == 0 &&
           strcmp(a->source_hash, b->source_hash) == 0 &&
           strcmp(search->key.model, key->model) == 0 &&
           strcmp(search->key.driver, key->driver) == 0;
}

const Gap *memo_find_gap(const Memo *memo, const Key *key, Age age) {
    const Shape *shape = &key->problem.format.shape;

    for (const Gap *gap = memo->gaps; gap < memo->gaps + MIN(memo->n_gaps, GAPS_KEPT); gap++)
        if ((!gap->found[SIDE_BELOW] || shape_is_below(&gap->ends[SIDE_BELOW], shape)) &&
            (!gap->found[SIDE_ABOVE] || !shape_is_below(&gap->ends[SIDE_ABOVE], shape)) &&
            same_search(&gap->search, key, age))
            return gap;
    return NULL;
}

const Gap *memo_keep_gap(Memo *memo, const Gap *gap) {
    return memcpy(&memo->gaps[memo->n_gaps++ % GAPS_KEPT], gap, sizeof *gap);
}

int memo_find_rows(const Memo *memo, const Key *key, Age age, Row *ret) {
    const Gap *gap = memo_find_gap(memo, key, age);

    if (gap && (!gap->found[SIDE_ABOVE] ||
                shape_is_below(&key->problem.format.shape, &gap->ends[SIDE_ABOVE])))
        return 0;
    for (size_t i = 0; i < MIN(memo->n_shapes, SHAPES_KEPT); i++) {
        const KeptRows *kept = &memo->shapes[i];

        if (format_equal(&kept->search.key.problem.format, &key->problem.format) &&
            same_search(&kept->search, key, age)) {
            memcpy(ret, kept->rows, (size_t)kept->count * sizeof *ret);
            return kept->count;
        }
    }
    return -1;
}

void memo_keep_rows(Memo *memo, const Key *key, Age age, const Row *rows, int count) {
    if (count > ROWS_KEPT)
        return;
    KeptRows *kept = &memo->shapes[memo->n_shapes++ % SHAPES_KEPT];

    kept->search = (Search){*key, age};
    kept->count = count;
    memcpy(kept->rows, rows, (size_t)count * sizeof *rows);
}
