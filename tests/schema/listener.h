/* A socket in a folder of its own, behind which a test plays the daemon. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef struct {
    char folder[32];
    struct sockaddr_un address;
    int fd;
} Listener;

/* The socket has the name of a user's, so the folder can stand for XDG_RUNTIME_DIR. */
static inline int listener_open(Listener *ret) {
    *ret = (Listener){"/tmp/lt-XXXXXX", {.sun_family = AF_UNIX}, socket(AF_UNIX, SOCK_STREAM, 0)};
    if (ret->fd < 0 || !mkdtemp(ret->folder))
        return -1;
    snprintf(ret->address.sun_path, sizeof ret->address.sun_path, "%s/layouttune.socket",
             ret->folder);
    if (bind(ret->fd, (struct sockaddr *)&ret->address, sizeof ret->address) < 0)
        return -1;
    return listen(ret->fd, 1);
}

static inline int listener_close(Listener *listener) {
    return close(listener->fd) | unlink(listener->address.sun_path) | rmdir(listener->folder);
}
