#include "daemon/store/internal.h"
#include "schema/model/result.h"

#define SAME_PROBLEM \
    " (model, driver, pattern, hash, type, channels, rank, x, y, z, w) =" \
    " (:model, :driver, :pattern, :hash, :type, :channels, :rank, :x, :y, :z, :w)"

typedef struct {
    Key key;
    const char *recipe, *candidate;
} Crash;

static int put_crash(Database *database, void *context) {
    const Crash *crash = context;

    return database_change(database,
                           "REPLACE INTO crashes VALUES (:model, :driver, :pattern, :hash, :type,"
                           " :channels, :rank, :x, :y, :z, :w, ?, ?)",
                           &crash->key, "tt", crash->recipe, crash->candidate);
}

int store_put_crash(Store *store, const Device *device, const Problem *problem, json_t *candidate) {
    TRY(result_candidate_check(candidate));
    CLEANUP(free) char *text = json_dumps(candidate, JSON_COMPACT);
    CLEANUP(free)
    char *recipe = json_dumps(json_object_get(candidate, "recipe"), JSON_COMPACT | JSON_SORT_KEYS);

    if (!text || !recipe)
        return fail_memory();
    return store_write(store, put_crash, &(Crash){key_make(device, problem), recipe, text});
}

int store_list_crashes(Store *store, const Device *device, const Problem *problem, json_t **ret) {
    json_auto_t *crashes = json_array();
    Key key = key_make(device, problem);
    QUERY *query = NULL;
    int status;

    TRY(query_start(store->reader, &query, "SELECT candidate FROM crashes WHERE" SAME_PROBLEM, &key,
                    ""));
    while ((status = query_step(store->reader, query)) > 0) {
        json_t *candidate;

        TRY(query_json(store->reader, query, 0, &candidate));
        if (json_array_append_new(crashes, candidate) < 0)
            return fail_memory();
    }
    TRY(status);
    *ret = TAKE(crashes);
    return 0;
}

static int forget_crashes(Database *database, void *key) {
    return database_change(database, "DELETE FROM crashes WHERE" SAME_PROBLEM, key, "");
}

int store_forget_crashes(Store *store, const Device *device, const Problem *problem) {
    Key key = key_make(device, problem);

    return store_write(store, forget_crashes, &key);
}
