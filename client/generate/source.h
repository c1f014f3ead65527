/* The user's own text in a generated program. Private to this folder. */
#pragma once

#include "client/generate/printer.h"
#include "schema/workload/tokens.h"

typedef struct {
    const Workload *workload;
    Text *text;
    bool line_marks; /* so that a compiler names the user's files and lines */
    Tokens tokens;   /* of the whole source, directives included */
    bool variadic;   /* its macros hide how many arguments a read has */
    bool has_conditions;
} UserSource;

int source_open(const Workload *workload, Text *text, bool line_marks, UserSource *ret);

static inline void source_close_at_exit(UserSource *source) {
    free(source->tokens.items);
}

bool source_mentions(const UserSource *source, const char *word);

/* Starts a line that a compiler takes for the one at that offset. */
void source_mark(const UserSource *source, size_t offset);

/* Copies a part, with the arguments that its reads leave out, and without the header's #include. */
void source_copy(const UserSource *source, Stretch stretch);

/* Undefines the user's macros, so that they cannot change the code that follows. */
void source_undefine(const UserSource *source);

/* bodies.c: the whole source, with each kernel's body and each helper once for every variant. */
void bodies_print(const UserSource *source, Printer *printers, const KernelVariant *variants,
                  size_t n);
