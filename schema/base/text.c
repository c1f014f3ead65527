#include "schema/base/text.h"

#include <stdio.h>
#include <string.h>

#define FIRST_CAPACITY 1000

/* Returns where `size` more bytes go, or NULL. */
static char *text_extend(Text *text, size_t size) {
    size_t needed = text->size + size + 1;

    if (needed > text->capacity) {
        size_t capacity = MAX(2 * needed, FIRST_CAPACITY);
        char *bytes = realloc(text->bytes, capacity);

        if (!bytes) {
            text->failed = true;
            return NULL;
        }
        text->bytes = bytes;
        text->capacity = capacity;
    }
    text->size += size;
    text->bytes[text->size] = '\0';
    return text->bytes + text->size - size;
}

static int add_bytes(const char *bytes, size_t size, void *text) {
    char *room = text_extend(text, size);

    if (room)
        memcpy(room, bytes, size);
    return room ? 0 : -1;
}

void text_append_all(Text *text, const char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        add_bytes(strings[i], strlen(strings[i]), text);
}

void text_repeat(Text *text, size_t start, size_t size) {
    char *room = text_extend(text, size);

    if (room)
        memcpy(room, text->bytes + start, size);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    size_t spare = text->capacity - text->size;
    va_list again;

    va_copy(again, arguments);
    int size = vsnprintf(spare ? text->bytes + text->size : NULL, spare, format, arguments);
    char *room = size < 0 ? NULL : text_extend(text, (size_t)size);
    if (room && (size_t)size >= spare)
        vsnprintf(room, (size_t)size + 1, format, again);
    va_end(again);
    if (!room && spare)
        text->bytes[text->size] = '\0';
    text->failed |= !room;
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_add_json(Text *text, json_t *value) {
    if (json_dump_callback(value, add_bytes, text, JSON_COMPACT | JSON_ENCODE_ANY) < 0)
        text->failed = true;
    json_decref(value);
}

void text_add_list(Text *text, const uint64_t *values, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        text_printf(text, i ? ",%llu" : "[%llu", LLU(values[i]));
    text_append(text, count ? "]" : "[]");
}

char *text_take(Text *text) {
    char *bytes = text->bytes;

    if (text->failed)
        free(TAKE(bytes));
    *text = (Text){0};
    return bytes;
}

json_t *text_take_json(Text *text) {
    CLEANUP(free) char *bytes = text_take(text);

    return bytes ? json_loads(bytes, 0, NULL) : NULL;
}
