/* A daemon on the user's own database for the length of one command. A database has one daemon, so
 * a command that finds another's running shares it. */
#pragma once

#include "schema/wire.h"

typedef struct PrivateDaemon PrivateDaemon;

int private_daemon_start(PrivateDaemon **ret, Connection **ret_connection);

/* The command that started it first waits for those that share it. */
void private_daemon_stop(PrivateDaemon *daemon);
DEFINE_CLEANUP(PrivateDaemon *, private_daemon_stop)
