#include "daemon/store/database.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int database_fail(Database *database) {
    int code = sqlite3_errcode(database->handle), cause = sqlite3_system_errno(database->handle);

    database->error = code;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        database->damaged = true;
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return fail(EROFS, "%s: %s (%s)", database->name, sqlite3_errmsg(database->handle),
                    strerror(cause));
    return fail(EROFS, "%s: %s", database->name, sqlite3_errmsg(database->handle));
}

int database_open(const char *file, int flags, const char *name, Database **ret) {
    CLEANUP(database_close) Database *database = calloc(1, sizeof *database);

    if (!database)
        return fail_memory();
    database->name = name;
    if (sqlite3_open_v2(file, &database->handle, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return database_fail(database);
    TRY(database_script(database, "PRAGMA foreign_keys = ON"));
    *ret = TAKE(database);
    return 0;
}

int database_open_temporary(Database **ret) {
    return database_open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                         "a temporary file in $TMPDIR or /var/tmp", ret);
}

void database_close(Database *database) {
    if (!database)
        return;
    for (size_t i = 0; i < MAX_STATEMENTS; i++)
        sqlite3_finalize(database->prepared[i].query);
    sqlite3_close(database->handle);
    free(database);
}

int database_script(Database *database, const char *sql) {
    if (sqlite3_exec(database->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        return database_fail(database);
    return 0;
}

int database_transact(Database *database, int (*work)(Database *, void *), void *context) {
    TRY(database_script(database, "BEGIN IMMEDIATE"));
    int status = work(database, context);

    if (status >= 0 && database_script(database, "COMMIT") < 0)
        status = -EROFS;
    if (status < 0)
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

static int apply_migration(Database *database, void *context) {
    int version = *(int *)context;
    char text[96];

    snprintf(text, sizeof text, "%d.sql", version);
    TRY(database_script(database, embedded_migration(text)));
    snprintf(text, sizeof text, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, version);
    return database_script(database, text);
}

static int read_version(Database *database, int *ret) {
    QUERY *query = NULL;

    TRY(query_first(database, &query, "PRAGMA user_version", NULL, ""));
    *ret = sqlite3_column_int(query, 0);
    return 0;
}

int database_migrate(Database *database) {
    int version;

    TRY(read_version(database, &version));
    if (version < 0 || version > SCHEMA_VERSION)
        return fail(EINVAL,
                    "%s has version %d, newer than this release's %d: upgrade layouttune or name "
                    "another file with --database",
                    database->name, version, SCHEMA_VERSION);
    while (version++ < SCHEMA_VERSION)
        TRY(database_transact(database, apply_migration, &version));
    return 0;
}

/* In the order of bind_key()'s values. */
static const char *const key_parameters[] = {
    ":model", ":driver", ":pattern", ":hash",     ":type",   ":channels", ":rank",    ":x",
    ":y",     ":z",      ":w",       ":storages", ":orders", ":widths",   ":padding", ":pins"};
static_assert(COUNT_OF(key_parameters) == KEY_PARAMETERS, "a key has this many columns");

static int bind_key(const Statement *statement, const Key *key) {
    const Problem *problem = &key->problem;
    const Constraints *accept = &problem->accept;
    const Shape *shape = &problem->format.shape;
    const char *const texts[] = {key->model, key->driver, problem->pattern, problem->source_hash,
                                 type_names.names[problem->format.type]};
    const uint64_t numbers[] = {problem->format.channels,
                                shape->rank,
                                shape->extent[0],
                                shape->extent[1],
                                shape->extent[2],
                                shape->extent[3],
                                accept->storages,
                                accept->orders,
                                accept->vector_widths,
                                accept->max_padding_percent,
                                accept->pins};
    int code = SQLITE_OK;

    for (size_t i = 0; i < KEY_PARAMETERS && code == SQLITE_OK; i++) {
        int index = statement->key_indexes[i];

        if (index > 0 && i < COUNT_OF(texts))
            code = sqlite3_bind_text(statement->query, index, texts[i], -1, SQLITE_STATIC);
        else if (index > 0)
            code =
                sqlite3_bind_int64(statement->query, index, (int64_t)numbers[i - COUNT_OF(texts)]);
    }
    return code;
}

static int prepare(Database *database, const char *sql, const Statement **ret) {
    Statement *statement = database->prepared;

    while (statement->sql && statement->sql != sql) {
        statement++;
        assert(statement < database->prepared + MAX_STATEMENTS);
    }
    *ret = statement;
    if (statement->sql)
        return 0;
    if (sqlite3_prepare_v2(database->handle, sql, -1, &statement->query, NULL) != SQLITE_OK)
        return database_fail(database);
    statement->sql = sql;
    for (size_t i = 0; i < KEY_PARAMETERS; i++)
        statement->key_indexes[i] =
            sqlite3_bind_parameter_index(statement->query, key_parameters[i]);
    return 0;
}

static int start(Database *database, Query **ret, const char *sql, const Key *key,
                 const char *types, va_list arguments) {
    const Statement *statement;

    TRY(prepare(database, sql, &statement));
    *ret = statement->query;
    int code = key ? bind_key(statement, key) : SQLITE_OK;
    for (int i = 1; *types && code == SQLITE_OK && i <= sqlite3_bind_parameter_count(*ret); i++) {
        const char *name = sqlite3_bind_parameter_name(*ret, i);

        if (name && name[0] == ':')
            continue;
        if (*types++ == 't')
            code = sqlite3_bind_text(*ret, i, va_arg(arguments, const char *), -1, SQLITE_STATIC);
        else
            code = sqlite3_bind_int64(*ret, i, va_arg(arguments, int64_t));
    }
    return code == SQLITE_OK ? 0 : database_fail(database);
}

int query_start(Database *database, Query **ret, const char *sql, const Key *key, const char *types,
                ...) {
    va_list arguments;

    va_start(arguments, types);
    int status = start(database, ret, sql, key, types, arguments);
    va_end(arguments);
    return status;
}

int query_step(Database *database, Query *query) {
    int code = sqlite3_step(query);

    return code == SQLITE_ROW ? 1 : code == SQLITE_DONE ? 0 : database_fail(database);
}

int database_change(Database *database, const char *sql, const Key *key, const char *types, ...) {
    QUERY *query = NULL;
    va_list arguments;

    va_start(arguments, types);
    int status = start(database, &query, sql, key, types, arguments);
    va_end(arguments);
    TRY(status);
    TRY(query_step(database, query));
    return sqlite3_changes(database->handle);
}

int query_json(Database *database, Query *query, int column, json_t **ret) {
    const char *text = query_text(query, column);

    *ret = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !*ret)
        return fail(EROFS, "%s: a stored record is not JSON", database->name);
    return 0;
}
