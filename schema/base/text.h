/* Text that grows, for the JSON of every query: building a tree and dumping it would take several
 * times as long as the round trip. Start from zeroes. Lack of memory shows only at the end. */
#pragma once

#include "schema/base/base.h"

#include <stdarg.h>

typedef struct {
    char *bytes; /* ended by NUL once anything is added */
    size_t size, capacity;
    bool failed;
} Text;

/* Adds each of the strings, at a fraction of printf's cost. Neither this nor text_printf() escapes
 * anything, so JSON takes only checked names that way, and other strings by text_add_json(). */
#define text_append(text, ...) \
    text_append_all(text, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))
void text_append_all(Text *text, const char *const *strings, size_t count);

__attribute__((format(printf, 2, 3))) void text_printf(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(Text *text, const char *format,
                                                        va_list arguments);

/* Adds a copy of part of the text itself. */
void text_repeat(Text *text, size_t start, size_t size);

/* What %llu takes. */
#define LLU(number) ((unsigned long long)(number))

/* Takes the value. NULL means lack of memory. */
void text_add_json(Text *text, json_t *value);

/* The comma before each item of a list but the first. */
static inline void text_add_separator(Text *text, size_t index) {
    if (index > 0)
        text_append(text, ",");
}

/* [1,2,3] */
void text_add_list(Text *text, const uint64_t *values, unsigned count);

/* Both empty the text, and give NULL for lack of memory. The caller frees the result. */
char *text_take(Text *text);
json_t *text_take_json(Text *text);

/* For CLEANUP(text_clear). */
static inline void text_clear_at_exit(Text *text) {
    free(text->bytes);
}
