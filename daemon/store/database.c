#include "daemon/store/database.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int database_fail(Database *database) {
    int code = sqlite3_errcode(database->handle), cause = sqlite3_system_errno(database->handle);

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
    if (sqlite3_open_v2(file, &database->handle, flags, NULL) != SQLITE_OK)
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
        sqlite3_finalize(database->prepared[i].statement);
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

    if (status >= 0)
        status = database_script(database, "COMMIT");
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

static int bind_key(Query *query, int index, const char *name, const Key *key) {
    const Problem *problem = &key->problem;
    const Shape *shape = &problem->format.shape;
    const struct {
        const char *name, *text;
        uint64_t number;
    } columns[] = {
        {"x", .number = shape->extent[0]},
        {"y", .number = shape->extent[1]},
        {"z", .number = shape->extent[2]},
        {"w", .number = shape->extent[3]},
        {"model", .text = key->model},
        {"driver", .text = key->driver},
        {"pattern", .text = problem->pattern},
        {"hash", .text = problem->source_hash},
        {"type", .text = type_names.names[problem->format.type]},
        {"channels", .number = problem->format.channels},
        {"rank", .number = shape->rank},
        {"storages", .number = problem->accept.storages},
        {"orders", .number = problem->accept.orders},
        {"widths", .number = problem->accept.vector_widths},
        {"padding", .number = problem->accept.max_padding_percent},
    };

    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (name[0] == columns[i].name[0] && strcmp(name, columns[i].name) == 0)
            return columns[i].text
                       ? sqlite3_bind_text(query, index, columns[i].text, -1, SQLITE_STATIC)
                       : sqlite3_bind_int64(query, index, (int64_t)columns[i].number);
    return SQLITE_RANGE;
}

static int prepare(Database *database, const char *sql, Query **ret) {
    size_t i = 0;

    while (database->prepared[i].sql && database->prepared[i].sql != sql) {
        i++;
        assert(i < MAX_STATEMENTS);
    }
    if (!database->prepared[i].sql &&
        sqlite3_prepare_v2(database->handle, sql, -1, &database->prepared[i].statement, NULL))
        return database_fail(database);
    database->prepared[i].sql = sql;
    *ret = database->prepared[i].statement;
    return 0;
}

static int start(Database *database, Query **ret, const char *sql, const Key *key,
                 const char *types, va_list arguments) {
    TRY(prepare(database, sql, ret));
    for (int i = 1; i <= sqlite3_bind_parameter_count(*ret); i++) {
        const char *name = sqlite3_bind_parameter_name(*ret, i);
        int code;

        if (name && name[0] == ':')
            code = bind_key(*ret, i, name + 1, key);
        else if (*types++ == 't')
            code = sqlite3_bind_text(*ret, i, va_arg(arguments, const char *), -1, SQLITE_STATIC);
        else
            code = sqlite3_bind_int64(*ret, i, va_arg(arguments, int64_t));
        if (code != SQLITE_OK)
            return database_fail(database);
    }
    return 0;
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
