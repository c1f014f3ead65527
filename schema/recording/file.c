#include "schema/recording/file.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

int file_write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
    struct rlimit limit;

    /* Writing past it would kill the process with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
        return fail(EFBIG, "the file would pass the size that ulimit -f allows");
    for (size_t done = 0; done < size;) {
        ssize_t n = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

        if (n < 0 && errno != EINTR)
            return fail(errno, "%m");
        done += (size_t)MAX(n, 0);
    }
    return 0;
}

int file_read_at(int fd, void *ret, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t n = pread(fd, (char *)ret + done, size - done, (off_t)(offset + done));

        if (n == 0)
            return fail(EBADMSG, "it is cut off");
        if (n < 0 && errno != EINTR)
            return fail(errno, "%m");
        done += (size_t)MAX(n, 0);
    }
    return 0;
}

int file_read_whole(int fd, size_t max_bytes, char **ret, size_t *ret_size) {
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return fail(EBADMSG, "it is not a regular file");
    size_t size = (size_t)status.st_size;
    if (size > max_bytes)
        return fail(EBADMSG, "it is too large");
    CLEANUP(free) char *bytes = malloc(size + 1);
    if (!bytes)
        return fail_memory();
    TRY(file_read_at(fd, bytes, size, 0));
    bytes[size] = '\0';
    *ret = TAKE(bytes);
    if (ret_size)
        *ret_size = size;
    return 0;
}

int folder_make_private(const char *path) {
    CLEANUP(free) char *parent = strdup(path);

    if (!parent)
        return fail_memory();
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(parent, 0700);
        *slash = '/';
    }
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return fail(errno, "cannot make the folder %s: %m", path);
    return 0;
}

static uint64_t checksum_step(uint64_t sum, uint64_t word) {
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ (sum >> 32);
}

uint64_t checksum(uint64_t seed, const void *bytes, size_t size) {
    uint64_t lanes[4] = {HASH_START, seed, size, 1}, words[4];
    size_t done = 0;

    for (; size - done >= sizeof words; done += sizeof words) {
        memcpy(words, (const char *)bytes + done, sizeof words);
        for (unsigned i = 0; i < 4; i++)
            lanes[i] = checksum_step(lanes[i], words[i]);
    }
    uint64_t sum = hash_bytes(HASH_START, (const char *)bytes + done, size - done);
    for (unsigned i = 0; i < 4; i++)
        sum = checksum_step(sum, lanes[i]);
    return sum;
}
