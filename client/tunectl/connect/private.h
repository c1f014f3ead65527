/* A daemon on the user's own database, for as long as any command uses it. A database has one
 * daemon, so commands that overlap share it. */
#pragma once

#include "schema/protocol/wire.h"

/* Whether the user has a database, which a daemon would otherwise create. */
bool private_database_exists(void);

/* Returns as soon as calls to the socket will queue, which is before the daemon has loaded. Other
 * processes of this user can reach the socket while this command lasts. */
int private_daemon_start(uint64_t deadline_ns, char ret_socket[SOCKET_PATH_SIZE]);

/* The same, but waits for an answer, and says why if there is none. */
int private_daemon_connect(Connection **ret);

/* If no other command uses the daemon, waits until it has closed the database. */
void private_daemon_leave(uint64_t deadline_ns);
