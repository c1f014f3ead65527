/* The listening socket: inherited from systemd, or made here under a lock. */
#pragma once

#include "schema/protocol/wire.h"

typedef struct {
    int fd, lock_fd;
    char path[SOCKET_PATH_SIZE]; /* empty unless the file is ours to remove */
    char lock_path[SOCKET_PATH_SIZE + sizeof ".lock"];
} Listener;

#define LISTENER_NONE ((Listener){.fd = -1, .lock_fd = -1})

/* Takes the socket of an activation. Returns 0 if there is none. */
int listener_inherit(Listener *listener);

/* Reserves the path, or fails if it is in use. Clients can connect only after listener_bind(). */
int listener_claim(Listener *listener, const char *path);
int listener_bind(Listener *listener, const char *path);

void listener_close(Listener *listener);
