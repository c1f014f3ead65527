#include "schema/workload/helpers.h"

#define ARRAY_MACROS \
    "LT_IN LT_OUT LT_INOUT LT_OUT_PARTIAL LT_SUM LT_MINIMUM LT_MAXIMUM LT_ACCUMULATOR"
#define MAX_HELPERS 128
#define MAX_HELPER_USES 1024

static int tokens_read(const char *at, const char *end, Tokens *tokens) {
    for (Token token; at < end;)
        if (!token_read(&at, &token))
            at++;
        else if (token.text < end)
            TRY(tokens_add(tokens, token));
    return 0;
}

static Stretch stretch_of(const char *code, TokenRange range) {
    const Token *last = range.end - 1;

    return (Stretch){(size_t)(range.at->text - code), (size_t)(last->text + last->length - code)};
}

static int parameter_read(const char *code, TokenRange text, Helper *helper) {
    const unsigned i = helper->n_parameters++;

    if (text.at == text.end)
        return 0;
    helper->parameters[i] = stretch_of(code, text);
    if (!token_among(text.at, ARRAY_MACROS " LT_IN_* LT_OUT_* LT_ARG LT_LOCAL"))
        return 0;
    if (!token_among(text.at, ARRAY_MACROS) || text.end - text.at != 4 ||
        text.at[2].kind != TOKEN_WORD)
        return fail(EINVAL, "a helper takes an array as LT_IN(name), LT_OUT(name) or the like, and "
                            "anything else as C does");
    helper->parameters[i] = stretch_of(code, (TokenRange){text.at + 2, text.at + 3});
    helper->arrays |= 1U << i;
    return 0;
}

int helper_scan(Workload *workload, const char *code, const char *begin, const char *open) {
    CLEANUP(tokens_clear) Tokens tokens = {0};
    TokenRange parameters[MAX_PARAMETERS];
    const char *stop = open + strcspn(open, "{;");
    const Token *end;
    Helper helper = {0};

    if (!memmem(open, (size_t)(stop - open), "LT_", 3))
        return 0;
    TRY(tokens_read(begin, stop, &tokens));
    TokenRange list = tokens_range(&tokens);
    while (list.at < list.end && list.at->text < open)
        list.at++;
    size_t n = range_split_list(list, parameters, MAX_PARAMETERS, &end);
    if (n == 0 || !list.at || list.at < tokens.items + 2 || list.at[-1].kind != TOKEN_WORD)
        return 0;
    for (size_t i = 0; i < MIN(n, MAX_PARAMETERS); i++)
        TRY(parameter_read(code, parameters[i], &helper));
    if (helper.arrays == 0)
        return 0;
    if (n > MAX_PARAMETERS || workload->n_helpers == MAX_HELPERS)
        return fail(EINVAL, "at most %d helpers take arrays, each with at most %d parameters",
                    MAX_HELPERS, MAX_PARAMETERS);
    TRY(identifier_copy(list.at[-1].text, list.at[-1].length, helper.name));
    helper.head = (Stretch){(size_t)(begin - code), (size_t)(list.at[-1].text - code)};
    helper.rest.begin = (size_t)(end[-1].text + 1 - code);
    helper.body = (size_t)(stop - code);

    Helper *helpers = reallocarray(workload->helpers, workload->n_helpers + 1, sizeof helper);
    if (!helpers)
        return fail_memory();
    workload->helpers = helpers;
    helpers[workload->n_helpers++] = helper;
    return 1;
}

int array_in_scope(const Workload *workload, const HelperUse *use, TokenRange name) {
    if (name.end - name.at != 1)
        return -1;
    for (unsigned i = 0; use && i < workload->helpers[use->helper].n_parameters; i++) {
        const Helper *helper = &workload->helpers[use->helper];
        const Stretch *own = &helper->parameters[i];

        if (helper->arrays >> i & 1 && name.at->length == own->end - own->begin &&
            memcmp(name.at->text, workload->source + own->begin, name.at->length) == 0)
            return use->arrays[i];
    }
    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (token_is(name.at, workload->arrays[i].name))
            return (int)i;
    return -1;
}

static int use_add(Workload *workload, const HelperUse *use) {
    for (size_t i = 0; i < workload->n_helper_uses; i++)
        if (memcmp(&workload->helper_uses[i], use, sizeof *use) == 0)
            return 0;
    if (workload->n_helper_uses == MAX_HELPER_USES)
        return fail(EINVAL, "helpers are called with more than %d choices of arrays",
                    MAX_HELPER_USES);
    HelperUse *uses = reallocarray(workload->helper_uses, workload->n_helper_uses + 1, sizeof *use);
    if (!uses)
        return fail_memory();
    workload->helper_uses = uses;
    uses[workload->n_helper_uses++] = *use;
    return 0;
}

static int call_read(Workload *workload, const HelperUse *caller, HelperUse use, TokenRange call) {
    const Helper *helper = &workload->helpers[use.helper];
    TokenRange arguments[MAX_PARAMETERS];
    const Token *end;
    size_t n =
        range_split_list((TokenRange){call.at + 1, call.end}, arguments, MAX_PARAMETERS, &end);

    if (n != helper->n_parameters)
        return 0; /* the compiler says what is wrong */
    for (unsigned i = 0; i < n; i++) {
        int array = helper->arrays >> i & 1 ? array_in_scope(workload, caller, arguments[i]) : 0;

        if (array < 0)
            return call.at->doubtful
                       ? 0
                       : fail(EINVAL, "argument %u of %s must be the name of an array", i + 1,
                              helper->name);
        use.arrays[i] = (uint8_t)array;
    }
    return use_add(workload, &use);
}

/* Reads the body whose { lies at that offset in the source. */
static int body_read(Workload *workload, TokenRange code, size_t offset, unsigned kernel,
                     const HelperUse *caller) {
    while (code.at < code.end && code.at->place != workload->source + offset)
        code.at++;
    if (!range_starts(code, "{"))
        return 0;
    code.at++;
    for (code.end = range_find(code, ""); code.at < code.end; code.at++)
        for (unsigned h = 0; h < workload->n_helpers; h++) {
            if (!token_is(code.at, workload->helpers[h].name))
                continue;
            int result =
                call_read(workload, caller, (HelperUse){.helper = h, .kernel = kernel}, code);
            if (result != -EINVAL) {
                TRY(result);
                continue;
            }
            Place place = workload_place(workload, (size_t)(code.at->place - workload->source));
            return fail(ENOEXEC, "%s:%u: %s", place.file, place.line, failure());
        }
    return 0;
}

int helpers_find_uses(Workload *workload, TokenRange code) {
    for (unsigned k = 0; workload->n_helpers > 0 && k < workload->n_kernels; k++)
        TRY(body_read(workload, code, workload->kernels[k].body, k, NULL));
    for (size_t i = 0; i < workload->n_helper_uses; i++) {
        const HelperUse use = workload->helper_uses[i];

        TRY(body_read(workload, code, workload->helpers[use.helper].body, use.kernel, &use));
    }
    return 0;
}
