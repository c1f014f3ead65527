#include "schema/workload/tokens.h"

int tokens_add(Tokens *tokens, Token token) {
    if (tokens->count == tokens->capacity) {
        size_t capacity = MAX(2 * tokens->capacity, 16);
        Token *items = reallocarray(tokens->items, capacity, sizeof *items);

        if (!items)
            return fail_memory();
        tokens->items = items;
        tokens->capacity = capacity;
    }
    tokens->items[tokens->count++] = token;
    return 0;
}

/* The first `stop` or unescaped end of line. */
static const char *skip_within_line(const char *at, char stop) {
    while (*at && *at != '\n' && *at != stop)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at;
}

const char *skip_comment_or_literal(const char *at) {
    if (at[0] == '/' && at[1] == '*') {
        const char *close = strstr(at + 2, "*/");
        return close ? close + 2 : at + strlen(at);
    }
    if (at[0] == '/' && at[1] == '/')
        return skip_within_line(at, 0);
    if (*at == '"' || *at == '\'') {
        const char *close = skip_within_line(at + 1, *at);
        return close + (*close == *at);
    }
    return at;
}

static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\v\f\r");
        if (at[0] == '\\' && at[1] == '\n')
            at += 2;
        else if (at[0] == '/' && (at[1] == '*' || at[1] == '/'))
            at = skip_comment_or_literal(at);
        else
            return at;
    }
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static size_t number_length(const char *at) {
    size_t n = strspn(at, WORD_LETTERS ".");

    while ((at[n] == '+' || at[n] == '-') && strchr("eEpP", at[n - 1]))
        n += 1 + strspn(at + n + 1, WORD_LETTERS ".");
    return n;
}

static size_t sign_length(const char *at) {
    if (at[0] == '.')
        return at[1] == '.' && at[2] == '.' ? 3 : 1;
    if (at[1] == at[0] && strchr("<>+-&|#", at[0]))
        return strchr("<>", at[0]) && at[2] == '=' ? 3 : 2;
    return (at[1] == '=' && strchr("<>=!+-*/%&|^", at[0])) || (at[0] == '-' && at[1] == '>') ? 2
                                                                                             : 1;
}

bool token_read(const char **at, Token *ret) {
    const char *start = *at = skip_blanks(*at);
    TokenKind kind = TOKEN_WORD;

    if (!*start || *start == '\n')
        return false;
    if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        kind = TOKEN_NUMBER;
        *at += number_length(start);
    } else if (*start == '"' || *start == '\'') {
        kind = TOKEN_LITERAL;
        *at = skip_comment_or_literal(start);
    } else if ((*at += strspn(start, WORD_LETTERS)) == start) {
        kind = TOKEN_SIGN;
        *at += sign_length(start);
    }
    *ret = (Token){start, start, (unsigned)(*at - start), kind, false};
    return true;
}

int tokens_read_line(const char **at, Tokens *tokens) {
    tokens->count = 0;
    for (Token token; token_read(at, &token);)
        TRY(tokens_add(tokens, token));
    *at += **at == '\n';
    return 0;
}

bool token_among(const Token *token, const char *words) {
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' ')) {
        bool prefix = length > 1 && words[length - 1] == '*';

        if ((prefix ? token->length >= length - 1 : token->length == length) &&
            memcmp(token->text, words, length - prefix) == 0)
            return true;
    }
    return false;
}

const Token *range_find(TokenRange range, const char *stops) {
    for (size_t depth = 0; range.at < range.end; range.at++) {
        char sign = range.at->text[0];

        if (range.at->kind != TOKEN_SIGN || range.at->length != 1)
            continue;
        if (depth == 0 && (strchr(stops, sign) || strchr(")]}", sign)))
            break;
        depth += (strchr("([{", sign) != NULL) - (strchr(")]}", sign) != NULL);
    }
    return range.at;
}

size_t range_split_list(TokenRange range, TokenRange *ret, size_t capacity, const Token **ret_end) {
    size_t n = 0;

    if (!range_starts(range, "("))
        return 0;
    do {
        const Token *start = ++range.at;

        range.at = range_find(range, ",");
        if (n < capacity)
            ret[n] = (TokenRange){start, range.at};
        n++;
    } while (range_starts(range, ","));
    if (!range_starts(range, ")"))
        return 0;
    *ret_end = range.at + 1;
    return n;
}
