#include "tuner/rewrite/tree/support.h"

#include <setjmp.h>
#include <stdio.h>

#define CHUNK_BYTES ((size_t)1 << 20)
#define MAX_MEBIBYTES 1024
#define FIRST_CAPACITY 4

typedef struct Chunk {
    struct Chunk *previous;
    size_t size, used;
    _Alignas(16) char bytes[];
} Chunk;

static Chunk *chunk;
static size_t taken_bytes;
static jmp_buf *landing;
static Permission refusal;

void *allocate(size_t size) {
    size = round_up(size, 16);
    if (!chunk || size > chunk->size - chunk->used) {
        size_t capacity = MAX(size, CHUNK_BYTES);

        Chunk *fresh = (taken_bytes + capacity) >> 20 > MAX_MEBIBYTES
                           ? NULL
                           : calloc(1, sizeof *fresh + capacity);
        if (!fresh)
            refuse("following the source takes more than %d MiB of memory", MAX_MEBIBYTES);
        *fresh = (Chunk){chunk, capacity, 0};
        chunk = fresh;
        taken_bytes += capacity;
    }
    chunk->used += size;
    return chunk->bytes + chunk->used - size;
}

const void *memory_mark(void) {
    return chunk;
}

void memory_release(const void *mark) {
    while (chunk != mark) {
        Chunk *previous = chunk->previous;
        taken_bytes -= chunk->size;
        free(chunk);
        chunk = previous;
    }
}

char *format(const char *pattern, ...) {
    Text text = {0};
    va_list arguments;

    va_start(arguments, pattern);
    text_vprintf(&text, pattern, arguments);
    va_end(arguments);
    return text_keep(&text);
}

char *text_keep(Text *text) {
    if (text->failed)
        refuse("out of memory");
    char *kept = allocate(text->size + 1);
    if (text->bytes)
        memcpy(kept, text->bytes, text->size);
    free(text->bytes);
    *text = (Text){0};
    return kept;
}

bool is_among(const char *word, const char *words) {
    size_t length = strlen(word);

    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

/* The capacity is implied: the next power of two. */
void *list_grow(void *items, size_t count, size_t item_size) {
    if (items && (count < FIRST_CAPACITY || !is_power_of_two(count)))
        return items;
    void *larger = allocate(MAX(2 * count, FIRST_CAPACITY) * item_size);
    return items ? memcpy(larger, items, count * item_size) : larger;
}

const char *place_text(Place place) {
    return place.file ? format("line %u of %s", place.line, place.file)
                      : format("line %u", place.line);
}

void refuse(const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(refusal.reason, sizeof refusal.reason, pattern, arguments);
    va_end(arguments);
    longjmp(*landing, 1);
}

Permission attempt(void (*work)(void *), void *context) {
    jmp_buf here, *outer = landing;

    if (setjmp(here)) {
        landing = outer;
        return refusal;
    }
    landing = &here;
    work(context);
    landing = outer;
    return ALLOWED;
}

Permission denied(const char *pattern, ...) {
    Permission permission = {0};
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(permission.reason, sizeof permission.reason, pattern, arguments);
    va_end(arguments);
    return permission;
}

void require(Permission permission) {
    if (!permission.allowed)
        refuse("%s", permission.reason);
}
