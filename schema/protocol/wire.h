/* Varlink's framing and addresses, and a blocking client for the library and tunectl. */
#pragma once

#include "schema/base/text.h"

#define INTERFACE "io.layouttune.Tuner"
#define MAX_MESSAGE_BYTES 1048576
#define SOCKET_VARIABLE "LAYOUTTUNE_SOCKET"
#define SYSTEM_SOCKET "/run/layouttune.socket"
#define SOCKET_PATH_SIZE 108
#define NO_DEADLINE UINT64_MAX

/* $XDG_RUNTIME_DIR/layouttune.socket, or without that variable `socket` in the state folder. */
int user_socket_path(char ret[SOCKET_PATH_SIZE]);

/* $XDG_STATE_HOME/layouttune or ~/.local/state/layouttune. The caller frees it. */
int user_state_folder(char **ret);

typedef struct Connection Connection;

/* Deadlines are now_ns() values. A missed one is -ETIMEDOUT. */
int connection_open(const char *path, uint64_t deadline_ns, Connection **ret);
void connection_close(Connection *connection);
DEFINE_CLEANUP(Connection *, connection_close)

/* Connects to the daemon that tunectl runs where there is no service. If it has left no socket,
 * that is -ENOENT with no new sentence. */
#define PRIVATE_SOCKET_NAME "private.socket"
int connection_open_private(uint64_t deadline_ns, Connection **ret);

/* Calls a method of INTERFACE, named without it. Borrows `parameters`, which may be NULL. */
int connection_send(Connection *connection, const char *method, json_t *parameters, bool more,
                    uint64_t deadline_ns);
int connection_send_text(Connection *connection, const char *method, const Text *parameters,
                         bool more, uint64_t deadline_ns);

/* Returns 1 if more replies follow and 0 for the last. An error reply becomes its message and the
 * errno of wire_error_code(). */
int connection_receive(Connection *connection, uint64_t deadline_ns, json_t **ret_parameters);

/* The interface's errors and their errno values, both ways:
 * InvalidProblem EINVAL, NotFound ENOENT, NoDevice ENODEV, Unsupported EOPNOTSUPP,
 * PermissionDenied EPERM, LimitExceeded E2BIG, DeviceBusy EBUSY, Cancelled ECANCELED,
 * BadWorkload ENOEXEC, StoreFailed EROFS, and Failed for EIO and every other. */
int wire_error_code(const char *qualified_name); /* positive */
const char *wire_error_name(int code);           /* qualified; `code` may have either sign */
