/* Release 1.0 gave Mesa's and ROCm's devices other keys. Their results are copied to today's keys,
 * and the originals stay for exports and for whoever still asks by them. */
#include "daemon/store/internal.h"

#define REKEYED(column) "json_set(" column ", '$.model', ?1, '$.driver', ?2)"

typedef struct {
    const Device *device;
    const char *model, *driver; /* as stored */
    char new_driver[HASH_TEXT_SIZE];
} Heir;

static int copy_rows(Database *database, void *context) {
    const Heir *heir = context;
    const char *model = heir->device->model;
    uint64_t counts[MERGE_COUNT] = {0};
    QUERY *results = NULL;
    QUERY *probes = NULL;

    TRY(query_start(database, &results,
                    "SELECT id, ?1, ?2, " PROBLEM_COLUMNS ", export_version, tuned_at, " REKEYED(
                        "summary") ", options, candidates FROM results JOIN details USING (id)"
                                   " WHERE model = ?3 AND driver = ?4",
                    NULL, "tttt", model, heir->new_driver, heir->model, heir->driver));
    TRY(results_merge_rows(database, results, database, counts));
    TRY(query_start(database, &probes,
                    "SELECT ?1, ?2, probed_at, " REKEYED(
                        "probe") " FROM probes WHERE model = ?3 AND driver = ?4",
                    NULL, "tttt", model, heir->new_driver, heir->model, heir->driver));
    return probes_merge_rows(database, probes, database, counts);
}

/* Each model and driver in the store, with its device's name. */
static int list_origins(Database *database, json_t *origins) {
    QUERY *query = NULL;
    int status;

    TRY(query_start(database, &query,
                    "SELECT model, driver, json_extract(summary, '$.deviceName') FROM results"
                    " WHERE id IN (SELECT min(id) FROM results GROUP BY model, driver) UNION"
                    " SELECT model, driver, json_extract(probe, '$.deviceName') FROM probes",
                    NULL, ""));
    while ((status = query_step(database, query)) > 0)
        json_array_append_new(origins, json_pack("[sss]", query_text(query, 0),
                                                 query_text(query, 1), query_text(query, 2)));
    return status;
}

int store_inherit_results(Store *store, const Device *device) {
    json_auto_t *origins = json_array();

    if (!device->former_model[0])
        return 0;
    TRY(list_origins(store->reader, origins));
    for (size_t i = 0; i < json_array_size(origins); i++) {
        Heir heir = {.device = device};
        const char *name;

        TRY(json_unpack(json_array_get(origins, i), "[sss]", &heir.model, &heir.driver, &name));
        if (device_inherits(device, heir.model, name, heir.driver, heir.new_driver))
            TRY(store_write_or_detach(store, copy_rows, &heir));
    }
    return 0;
}
