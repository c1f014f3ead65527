/* Recent replies by the bytes of their requests, which spares a repeated query all JSON and SQL. */
#pragma once

#include "schema/base/base.h"

#define CACHE_SLOTS 256

typedef struct {
    uint64_t version, expiry_ms;
    size_t request_size, reply_size;
    char bytes[]; /* the request, then the reply */
} CachedReply;

typedef struct {
    CachedReply *slots[CACHE_SLOTS];
} ReplyCache;

/* `version` stands for whatever the reply depends on. Returns NULL if there is none that holds. */
const char *cache_find(const ReplyCache *cache, const char *request, size_t request_size,
                       uint64_t version, uint64_t now_ms, size_t *ret_size);
void cache_put(ReplyCache *cache, const char *request, size_t request_size, uint64_t version,
               uint64_t now_ms, const char *reply, size_t reply_size);
void cache_clear(ReplyCache *cache);
