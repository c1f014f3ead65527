/* Reads and writes memory and does nothing else. Each work-group has a piece of each buffer. */

#ifdef __has_builtin
#if __has_builtin(__builtin_nontemporal_store)
#define STORE_PAST_CACHE(value, place) __builtin_nontemporal_store(value, place)
#endif
#endif
#ifndef STORE_PAST_CACHE
#define STORE_PAST_CACHE(value, place) (*(place) = (value))
#endif

/* A CPU's ordinary store first reads the line that it replaces, unless that is in the cache. */
static void store(global uint16 *place, uint16 value, bool past_cache) {
    if (past_cache)
        STORE_PAST_CACHE(value, place);
    else
        *place = value;
}

/* A CPU fetches ahead in several places at once, so a piece is crossed as this many runs. */
#define RUNS 2

static uint16 cross(global uint16 *to, global const uint16 *from, uint reads, uint writes,
                    bool past_cache) {
    uint16 seen = 0;

    for (uint i = get_local_id(0); i < max(reads, writes); i += get_local_size(0)) {
        for (uint run = 0; run < RUNS; run++) {
            if (i < reads)
                seen ^= from[run * reads + i];
            if (i < writes)
                store(to + run * writes + i, seen, past_cache);
        }
    }
    return seen;
}

/* `reads` and `writes` count the vectors of a run. */
kernel void stream(global uint16 *to, global const uint16 *from, uint reads, uint writes,
                   uint past_cache) {
    to += get_group_id(0) * RUNS * writes;
    from += get_group_id(0) * RUNS * reads;
    uint16 seen =
        past_cache ? cross(to, from, reads, writes, true) : cross(to, from, reads, writes, false);

    /* This keeps the reads that feed no write. */
    if (all(seen == (uint16)(0x6c61796f)))
        *to = seen;
}
