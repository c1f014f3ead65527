/* One SQLite connection and its prepared statements, for one thread at a time. */
#pragma once

#include "schema/model/problem.h"

#include <sqlite3.h>

/* What a result or a crash belongs to. */
typedef struct {
    char model[HASH_TEXT_SIZE], driver[HASH_TEXT_SIZE];
    Problem problem;
} Key;

#define KEY_PARAMETERS 16
#define MAX_STATEMENTS 64

typedef struct {
    const char *sql;
    sqlite3_stmt *query;
    int key_indexes[KEY_PARAMETERS]; /* where it takes each column of a Key, or 0 */
} Statement;

typedef struct {
    sqlite3 *handle;
    const char *name; /* for messages; borrowed */
    bool damaged;     /* SQLite has said so */
    int error;        /* SQLite's code for the latest failure */
    Statement prepared[MAX_STATEMENTS];
} Database;

/* `flags` are sqlite3_open_v2()'s. */
int database_open(const char *file, int flags, const char *name, Database **ret);
void database_close(Database *database);
DEFINE_CLEANUP(Database *, database_close)

/* An empty one, on disk once it outgrows a small cache, that vanishes when it is closed. */
int database_open_temporary(Database **ret);

/* -EROFS, with SQLite's latest complaint. */
int database_fail(Database *database);

/* Runs statements that take no parameters, keeping none. */
int database_script(Database *database, const char *sql);

/* Brings the tables up to SCHEMA_VERSION. */
#define APPLICATION_ID 0x4c54554e /* "LTUN" */
#define SCHEMA_VERSION 3
int database_migrate(Database *database);

/* Calls `work` in a transaction, which is kept unless it fails. Returns what `work` does. */
int database_transact(Database *database, int (*work)(Database *, void *), void *context);

/* Starts a statement whose `sql` is a literal. A named parameter, such as :model or :x, is that
 * column of `key`. Each ? takes an argument as `types` says: t for text or NULL, i for int64_t.
 * Texts and key must outlive the query. */
typedef sqlite3_stmt Query;
int query_start(Database *database, Query **ret, const char *sql, const Key *key, const char *types,
                ...);
DEFINE_CLEANUP(Query *, sqlite3_reset)
#define QUERY CLEANUP(sqlite3_reset) Query

/* Returns 1 for a row and 0 at the end. */
int query_step(Database *database, Query *query);

/* Starts a statement and steps once. */
#define query_first(database, ret, ...) \
    (query_start(database, ret, __VA_ARGS__) < 0 ? -EROFS : query_step(database, *(ret)))

/* Runs a statement that gives no rows, and returns how many it changed. */
int database_change(Database *database, const char *sql, const Key *key, const char *types, ...);

static inline const char *query_text(Query *query, int column) {
    return (const char *)sqlite3_column_text(query, column);
}

/* *ret is NULL for a NULL column. */
int query_json(Database *database, Query *query, int column, json_t **ret);

/* The text of a migration: "1.sql" and so on. */
const char *embedded_migration(const char *name);
