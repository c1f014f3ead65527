#include "schema/workload/steering.h"

#include "schema/workload/expression.h"

#define MAX_NAMES 256
#define MAX_ROUNDS 32
#define MAX_TOKENS 50000

/* The names that may hold something that was read. */
typedef struct {
    const Token *names[MAX_NAMES];
    size_t count;
    bool in_condition; /* an if or switch depends on one */
} Tainted;

static bool is_tainted(const Tainted *tainted, TokenRange range) {
    for (; range.at < range.end; range.at++) {
        if (range.at->kind != TOKEN_WORD)
            continue;
        if (token_among(range.at, "lt_read* lt_state"))
            return true;
        for (size_t i = 0; i < tainted->count; i++)
            if (token_equal(tainted->names[i], range.at))
                return true;
    }
    return false;
}

static void taint(Tainted *tainted, const Token *name) {
    if (name->kind == TOKEN_WORD && tainted->count < MAX_NAMES &&
        !is_tainted(tainted, (TokenRange){name, name + 1}))
        tainted->names[tainted->count++] = name;
}

/* What lies between the bracket and its partner. */
static TokenRange inside(TokenRange code, const Token *open) {
    return (TokenRange){open + 1, range_find((TokenRange){open + 1, code.end}, "")};
}

/* The variable of a[i].b, from its last token. */
static const Token *target_of(TokenRange code, const Token *at) {
    for (size_t depth = 0; at > code.at; at--) {
        depth += token_among(at, "] )") - token_among(at, "[ (");
        if (depth == 0 && at->kind == TOKEN_WORD && !token_among(at - 1, ". ->"))
            break;
    }
    return at;
}

/* A call with such an argument passes it to every parameter of the function. */
static void taint_parameters(Tainted *tainted, TokenRange code, const Token *name) {
    for (const Token *at = code.at; at + 1 < code.end; at++) {
        if (!token_equal(at, name) || !token_is(at + 1, "("))
            continue;
        TokenRange list = inside(code, at + 1);
        if (list.end + 1 >= code.end || !token_is(list.end + 1, "{"))
            continue;
        taint(tainted, name);
        for (; list.at < list.end; list.at++)
            if (token_among(list.at + 1, ", ) ["))
                taint(tainted, list.at);
    }
}

static void spread(Tainted *tainted, TokenRange code) {
    for (const Token *at = code.at + 1; at + 1 < code.end; at++) {
        if (token_among(at, ASSIGNMENTS)) {
            TokenRange value = {at, range_find((TokenRange){at, code.end}, ",;")};
            bool prefix = (at - 1)->kind == TOKEN_SIGN && !token_among(at - 1, "] )");
            bool declares = at > code.at + 1 && token_among(at - 2, REAL_TYPES " " INTEGER_TYPES);
            bool counts = token_among(at, "++ --") && token_is(at + 1 + prefix, ")");

            if (is_tainted(tainted, value) || (tainted->in_condition && !declares && !counts))
                taint(tainted, prefix ? at + 1 : target_of(code, at - 1));
        } else if (token_is(at, "(") && (at - 1)->kind == TOKEN_WORD &&
                   !token_among(at - 1, "lt_* LT_* for") && is_tainted(tainted, inside(code, at))) {
            if (token_among(at - 1, "if switch"))
                tainted->in_condition = true;
            else
                taint_parameters(tainted, code, at - 1);
        }
    }
}

/* Pointers are not followed: to declare or take one is enough. */
static bool is_pointer_use(const Token *at) {
    bool unary = ((at - 1)->kind == TOKEN_SIGN && !token_among(at - 1, ") ] ++ --")) ||
                 token_among(at - 1, "return else const " REAL_TYPES " " INTEGER_TYPES);

    return token_among(at, "* &") && unary && !token_is(at + 1, "lt_state");
}

bool values_may_steer(TokenRange code) {
    Tainted tainted = {0};

    if (code.end - code.at < 3 || code.end - code.at > MAX_TOKENS)
        return code.at != code.end;
    for (unsigned round = 0;; round++) {
        size_t before = tainted.count + tainted.in_condition;

        spread(&tainted, (TokenRange){code.at, code.end - 1});
        if (round == MAX_ROUNDS || tainted.count == MAX_NAMES)
            return true;
        if (tainted.count + tainted.in_condition == before)
            break;
    }
    for (const Token *at = code.at + 1; at + 1 < code.end; at++) {
        bool steers = token_is(at, "[") ||
                      (token_is(at, "(") && token_among(at - 1, "for vload* vstore* atom*"));

        if (token_among(at, "while do goto") || is_pointer_use(at) ||
            (steers && is_tainted(&tainted, inside(code, at))))
            return true;
    }
    return false;
}
