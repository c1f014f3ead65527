/* The body must be a *prelude*, which each work-item repeats, and then one LT_EACH_CHANNEL loop.
 * A turn of that writes only its own channel, and changes nothing that outlives it. */
#include "schema/workload/channelwise.h"

#include "schema/workload/expression.h"
#include "schema/workload/helpers.h"

#define MOST_TOKENS 4000
#define LOOP_HEAD_TOKENS 6 /* LT_EACH_CHANNEL ( a , c ) */

/* Any other word there is a type of the user's, which may hold an array. */
#define BEFORE_A_NAME \
    INTEGER_TYPES " " REAL_TYPES \
                  " char* uchar* short* ushort* int* uint* long* ulong* const else LT_UNROLL"

/* The only such loop, if it is a statement of the body itself, and the last. */
static const Token *loop_find(TokenRange inside) {
    const Token *loop = NULL;

    for (const Token *at = inside.at; at < inside.end; at++) {
        if (at->doubtful || token_among(at, "goto printf lt_write_block") ||
            (loop && token_among(at, "LT_EACH_CHANNEL break return")))
            return NULL;
        if (token_is(at, "LT_EACH_CHANNEL"))
            loop = at;
    }
    if (!loop || inside.end - loop <= LOOP_HEAD_TOKENS ||
        !token_is(loop + LOOP_HEAD_TOKENS - 1, ")") || !token_among(loop - 1, "; { }"))
        return NULL;

    int depth = 0;
    for (const Token *at = inside.at; at < loop; at++)
        depth += token_among(at, "( {") - token_among(at, ") }");
    const Token *last = range_find((TokenRange){loop + LOOP_HEAD_TOKENS, inside.end}, ";{");
    if (last < inside.end && token_is(last, "{"))
        last = range_find((TokenRange){last + 1, inside.end}, "");
    return depth == 0 && last + 1 == inside.end ? loop : NULL;
}

/* Whether the prelude has that word outside the declarations of constants. A pointer to constants
 * is none. */
static bool prelude_may_declare(TokenRange prelude, const Token *name) {
    bool constant = false, in_value = false;

    for (const Token *at = prelude.at; at < prelude.end; at++) {
        if (at == prelude.at || token_is(at - 1, ";"))
            constant = token_is(at, "const");
        in_value = token_is(at, "=") || (in_value && !token_is(at, ";"));
        constant &= !token_is(at, "*") || (in_value && !token_among(at - 1, ", ("));
        if (!constant && token_equal(at, name))
            return true;
    }
    return false;
}

/* Assigned, handed over by its address, or followed by one of `parts`. The body's braces end both
 * scans. */
static bool may_change(const Token *name, const char *parts) {
    const Token *before = name - 1, *after = name + 1;

    while (token_is(before, "("))
        before--;
    while (token_is(after, ")"))
        after++;
    return token_among(before, "++ -- &") || token_among(after, ASSIGNMENTS) ||
           token_among(after, parts);
}

/* An array's entries are constant, but its name is a pointer. */
static bool may_change_scalar(const Workload *workload, const Token *name) {
    for (unsigned i = 0; i < workload->n_scalars; i++)
        if (token_is(name, workload->scalars[i].name))
            return may_change(name, workload->scalars[i].rank ? "" : ". [");
    return false;
}

/* With no address and no array but constant ones, only a name leads to a variable. */
static bool prelude_is_plain(TokenRange prelude) {
    for (const Token *at = prelude.at; at < prelude.end; at++)
        if (token_among(at, "lt_write lt_pixel struct union") ||
            (at->kind == TOKEN_WORD && at[1].kind == TOKEN_WORD &&
             !token_among(at, BEFORE_A_NAME)) ||
            (token_is(at, "&") && at[-1].kind == TOKEN_SIGN && at[1].kind != TOKEN_NUMBER) ||
            (token_is(at, "[") && prelude_may_declare(prelude, at - 1)))
            return false;
    return true;
}

static bool writes_channel(TokenRange call, const Token *channel) {
    TokenRange arguments[3];
    const Token *end;

    return range_split_list(call, arguments, COUNT_OF(arguments), &end) == COUNT_OF(arguments) &&
           arguments[1].end - arguments[1].at == 1 && token_equal(arguments[1].at, channel);
}

void channelwise_find(const Workload *workload, Kernel *kernel, TokenRange body) {
    const TokenRange inside = {body.at + 1, body.end - 1};
    const Token *loop = body.end - body.at < MOST_TOKENS ? loop_find(inside) : NULL;

    if (!loop || !prelude_is_plain((TokenRange){inside.at, loop}))
        return;
    const Token *channel = loop + LOOP_HEAD_TOKENS - 2;
    for (const Token *at = loop + LOOP_HEAD_TOKENS; at < inside.end; at++) {
        if (token_is(at, "lt_write") && !writes_channel((TokenRange){at + 1, inside.end}, channel))
            return;
        if (at->kind != TOKEN_WORD)
            continue;
        if (may_change_scalar(workload, at) ||
            (may_change(at, ". [") &&
             (token_equal(at, channel) || prelude_may_declare((TokenRange){inside.at, loop}, at))))
            return;
    }
    const int array = array_in_scope(workload, NULL, (TokenRange){loop + 2, loop + 3});
    kernel->channelwise = (Channelwise){array >= 0, (unsigned)MAX(array, 0)};
}

void channelwise_check_callee(Kernel *kernel, TokenRange body) {
    for (const Token *at = body.at; at < body.end; at++)
        kernel->channelwise.holds &= !token_is(at, "printf");
}

void channelwise_check_helper(Kernel *kernel, TokenRange body) {
    for (const Token *at = body.at; at < body.end; at++)
        kernel->channelwise.holds &= !at->doubtful && !token_among(at, "lt_write*");
}
