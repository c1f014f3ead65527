#include "client/layer/base/index.h"

#include <search.h>

static int keys_compare(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

void *key_index_find(const KeyIndex *index, uint64_t key) {
    void **node = tfind(&key, &index->root, keys_compare);

    return node ? *node : NULL;
}

int key_index_add(KeyIndex *index, void *item) {
    return tsearch(item, &index->root, keys_compare) ? 0 : fail_memory();
}

void *key_index_get(KeyIndex *index, uint64_t key, size_t size) {
    uint64_t *item = key_index_find(index, key);

    if (item || !(item = calloc(1, size)))
        return item;
    *item = key;
    if (key_index_add(index, item) < 0)
        free(TAKE(item));
    return item;
}

void key_index_remove(KeyIndex *index, uint64_t key) {
    tdelete(&key, &index->root, keys_compare);
}

typedef struct {
    void (*visit)(void *item, void *data);
    void *data;
} Visitor;

static void node_visit(const void *node, VISIT order, void *visitor) {
    if (order == postorder || order == leaf)
        ((Visitor *)visitor)->visit(*(void *const *)node, ((Visitor *)visitor)->data);
}

void key_index_visit(const KeyIndex *index, void (*visit)(void *item, void *data), void *data) {
    twalk_r(index->root, node_visit, &(Visitor){visit, data});
}

void key_index_clear(KeyIndex *index, void (*item_free)(void *item)) {
    tdestroy(TAKE(index->root), item_free);
}
