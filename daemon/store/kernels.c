#include "daemon/store/kernels.h"

#include "daemon/store/internal.h"

#include <string.h>

#define SELECT_ROW "SELECT id, model, driver, program, case_key, rewriter FROM kernels"
#define COLUMNS \
    "model, driver, program, case_key, name, rewriter, tuned_at, summary, steps, candidates"
#define SAME_CASE " WHERE model = ? AND program = ? AND case_key = ?"

/* In the order of COLUMNS. */
typedef struct {
    const char *model, *driver, *program, *case_key, *name;
    int64_t rewriter, tuned_at;
    const char *summary, *steps, *candidates;
} Columns;

static int find_tuned_at(Database *database, const Columns *row, int64_t *ret) {
    QUERY *query = NULL;
    int found =
        query_first(database, &query, "SELECT tuned_at FROM kernels" SAME_CASE " AND driver = ?",
                    NULL, "tttt", row->model, row->program, row->case_key, row->driver);

    if (found > 0)
        *ret = sqlite3_column_int64(query, 0);
    return found;
}

/* Returns a Merge. A replaced result keeps its id, so that a listing meets it once. */
static int write_columns(Database *database, const Columns *row, const char *recording,
                         bool imported) {
    int64_t stored_at = 0, tuned_at = row->tuned_at;
    int found = find_tuned_at(database, row, &stored_at);

    TRY(found);
    if (found && !date_rank_replaces(stored_at, &tuned_at, imported))
        return MERGE_UNCHANGED;
    TRY(database_change(
        database,
        "INSERT INTO kernels (" COLUMNS ", recording)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ifnull(?11,"
        " (SELECT recording FROM kernels WHERE model = ?1 AND program = ?3 AND case_key = ?4"
        " AND recording NOT NULL ORDER BY tuned_at DESC)))"
        " ON CONFLICT DO UPDATE SET (name, rewriter, tuned_at, summary, steps, candidates,"
        " recording) = (?5, ?6, ?7, ?8, ?9, ?10, excluded.recording)",
        NULL, "tttttiitttt", row->model, row->driver, row->program, row->case_key, row->name,
        row->rewriter, tuned_at, row->summary, row->steps, row->candidates, recording));
    return found ? MERGE_REPLACED : MERGE_ADDED;
}

int kernel_write(Database *database, json_t *result, const char *recording, bool imported) {
    CLEANUP(split_record_clear) SplitRecord texts = {0};
    json_auto_t *copy = json_copy(result);
    KernelResult parsed;

    TRY(kernel_result_from_json(result, &parsed));
    json_object_del(copy, "recording");
    TRY(record_split(copy, "steps", &texts));
    const ResultOrigin *origin = &parsed.origin;
    Columns row = {origin->model,
                   origin->driver,
                   parsed.program,
                   parsed.case_key,
                   parsed.name,
                   parsed.rewriter,
                   date_rank(origin->unix_seconds, imported),
                   texts.summary,
                   texts.list,
                   texts.candidates};
    return write_columns(database, &row, recording, imported);
}

int kernels_merge(Database *from, Database *to, uint64_t counts[MERGE_COUNT]) {
    QUERY *query = NULL;
    int status;

    TRY(query_start(from, &query, "SELECT " COLUMNS " FROM kernels ORDER BY id", NULL, ""));
    while ((status = query_step(from, query)) > 0) {
        Columns row = {query_text(query, 0),           query_text(query, 1),
                       query_text(query, 2),           query_text(query, 3),
                       query_text(query, 4),           sqlite3_column_int64(query, 5),
                       sqlite3_column_int64(query, 6), query_text(query, 7),
                       query_text(query, 8),           query_text(query, 9)};
        int merge = write_columns(to, &row, NULL, true);

        TRY(merge);
        counts[merge]++;
    }
    return status;
}

typedef struct {
    json_t *result;
    const char *recording;
} Put;

static int put_kernel(Database *database, void *context) {
    const Put *put = context;

    return kernel_write(database, put->result, put->recording, false);
}

int store_put_kernel(Store *store, json_t *result, const char *recording) {
    return store_write(store, put_kernel, &(Put){result, recording});
}

static int read_row(Query *query, KernelRow *ret) {
    char *const keys[] = {ret->model, ret->driver, ret->program, ret->case_key};

    ret->id = sqlite3_column_int64(query, 0);
    for (int i = 0; i < (int)COUNT_OF(keys); i++)
        snprintf(keys[i], HASH_TEXT_SIZE, "%s", query_text(query, 1 + i));
    ret->rewriter = (unsigned)sqlite3_column_int64(query, 5);
    return 1;
}

int store_kernel_after(Store *store, int64_t id, const char *name, KernelRow *ret) {
    QUERY *query = NULL;
    int found = query_first(store->reader, &query,
                            name ? SELECT_ROW " WHERE id > ? AND name = ? ORDER BY id LIMIT 1"
                                 : SELECT_ROW " WHERE id > ? ORDER BY id LIMIT 1",
                            NULL, "it", id, name);

    return found > 0 ? read_row(query, ret) : found;
}

int store_program_kernel_after(Store *store, int64_t id, const char *model, const char *program,
                               KernelRow *ret) {
    QUERY *query = NULL;
    int found =
        query_first(store->reader, &query,
                    SELECT_ROW " INDEXED BY kernels_by_program"
                               " WHERE id > ? AND model = ? AND program = ? ORDER BY id LIMIT 1",
                    NULL, "itt", id, model, program);

    return found > 0 ? read_row(query, ret) : found;
}

int store_kernel_stands(Store *store, const KernelRow *row, const char *driver) {
    QUERY *query = NULL;
    int found = query_first(store->reader, &query,
                            "SELECT id FROM kernels" SAME_CASE
                            " ORDER BY driver = ? DESC, tuned_at DESC, id DESC LIMIT 1",
                            NULL, "tttt", row->model, row->program, row->case_key, driver);

    return found > 0 ? sqlite3_column_int64(query, 0) == row->id : found;
}

int store_print_kernel(Store *store, int64_t id, unsigned parts, Text *text) {
    QUERY *query = NULL;

    TRY(query_start(store->reader, &query,
                    "SELECT summary, iif(?2, steps, NULL) AS steps,"
                    " iif(?2, candidates, NULL) AS candidates,"
                    " iif(?3 AND recording NOT NULL, json_quote(recording), NULL) AS recording"
                    " FROM kernels WHERE id = ?1",
                    NULL, "iii", id, (int64_t)(parts & WITH_DETAILS),
                    (int64_t)(parts & WITH_RECORDING)));
    return record_print(store->reader, query, text);
}

typedef struct {
    const char *name, *program;
} Removal;

static int remove_kernels(Database *database, void *context) {
    const Removal *removal = context;
    int count = database_change(
        database, "DELETE FROM kernels WHERE name = ? AND program = ifnull(?, program)", NULL, "tt",
        removal->name, removal->program);

    if (count == 0)
        return fail(ENOENT, "no tuned kernel is named %.255s%s: tunectl show lists them",
                    removal->name, removal->program ? " in that program" : "");
    return count;
}

int store_remove_kernels(Store *store, const char *name, const char *program) {
    return store_write(store, remove_kernels, &(Removal){name, program});
}
