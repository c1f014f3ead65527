#include "schema/workload/additive.h"

#include "schema/workload/expression.h"
#include "schema/workload/helpers.h"

/* A number, or lt_wide, lt_value or lt_pixel of an array. */
static bool state_read(const Workload *workload, const Kernel *kernel, Additive *additive) {
    const char *at = workload->source + kernel->state.begin;
    Token tokens[5];
    size_t n = 0;

    while (n < COUNT_OF(tokens) && token_read(&at, &tokens[n]) &&
           tokens[n].text < workload->source + kernel->state.end)
        n++;
    additive->array = -1;
    if (n == 4 && token_among(tokens, "lt_wide lt_pixel")) {
        additive->array = array_in_scope(workload, NULL, (TokenRange){tokens + 2, tokens + 3});
        additive->per_channel = token_is(tokens, "lt_pixel");
        return additive->array >= 0;
    }
    for (ElementType type = 0; n == 1 && type < TYPE_COUNT; type++)
        if (type != TYPE_F16 && token_is(tokens, element_types[type].opencl)) {
            additive->type = type;
            return true;
        }
    return false;
}

/* Past "*lt_state" or "lt_state->channel[...]" if that starts the range, else NULL. */
static const Token *skip_state(TokenRange range) {
    const Token *at = range.at;

    if (range.end - at > 2 && token_is(at, "*") && token_is(at + 1, "lt_state"))
        return at + 2;
    if (range.end - at < 6 || !token_is(at, "lt_state") || !token_is(at + 1, "->") ||
        !token_is(at + 2, "channel") || !token_is(at + 3, "["))
        return NULL;
    const Token *close = range_find((TokenRange){at + 4, range.end}, "");
    for (at += 4; at < close; at++)
        if (token_is(at, "lt_state"))
            return NULL;
    return close < range.end ? close + 1 : NULL;
}

/* An integer state drops a fraction at each step, so sums of parts would differ. */
static bool term_read(const Workload *workload, TokenRange term, Additive *additive) {
    for (const Token *at = term.at; at < term.end; at++)
        if (token_is(at, "lt_state"))
            return false;
    for (const Token *at = term.at; at < term.end; at++) {
        int array = token_among(at, "lt_read*") && term.end - at > 3
                        ? array_in_scope(workload, NULL, (TokenRange){at + 2, at + 3})
                        : -1;

        if (array >= 0) {
            additive->real_if |= 1U << array;
            at = range_find((TokenRange){at + 2, term.end}, "");
        } else if (at->kind == TOKEN_NUMBER) {
            additive->may_be_real |= strspn(at->text, "0123456789uUlL") < at->length;
        } else {
            additive->may_be_real |= at->kind != TOKEN_SIGN && !token_among(at, INTEGER_TYPES);
        }
    }
    return true;
}

/* The state may be written out, but reach nothing else. */
static bool write_only_reads(const Workload *workload, TokenRange arguments) {
    bool has_state = false, has_effect = false;

    for (const Token *at = arguments.at; at < arguments.end; at++) {
        const Token *after = skip_state((TokenRange){at, arguments.end + 1});

        has_state |= after != NULL;
        has_effect |= token_among(at, ASSIGNMENTS " & { printf atom* lt_add* lt_write*");
        for (size_t i = 0; i < workload->n_helpers; i++)
            has_effect |= token_is(at, workload->helpers[i].name);
        if (after)
            at += token_is(at, "*");
        else if (token_is(at, "lt_state"))
            return false;
    }
    return !has_state || !has_effect;
}

void additive_find(const Workload *workload, Kernel *kernel, TokenRange body) {
    Additive additive = {.holds = true};

    if (!kernel_walks(kernel) || kernel->fixed_work_group[0] ||
        !state_read(workload, kernel, &additive))
        return;
    for (unsigned i = 0; i < kernel->n_parameters; i++)
        if (parameter_is_written(&kernel->parameters[i]) &&
            kernel->parameters[i].kind != PARAMETER_OUT)
            return;
    for (const Token *at = body.at + 1; at + 1 < body.end; at++) {
        const bool starts_statement = token_among(at - 1, "; { } ) else");
        const Token *after = skip_state((TokenRange){at, body.end});

        if (starts_statement && after && after < body.end && token_among(after, "+= -=")) {
            at = range_find((TokenRange){after, body.end}, ";,");
            if (at == body.end || !token_is(at, ";") || at->doubtful ||
                !term_read(workload, (TokenRange){after + 1, at}, &additive))
                return;
        } else if (token_is(at, "lt_write") && token_is(at + 1, "(")) {
            TokenRange arguments = {at + 2, range_find((TokenRange){at + 2, body.end}, "")};

            if (arguments.end == body.end || !write_only_reads(workload, arguments))
                return;
            at = arguments.end;
        } else if (token_among(at, "lt_state printf") || at->doubtful) {
            return;
        }
    }
    kernel->additive = additive;
}
