#include "daemon/buffer.h"

#include <string.h>

int buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    size_t needed = buffer->size + size;

    if (size == 0)
        return 0;
    if (buffer->start + needed > buffer->capacity) {
        size_t capacity = MAX(needed + needed / 4, 1000);

        if (buffer->start > 0)
            memmove(buffer->memory, buffer_bytes(buffer), buffer->size);
        buffer->start = 0;
        char *memory = realloc(buffer->memory, capacity);
        if (!memory)
            return fail_memory();
        buffer->memory = memory;
        buffer->capacity = capacity;
    }
    memcpy(buffer_bytes(buffer) + buffer->size, bytes, size);
    buffer->size = needed;
    return 0;
}

static int append_piece(const char *bytes, size_t size, void *buffer) {
    return buffer_append(buffer, bytes, size) < 0 ? -1 : 0;
}

int buffer_append_json(Buffer *buffer, const json_t *json, char terminator) {
    if (json_dump_callback(json, append_piece, buffer, JSON_COMPACT) < 0)
        return fail_memory();
    return buffer_append(buffer, &terminator, 1);
}

void buffer_consume(Buffer *buffer, size_t size) {
    buffer->start += size;
    buffer->size -= size;
    if (buffer->size == 0)
        buffer_clear(buffer);
}

void buffer_clear(Buffer *buffer) {
    free(buffer->memory);
    *buffer = (Buffer){0};
}
