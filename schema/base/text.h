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

/* Knows only %s, %u and %llu. Each ' of the format becomes ". A %s is copied as it is, so it
 * is for names that the schema has checked; any other string goes through text_add_json(). */
__attribute__((format(printf, 2, 3))) void text_add(Text *text, const char *format, ...);

/* Any format of printf, and no change to quotes. */
__attribute__((format(printf, 2, 3))) void text_printf(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(Text *text, const char *format,
                                                        va_list arguments);

/* What %llu takes. */
#define LLU(number) ((unsigned long long)(number))

/* Takes the value. NULL means lack of memory. */
void text_add_json(Text *text, json_t *value);

/* The comma before each item of a list but the first. */
static inline void text_add_separator(Text *text, size_t index) {
    if (index > 0)
        text_add(text, ",");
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
