/* A set of items that each begin with a uint64_t key. An empty one is all zeroes. */
#pragma once

#include "schema/base/base.h"

typedef struct {
    void *root;
} KeyIndex;

void *key_index_find(const KeyIndex *index, uint64_t key);

/* The key must be new. */
int key_index_add(KeyIndex *index, void *item);
void key_index_remove(KeyIndex *index, uint64_t key);

/* The item with that key, or else a new one of zeroes. NULL for lack of memory. */
void *key_index_get(KeyIndex *index, uint64_t key, size_t size);

/* `visit` may not add or remove. */
void key_index_visit(const KeyIndex *index, void (*visit)(void *item, void *data), void *data);
void key_index_clear(KeyIndex *index, void (*item_free)(void *item));
