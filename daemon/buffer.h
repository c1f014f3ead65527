/* A queue of bytes that holds no memory while it is empty. */
#pragma once

#include "schema/base/base.h"

typedef struct {
    char *memory;
    size_t start, size, capacity;
} Buffer;

static inline char *buffer_bytes(const Buffer *buffer) {
    return buffer->memory + buffer->start;
}

int buffer_append(Buffer *buffer, const void *bytes, size_t size);
int buffer_append_json(Buffer *buffer, const json_t *json, char terminator);
void buffer_consume(Buffer *buffer, size_t size);
void buffer_clear(Buffer *buffer);
