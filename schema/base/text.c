#include "schema/base/text.h"

#include <assert.h>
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

static void add_literal(Text *text, const char *bytes, size_t size) {
    char *room = text_extend(text, size);

    for (size_t i = 0; room && i < size; i++)
        room[i] = (char)(bytes[i] == '\'' ? '"' : bytes[i]);
}

static void add_number(Text *text, unsigned long long number) {
    char digits[20];
    size_t start = sizeof digits;

    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    add_bytes(digits + start, sizeof digits - start, text);
}

void text_add(Text *text, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    for (;;) {
        const char *end = strchrnul(format, '%');

        add_literal(text, format, (size_t)(end - format));
        if (!*end)
            break;
        format = end + 2;
        if (end[1] == 's') {
            const char *string = va_arg(arguments, const char *);

            add_bytes(string, strlen(string), text);
        } else if (end[1] == 'u') {
            add_number(text, va_arg(arguments, unsigned));
        } else {
            assert(strncmp(end, "%llu", 4) == 0);
            add_number(text, va_arg(arguments, unsigned long long));
            format += 2;
        }
    }
    va_end(arguments);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    CLEANUP(free) char *printed = NULL;
    int size = vasprintf(&printed, format, arguments);

    if (size < 0) {
        printed = NULL;
        text->failed = true;
    } else {
        add_bytes(printed, (size_t)size, text);
    }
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
    text_add(text, "[");
    for (unsigned i = 0; i < count; i++)
        text_add(text, i ? ",%llu" : "%llu", LLU(values[i]));
    text_add(text, "]");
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
