/* The tokens of C, before and after preprocessing. */
#pragma once

#include "tuner/rewrite/tree/support.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_QUOTED,
    TOKEN_SIGN,
    TOKEN_PRAGMA, /* its text is all that follows #pragma */
} TokenKind;

/* The macros that gave a token, which therefore do not expand in it again. */
typedef struct Origin {
    const struct Macro *macro;
    const struct Origin *next;
} Origin;

typedef struct Token {
    TokenKind kind;
    const char *text;
    Place place;
    bool starts_line, after_space;
    const Origin *origins;
    struct Token *next;
} Token;

typedef LIST(Token) Tokens;

/* A chain that ends in TOKEN_END. */
Token *tokens_read(const char *text, const char *file);

/* The same for a copy of some tokens, which then leads on to `rest` unless that is NULL. */
Token *tokens_chain(Tokens tokens, Token *rest);

/* On one line, spaced as they were. */
char *tokens_spell(const Token *tokens, size_t count);

/* The length of the declaration, function or pragma that starts at `start`. */
size_t tokens_declaration(Tokens tokens, size_t start);

static inline bool token_is(const Token *token, const char *text) {
    return token->kind != TOKEN_PRAGMA && equal(token->text, text);
}
