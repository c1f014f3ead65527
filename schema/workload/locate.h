/* Places in a text, for messages. jansson keeps no positions, so valid JSON is searched again. */
#pragma once

#include <stddef.h>

unsigned line_of(const char *text, const char *position);

/* The innermost of these nested keys that the JSON has, or its start. `keys` ends with NULL. */
const char *locate_keys(const char *text, const char *const *keys);

/* An entry of the array that follows `key`, a result of locate_keys(). */
const char *locate_entry(const char *key, size_t index);
