/* What OpenCL C declares in every program. Clang's own headers may not be installed. */
#pragma once

#include "tuner/rewrite/tree/support.h"

/* Clang's values for the parts of a sampler. Drivers have others, so only the names are printed. */
enum {
    SAMPLER_NORMALIZED = 1,
    SAMPLER_TO_EDGE = 2,
    SAMPLER_BORDER = 4,
    SAMPLER_ADDRESSING = 14,
    SAMPLER_LINEAR = 32,
};

/* For a macro such as FLT_MAX, a text of the right type for the parser; or NULL. The value is
 * right for the integer limits. */
const char *standard_macro(const char *name);

/* The types, and the functions that the parser does not know by itself. */
const char *standard_declarations(void);
