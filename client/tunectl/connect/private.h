/* A daemon on the user's own database for the length of one command. A database has one daemon, so
 * a command that finds another's running shares it. */
#pragma once

#include "schema/protocol/wire.h"

int private_daemon_connect(Connection **ret);

/* The last thing that a command does: it gives up stdout, and waits for any that share its daemon.
 * Does nothing if this command started none. */
void private_daemon_stop(void);
