#include "schema/workload/preprocessor.h"

#include "schema/workload/expression.h"

#include <stdio.h>

#define MAX_CONDITIONS 256
#define MAX_MACRO_ARGUMENTS 32
#define MAX_MACRO_NESTING 64
#define MAX_EXPANDED_TOKENS 1000000

#define DRIVER_MACROS \
    "_* cl_* CL_* CLK_* cles_* FLT_* DBL_* HALF_* FP_* M_* LT_* lt_* LAYOUTTUNE_CL POCL_* LLVM_* " \
    "CLANG_* NV_* CHAR_* SCHAR_* UCHAR_* SHRT_* USHRT_* INT_* UINT_* LONG_* ULONG_* HUGE_VAL* " \
    "MAXFLOAT INFINITY NAN NULL true false as_* convert_* kernel_exec linux unix"

typedef struct Macro {
    struct Macro *next;
    Token name;
    bool defined, expanding;
    size_t n_parameters; /* 0 without parentheses; () counts as one, which is empty */
    TokenRange *parameters, body;
    Tokens tokens;          /* what those two point into */
    unsigned depth, branch; /* the innermost SEEN_MAYBE branch around its #define or #undef */
} Macro;

/* An open #if. */
typedef struct {
    Seen seen;
    Seen untaken;         /* whether a compiler gets as far as the next branch */
    unsigned branch;      /* a number that no other branch has */
    unsigned maybe_depth; /* the innermost, up to this one, whose own condition is in doubt */
} Condition;

/* A token's text that # or ## made. */
typedef struct MadeText {
    struct MadeText *next;
    char text[];
} MadeText;

struct Preprocessor {
    bool distrust;
    Macro *macros[256];
    Condition conditions[MAX_CONDITIONS + 1]; /* the first stands for the whole text */
    unsigned depth, too_deep, n_branches;
    size_t n_expanded;
    MadeText *made;
};

static Macro **macro_slot(Preprocessor *preprocessor, const Token *name) {
    Macro **slot = &preprocessor->macros[hash_bytes(HASH_START, name->text, name->length) %
                                         COUNT_OF(preprocessor->macros)];

    while (*slot && !token_equal(&(*slot)->name, name))
        slot = &(*slot)->next;
    return slot;
}

/* What a doubtful branch defines is certain only until that branch ends. */
static bool macro_is_doubtful(const Preprocessor *preprocessor, const Macro *macro) {
    return macro->depth > preprocessor->depth ||
           preprocessor->conditions[macro->depth].branch != macro->branch;
}

/* `rest` follows the name in a #define. */
static int macro_set(Preprocessor *preprocessor, const Token *name, bool defined, TokenRange rest) {
    unsigned depth = preprocessor->conditions[preprocessor->depth].maybe_depth;
    Macro **slot = macro_slot(preprocessor, name);

    if (!*slot && !(*slot = calloc(1, sizeof **slot)))
        return fail_memory();
    Macro *macro = *slot;
    free(macro->parameters);
    free(macro->tokens.items);
    *macro = (Macro){macro->next, *name, defined, .depth = depth,
                     .branch = preprocessor->conditions[depth].branch};
    for (const Token *token = rest.at; token < rest.end; token++)
        TRY(tokens_add(&macro->tokens, *token));
    macro->body = tokens_range(&macro->tokens);
    if (!defined || name->text[name->length] != '(')
        return 0;
    macro->parameters = calloc(MAX_MACRO_ARGUMENTS, sizeof *macro->parameters);
    if (!macro->parameters)
        return fail_memory();
    size_t n =
        range_split_list(macro->body, macro->parameters, MAX_MACRO_ARGUMENTS, &macro->body.at);
    macro->n_parameters = MIN(n, MAX_MACRO_ARGUMENTS);
    return 0;
}

int preprocessor_new(bool distrust, Preprocessor **ret) {
    CLEANUP(preprocessor_free) Preprocessor *preprocessor = calloc(1, sizeof *preprocessor);
    const char *version = "__OPENCL_VERSION__ __OPENCL_VERSION__";
    Token name, value;

    if (!preprocessor)
        return fail_memory();
    preprocessor->distrust = distrust;
    preprocessor->conditions[0].seen = SEEN_ALWAYS;

    /* Headers shared with the host ask for these. The version is defined, with a value in doubt. */
    token_read(&version, &name);
    token_read(&version, &value);
    value.doubtful = true;
    TRY(macro_set(preprocessor, &name, true, (TokenRange){&value, &value + 1}));
    for (const char *at = "__cplusplus __CUDACC__ __HIPCC__"; !distrust && token_read(&at, &name);)
        TRY(macro_set(preprocessor, &name, false, (TokenRange){0}));
    *ret = TAKE(preprocessor);
    return 0;
}

void preprocessor_free(Preprocessor *preprocessor) {
    if (!preprocessor)
        return;
    for (size_t i = 0; i < COUNT_OF(preprocessor->macros); i++)
        while (preprocessor->macros[i]) {
            CLEANUP(free) Macro *macro = preprocessor->macros[i];

            preprocessor->macros[i] = macro->next;
            free(macro->parameters);
            free(macro->tokens.items);
        }
    while (preprocessor->made) {
        CLEANUP(free) MadeText *made = preprocessor->made;
        preprocessor->made = made->next;
    }
    free(preprocessor);
}

/* Makes *token the first token of the three texts in a row. */
static int token_remake(Preprocessor *preprocessor, Token *token, Token first, Token second,
                        Token third) {
    size_t size = (size_t)first.length + second.length + third.length + 1;
    MadeText *made = malloc(sizeof *made + size);
    Token result = *token;

    if (!made)
        return fail_memory();
    made->next = preprocessor->made;
    preprocessor->made = made;
    preprocessor->n_expanded += size;
    snprintf(made->text, size, "%.*s%.*s%.*s", (int)first.length, first.text, (int)second.length,
             second.text, (int)third.length, third.text);
    token_read(&(const char *){made->text}, &result);
    *token = (Token){result.text, token->place, result.length, result.kind, token->doubtful};
    return 0;
}

#define SPELLING(literal) ((Token){.text = (literal), .length = sizeof(literal) - 1})

/* Without spaces, which is enough for a file's name. */
static int add_as_string(Preprocessor *preprocessor, Token string, TokenRange range, Tokens *out) {
    TRY(token_remake(preprocessor, &string, SPELLING("\""), SPELLING(""), SPELLING("\"")));
    for (; range.at < range.end && string.length < PATH_MAX; range.at++)
        TRY(token_remake(preprocessor, &string,
                         (Token){.text = string.text, .length = string.length - 1}, *range.at,
                         SPELLING("\"")));
    return tokens_add(out, string);
}

typedef struct {
    const Macro *macro;
    TokenRange arguments[MAX_MACRO_ARGUMENTS];
    size_t n_arguments;
    const Token *end; /* past the closing parenthesis */
} MacroCall;

/* Whether the token is a parameter, and then what it stands for. */
static bool argument_find(const MacroCall *call, const Token *token, TokenRange *ret) {
    for (size_t i = 0; i < call->macro->n_parameters; i++) {
        TokenRange name = call->macro->parameters[i];

        if (name.at == name.end || !(token_is(name.at, "...") ? token_is(token, "__VA_ARGS__")
                                                              : token_equal(name.at, token)))
            continue;
        *ret = i < call->n_arguments ? call->arguments[i] : (TokenRange){0};
        if (ret->at && token_is(name.end - 1, "..."))
            ret->end = call->end - 1;
        return true;
    }
    return false;
}

static int expand(Preprocessor *preprocessor, TokenRange range, unsigned nesting, Tokens *out);

/* The macro's body with the arguments in place. */
static int substitute(Preprocessor *preprocessor, const MacroCall *call, unsigned nesting,
                      Tokens *out) {
    TokenRange body = call->macro->body;
    size_t left = 0; /* where the left side of a ## starts */

    for (const Token *token = body.at; token < body.end; token++) {
        bool pasted = token > body.at && token_is(token - 1, "##");
        TokenRange range = {token, token + 1};

        if (token_is(token, "##"))
            continue;
        left = pasted ? left : out->count;
        if (token_is(token, "#") && token + 1 < body.end &&
            argument_find(call, token + 1, &range)) {
            TRY(add_as_string(preprocessor, *token++, range, out));
            continue;
        }
        if (argument_find(call, token, &range) && !pasted &&
            !range_starts((TokenRange){token + 1, body.end}, "##")) {
            TRY(expand(preprocessor, range, nesting, out));
            continue;
        }
        if (pasted && range.at < range.end && out->count > left) {
            Token *last = &out->items[out->count - 1];

            if (!token_is(last, ","))
                TRY(token_remake(preprocessor, last, *last, *range.at++, SPELLING("")));
        }
        for (; range.at < range.end; range.at++, preprocessor->n_expanded++)
            TRY(tokens_add(out, *range.at));
        if (preprocessor->n_expanded > MAX_EXPANDED_TOKENS)
            break;
    }
    return 0;
}

static int expand(Preprocessor *preprocessor, TokenRange range, unsigned nesting, Tokens *out) {
    while (range.at && range.at < range.end) {
        const Token *token = range.at++;
        Macro *macro = token->kind == TOKEN_WORD ? *macro_slot(preprocessor, token) : NULL;
        CLEANUP(tokens_clear) Tokens body = {0};
        MacroCall call;

        if (nesting > MAX_MACRO_NESTING || ++preprocessor->n_expanded > MAX_EXPANDED_TOKENS)
            return fail(E2BIG, "macros expand beyond %d tokens", MAX_EXPANDED_TOKENS);
        call.macro = macro && macro->defined && !macro->expanding ? macro : NULL;
        call.end = range.at;
        call.n_arguments =
            call.macro && macro->n_parameters > 0
                ? range_split_list(range, call.arguments, MAX_MACRO_ARGUMENTS, &call.end)
                : 0;
        if (!call.macro || (macro->n_parameters > 0 && call.n_arguments == 0)) {
            TRY(tokens_add(out, *token));
            continue;
        }
        range.at = call.end;
        TRY(substitute(preprocessor, &call, nesting + 1, &body));
        const bool doubtful = token->doubtful || macro_is_doubtful(preprocessor, macro);
        for (size_t i = 0; i < body.count; i++)
            body.items[i].doubtful |= doubtful;
        /* Another compiler may put something here, so the token before carries the doubt. */
        if (body.count == 0 && out->count > 0)
            out->items[out->count - 1].doubtful |= doubtful;
        macro->expanding = true;
        int result = expand(preprocessor, tokens_range(&body), nesting + 1, out);
        macro->expanding = false;
        TRY(result);
    }
    return 0;
}

int preprocessor_expand(Preprocessor *preprocessor, TokenRange range, Tokens *out) {
    return expand(preprocessor, range, 0, out);
}

static Seen name_is_defined(Preprocessor *preprocessor, const Token *name) {
    const Macro *macro = *macro_slot(preprocessor, name);

    if (macro ? macro_is_doubtful(preprocessor, macro)
              : preprocessor->distrust || token_among(name, DRIVER_MACROS))
        return SEEN_MAYBE;
    return macro && macro->defined ? SEEN_ALWAYS : SEEN_NEVER;
}

static Value undefined_is_zero(void *preprocessor, const Token *name, const TokenRange *arguments,
                               size_t n_arguments) {
    (void)arguments;
    return n_arguments == 0 && name_is_defined(preprocessor, name) == SEEN_NEVER
               ? value_of_integer(0)
               : VALUE_UNKNOWN;
}

static int condition_evaluate(Preprocessor *preprocessor, TokenRange line, Seen *ret) {
    CLEANUP(tokens_clear) Tokens plain = {0};
    CLEANUP(tokens_clear) Tokens expanded = {0};
    TokenRange rest = {line.at + 2, line.end};

    *ret = token_is(line.at + 1, "else") ? SEEN_ALWAYS : SEEN_MAYBE;
    if (rest.at == rest.end || *ret == SEEN_ALWAYS)
        return 0;
    if (!token_among(line.at + 1, "if elif")) {
        *ret = name_is_defined(preprocessor, rest.at);
        if (token_among(line.at + 1, "ifndef elifndef"))
            *ret = SEEN_ALWAYS - *ret;
        return 0;
    }
    for (; rest.at < rest.end; rest.at++) {
        size_t parentheses = range_starts((TokenRange){rest.at + 1, rest.end}, "(");
        Token token = *rest.at;

        if (token_is(&token, "defined") && (size_t)(rest.end - rest.at) > 1 + 2 * parentheses) {
            Seen defined = name_is_defined(preprocessor, rest.at + 1 + parentheses);

            token = (Token){defined == SEEN_NEVER ? "0" : "1", token.place, 1, TOKEN_NUMBER,
                            defined == SEEN_MAYBE};
            rest.at += 1 + 2 * parentheses;
        }
        TRY(tokens_add(&plain, token));
    }
    int result = expand(preprocessor, tokens_range(&plain), 0, &expanded);
    if (result < 0)
        return result == -E2BIG ? 0 : result;
    Value value = expression_evaluate(tokens_range(&expanded), undefined_is_zero, preprocessor);
    if (value.known)
        *ret = value.integer ? SEEN_ALWAYS : SEEN_NEVER;
    return 0;
}

/* A name that the next line defines as nothing or 1 is an include guard, and not the driver's. */
static int note_guard(Preprocessor *preprocessor, const char *next) {
    CLEANUP(tokens_clear) Tokens line = {0};

    while (*next && line.count == 0)
        TRY(tokens_read_line(&next, &line));
    if (!line_is_directive(tokens_range(&line), "define") ||
        !(line.count == 3 || (line.count == 4 && token_is(&line.items[3], "1"))) ||
        *macro_slot(preprocessor, &line.items[2]))
        return 0;
    return macro_set(preprocessor, &line.items[2], false, (TokenRange){0});
}

static int branch_start(Preprocessor *preprocessor, TokenRange line) {
    Condition *condition = &preprocessor->conditions[preprocessor->depth], *outer = condition - 1;
    Seen holds = SEEN_NEVER;

    condition->branch = ++preprocessor->n_branches;
    if (outer->seen != SEEN_NEVER && condition->untaken != SEEN_NEVER)
        TRY(condition_evaluate(preprocessor, line, &holds));
    Seen taken = MIN(holds, condition->untaken);
    condition->untaken = MIN(condition->untaken, SEEN_ALWAYS - holds);
    condition->seen = MIN(taken, outer->seen);
    condition->maybe_depth = taken == SEEN_MAYBE ? preprocessor->depth : outer->maybe_depth;
    return 0;
}

Seen preprocessor_seen(const Preprocessor *preprocessor) {
    return MIN(preprocessor->conditions[preprocessor->depth].seen,
               preprocessor->too_deep ? SEEN_MAYBE : SEEN_ALWAYS);
}

bool line_is_directive(TokenRange line, const char *words) {
    return range_starts(line, "#") && line.at + 1 < line.end && token_among(line.at + 1, words);
}

int preprocessor_follow(Preprocessor *preprocessor, TokenRange line, const char *next) {
    if (line_is_directive(line, "if ifdef ifndef")) {
        if (preprocessor->depth == MAX_CONDITIONS) {
            preprocessor->too_deep++;
            return 0;
        }
        if (preprocessor_seen(preprocessor) != SEEN_NEVER)
            TRY(note_guard(preprocessor, next));
        preprocessor->conditions[++preprocessor->depth].untaken = SEEN_ALWAYS;
        return branch_start(preprocessor, line);
    }
    if (line_is_directive(line, "elif* else") && preprocessor->depth > 0 && !preprocessor->too_deep)
        return branch_start(preprocessor, line);
    if (line_is_directive(line, "endif") && preprocessor->depth > 0)
        --*(preprocessor->too_deep ? &preprocessor->too_deep : &preprocessor->depth);
    if (line_is_directive(line, "define undef") && line.at + 2 < line.end &&
        preprocessor_seen(preprocessor) != SEEN_NEVER)
        return macro_set(preprocessor, line.at + 2, token_is(line.at + 1, "define"),
                         (TokenRange){line.at + 3, line.end});
    return 0;
}

/* A backslash may end a line in the middle of a word. */
static int split_words_join(Preprocessor *preprocessor, Tokens *line) {
    const char *end = NULL; /* of the last token, if that was a word */
    size_t count = 0;

    for (size_t i = 0; i < line->count; i++) {
        Token token = line->items[i];

        while (end && end[0] == '\\' && end[1] == '\n')
            end += 2;
        if (end == token.text && token.kind <= TOKEN_NUMBER) {
            Token *word = &line->items[count - 1];

            TRY(token_remake(preprocessor, word, *word, token, SPELLING("")));
        } else {
            line->items[count++] = token;
        }
        end = token.kind <= TOKEN_NUMBER ? token.text + token.length : NULL;
    }
    line->count = count;
    return 0;
}

int preprocessor_run(Preprocessor *preprocessor, const char *text, Tokens *out) {
    CLEANUP(tokens_clear) Tokens line = {0};
    CLEANUP(tokens_clear) Tokens pending = {0};

    while (*text) {
        Seen seen = preprocessor_seen(preprocessor);

        TRY(tokens_read_line(&text, &line));
        TRY(split_words_join(preprocessor, &line));
        if (range_starts(tokens_range(&line), "#")) {
            TRY(expand(preprocessor, tokens_range(&pending), 0, out));
            pending.count = 0;
            TRY(preprocessor_follow(preprocessor, tokens_range(&line), text));
            continue;
        }
        for (size_t i = 0; seen != SEEN_NEVER && i < line.count; i++) {
            line.items[i].doubtful = seen == SEEN_MAYBE;
            TRY(tokens_add(&pending, line.items[i]));
        }
    }
    return expand(preprocessor, tokens_range(&pending), 0, out);
}
