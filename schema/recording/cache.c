/* An entry is a file named after its key: its bytes, then their checksum. */
#include "schema/recording/cache.h"

#include "schema/ordinary/source.h"
#include "schema/recording/file.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define MAX_ENTRY_BYTES (256 << 20)
#define TOUCH_AFTER_SECONDS 3600
#define SOURCES "sources"

static int folder_path(const char *kind, char ret[PATH_MAX]) {
    const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    bool own = cache && cache[0] == '/';

    if (!own && !(home && home[0] == '/'))
        return fail(ENOENT, "there is no folder for the cache; set HOME or XDG_CACHE_HOME");
    if (snprintf(ret, PATH_MAX, "%s%s/layouttune/%s", own ? cache : home, own ? "" : "/.cache",
                 kind) >= PATH_MAX - 32)
        return fail(ENAMETOOLONG, "the path of the cache is too long; set XDG_CACHE_HOME");
    return 0;
}

static int entry_path(const char *kind, uint64_t key, char ret[PATH_MAX]) {
    TRY(folder_path(kind, ret));
    char *end = ret + strlen(ret);
    *end = '/';
    hash_format(key, end + 1);
    return 0;
}

int cache_folder(const char *kind, char **ret) {
    char path[PATH_MAX];

    TRY(folder_path(kind, path));
    TRY(folder_make_private(path));
    *ret = strdup(path);
    return *ret ? 0 : fail_memory();
}

int cache_store(const char *kind, uint64_t key, const void *bytes, size_t size) {
    CLEANUP(free) char *folder = NULL;
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    uint64_t sum = checksum(key, bytes, size);

    TRY(cache_folder(kind, &folder));
    TRY(entry_path(kind, key, path));
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    CLEANUP(close) int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return fail(errno, "cannot write to %s: %m", folder);

    int r = file_write_at(fd, bytes, size, 0);
    if (r == 0)
        r = file_write_at(fd, &sum, sizeof sum, size);
    if (r == 0 && rename(temporary, path) < 0)
        r = fail(errno, "%m");
    if (r < 0)
        unlink(temporary);
    return fail_within("cannot write", path, r);
}

int cache_load(const char *kind, uint64_t key, char **ret, size_t *ret_size) {
    CLEANUP(free) char *bytes = NULL;
    char path[PATH_MAX];
    struct stat status;
    uint64_t sum;
    size_t size;

    if (entry_path(kind, key, path) < 0)
        return -ENOENT;
    CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(ENOENT, "cannot read %s: %m", path);
    /* Entries hold code, which nobody else may choose. */
    if (fstat(fd, &status) < 0 || status.st_uid != geteuid() || (status.st_mode & 022))
        return fail(ENOENT, "%s is not yours alone", path);
    if (file_read_whole(fd, MAX_ENTRY_BYTES, &bytes, &size) < 0 || size < sizeof sum)
        return fail(ENOENT, "%s is corrupt", path);
    size -= sizeof sum;
    memcpy(&sum, bytes + size, sizeof sum);
    if (sum != checksum(key, bytes, size))
        return fail(ENOENT, "%s is corrupt", path);
    bytes[size] = '\0';
    /* For cache_trim(), since many file systems do not keep the time of a read. */
    if (time(NULL) - status.st_mtime > TOUCH_AFTER_SECONDS)
        futimens(fd, NULL);
    *ret = TAKE(bytes);
    if (ret_size)
        *ret_size = size;
    return 0;
}

static int latest_first(const FTSENT **a, const FTSENT **b) {
    time_t first = (*a)->fts_statp->st_mtime, second = (*b)->fts_statp->st_mtime;

    return (first < second) - (first > second);
}

void cache_trim(const char *kind, uint64_t most_bytes, size_t most_entries) {
    char path[PATH_MAX];
    uint64_t bytes = 0;
    size_t entries = 0;

    if (folder_path(kind, path) < 0)
        return;
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, latest_first);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_info == FTS_D)
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_level == 0 || entry->fts_info != FTS_F)
            continue;
        bytes += (uint64_t)entry->fts_statp->st_size;
        if (++entries > most_entries || bytes > most_bytes)
            unlink(entry->fts_path);
    }
    fts_close(walk);
}

int source_cache_store(const json_t *source) {
    CLEANUP(free) char *text = json_dumps(source, JSON_COMPACT);

    if (!text)
        return fail_memory();
    return cache_store(SOURCES, program_source_key(source), text, strlen(text));
}

int source_cache_load(uint64_t program_key, json_t **ret) {
    CLEANUP(free) char *text = NULL;

    TRY(cache_load(SOURCES, program_key, &text, NULL));
    json_auto_t *source = json_loads(text, 0, NULL);
    if (!source || program_source_check(source) < 0 || program_source_key(source) != program_key)
        return fail(ENOENT, "the program's source in the cache is corrupt");
    *ret = json_incref(source);
    return 0;
}
