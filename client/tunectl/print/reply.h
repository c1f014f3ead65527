/* Lenient reading of a daemon's replies, for display: what is absent is "", 0 or false. */
#pragma once

#include "schema/base/base.h"

#include <string.h>

static inline const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static inline bool text_is(const json_t *object, const char *key, const char *text) {
    return strcmp(text_at(object, key), text) == 0;
}

static inline double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline bool flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

/* NULL for null too. */
static inline json_t *child_at(const json_t *object, const char *key) {
    json_t *child = json_object_get(object, key);

    return json_is_null(child) ? NULL : child;
}

static inline bool same_at(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* Appends to the array `groups[key]`, which it makes if need be. */
static inline void group_append(json_t *groups, const char *key, json_t *item) {
    if (!json_object_get(groups, key))
        json_object_set_new_nocheck(groups, key, json_array());
    json_array_append(json_object_get(groups, key), item);
}

/* Sorts an array in place. `compare` takes pointers to json_t pointers. */
void array_sort(json_t *array, int (*compare)(const void *, const void *));

/* Declares `item` and runs over an array, which may be NULL. */
#define EACH(item, array) \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++) \
        for (json_t *item = json_array_get(array, item##_index); item; (item) = NULL)

/* Adds one to counts[key]. */
void count_add(json_t *counts, const char *key);
