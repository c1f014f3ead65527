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

/* Goes on from i to `end`. There is no branch in it, which would show where all is in the cache. */
#define CROSS(end, STEP) \
    for (; i < (end); i += get_local_size(0)) \
        _Pragma("unroll") for (uint run = 0; run < RUNS; run++) STEP

#define READ seen[run] ^= from[(size_t)run * reads + i]

/* Loops for each kind of store. Given both in one, a compiler merges them into the ordinary. */
#define WRITE_ALL(STORE) \
    CROSS(min(reads, writes), STORE(READ, to + (size_t)run * writes + i)); \
    CROSS(writes, STORE(seen[run], to + (size_t)run * writes + i))

/* `reads` and `writes` count the vectors of a run. */
kernel void stream(global uint16 *to, global const uint16 *from, uint reads, uint writes,
                   uint past_cache) {
    uint16 seen[RUNS] = {0, 0};
    size_t i = get_local_id(0);

    to += get_group_id(0) * RUNS * writes;
    from += get_group_id(0) * RUNS * reads;
    if (past_cache) {
        WRITE_ALL(STORE_PAST_CACHE);
    } else {
        WRITE_ALL(STORE_THROUGH_CACHE);
    }
    CROSS(reads, READ);

    /* This keeps the reads that feed no write. */
    if (all((seen[0] ^ seen[1]) == (uint16)(0x6c61796f)))
        *to = seen[0];
}
