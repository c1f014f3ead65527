#include "daemon/varlink/listener.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define FIRST_INHERITED_FD 3

static long environment_number(const char *name) {
    const char *text = getenv(name);

    return text ? strtol(text, NULL, 10) : 0;
}

static int socket_option(int fd, int option) {
    int value = -1;

    getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

int listener_inherit(Listener *listener) {
    const int fd = FIRST_INHERITED_FD;
    long count = environment_number("LISTEN_FDS");

    if (environment_number("LISTEN_PID") != getpid() || count == 0)
        return 0;
    if (count != 1 || socket_option(fd, SO_DOMAIN) != AF_UNIX ||
        socket_option(fd, SO_TYPE) != SOCK_STREAM || socket_option(fd, SO_ACCEPTCONN) != 1)
        return fail(EINVAL, "socket activation must pass one listening Unix stream socket; "
                            "give the socket unit one ListenStream= path and Accept=no");
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    listener->fd = fd;
    return 1;
}

static int fail_in_use(const char *path) {
    return fail(EADDRINUSE, "another daemon is already using %s; stop it or pass another --socket",
                path);
}

static int take_lock(Listener *listener, const char *path) {
    struct stat held = {0};

    snprintf(listener->lock_path, sizeof listener->lock_path, "%s.lock", path);
    /* A daemon that is leaving unlinks its lock, perhaps just after we have opened it. */
    while (held.st_nlink == 0) {
        if (listener->lock_fd >= 0)
            close(listener->lock_fd);
        listener->lock_fd = -1;

        int fd = open(listener->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        if (fd < 0)
            return fail(EIO, "cannot create the socket %s: %m; pass --socket in a writable folder",
                        path);
        if (flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &held) < 0) {
            close(fd);
            return fail_in_use(path);
        }
        listener->lock_fd = fd;
    }
    return 0;
}

static struct sockaddr_un address_of(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return address;
}

int listener_claim(Listener *listener, const char *path) {
    struct sockaddr_un address = address_of(path);
    struct stat status;

    if (strlen(path) >= SOCKET_PATH_SIZE)
        return fail(ENAMETOOLONG, "the socket path %s is too long: the limit is %d bytes", path,
                    SOCKET_PATH_SIZE - 1);
    TRY(take_lock(listener, path));
    listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->fd < 0)
        return fail(EIO, "cannot create a socket: %m");
    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return fail(EEXIST, "%s exists and is not a socket; pass another --socket", path);

    /* systemd listens without taking the lock, so only a refusal proves the file stale. */
    if (connect(listener->fd, (struct sockaddr *)&address, sizeof address) == 0 ||
        errno != ECONNREFUSED)
        return fail_in_use(path);
    if (unlink(path) < 0)
        return fail(EIO, "cannot remove the stale socket %s: %m", path);
    return 0;
}

int listener_bind(Listener *listener, const char *path) {
    struct sockaddr_un address = address_of(path);

    /* Anyone may connect: peer credentials decide what they may do. */
    mode_t mask = umask(0111);
    int r = bind(listener->fd, (struct sockaddr *)&address, sizeof address);
    umask(mask);
    if (r < 0 || listen(listener->fd, SOMAXCONN) < 0)
        return fail(EIO, "cannot listen on %s: %m", path);
    snprintf(listener->path, sizeof listener->path, "%s", path);
    return 0;
}

void listener_close(Listener *listener) {
    if (listener->path[0])
        unlink(listener->path);
    if (listener->fd >= 0)
        close(listener->fd);
    if (listener->lock_fd >= 0) {
        unlink(listener->lock_path);
        close(listener->lock_fd);
    }
    *listener = LISTENER_NONE;
}
