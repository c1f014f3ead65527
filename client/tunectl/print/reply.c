#include "client/tunectl/print/reply.h"

#include "client/tunectl/print/terminal.h"

void array_sort(json_t *array, int (*compare)(const void *, const void *)) {
    size_t count = json_array_size(array);
    CLEANUP(free) json_t **items = allocated(calloc(count + 1, sizeof(json_t *)));

    for (size_t i = 0; i < count; i++)
        items[i] = json_incref(json_array_get(array, i));
    qsort(items, count, sizeof(json_t *), compare);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, items[i]);
}

void count_add(json_t *counts, const char *key) {
    json_object_set_new_nocheck(counts, key, json_real(number_at(counts, key) + 1));
}
