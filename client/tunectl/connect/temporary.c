#include "client/tunectl/connect/temporary.h"

#include "client/tunectl/print/terminal.h"
#include "schema/recording/cache.h"
#include "schema/recording/recording.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A folder is in use for as long as it is locked. */
static int folder_lock(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return fd;
    close(fd);
    return -1;
}

static void folder_remove(const char *path, int lock) {
    int result = recording_remove(path);

    if (result < 0 && result != -ENOENT)
        print_notice("%s", failure());
    rmdir(path);
    close(lock);
}

static void abandoned_remove(DIR *folders, const char *parent) {
    for (const struct dirent *entry; (entry = readdir(folders));) {
        char path[PATH_MAX];

        snprintf(path, sizeof path, "%s/%s", parent, entry->d_name);
        int lock = entry->d_name[0] == '.' ? -1 : folder_lock(path);
        if (lock >= 0)
            folder_remove(path, lock);
    }
}

int temporary_folder_make(TemporaryFolder *ret) {
    CLEANUP(free) char *parent = NULL;
    char path[PATH_MAX];

    if (cache_folder("recordings", &parent) < 0)
        return fail(EIO, "%s; set XDG_CACHE_HOME to a writable folder", failure());
    DIR *folders = opendir(parent);
    if (!folders)
        return fail(EIO, "cannot record into %s: %m", parent);

    /* Another command must not find the new folder before it is locked. */
    flock(dirfd(folders), LOCK_EX);
    abandoned_remove(folders, parent);
    snprintf(path, sizeof path, "%s/XXXXXX", parent);
    ret->lock = mkdtemp(path) ? folder_lock(path) : -1;
    int result = ret->lock < 0 ? fail(EIO, "cannot record into %s: %m", parent) : 0;
    closedir(folders);
    if (result == 0)
        ret->path = allocated(strdup(path));
    return result;
}

void temporary_folder_at_exit(TemporaryFolder *folder) {
    if (folder->path)
        folder_remove(folder->path, folder->lock);
    free(folder->path);
}
