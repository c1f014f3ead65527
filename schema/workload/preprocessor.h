/* Follows #define and #if as far as that is possible without a driver, whose own macros are not
 * known here. It never refuses a text: that is left to the compiler. */
#pragma once

#include "schema/workload/tokens.h"

/* Whether a compiler sees a line. */
typedef enum { SEEN_NEVER, SEEN_MAYBE, SEEN_ALWAYS } Seen;

typedef struct Preprocessor Preprocessor;

/* A name that nothing defines may be the driver's if it looks so, or with `distrust` always.
 * Every text that the preprocessor is given must outlive it. */
int preprocessor_new(bool distrust, Preprocessor **ret);
void preprocessor_free(Preprocessor *preprocessor);
DEFINE_CLEANUP(Preprocessor *, preprocessor_free)

Seen preprocessor_seen(const Preprocessor *preprocessor);

/* Whether the line is # and then one of these words. */
bool line_is_directive(TokenRange line, const char *words);

/* Takes note of a line, if it is a directive. `next` is the text after it. */
int preprocessor_follow(Preprocessor *preprocessor, TokenRange line, const char *next);

/* Appends the tokens with macros expanded. -E2BIG if that gets out of hand. */
int preprocessor_expand(Preprocessor *preprocessor, TokenRange range, Tokens *out);

/* Appends the code of a whole text that has no #include left. */
int preprocessor_run(Preprocessor *preprocessor, const char *text, Tokens *out);
