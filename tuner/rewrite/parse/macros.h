/* Macros and their expansion. */
#pragma once

#include "tuner/rewrite/parse/tokens.h"

#define MACRO_BUCKETS 1024

typedef struct Macro {
    const char *name;
    bool undefined; /* by #undef */
    bool takes_arguments, variadic;
    bool of_driver;
    LIST(const char *) parameters;
    Tokens body;
    struct Macro *next;
} Macro;

typedef struct {
    Macro *buckets[MACRO_BUCKETS];
    /* What the output takes for granted: a name's text in the driver, or null if it has none. */
    json_t *beliefs;
    /* Gives the first token from here on that is neither in a directive nor skipped by one. */
    Token *(*skip_directives)(void *context, Token *token);
    void *context;
    size_t expanded_tokens;
    unsigned depth;
} Macros;

/* `line` is what follows #define. */
Macro *macro_define(Macros *macros, Tokens line);
void macro_undefine(Macros *macros, const char *name);

/* For a condition. The answer becomes a belief, unless the source itself settles it. */
bool macro_is_defined(Macros *macros, const char *name);

/* If *at begins a use of a macro, puts the replacement in its place. */
bool macro_expand(Macros *macros, Token **at);
Tokens macros_expand_all(Macros *macros, Tokens tokens);

/* Evaluates what follows #if. */
bool condition_holds(Macros *macros, Tokens line, Place place);
