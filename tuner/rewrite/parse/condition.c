/* The arithmetic of #if. */
#include "tuner/rewrite/parse/macros.h"
#include "tuner/rewrite/parse/standard.h"
#include "tuner/rewrite/tree/tree.h"

#define MAX_DEPTH 256

typedef struct {
    Token *token;
    Place place;
    unsigned depth;
} Reader;

typedef struct {
    uint64_t bits;
    bool is_unsigned;
} Number;

static Number choice_read(Reader *reader);

static __attribute__((noreturn)) void give_up(const Reader *reader) {
    refuse("the condition at %s cannot be evaluated", place_text(reader->place));
}

static bool accept(Reader *reader, const char *sign) {
    bool found = token_is(reader->token, sign);
    if (found)
        reader->token = reader->token->next;
    return found;
}

static Number literal_read(Reader *reader) {
    const Token *token = reader->token;
    char *suffix;

    reader->token = token->next;
    if (token->kind == TOKEN_NAME)
        return (Number){token_is(token, "true"), false};
    if (token->text[0] == '\'' && strlen(token->text) == 3)
        return (Number){(uint64_t)token->text[1], false};
    uint64_t bits = strtoull(token->text, &suffix, 0);
    if (token->kind != TOKEN_NUMBER || suffix[strspn(suffix, "uUlL")])
        give_up(reader);
    return (Number){bits, strpbrk(suffix, "uU") || bits > INT64_MAX};
}

static Number operand_read(Reader *reader) {
    Number number;

    if (++reader->depth > MAX_DEPTH)
        give_up(reader);
    if (accept(reader, "(")) {
        number = choice_read(reader);
        if (!accept(reader, ")"))
            give_up(reader);
    } else if (accept(reader, "!")) {
        number = (Number){!operand_read(reader).bits, false};
    } else if (accept(reader, "-")) {
        number = operand_read(reader);
        number.bits = -number.bits;
    } else if (accept(reader, "~")) {
        number = operand_read(reader);
        number.bits = ~number.bits;
    } else {
        number = accept(reader, "+") ? operand_read(reader) : literal_read(reader);
    }
    reader->depth--;
    return number;
}

/* Division by zero gives 0: a source that its driver built has it only where it does not count. */
static Number combine(const char *sign, Number a, Number b) {
    bool is_unsigned = a.is_unsigned || (b.is_unsigned && !is_among(sign, "<< >>"));
    const Type *type = type_integer(8, !is_unsigned);
    Wide result = 0;

    operator_apply(sign, type, type_wrap(type, a.bits), type_wrap(type, b.bits), &result);
    return (Number){(uint64_t)result, is_unsigned && !operator_is_test(sign)};
}

static Number binary_read(Reader *reader, int least) {
    Number left = operand_read(reader);

    for (int rank; (rank = operator_rank(reader->token->text)) >= least;) {
        const char *sign = reader->token->text;
        reader->token = reader->token->next;
        left = combine(sign, left, binary_read(reader, rank + 1));
    }
    return left;
}

static Number choice_read(Reader *reader) {
    Number test = binary_read(reader, operator_rank("||"));

    if (!accept(reader, "?"))
        return test;
    Number yes = choice_read(reader);
    if (!accept(reader, ":"))
        give_up(reader);
    Number no = choice_read(reader);
    return (Number){test.bits ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
}

/* Reads what follows `defined`. */
static Token defined_read(Macros *macros, Reader *reader) {
    bool parenthesis = accept(reader, "(");
    const Token *name = reader->token;

    if (name->kind != TOKEN_NAME)
        give_up(reader);
    reader->token = name->next;
    if (parenthesis && !accept(reader, ")"))
        give_up(reader);
    return (Token){.kind = TOKEN_NUMBER, .text = macro_is_defined(macros, name->text) ? "1" : "0"};
}

bool condition_holds(Macros *macros, Tokens line, Place place) {
    Reader reader = {tokens_chain(line, NULL), place, 0};
    Tokens plain = {0};

    while (reader.token->kind != TOKEN_END) {
        if (accept(&reader, "defined")) {
            APPEND(plain, defined_read(macros, &reader));
        } else if (!macro_expand(macros, &reader.token)) {
            const Token *token = reader.token;
            const char *standard = NULL;
            if (token->kind == TOKEN_NAME && !is_among(token->text, "true false") &&
                macro_is_defined(macros, token->text))
                standard = standard_macro(token->text);
            if (standard && (starts_with(token->text, "CLK_") || starts_with(token->text, "FP_")))
                give_up(&reader);
            if (!standard)
                APPEND(plain, *token);
            for (Token *part = standard ? tokens_read(standard, NULL) : NULL; part && part->next;
                 part = part->next)
                APPEND(plain, *part);
            reader.token = token->next;
        }
    }
    reader.token = tokens_chain(plain, NULL);
    bool holds = choice_read(&reader).bits;
    if (reader.token->kind != TOKEN_END)
        give_up(&reader);
    return holds;
}
