#include "tuner/rewrite/parse/tokens.h"

#include <ctype.h>

/* Joins continued lines. The line breaks move to the end, so that later lines keep their numbers.
 */
static char *lines_join(const char *text) {
    char *joined = allocate(strlen(text) + 1), *out = joined;
    unsigned owed = 0;

    while (*text) {
        size_t blanks = *text == '\\' ? strspn(text + 1, " \t\r") : 0;
        if (*text == '\\' && text[1 + blanks] == '\n') {
            text += blanks + 2;
            owed++;
            continue;
        }
        bool lone_return = *text == '\r' && text[1] != '\n';
        *out++ = lone_return ? '\n' : *text;
        text++;
        for (; out[-1] == '\n' && owed; owed--)
            *out++ = '\n';
    }
    return joined;
}

static bool is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* 0 if the quote is not closed, as in the prose of a skipped block. */
static size_t quoted_length(const char *text) {
    for (size_t i = 1; text[i] && text[i] != '\n'; i++) {
        if (text[i] == text[0])
            return i + 1;
        i += text[i] == '\\' && text[i + 1];
    }
    return 0;
}

static size_t token_measure(const char *text, TokenKind *ret_kind) {
    static const char *const signs[] = {"<<=", ">>=", "...", "->", "++", "--", "<<", ">>",
                                        "<=",  ">=",  "==",  "!=", "&&", "||", "+=", "-=",
                                        "*=",  "/=",  "%=",  "&=", "|=", "^=", "##"};
    size_t length = 1;

    if (isdigit((unsigned char)text[*text == '.'])) {
        while (is_name_character(text[length]) || text[length] == '.' ||
               ((text[length] == '+' || text[length] == '-') && strchr("eEpP", text[length - 1])))
            length++;
        *ret_kind = TOKEN_NUMBER;
    } else if (is_name_character(*text)) {
        while (is_name_character(text[length]))
            length++;
        *ret_kind = TOKEN_NAME;
    } else if ((*text == '"' || *text == '\'') && quoted_length(text)) {
        length = quoted_length(text);
        *ret_kind = TOKEN_QUOTED;
    } else {
        for (size_t i = 0; i < COUNT_OF(signs) && length == 1; i++)
            if (starts_with(text, signs[i]))
                length = strlen(signs[i]);
        *ret_kind = TOKEN_SIGN;
    }
    return length;
}

/* Skips blanks and comments, and notes in `token` what they say about it. */
static const char *gap_skip(const char *at, Token *token) {
    for (;; token->after_space = true) {
        if (starts_with(at, "//")) {
            at += strcspn(at, "\n");
        } else if (starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            if (!end)
                refuse("the comment at %s does not end", place_text(token->place));
            for (; at < end + 2; at++)
                token->place.line += *at == '\n';
        } else if (isspace((unsigned char)*at)) {
            token->starts_line |= *at == '\n';
            token->place.line += *at++ == '\n';
        } else {
            return at;
        }
    }
}

Token *tokens_read(const char *text, const char *file) {
    const char *at = lines_join(text_skip_bom(text));
    Token *first = NEW(Token, .place = {file, 1}, .starts_line = true), *token = first;

    while (*(at = gap_skip(at, token))) {
        size_t length = token_measure(at, &token->kind);
        token->text = memcpy(allocate(length + 1), at, length);
        at += length;
        token = token->next = NEW(Token, .place = token->place);
    }
    token->text = "";
    token->starts_line = true;
    return first;
}

Token *tokens_chain(Tokens tokens, Token *rest) {
    Token *first = rest ? rest : NEW(Token, .text = "", .starts_line = true);

    for (size_t i = tokens.count; i-- > 0;) {
        Token *copy = allocate(sizeof *copy);
        *copy = tokens.items[i];
        copy->starts_line = false;
        copy->next = first;
        first = copy;
    }
    return first;
}

char *tokens_spell(const Token *tokens, size_t count) {
    Text text = {0};

    for (size_t i = 0; i < count; i++)
        text_printf(&text, "%s%s", i && tokens[i].after_space ? " " : "", tokens[i].text);
    return text_keep(&text);
}

size_t tokens_declaration(Tokens tokens, size_t start) {
    bool function = false;
    int depth = 0;

    for (size_t i = start; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        if (depth == 0 && token_is(token, "{"))
            function = i > start && token_is(token - 1, ")");
        depth += token_is(token, "{") - token_is(token, "}");
        if (depth == 0 && (token_is(token, ";") || token->kind == TOKEN_PRAGMA ||
                           (function && token_is(token, "}"))))
            return i + 1 - start;
    }
    return tokens.count - start;
}
