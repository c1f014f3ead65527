/* Reads and writes memory and does nothing else. Each work-group has a piece of each buffer. */

#ifdef __has_builtin
#if __has_builtin(__builtin_nontemporal_store)
#define STORE_PAST_CACHE(value, place) __builtin_nontemporal_store(value, place)
#endif
#endif
#ifndef STORE_PAST_CACHE
#define STORE_PAST_CACHE(value, place) STORE_THROUGH_CACHE(value, place)
#endif

/* A CPU's ordinary store first reads the line that it replaces, unless that is in the cache. */
#define STORE_THROUGH_CACHE(value, place) (*(place) = (value))

/* A CPU fetches ahead in several places at once, so a piece is crossed as this many runs. */
#define RUNS 2

/* A loop for each kind of store. Given both in one, a compiler merges them into the ordinary. */
#define CROSS(STORE)                                                               \
    for (uint i = get_local_id(0); i < max(reads, writes); i += get_local_size(0)) \
        for (uint run = 0; run < RUNS; run++) {                                    \
            if (i < reads)                                                         \
                seen ^= from[run * reads + i];                                     \
            if (i < writes)                                                        \
                STORE(seen, to + run * writes + i);                                \
        }

/* `reads` and `writes` count the vectors of a run. */
kernel void stream(global uint16 *to, global const uint16 *from, uint reads, uint writes,
                   uint past_cache) {
    uint16 seen = 0;

    to += get_group_id(0) * RUNS * writes;
    from += get_group_id(0) * RUNS * reads;
    if (past_cache) {
        CROSS(STORE_PAST_CACHE)
    } else {
        CROSS(STORE_THROUGH_CACHE)
    }

    /* This keeps the reads that feed no write. */
    if (all(seen == (uint16)(0x6c61796f)))
        *to = seen;
}
