/* A parsed program, for the files that turn libclang's cursors into a tree. */
#pragma once

#include "tuner/rewrite/parse/parse.h"

#include <clang-c/Index.h>

typedef LIST(CXCursor) Cursors;

/* One declaration, function or pragma at the top level. */
typedef struct {
    size_t start, end;       /* tokens */
    const char *error;       /* the first in it, or NULL */
    CXCursor function;       /* its definition, or a null cursor */
    const char *contraction; /* the FP_CONTRACT pragma in force, or NULL */
} Section;

typedef struct {
    CXCursor cursor;
    void *made;
} Known;

typedef struct {
    Tokens tokens;
    unsigned *offsets; /* of each token, in the text that was parsed */
    LIST(Section) sections;
    Section **section_of; /* for each token */
    LIST(Known) known;    /* the variables, functions and records met so far */
    Text local_records;   /* typedefs for those declared inside functions */
    Node *shared;
    Function *function; /* being read */
    unsigned depth;
} Unit;

Cursors cursor_kids(CXCursor cursor);
const char *cursor_name(CXCursor cursor);
const char *string_take(CXString string);

/* Indexes of tokens. What the language declares gives token 0. */
size_t unit_token_at(const Unit *unit, CXSourceLocation location);
size_t unit_first_token(const Unit *unit, CXCursor cursor);
size_t unit_last_token(const Unit *unit, CXCursor cursor);
bool unit_declares(const Unit *unit, CXCursor cursor);

void *unit_recall(const Unit *unit, CXCursor cursor);
__attribute__((noreturn)) void unit_refuse(const Unit *unit, CXCursor cursor, const char *what);

const Type *import_type(Unit *unit, CXType type, CXCursor user);
Node *import_expression(Unit *unit, CXCursor cursor);
Variable *import_variable(Unit *unit, CXCursor declaration);
Function *import_function(Unit *unit, CXCursor definition);
CallKind builtin_kind(const Node *call);
