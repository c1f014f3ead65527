/* cmocka, and assertions for calls that fail with a sentence. Include it last. */
#pragma once

#include "schema/base/base.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

/* cmocka has a fail() of its own. */
#undef fail
#include <cmocka.h>

#define assert_ok(call) \
    do { \
        if ((call) < 0) \
            fail_msg("%s: %s", #call, failure()); \
    } while (0)

/* The call gives -code, and its sentence holds `words`. */
#define assert_fails(call, code, words) \
    do { \
        assert_int_equal((call), -(code)); \
        if (!strstr(failure(), (words))) \
            fail_msg("\"%s\" does not say \"%s\"", failure(), (words)); \
    } while (0)
