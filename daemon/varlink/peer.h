/* Who is at the other end of a connection, as the kernel saw it at connect(). */
#pragma once

#include <stdbool.h>

#define TUNING_GROUP "layouttune"

/* Whether it is root, the daemon's own user or a member of TUNING_GROUP. */
bool peer_may_tune(int fd);
