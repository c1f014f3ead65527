#include "daemon/store/internal.h"
#include "schema/model/result.h"

#include <string.h>

/* ListProbes has no pages, so those of all devices must fit in a message. */
#define MAX_PROBE_BYTES 65536

/* Returns a Merge. */
static int write_columns(Database *database, const char *model, const char *driver,
                         int64_t probed_at, const char *text, bool only_newer) {
    int changed = database_change(database, "INSERT OR IGNORE INTO probes VALUES (?, ?, ?, ?)",
                                  NULL, "ttit", model, driver, probed_at, text);

    if (changed != 0)
        return changed < 0 ? changed : MERGE_ADDED;
    changed = database_change(database,
                              "UPDATE probes SET probed_at = ?, probe = ?"
                              " WHERE model = ? AND driver = ? AND probed_at < ?",
                              NULL, "ittti", probed_at, text, model, driver,
                              only_newer ? probed_at : INT64_MAX);
    TRY(changed);
    return changed ? MERGE_REPLACED : MERGE_UNCHANGED;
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
