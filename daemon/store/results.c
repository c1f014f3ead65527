#include "daemon/store/internal.h"
#include "schema/model/result.h"
#include "schema/plan/plan.h"
#include "schema/protocol/export.h"

#include <stdio.h>
#include <string.h>

#define KEY_COLUMNS "model, driver, " PROBLEM_COLUMNS
#define SAME_FAMILY \
    " model = :model AND pattern = :pattern AND type = :type AND channels = :channels" \
    " AND rank = :rank "
#define SAME_SHAPE " AND x = :x AND y = :y AND z = :z AND w = :w "
#define SAME_CONSTRAINTS \
    " AND storages = :storages AND orders = :orders AND widths = :widths AND padding = :padding" \
    " AND pins = :pins "
#define CURRENT " AND driver = :driver AND hash = :hash "
#define BEST_FIRST " ORDER BY hash = :hash DESC, driver = :driver DESC, tuned_at DESC, id DESC "
#define ABOVE " AND (x, y, z, w) >= (:x, :y, :z, :w) ORDER BY x, y, z, w LIMIT 1"
#define BELOW " AND (x, y, z, w) < (:x, :y, :z, :w) ORDER BY x DESC, y DESC, z DESC, w DESC LIMIT 1"
#define SELECT_ROW "SELECT id, " KEY_COLUMNS ", export_version"
#define SELECT_SHAPE "SELECT rank, x, y, z, w FROM results WHERE" SAME_FAMILY
#define ROW_COLUMNS 18

Key key_make(const Device *device, const Problem *problem) {
    Key key = {.problem = *problem};

    memcpy(key.model, device->model, sizeof key.model);
    memcpy(key.driver, device->driver, sizeof key.driver);
    return key;
}

static Shape read_shape(Query *query, int column) {
    Shape shape = {.rank = (unsigned)sqlite3_column_int(query, column)};

    for (int i = 0; i < MAX_RANK; i++)
        shape.extent[i] = (uint64_t)sqlite3_column_int64(query, column + 1 + i);
    return shape;
}

static int read_row(Query *query, Row *ret) {
    Key *key = &ret->key;
    Problem *problem = &key->problem;
    int type = names_find(&type_names, query_text(query, 5));

    TRY(type);
    *ret = (Row){.id = sqlite3_column_int64(query, 0),
                 .export_version = sqlite3_column_int(query, 17)};
    snprintf(key->model, sizeof key->model, "%s", query_text(query, 1));
    snprintf(key->driver, sizeof key->driver, "%s", query_text(query, 2));
    snprintf(problem->pattern, sizeof problem->pattern, "%s", query_text(query, 3));
    snprintf(problem->source_hash, sizeof problem->source_hash, "%s", query_text(query, 4));
    problem->format = (Format){type, sqlite3_column_int(query, 6), read_shape(query, 7)};
    problem->accept = (Constraints){sqlite3_column_int(query, 12), sqlite3_column_int(query, 13),
                                    sqlite3_column_int(query, 14), sqlite3_column_int64(query, 15),
                                    sqlite3_column_int64(query, 16)};
    TRY(problem_check(problem));
    return 1;
}

static int read_rows_at(Store *store, const Key *key, Age age, Row ret[MAX_ROWS]) {
    static const char *const sql[] = {
        [AGE_CURRENT] = SELECT_ROW
        " FROM results INDEXED BY results_by_driver WHERE" SAME_FAMILY SAME_SHAPE CURRENT
        "ORDER BY id DESC",
        [AGE_ANY] = SELECT_ROW " FROM results WHERE" SAME_FAMILY SAME_SHAPE BEST_FIRST,
    };
    QUERY *query = NULL;
    int count = 0, status = 0;

    TRY(query_start(store->reader, &query, sql[age], key, ""));
    while (count < MAX_ROWS && (status = query_step(store->reader, query)) > 0)
        TRY(read_row(query, &ret[count++]));
    return status < 0 ? status : count;
}

static int read_next_shape(Store *store, const Key *key, Age age, Side side, Shape *ret) {
    static const char *const sql[][2] = {
        [AGE_CURRENT] = {SELECT_SHAPE CURRENT ABOVE, SELECT_SHAPE CURRENT BELOW},
        [AGE_ANY] = {SELECT_SHAPE ABOVE, SELECT_SHAPE BELOW},
    };
    QUERY *query = NULL;
    int found = query_first(store->reader, &query, sql[age][side], key, "");

    if (found > 0)
        *ret = read_shape(query, 0);
    return found;
}

static int find_gap(Store *store, const Key *key, Age age, const Gap **ret) {
    Memo *memo = store_memo(store);

    *ret = memo_find_gap(memo, key, age);
    if (*ret)
        return 0;
    Gap gap = {.search = {*key, age}};
    for (Side side = SIDE_ABOVE; side <= SIDE_BELOW; side++) {
        int found = read_next_shape(store, key, age, side, &gap.ends[side]);

        TRY(found);
        gap.found[side] = found;
    }
    *ret = memo_keep_gap(memo, &gap);
    return 0;
}

int store_next_shape(Store *store, const Key *key, Age age, Side side, Shape *ret) {
    const Gap *gap;

    TRY(find_gap(store, key, age, &gap));
    if (gap->found[side])
        *ret = gap->ends[side];
    return gap->found[side];
}

int store_rows_at(Store *store, const Key *key, Age age, Row ret[MAX_ROWS]) {
    Memo *memo = store_memo(store);
    int count = memo_find_rows(memo, key, age, ret);

    if (count >= 0)
        return count;
    TRY(count = read_rows_at(store, key, age, ret));
    if (count == 0)
        return find_gap(store, key, age, &(const Gap *){NULL});
    memo_keep_rows(memo, key, age, ret, count);
    return count;
}

int store_standing_id(Store *store, const Key *key, int64_t *ret) {
    QUERY *query = NULL;
    int found = query_first(
        store->reader, &query,
        "SELECT id FROM results WHERE" SAME_FAMILY SAME_SHAPE SAME_CONSTRAINTS BEST_FIRST "LIMIT 1",
        key, "");

    if (found > 0)
        *ret = sqlite3_column_int64(query, 0);
    return found;
}

int store_other_families(Store *store, const Key *key, Row ret[MAX_OTHER_ROWS]) {
    QUERY *query = NULL;
    int count = 0, status = 0;

    TRY(query_start(
        store->reader, &query,
        SELECT_ROW " FROM results WHERE id IN (SELECT max(id) FROM results"
                   " WHERE model = :model GROUP BY pattern, type, channels, rank)"
                   " AND rank = :rank AND (pattern, type, channels) != (:pattern, :type, :channels)"
                   " ORDER BY channels = :channels DESC, type = :type DESC, tuned_at DESC, id DESC",
        key, ""));
    while (count < MAX_OTHER_ROWS && (status = query_step(store->reader, query)) > 0)
        TRY(read_row(query, &ret[count++]));
    return status < 0 ? status : count;
}

int store_row_after(Store *store, int64_t id, Row *ret) {
    QUERY *query = NULL;
    int found =
        query_first(store->reader, &query,
                    SELECT_ROW " FROM results WHERE id > ? ORDER BY id LIMIT 1", NULL, "i", id);

    return found > 0 ? read_row(query, ret) : found;
}

int store_has_version_2(Store *store, const char *name, const char *model) {
    QUERY *query = NULL;

    return query_first(store->reader, &query,
                       "SELECT 1 FROM results WHERE export_version > 1"
                       " AND pattern = ifnull(?1, pattern) AND model = ifnull(?2, model) UNION ALL"
                       " SELECT 1 FROM kernels WHERE name = ifnull(?1, name)"
                       " AND model = ifnull(?2, model) LIMIT 1",
                       NULL, "tt", name, model);
}

static uint64_t read_number(Store *store, const char *sql) {
    QUERY *query = NULL;

    return query_first(store->reader, &query, sql, NULL, "") > 0 ? sqlite3_column_int64(query, 0)
                                                                 : 0;
}

uint64_t store_count_results(Store *store) {
    return read_number(store,
                       "SELECT (SELECT count(*) FROM results) + (SELECT count(*) FROM kernels)");
}

int64_t store_last_id(Store *store) {
    return (int64_t)read_number(store, "SELECT max(id) FROM results");
}

int store_load_options(Store *store, int64_t id, json_t **ret) {
    QUERY *query = NULL;
    int found = query_first(store->reader, &query, "SELECT options FROM details WHERE id = ?", NULL,
                            "i", id);

    TRY(found);
    if (!found)
        return fail(EROFS, "%s: a result is incomplete", store->path);
    return query_json(store->reader, query, 0, ret);
}

int store_print_result(Store *store, int64_t id, bool whole, Text *text) {
    QUERY *query = NULL;

    TRY(query_start(store->reader, &query,
                    whole ? "SELECT summary, options, candidates"
                            " FROM results JOIN details USING (id) WHERE id = ?"
                          : "SELECT summary FROM results WHERE id = ?",
                    NULL, "i", id));
    return record_print(store->reader, query, text);
}

int store_load_result(Store *store, int64_t id, bool whole, json_t **ret) {
    CLEANUP(text_clear) Text text = {0};

    TRY(store_print_result(store, id, whole, &text));
    text_printf(&text, "}");
    *ret = text_take_json(&text);
    return *ret ? 0 : fail(EROFS, "%s: a stored result is not JSON", store->path);
}

/* A result as its columns hold it. */
typedef struct {
    Key key;
    int64_t export_version, tuned_at;
    const char *summary, *options, *candidates;
} Columns;

static int find_stored(Database *database, const Key *key, int64_t *ret_id, int64_t *ret_tuned_at) {
    QUERY *query = NULL;
    int found = query_first(
        database, &query,
        "SELECT id, tuned_at FROM results WHERE" SAME_FAMILY SAME_SHAPE SAME_CONSTRAINTS CURRENT,
        key, "");

    if (found > 0) {
        *ret_id = sqlite3_column_int64(query, 0);
        *ret_tuned_at = sqlite3_column_int64(query, 1);
    }
    return found;
}

/* Returns a Merge. A replaced result keeps its id, so that a listing meets it once. */
static int write_columns(Database *database, const Columns *row, bool imported) {
    int64_t id = 0, stored_at = 0, tuned_at = row->tuned_at;
    int found = find_stored(database, &row->key, &id, &stored_at);

    TRY(found);
    if (found && !date_rank_replaces(stored_at, &tuned_at, imported))
        return MERGE_UNCHANGED;
    if (found) {
        TRY(database_change(
            database,
            "UPDATE results SET export_version = ?, tuned_at = ?, summary = ? WHERE id = ?", NULL,
            "iiti", row->export_version, tuned_at, row->summary, id));
    } else {
        TRY(database_change(database,
                            "INSERT INTO results (" KEY_COLUMNS
                            ", export_version, tuned_at, summary) VALUES"
                            " (:model, :driver, :pattern, :hash, :type, :channels, :rank, :x, :y,"
                            " :z, :w, :storages, :orders, :widths, :padding, :pins, ?, ?, ?)",
                            &row->key, "iit", row->export_version, row->tuned_at, row->summary));
        id = sqlite3_last_insert_rowid(database->handle);
    }
    TRY(database_change(database, "REPLACE INTO details VALUES (?, ?, ?)", NULL, "itt", id,
                        row->options, row->candidates));
    return found ? MERGE_REPLACED : MERGE_ADDED;
}

int results_merge_rows(Database *from, Query *query, Database *to, uint64_t counts[MERGE_COUNT]) {
    int status;

    while ((status = query_step(from, query)) > 0) {
        Row row;

        TRY(read_row(query, &row));
        Columns columns = {row.key,
                           row.export_version,
                           sqlite3_column_int64(query, ROW_COLUMNS),
                           query_text(query, ROW_COLUMNS + 1),
                           query_text(query, ROW_COLUMNS + 2),
                           query_text(query, ROW_COLUMNS + 3)};
        int merge = write_columns(to, &columns, true);
        TRY(merge);
        counts[merge]++;
    }
    return status;
}

int results_merge(Database *from, Database *to, uint64_t counts[MERGE_COUNT]) {
    QUERY *query = NULL;

    TRY(query_start(from, &query,
                    SELECT_ROW ", tuned_at, summary, options, candidates"
                               " FROM results JOIN details USING (id) ORDER BY id",
                    NULL, ""));
    return results_merge_rows(from, query, to, counts);
}

/* Holds the recipes against the workload, and derives the layout afresh. */
static int check_plans(const Workload *workload, const ResultSummary *parsed, json_t *result) {
    const Format *format = &parsed->problem.format;
    const json_t *options = json_object_get(result, "options");
    Plan plan;

    for (size_t i = 0; i < json_array_size(options); i++) {
        ResultOption option;

        TRY(result_option_from_json(json_array_get(options, i), &option));
        if (plan_make(workload, format, &option.recipe, &plan) < 0)
            return fail(EINVAL, "options[%zu]: %s", i, failure());
    }
    if (plan_make(workload, format, &parsed->plain_recipe, &plan) < 0)
        return fail(EINVAL, "plainRecipe: %s", failure());
    if (plan_make(workload, format, &parsed->recipe, &plan) < 0)
        return fail(EINVAL, "recipe: %s", failure());

    json_t *layout = layout_to_json(&plan.layouts[workload->first_input],
                                    workload->n_kernels ? &plan.recipe.kernels[0] : NULL);
    return json_object_set_new(result, "layout", layout) < 0 ? fail_memory() : 0;
}

static int find_exact_workload(Store *store, Database *database, const Problem *problem,
                               const Workload **ret) {
    int status = workload_find(store, database, problem->pattern, problem->source_hash, ret);

    if (status == -ENOENT)
        status = store_find_workload(store, problem->pattern, problem->source_hash, ret);
    if (status == -ENOENT)
        return 0;
    return status < 0 ? status : strcmp((*ret)->hash, problem->source_hash) == 0;
}

int result_write(Store *store, Database *database, json_t *result, bool imported) {
    CLEANUP(split_record_clear) SplitRecord texts = {0};
    json_auto_t *copy = json_copy(result);
    const Workload *workload;
    ResultSummary parsed;

    TRY(result_check(result, &parsed));
    int known = find_exact_workload(store, database, &parsed.problem, &workload);
    TRY(known);
    if (known)
        TRY(check_plans(workload, &parsed, copy));

    /* Clients ask again with a stored problem, and must not claim the tuner's features by that. */
    json_t *problem = json_copy(json_object_get(result, "problem"));
    json_object_del(problem, "features");
    if (json_object_set_new(copy, "problem", problem) < 0)
        return fail_memory();
    TRY(record_split(copy, "options", &texts));
    Columns columns = {{.problem = parsed.problem},
                       result_export_version(&parsed, json_object_get(result, "options")),
                       date_rank(parsed.origin.unix_seconds, imported),
                       texts.summary,
                       texts.list,
                       texts.candidates};
    memcpy(columns.key.model, parsed.origin.model, HASH_TEXT_SIZE);
    memcpy(columns.key.driver, parsed.origin.driver, HASH_TEXT_SIZE);
    return write_columns(database, &columns, imported);
}

typedef struct {
    Store *store;
    json_t *result;
} Put;

static int put_result(Database *database, void *context) {
    const Put *put = context;

    return result_write(put->store, database, put->result, false);
}

int store_put_result(Store *store, json_t *result) {
    return store_write(store, put_result, &(Put){store, result});
}
