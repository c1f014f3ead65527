/* Users' kernel sources. Built-in patterns are never stored. */
#include "daemon/store/internal.h"
#include "schema/protocol/export.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#define SELECT_RECORD "SELECT name, hash, submitted_at, source, manifest, rowid FROM workloads"
#define LATEST_FIRST " ORDER BY submitted_at DESC, hash DESC"

static int fail_unknown(const char *name, const char *hash) {
    return fail(ENOENT,
                "no workload is named %s%s%s: submit it with tunectl tune --kernel, or see tunectl "
                "workloads",
                name, *hash ? " with source hash " : "", hash);
}

/* The latest if `hash` is empty. Returns 0 if there is none. */
static int find_hash(Database *database, const char *name, const char *hash,
                     char ret[HASH_TEXT_SIZE]) {
    QUERY *query = NULL;
    int found = query_first(database, &query,
                            *hash ? "SELECT hash FROM workloads WHERE name = ? AND hash = ?"
                                  : "SELECT hash FROM workloads WHERE name = ?" LATEST_FIRST,
                            NULL, "tt", name, hash);

    if (found > 0)
        snprintf(ret, HASH_TEXT_SIZE, "%s", query_text(query, 0));
    return found;
}

int store_latest_hash(Store *store, const char *name, char ret[HASH_TEXT_SIZE]) {
    const Workload *builtin = workload_builtin(name);

    if (!builtin)
        return find_hash(store->reader, name, "", ret);
    memcpy(ret, builtin->hash, HASH_TEXT_SIZE);
    return 1;
}

/* The parsed workload of that name and hash, which becomes the last used; or NULL. */
static const Workload *recall(Store *store, const char *name, const char *hash) {
    Workload **kept = store->workloads;

    for (size_t i = 0; i < WORKLOADS_KEPT && kept[i]; i++)
        if (strcmp(kept[i]->hash, hash) == 0 && strcmp(kept[i]->name, name) == 0) {
            Workload *workload = kept[i];

            memmove(kept + 1, kept, i * sizeof *kept);
            return kept[0] = workload;
        }
    return NULL;
}

static int parse_and_keep(Store *store, const WorkloadText *text, const Workload **ret) {
    CLEANUP(workload_free) Workload *workload = NULL;
    Workload **kept = store->workloads;

    TRY(workload_parse(text, &workload));
    *ret = recall(store, workload->name, workload->hash);
    if (*ret)
        return 0;
    workload_free(kept[WORKLOADS_KEPT - 1]);
    memmove(kept + 1, kept, (WORKLOADS_KEPT - 1) * sizeof *kept);
    *ret = kept[0] = TAKE(workload);
    return 0;
}

int workload_find(Store *store, Database *database, const char *name, const char *hash,
                  const Workload **ret) {
    char found_hash[HASH_TEXT_SIZE];
    QUERY *query = NULL;

    *ret = workload_builtin(name);
    if (*ret)
        return 0;
    int found = find_hash(database, name, hash, found_hash);
    if (found <= 0)
        return found < 0 ? found : fail_unknown(name, hash);
    *ret = recall(store, name, found_hash);
    if (*ret)
        return 0;

    TRY(query_first(database, &query, SELECT_RECORD " WHERE name = ? AND hash = ?", NULL, "tt",
                    name, found_hash));
    WorkloadText text = {.name = name,
                         .source = query_text(query, 3),
                         .source_file = name,
                         .manifest = query_text(query, 4),
                         .manifest_file = "manifest"};
    return parse_and_keep(store, &text, ret);
}

int store_find_workload(Store *store, const char *name, const char *hash, const Workload **ret) {
    return workload_find(store, store->reader, name, hash, ret);
}

int store_parse_workload(Store *store, const json_t *json, const char *hash, const Workload **ret) {
    WorkloadText text;

    TRY(workload_text_from_json(json, &text));
    if (workload_builtin(text.name))
        return fail(EINVAL, "\"%s\" is a built-in pattern; give the kernel another name",
                    text.name);
    *ret = recall(store, text.name, hash);
    if (*ret)
        return 0;
    if (json_dumpb(json, NULL, 0, JSON_COMPACT) > MAX_RECORD_BYTES)
        return fail(E2BIG, "source and manifest are larger than the limit of %d bytes",
                    MAX_RECORD_BYTES);
    return parse_and_keep(store, &text, ret);
}

/* Later than the name's other sources, even within a second or after the clock was set back. */
static int put_workload(Database *database, void *context) {
    const Workload *workload = context;

    return database_change(database,
                           "REPLACE INTO workloads SELECT ?1, ?2,"
                           " max(?3, ifnull(max(submitted_at) + 1, 0)), ?4, ?5"
                           " FROM workloads WHERE name = ?1",
                           NULL, "ttitt", workload->name, workload->hash, (int64_t)time(NULL),
                           workload->source, workload->manifest);
}

int store_put_workload(Store *store, const json_t *text, const char *hash) {
    char latest[HASH_TEXT_SIZE] = "";
    const Workload *workload;

    TRY(store_parse_workload(store, text, hash, &workload));
    TRY(store_latest_hash(store, workload->name, latest));
    if (strcmp(latest, workload->hash) == 0)
        return 0;
    return store_write(store, put_workload, (void *)workload);
}

static int add_missing(Database *database, const char *name, const char *hash, int64_t submitted_at,
                       const char *source, const char *manifest) {
    return database_change(database, "INSERT OR IGNORE INTO workloads VALUES (?, ?, ?, ?, ?)", NULL,
                           "ttitt", name, hash, submitted_at, source, manifest);
}

int workload_write_record(Store *store, Database *database, const json_t *record) {
    const Workload *workload;
    const json_t *submitted_at = json_object_get(record, "submittedAtUnixSeconds");

    TRY(store_parse_workload(store, record, "", &workload));
    if (strcmp(workload->hash, json_string_value(json_object_get(record, "sourceHash"))) != 0)
        return fail(EINVAL, "the source of %s does not match its sourceHash: export it again",
                    workload->name);
    return add_missing(database, workload->name, workload->hash,
                       date_rank((uint64_t)json_integer_value(submitted_at), true),
                       workload->source, workload->manifest);
}

int workloads_merge(Database *from, Database *to, bool with_source, uint64_t counts[MERGE_COUNT]) {
    QUERY *query = NULL;
    int status;

    TRY(query_start(from, &query, SELECT_RECORD " ORDER BY rowid", NULL, ""));
    while ((status = query_step(from, query)) > 0) {
        const char *name = query_text(query, 0), *hash = query_text(query, 1);
        char stored[HASH_TEXT_SIZE];
        int found = find_hash(to, name, hash, stored);

        TRY(found);
        counts[found ? MERGE_UNCHANGED : MERGE_ADDED]++;
        if (with_source)
            TRY(add_missing(to, name, hash, sqlite3_column_int64(query, 2), query_text(query, 3),
                            query_text(query, 4)));
    }
    return status;
}

int store_next_workload(Store *store, int64_t *cursor, json_t **ret) {
    QUERY *query = NULL;
    int found = query_first(store->reader, &query, SELECT_RECORD " WHERE rowid > ? ORDER BY rowid",
                            NULL, "i", *cursor);

    if (found <= 0)
        return found;
    *cursor = sqlite3_column_int64(query, 5);
    *ret = json_pack("{ss ss sI ss ss*}", "name", query_text(query, 0), "sourceHash",
                     query_text(query, 1), "submittedAtUnixSeconds",
                     (json_int_t)sqlite3_column_int64(query, 2), "source", query_text(query, 3),
                     "manifest", query_text(query, 4));
    return *ret ? 1 : fail_memory();
}

/* One pass over an index, where a count for each workload would take one each. */
static int count_results(Database *database, json_t *counts) {
    QUERY *query = NULL;
    int status;

    TRY(query_start(database, &query,
                    "SELECT pattern || ' ' || hash, count(*) FROM results"
                    " GROUP BY model, pattern, type, channels, rank, driver, hash",
                    NULL, ""));
    while ((status = query_step(database, query)) > 0) {
        const char *key = query_text(query, 0);
        json_int_t sum =
            json_integer_value(json_object_get(counts, key)) + sqlite3_column_int64(query, 1);

        if (json_object_set_new(counts, key, json_integer(sum)) < 0)
            return fail_memory();
    }
    return status;
}

/* Takes `submitted_at`, which is NULL for a built-in. */
static int append_entry(json_t *list, const json_t *counts, const char *name, const char *hash,
                        bool latest, json_t *submitted_at) {
    char key[NAME_SIZE + HASH_TEXT_SIZE];

    snprintf(key, sizeof key, "%s %s", name, hash);
    json_t *entry = json_pack("{ss ss sb sb sI so*}", "name", name, "sourceHash", hash, "builtin",
                              !submitted_at, "latest", latest, "results",
                              json_integer_value(json_object_get(counts, key)),
                              "submittedAtUnixSeconds", submitted_at);
    return json_array_append_new(list, entry) < 0 ? fail_memory() : 0;
}

static int append_builtins(json_t *list, const json_t *counts) {
    const Workload *workload;

    for (size_t i = 0; (workload = workload_builtin_at(i)); i++)
        TRY(append_entry(list, counts, workload->name, workload->hash, true, NULL));
    return 0;
}

int store_list_workloads(Store *store, json_t **ret_reply) {
    json_auto_t *list = json_array(), *counts = json_object();
    QUERY *query = NULL;
    int status;

    TRY(count_results(store->reader, counts));
    TRY(append_builtins(list, counts));
    TRY(query_start(store->reader, &query,
                    "SELECT name, hash, row_number() OVER (PARTITION BY name" LATEST_FIRST
                    ") AS age, submitted_at FROM workloads ORDER BY name, age",
                    NULL, ""));
    while ((status = query_step(store->reader, query)) > 0)
        TRY(append_entry(list, counts, query_text(query, 0), query_text(query, 1),
                         sqlite3_column_int(query, 2) == 1,
                         json_integer(sqlite3_column_int64(query, 3))));
    TRY(status);
    *ret_reply = json_pack("{sO}", "workloads", list);
    return *ret_reply ? 0 : fail_memory();
}

typedef struct {
    const char *name, *hash;
    int workloads, results;
} Removal;

#define OF_SOURCE " = ?1 AND hash = ifnull(?2, hash)"

static int remove_workload(Database *database, void *context) {
    Removal *removal = context;
    const char *name = removal->name, *hash = removal->hash;

    TRY(removal->workloads = database_change(database, "DELETE FROM workloads WHERE name" OF_SOURCE,
                                             NULL, "tt", name, hash));
    TRY(removal->results = database_change(database, "DELETE FROM results WHERE pattern" OF_SOURCE,
                                           NULL, "tt", name, hash));
    if (removal->workloads == 0 && removal->results == 0)
        return fail(ENOENT, "no workload is named %s%s: tunectl workloads lists them", name,
                    hash ? " with that source hash" : "");
    return database_change(database, "DELETE FROM crashes WHERE pattern" OF_SOURCE, NULL, "tt",
                           name, hash);
}

int store_remove_workload(Store *store, const char *name, const char *hash, json_t **ret_reply) {
    Removal removal = {.name = name, .hash = hash};

    TRY(pattern_name_check(name));
    if (workload_builtin(name))
        return fail(EINVAL, "%s is a built-in pattern and cannot be removed", name);
    TRY(store_write(store, remove_workload, &removal));
    *ret_reply = json_pack("{si si}", "workloads", removal.workloads, "results", removal.results);
    return *ret_reply ? 0 : fail_memory();
}
