#include "daemon/store/internal.h"

int store_load_baseline(Store *store, const Device *device, const Problem *problem, json_t **ret) {
    QUERY *query = NULL;
    Key key = key_make(device, problem);
    int64_t id;
    int found = store_standing_id(store, &key, &id);

    *ret = NULL;
    if (found > 0)
        found = query_first(
            store->reader, &query,
            "SELECT baseline FROM baselines JOIN results USING (id) WHERE id = ? AND hash = :hash",
            &key, "i", id);
    return found > 0 ? query_json(store->reader, query, 0, ret) : found;
}

typedef struct {
    int64_t id;
    const char *text;
} Baseline;

static int put_baseline(Database *database, void *context) {
    const Baseline *baseline = context;

    if (!baseline->text)
        return database_change(database, "DELETE FROM baselines WHERE id = ?", NULL, "i",
                               baseline->id);
    return database_change(database, "REPLACE INTO baselines VALUES (?, ?)", NULL, "it",
                           baseline->id, baseline->text);
}

int store_put_baseline(Store *store, const Device *device, const Problem *problem,
                       const json_t *baseline) {
    CLEANUP(free) char *text = json_dumps(baseline, JSON_COMPACT);
    Key key = key_make(device, problem);
    int64_t id;
    int found = store_standing_id(store, &key, &id);

    if (baseline && !text)
        return fail_memory();
    return found > 0 ? store_write(store, put_baseline, &(Baseline){id, text}) : found;
}
