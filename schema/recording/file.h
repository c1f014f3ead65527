/* Files as the layer needs them: inside someone else's process, where no signal may be raised. */
#pragma once

#include "schema/base/base.h"

#include <unistd.h>

static inline void close_at_exit(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

/* All of the bytes, or a negative errno with its text. A file that ends too soon is -EBADMSG. */
int file_write_at(int fd, const void *bytes, size_t size, uint64_t offset);
int file_read_at(int fd, void *ret, size_t size, uint64_t offset);

/* A whole regular file, followed by a NUL. The caller frees it. `ret_size` may be NULL. */
int file_read_whole(int fd, size_t max_bytes, char **ret, size_t *ret_size);

/* Makes the folder and its missing parents, for the user alone. */
int folder_make_private(const char *path);

/* Notices damage, not forgery, at the speed of memory. */
uint64_t checksum(uint64_t seed, const void *bytes, size_t size);
