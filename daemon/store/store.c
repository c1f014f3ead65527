/* Opening the file: who may have it, and what becomes of one that is foreign, damaged or read-only.
 */
#include "daemon/store/internal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DAMAGE_REMEDY "restart the daemon, which sets it aside"
#define LARGE_LOG_PAGES 1000
#define QUICKLY_CHECKED_BYTES (2 << 20)
#define DOUBT_SUFFIX "-suspect"

static const char *write_remedy(int sqlite_code) {
    switch (sqlite_code) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return "close the other program that holds a lock on it, such as sqlite3 or a backup";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return DAMAGE_REMEDY;
    case SQLITE_NOMEM:
        return "give the daemon more memory";
    case SQLITE_FULL:
        return "make room on the disk";
    case SQLITE_READONLY:
        return "check the permissions of the file and its folder";
    default:
        return "check the disk's free space and the permissions of the file and its folder";
    }
}

static void keep_failure(char **slot) {
    free(*slot);
    *slot = strdup(failure());
}

static void disconnect(Store *store) {
    database_close(TAKE(store->reader));
    database_close(TAKE(store->writer));
}

/* Closing it would otherwise move the log into the file. */
static void leave_untouched(Database *database) {
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

static void become_read_only(Store *store, int sqlite_code) {
    failure_set("cannot write %s; %s, then restart the daemon", failure(),
                write_remedy(sqlite_code));
    keep_failure(&store->write_error);
}

static bool means_read_only(int code) {
    return code == EACCES || code == EPERM || code == EROFS || code == ENOSPC || code == EDQUOT;
}

/* The lock is on the file itself, so that no other name gets round it, and on a byte that SQLite
 * never locks. lock_fd stays -1 if the file is missing and cannot be made. */
static int lock_file(Store *store) {
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    struct stat file;

    store->lock_fd = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0640);
    if (store->lock_fd < 0 && means_read_only(errno)) {
        int cause = errno == ENOSPC || errno == EDQUOT ? SQLITE_FULL : SQLITE_READONLY;

        failure_set("%s: %m", store->path);
        become_read_only(store, cause);
        lock.l_type = F_RDLCK;
        store->lock_fd = open(store->path, O_RDONLY | O_CLOEXEC);
        if (store->lock_fd < 0 && errno == ENOENT)
            return 0;
    }
    if (store->lock_fd < 0 || fstat(store->lock_fd, &file) < 0)
        return fail(EIO, "cannot open the database %s: %m", store->path);
    if (!S_ISREG(file.st_mode))
        return fail(EINVAL, "the database %s is not a regular file", store->path);
    if (fcntl(store->lock_fd, F_OFD_SETLK, &lock) == 0)
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return fail(EBUSY,
                    "another layouttuned is using %s: stop it or name another file with --database",
                    store->path);
    return fail(EIO, "cannot lock the database %s: %m", store->path);
}

/* Read by hand, because SQLite might recover or checkpoint another program's file. */
static int refuse_foreign(const Store *store) {
    static const char magic[] = "SQLite format 3";
    struct {
        char start[68];
        uint32_t application_id;
    } header;

    if (pread(store->lock_fd, &header, sizeof header, 0) == sizeof header &&
        memcmp(header.start, magic, sizeof magic) == 0 &&
        be32toh(header.application_id) != APPLICATION_ID)
        return fail(EINVAL, "%s is another program's database: name another file with --database",
                    store->path);
    return 0;
}

/* Its presence says that a daemon met damage, so the next one must check every page. */
static const char *doubt_path(const Store *store, char ret[PATH_MAX]) {
    snprintf(ret, PATH_MAX, "%s" DOUBT_SUFFIX, store->path);
    return ret;
}

static bool may_skip_check(const Store *store) {
    char doubt[PATH_MAX];
    struct stat file;

    return store->check == CHECK_IF_QUICK && fstat(store->lock_fd, &file) == 0 &&
           file.st_size > QUICKLY_CHECKED_BYTES && access(doubt_path(store, doubt), F_OK) < 0;
}

static int check_pages(const Store *store, Database *database) {
    QUERY *query = NULL;

    if (may_skip_check(store))
        return 0;
    TRY(query_first(database, &query, "PRAGMA quick_check(1)", NULL, ""));
    if (sqlite3_stricmp(query_text(query, 0), "ok") == 0)
        return 0;
    database->damaged = true;
    return fail(EROFS, "%s: its pages are inconsistent", database->name);
}

/* SQLite would keep the log as large as the largest transaction until the next one. */
static int on_commit(void *context, sqlite3 *handle, const char *name, int log_pages) {
    (void)context;
    if (log_pages >= LARGE_LOG_PAGES)
        sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    return SQLITE_OK;
}

static int connect_writable(Store *store) {
    TRY(database_open(store->path, SQLITE_OPEN_READWRITE, store->path, &store->writer));
    sqlite3_busy_timeout(store->writer->handle, 1000);
    sqlite3_wal_hook(store->writer->handle, on_commit, NULL);
    /* A new file is made before the log is switched on, so that its header shows whose it is. */
    TRY(database_script(store->writer, "PRAGMA synchronous = FULL"));
    TRY(database_migrate(store->writer));
    TRY(check_pages(store, store->writer));
    TRY(database_script(store->writer, "PRAGMA journal_mode = WAL;"
                                       "PRAGMA journal_size_limit = 4194304;"
                                       "BEGIN IMMEDIATE; COMMIT; PRAGMA shrink_memory"));
    TRY(database_open(store->path, SQLITE_OPEN_READONLY, store->path, &store->reader));
    return database_script(store->reader, "PRAGMA cache_size = -16384");
}

/* Makes the reader of a read-only store a temporary copy, which can be written. */
static int store_detach(Store *store) {
    CLEANUP(database_close) Database *copy = NULL;

    if (store->detached)
        return 0;
    TRY(database_open_temporary(&copy));
    sqlite3_backup *backup =
        sqlite3_backup_init(copy->handle, "main", store->reader->handle, "main");
    if (backup)
        sqlite3_backup_step(backup, -1);
    if (!backup || sqlite3_backup_finish(backup) != SQLITE_OK)
        return database_fail(copy);
    database_close(store->reader);
    store->reader = TAKE(copy);
    store->detached = true;
    return 0;
}

/* The usual way needs a shared-memory file. Our lock keeps writers out, so do without. */
static int connect_read_only(Store *store) {
    CLEANUP(free) char *log = NULL;
    sqlite3_str *uri = sqlite3_str_new(NULL);

    sqlite3_str_appendall(uri, "file:");
    for (const char *c = store->path; *c; c++)
        sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*c);
    bool has_log = asprintf(&log, "%s-wal", store->path) > 0 && access(log, R_OK) == 0;
    sqlite3_str_appendall(uri, has_log ? "?vfs=unix-none" : "?immutable=1");

    char *text = sqlite3_str_finish(uri);
    int status = text ? database_open(text, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, store->path,
                                      &store->reader)
                      : fail_memory();
    sqlite3_free(text);
    TRY(status);
    leave_untouched(store->reader);
    TRY(database_script(store->reader, "PRAGMA locking_mode = EXCLUSIVE"));
    TRY(check_pages(store, store->reader));
    status = database_migrate(store->reader);
    if (status != -EROFS)
        return status;
    TRY(store_detach(store));
    return database_migrate(store->reader);
}

static int connect_empty(Store *store) {
    disconnect(store);
    store->detached = true;
    TRY(database_open_temporary(&store->reader));
    return database_migrate(store->reader);
}

static int set_aside(Store *store) {
    char aside[PATH_MAX + 32], from[sizeof aside + 16], to[sizeof from];

    snprintf(aside, sizeof aside, "%s.damaged-XXXXXX", store->path);
    int fd = mkostemp(aside, O_CLOEXEC);
    if (fd < 0 || close(fd) < 0 || rename(store->path, aside) < 0)
        return fail(EROFS, "%s; it is damaged and cannot be set aside: %m", failure());
    snprintf(from, sizeof from, "%s-wal", store->path);
    snprintf(to, sizeof to, "%s-wal", aside);
    if (rename(from, to) < 0 && errno != ENOENT)
        return fail(EIO, "cannot set %s aside: %m", from);
    failure_set("%s; the damaged file is kept as %s: tune again or import an export", failure(),
                aside);
    keep_failure(&store->damage);
    close(store->lock_fd);
    return lock_file(store);
}

/* -EROFS means that reading may still work. */
static int try_writable(Store *store, bool *ret_damaged, int *ret_sqlite_code) {
    int status = connect_writable(store);

    *ret_damaged = status < 0 && store->writer && store->writer->damaged;
    *ret_sqlite_code = store->writer ? store->writer->error : SQLITE_CANTOPEN;
    if (status < 0 && store->writer)
        leave_untouched(store->writer);
    if (status < 0)
        disconnect(store);
    return status;
}

static int connect_somehow(Store *store) {
    int status;

    if (!store->write_error) {
        bool damaged;
        int cause;

        status = try_writable(store, &damaged, &cause);
        if (damaged && (status = set_aside(store)) == 0)
            status = try_writable(store, &damaged, &cause);
        if (status != -EROFS)
            return status;
        become_read_only(store, cause);
    }
    if (store->lock_fd < 0)
        return connect_empty(store);
    status = connect_read_only(store);
    if (status != -EROFS)
        return status;
    failure_set("%s; cannot read %s", store->write_error, failure());
    keep_failure(&store->write_error);
    return connect_empty(store);
}

int store_open(const char *path, PageCheck check, Store **ret) {
    CLEANUP(store_close) Store *store = malloc(sizeof *store);
    char doubt[PATH_MAX];

    if (!store)
        return fail_memory();
    *store = (Store){.path = strdup(path),
                     .check = check,
                     .lock_fd = -1,
                     .write_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!store->path)
        return fail_memory();
    /* Counting takes a lock for each allocation. It has effect only before the first open. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    TRY(lock_file(store));

    /* The log lies beside a link's target, and SQLite reads meaning into some relative names. */
    char *real = realpath(path, NULL);
    if (real) {
        free(store->path);
        store->path = real;
    }
    if (store->lock_fd >= 0)
        TRY(refuse_foreign(store));
    TRY(connect_somehow(store));
    if (store->writer)
        unlink(doubt_path(store, doubt));
    *ret = TAKE(store);
    return 0;
}

void store_close(Store *store) {
    char doubt[PATH_MAX];

    if (!store)
        return;
    if (store->writer && (store->writer->damaged || store->reader->damaged))
        mknod(doubt_path(store, doubt), S_IFREG | 0600, 0);
    disconnect(store);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    for (size_t i = 0; i < WORKLOADS_KEPT; i++)
        workload_free(store->workloads[i]);
    for (size_t i = 0; i < RECIPES_KEPT; i++)
        free(store->recipes[i]);
    free(store->write_error);
    free(store->damage);
    free(store->path);
    free(store);
}

const char *store_error(const Store *store) {
    if (store->reader->damaged)
        return "the database is damaged: " DAMAGE_REMEDY;
    return store->write_error ? store->write_error : store->damage;
}

int store_check_writable(Store *store) {
    return store->writer ? 0 : fail(EROFS, "%s", store->write_error);
}

uint64_t store_changes(const Store *store) {
    return store->changes;
}

/* If either fails, each read makes its own transaction and reports its own trouble. */
void store_begin_reads(Store *store) {
    store->reading = true;
    store->changes_at_read = store->changes;
    database_change(store->reader, "BEGIN", NULL, "");
}

void store_end_reads(Store *store) {
    store->reading = false;
    if (!sqlite3_get_autocommit(store->reader->handle))
        database_change(store->reader, "ROLLBACK", NULL, "");
}

static int write_locked(Database *writer, int (*work)(Database *, void *), void *context) {
    int moved = 0;

    /* SQLite would go on writing to a file that no later start can find. */
    sqlite3_file_control(writer->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return fail(EROFS, "cannot write %s: it was moved or deleted; restart the daemon",
                    writer->name);
    writer->error = SQLITE_OK;
    int status = database_transact(writer, work, context);
    if (status != -EROFS)
        return status;
    return fail(EROFS, "cannot write %s; %s", failure(), write_remedy(writer->error));
}

int store_write_quietly(Store *store, int (*work)(Database *, void *), void *context) {
    TRY(store_check_writable(store));
    pthread_mutex_lock(&store->write_lock);
    int status = write_locked(store->writer, work, context);
    store->changes++;
    pthread_mutex_unlock(&store->write_lock);
    return status;
}

int store_write(Store *store, int (*work)(Database *, void *), void *context) {
    TRY(store_check_writable(store));
    int status = store_write_quietly(store, work, context);

    if (status == -EROFS)
        keep_failure(&store->write_error);
    else if (status >= 0)
        free(TAKE(store->write_error));
    return status;
}

int store_write_or_detach(Store *store, int (*work)(Database *, void *), void *context) {
    if (store->writer)
        return store_write_quietly(store, work, context);
    TRY(store_detach(store));
    int status = database_transact(store->reader, work, context);
    store->changes++;
    return status;
}
