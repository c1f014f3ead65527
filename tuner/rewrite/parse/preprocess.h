/* From a program's source to tokens with no directive or macro left.
 *
 * libclang gives neither preprocessed text nor the operators inside a macro. And the language's own
 * macros (NAN, CLK_FILTER_NEAREST) differ between drivers, so they must stay as they are written.
 */
#pragma once

#include "tuner/rewrite/parse/tokens.h"

typedef LIST(const char *) Words;

typedef struct {
    Tokens tokens;
    Words options; /* the build options that still matter afterwards */
} Preprocessed;

/* `source` as in schema/ordinary/source.h. Fills `beliefs`, even if it then refuses: a name maps to
 * the driver's text, to true for a macro of the language, or to null if taken to be undefined. */
Preprocessed preprocess(const json_t *source, json_t *driver_macros, json_t *beliefs);

/* Directives that stop a build by a driver of which a belief is wrong. */
const char *beliefs_check(json_t *beliefs);
