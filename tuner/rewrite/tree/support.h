/* Memory and refusals. Memory is freed only in bulk, after each variant, so a refusal can jump
 * straight out of the recursion that met it. */
#pragma once

#include "schema/base/text.h"
#include "schema/ordinary/analysis.h"

#include <string.h>

/* Holds every value of long and of ulong, and sums of them. */
typedef __int128 Wide;

typedef struct {
    Wide least, most;
} Range;

/* Zeroed. Refuses once the request has taken too much. */
__attribute__((returns_nonnull)) void *allocate(size_t size);
/* Frees all that was allocated since the mark, and perhaps a little less. */
const void *memory_mark(void);
void memory_release(const void *mark);
#define NEW(type, ...) ((type *)memcpy(allocate(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
char *text_keep(Text *text); /* empties it */

static inline bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `words` are separated by spaces. */
bool is_among(const char *word, const char *words);

/* For any struct with `items` and `count`. Start from zeroes. */
#define LIST(type) \
    struct { \
        type *items; \
        size_t count; \
    }
#define APPEND(list, ...) \
    do { \
        __typeof__(*(list).items) appended = __VA_ARGS__; \
        (list).items = list_grow((list).items, (list).count, sizeof appended); \
        (list).items[(list).count++] = appended; \
    } while (0)
#define EACH(item, list) \
    for (__typeof__(*(list).items) *item = (list).items; \
         item && item < (list).items + (list).count; item++)
void *list_grow(void *items, size_t count, size_t item_size);

typedef struct {
    const char *file; /* NULL in the program's own text */
    unsigned line;
} Place;

/* "line 41", or "line 41 of a.h". */
const char *place_text(Place place);

/* Ends the innermost attempt() with a reason for people. */
__attribute__((noreturn, format(printf, 1, 2))) void refuse(const char *pattern, ...);
Permission attempt(void (*work)(void *), void *context);

#define ALLOWED ((Permission){.allowed = true})
__attribute__((format(printf, 1, 2))) Permission denied(const char *pattern, ...);
void require(Permission permission);
