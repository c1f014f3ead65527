/* OpenCL C as the preprocessor's tokens. They point into the text, which must outlive them. */
#pragma once

#include "schema/base/base.h"

#include <string.h>

#define WORD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

typedef enum { TOKEN_WORD, TOKEN_NUMBER, TOKEN_LITERAL, TOKEN_SIGN } TokenKind;

typedef struct {
    const char *text;
    const char *place; /* where it was written: `text`, unless # or ## made it */
    unsigned length;
    TokenKind kind;
    bool doubtful; /* only some compilers see it, as under #ifdef cl_khr_fp64 */
} Token;

typedef struct {
    Token *items;
    size_t count, capacity;
} Tokens;

/* Adjacent tokens. */
typedef struct {
    const Token *at, *end;
} TokenRange;

static inline void tokens_clear_at_exit(Tokens *tokens) {
    free(tokens->items);
}

static inline TokenRange tokens_range(const Tokens *tokens) {
    return (TokenRange){tokens->items,
                        tokens->count ? tokens->items + tokens->count : tokens->items};
}

int tokens_add(Tokens *tokens, Token token);

/* Past the comment or literal that starts here, or `at` itself if none does. */
const char *skip_comment_or_literal(const char *at);

/* Reads the next token of a line and moves past it. At the line's end, which a backslash or a
 * comment puts off, it stops on the '\n' or the NUL and gives false. */
bool token_read(const char **at, Token *ret);

/* Replaces `tokens` with those of the line at *at, and moves to the next line. */
int tokens_read_line(const char **at, Tokens *tokens);

static inline bool token_is(const Token *token, const char *text) {
    return token->text[0] == text[0] && strncmp(token->text, text, token->length) == 0 &&
           !text[token->length];
}

static inline bool token_equal(const Token *a, const Token *b) {
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

/* Whether it is one of these words, which spaces separate. A word that ends in * is a prefix. */
bool token_among(const Token *token, const char *words);

/* Whether the range starts with that token. */
static inline bool range_starts(TokenRange range, const char *text) {
    return range.at < range.end && token_is(range.at, text);
}

/* The first of the signs in `stops` outside brackets, else an unmatched closing bracket, else the
 * end. */
const Token *range_find(TokenRange range, const char *stops);

/* Splits the list in parentheses that starts the range, and returns how many entries it has, of
 * which `capacity` are stored. Returns 0 if there is no such list. */
size_t range_split_list(TokenRange range, TokenRange *ret, size_t capacity, const Token **ret_end);
