/* Making and removing a recording's folder, and its index. */
#include "schema/recording/format.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

DEFINE_CLEANUP(DIR *, closedir)

void process_file_name(unsigned process, const char *extension, char ret[FILE_NAME_SIZE]) {
    snprintf(ret, FILE_NAME_SIZE, "%u.%s", process, extension);
}

int index_read(int fd, Index *ret) {
    TRY(file_read_at(fd, ret, sizeof *ret, 0));
    if (memcmp(ret->magic, RECORDING_MAGIC, sizeof ret->magic) != 0 ||
        ret->sum != checksum(0, ret, offsetof(Index, sum)) || ret->processes > MAX_PROCESSES)
        return fail(EBADMSG, "it is corrupt");
    if (ret->version != RECORDING_VERSION)
        return fail(EBADMSG, "it has format %u, and this release reads %d", ret->version,
                    RECORDING_VERSION);
    return 0;
}

int index_write(int fd, Index *index) {
    index->sum = checksum(0, index, offsetof(Index, sum));
    return file_write_at(fd, index, sizeof *index, 0);
}

static bool is_process_file(const char *name) {
    const char *extension = name + strspn(name, "0123456789");

    return extension > name && (!strcmp(extension, ".journal") || !strcmp(extension, ".data"));
}

static bool holds_recording(DIR *folder) {
    CLEANUP(close) int fd = openat(dirfd(folder), INDEX_NAME, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char magic[sizeof RECORDING_MAGIC];

    return fd >= 0 && file_read_at(fd, magic, sizeof magic, 0) == 0 &&
           memcmp(magic, RECORDING_MAGIC, sizeof magic) == 0;
}

/* The index goes last, since it shows whose the other files are. */
static int files_remove(DIR *folder, const char *path) {
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_process_file(entry->d_name) && unlinkat(dirfd(folder), entry->d_name, 0) < 0)
            return fail(errno, "cannot remove %s/%s: %m", path, entry->d_name);
    if (unlinkat(dirfd(folder), INDEX_NAME, 0) < 0)
        return fail(errno, "cannot remove %s/" INDEX_NAME ": %m", path);
    return 0;
}

static int folder_check_empty(DIR *folder, const char *path) {
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return fail(ENOTEMPTY, "%s holds other files; record into a new or empty folder", path);
    return 0;
}

int recording_create(const char *path, uint64_t limit_bytes) {
    Index index = {.magic = RECORDING_MAGIC,
                   .version = RECORDING_VERSION,
                   .limit_bytes = limit_bytes,
                   .used_bytes = sizeof index};

    TRY(folder_make_private(path));
    CLEANUP(closedir) DIR *folder = opendir(path);
    if (!folder)
        return fail(errno, "cannot record into %s: %m", path);
    TRY(holds_recording(folder) ? files_remove(folder, path) : folder_check_empty(folder, path));
    if (fchmod(dirfd(folder), 0700) < 0)
        return fail(errno, "cannot make %s private: %m", path);

    CLEANUP(close)
    int fd = openat(dirfd(folder), INDEX_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail(errno, "cannot record into %s: %m", path);
    int r = fail_within("cannot record into", path, index_write(fd, &index));
    if (r < 0)
        unlinkat(dirfd(folder), INDEX_NAME, 0);
    return r;
}

int recording_remove(const char *path) {
    CLEANUP(closedir) DIR *folder = opendir(path);

    if (!folder || !holds_recording(folder))
        return fail(ENOENT, "%s holds no recording", path);
    TRY(files_remove(folder, path));
    rmdir(path);
    return 0;
}
