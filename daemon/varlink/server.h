/* Accepts connections and feeds their messages to a handler, within limits that keep one client
 * from costing the others anything. */
#pragma once

#include "daemon/varlink/call.h"

#include <sys/queue.h>
#include <uv.h>

#define MAX_CONNECTIONS_PER_USER 256

/* Answers the call, holds it or has it wait; or returns a negative errno for the server to send. */
typedef int CallHandler(void *data, Call *call, const char *text, size_t size);

typedef struct {
    uv_poll_t listening;
    int fd;
    CallHandler *handler;
    void *data;
    LIST_HEAD(, User) users;
    unsigned connections, max_connections;
    size_t buffered_bytes;
} Server;

int server_start(Server *server, uv_loop_t *loop, int fd, CallHandler *handler, void *data);

/* Sends what can be sent without waiting, and closes every connection. */
void server_stop(Server *server);

void server_retry_waiting(Server *server);
