/* How much of this process's cores other programs used, where the kernel tells. */
#pragma once

#include "schema/base/base.h"

typedef struct {
    uint64_t at_ns;
    double busy_seconds, own_seconds;
    unsigned cores;
} Load;

Load load_now(void);

/* From 0 to 1. */
double load_of_others(const Load *since);
