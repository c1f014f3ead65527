#include "daemon/store/internal.h"
#include "schema/model/result.h"

#include <string.h>

/* ListProbes has no pages, so those of all devices must fit in a message. */
#define MAX_PROBE_BYTES 65536

static int find_probed_at(Database *database, const char *model, const char *driver, int64_t *ret) {
    QUERY *query = NULL;
    int found =
        query_first(database, &query, "SELECT probed_at FROM probes WHERE model = ? AND driver = ?",
                    NULL, "tt", model, driver);

    if (found > 0)
        *ret = sqlite3_column_int64(query, 0);
    return found;
}

/* Returns a Merge. */
static int write_columns(Database *database, const char *model, const char *driver,
                         int64_t probed_at, const char *text, bool imported) {
    int64_t stored_at = 0;
    int found = find_probed_at(database, model, driver, &stored_at);

    TRY(found);
    if (found && !date_rank_replaces(stored_at, &probed_at, imported))
        return MERGE_UNCHANGED;
    TRY(database_change(database,
                        "INSERT INTO probes VALUES (?1, ?2, ?3, ?4)"
                        " ON CONFLICT DO UPDATE SET probed_at = ?3, probe = ?4",
                        NULL, "ttit", model, driver, probed_at, text));
    return found ? MERGE_REPLACED : MERGE_ADDED;
}

int probe_write(Database *database, json_t *probe, bool imported) {
    ResultOrigin origin;

    TRY(result_probe_check(probe, &origin));
    CLEANUP(free) char *text = json_dumps(probe, JSON_COMPACT);
    if (!text)
        return fail_memory();
    if (strlen(text) > MAX_PROBE_BYTES)
        return fail(E2BIG, "the probe is larger than the limit of %d bytes", MAX_PROBE_BYTES);
    return write_columns(database, origin.model, origin.driver,
                         date_rank(origin.unix_seconds, imported), text, imported);
}

int probes_merge_rows(Database *from, Query *query, Database *to, uint64_t counts[MERGE_COUNT]) {
    int status;

    while ((status = query_step(from, query)) > 0) {
        int merge = write_columns(to, query_text(query, 0), query_text(query, 1),
                                  sqlite3_column_int64(query, 2), query_text(query, 3), true);
        TRY(merge);
        counts[merge]++;
    }
    return status;
}

int probes_merge(Database *from, Database *to, uint64_t counts[MERGE_COUNT]) {
    QUERY *query = NULL;

    TRY(query_start(from, &query, "SELECT * FROM probes ORDER BY rowid", NULL, ""));
    return probes_merge_rows(from, query, to, counts);
}

static int put_probe(Database *database, void *probe) {
    return probe_write(database, probe, false);
}

int store_put_probe(Store *store, json_t *probe) {
    return store_write(store, put_probe, probe);
}

int store_next_probe(Store *store, int64_t *cursor, json_t **ret) {
    QUERY *query = NULL;
    int found = query_first(store->reader, &query,
                            "SELECT rowid, probe FROM probes WHERE rowid > ? ORDER BY rowid", NULL,
                            "i", *cursor);

    if (found <= 0)
        return found;
    *cursor = sqlite3_column_int64(query, 0);
    TRY(query_json(store->reader, query, 1, ret));
    return 1;
}

int store_find_probe(Store *store, const Device *device, json_t **ret) {
    QUERY *query = NULL;
    int found = query_first(
        store->reader, &query,
        "SELECT probe FROM probes WHERE model = ? ORDER BY driver = ? DESC, probed_at DESC", NULL,
        "tt", device->model, device->driver);

    *ret = NULL;
    return found > 0 ? query_json(store->reader, query, 0, ret) : found;
}
