/* Whether odd values in an array could make a kernel crash or hang. */
#pragma once

#include "schema/workload/tokens.h"

/* False only if no value that is read can reach an address or a loop's condition. It follows
 * names, without regard to scope or order. */
bool values_may_steer(TokenRange code);
