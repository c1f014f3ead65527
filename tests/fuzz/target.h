/* A fuzz target takes any bytes, and aborts if a promise of the parser is broken. */
#pragma once

#include "schema/base/base.h"

#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition, failure()); \
            abort(); \
        } \
    } while (0)

/* Whether a call succeeded. One that fails must say why. */
#define ACCEPTS(call) (failure_set("%s", ""), accepted(call))

static inline bool accepted(int result) {
    REQUIRE(result >= 0 || failure()[0]);
    return result >= 0;
}
