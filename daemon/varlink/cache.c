#include "daemon/varlink/cache.h"

#include <string.h>

#define MAX_ENTRY_BYTES 4096

/* A query also prompts tuning and rescans. If a limit refused those, a repeat gets another try. */
#define LIFETIME_MS 1000

static size_t slot_of(const char *request, size_t size) {
    return hash_bytes(HASH_START, request, size) % CACHE_SLOTS;
}

const char *cache_find(const ReplyCache *cache, const char *request, size_t request_size,
                       uint64_t version, uint64_t now_ms, size_t *ret_size) {
    if (request_size > MAX_ENTRY_BYTES)
        return NULL;

    const CachedReply *entry = cache->slots[slot_of(request, request_size)];
    if (!entry || entry->version != version || entry->expiry_ms <= now_ms ||
        entry->request_size != request_size || memcmp(entry->bytes, request, request_size) != 0)
        return NULL;
    *ret_size = entry->reply_size;
    return entry->bytes + request_size;
}

void cache_put(ReplyCache *cache, const char *request, size_t request_size, uint64_t version,
               uint64_t now_ms, const char *reply, size_t reply_size) {
    size_t size = request_size + reply_size;
    CachedReply *entry = size <= MAX_ENTRY_BYTES ? malloc(sizeof *entry + size) : NULL;

    if (!entry)
        return;
    *entry = (CachedReply){version, now_ms + LIFETIME_MS, request_size, reply_size};
    memcpy(entry->bytes, request, request_size);
    memcpy(entry->bytes + request_size, reply, reply_size);

    CachedReply **slot = &cache->slots[slot_of(request, request_size)];
    free(*slot);
    *slot = entry;
}

void cache_clear(ReplyCache *cache) {
    for (size_t i = 0; i < CACHE_SLOTS; i++)
        free(TAKE(cache->slots[i]));
}
