#include "client/generate/source.h"

#define READS "lt_read_near lt_read_at lt_add_at"

/* The arguments after a read's name, or 0. */
static size_t read_arguments(const UserSource *source, const Token *name, const Token **ret_end) {
    return range_split_list((TokenRange){name + 1, tokens_range(&source->tokens).end}, NULL, 0,
                            ret_end);
}

static bool macro_hides_commas(TokenRange line) {
    if (line.end - line.at < 4 || !token_is(line.at, "#") || !token_is(line.at + 1, "define"))
        return false;
    for (const Token *at = line.at; at < line.end; at++)
        if (token_is(at, "..."))
            return true;
    return range_find(line, ",") != line.end;
}

int source_open(const Workload *workload, Text *text, bool line_marks, UserSource *ret) {
    *ret = (UserSource){workload, text, .line_marks = line_marks};
    for (const char *at = workload->source; *at; at += *at == '\n') {
        const size_t first = ret->tokens.count;

        for (Token token; token_read(&at, &token);)
            TRY(tokens_add(&ret->tokens, token));
        if (ret->tokens.count < first + 2)
            continue;
        TokenRange line = {ret->tokens.items + first, tokens_range(&ret->tokens).end};
        ret->variadic |= macro_hides_commas(line);
        ret->has_conditions |= token_is(line.at, "#") && token_among(line.at + 1, "if*");
    }
    for (TokenRange rest = tokens_range(&ret->tokens); rest.at < rest.end; rest.at++) {
        const Token *end = rest.at;

        ret->variadic |= token_among(rest.at, READS) && read_arguments(ret, rest.at, &end) == 0;
        for (const Token *at = rest.at; at < end; at++)
            ret->variadic |= token_is(at, "#");
    }
    return 0;
}

bool source_mentions(const UserSource *source, const char *word) {
    for (TokenRange rest = tokens_range(&source->tokens); rest.at < rest.end; rest.at++)
        if (token_is(rest.at, word))
            return true;
    return false;
}

void source_mark(const UserSource *source, size_t offset) {
    char mark[LINE_MARK_SIZE];

    if (!source->line_marks)
        return;
    const Place place = workload_place(source->workload, offset);
    text_append(source->text, "\n", line_mark_format(place.line, place.file, mark));
}

static void copy_up_to(const UserSource *source, const char **done, const char *end) {
    text_printf(source->text, "%.*s", (int)(end - *done), *done);
    *done = end;
}

/* Past the directive that starts here, if it is one that the compiler must not see. */
static const char *directive_replace(const UserSource *source, TokenRange rest) {
    char mark[LINE_MARK_SIZE];
    Place place;

    const char *end = line_mark_read(rest.at->text, source->workload->file, &place);
    if (end && source->line_marks)
        text_append(source->text, line_mark_format(place.line, place.file, mark));
    if (end || rest.end - rest.at < 3 || !token_is(rest.at + 1, "include"))
        return end;
    end = rest.at[2].text;
    return strncmp(end, "<layouttune.cl>", 15) == 0 || strncmp(end, "\"layouttune.cl\"", 15) == 0
               ? end + 15
               : NULL;
}

/* A mark in a branch that is skipped does not count, so the lines after it need another. */
static void branch_mark(const UserSource *source, const Token *word, const char **done,
                        const char *limit) {
    const char *end = word->text;

    for (Token token; token_read(&end, &token);)
        continue;
    if (end >= limit)
        return;
    copy_up_to(source, done, end);
    source_mark(source, (size_t)(++*done - source->workload->source));
}

static void tokens_copy(const UserSource *source, TokenRange range, const char **done,
                        const char *limit) {
    /* What a read with three, four or five arguments leaves out: near, and at a position. */
    static const char *const rests[][2] = {
        {", 0, 0, 0", ", lt_y, lt_z, lt_w"}, {", 0, 0", ", lt_z, lt_w"}, {", 0", ", lt_w"}};
    struct {
        const Token *close;
        const char *rest;
    } open[256];
    size_t depth = 0;

    for (; range.at < range.end; range.at++) {
        const Token *end;

        if (range.at->text < *done)
            continue;
        if (depth > 0 && open[depth - 1].close == range.at) {
            copy_up_to(source, done, range.at->text);
            text_append(source->text, open[--depth].rest);
        } else if (token_is(range.at, "#")) {
            copy_up_to(source, done, range.at->text);
            const char *after = directive_replace(source, range);
            *done = after ? after : *done;
            if (source->line_marks && source->workload->n_helpers > 0 && range.at + 1 < range.end &&
                token_among(range.at + 1, "else elif endif"))
                branch_mark(source, range.at + 1, done, limit);
        } else if (!source->variadic && token_among(range.at, READS) && depth < COUNT_OF(open)) {
            const size_t n =
                read_arguments(source, range.at, &end) - token_is(range.at, "lt_add_at");

            if (n >= 3 && n < 6) {
                open[depth].close = end - 1;
                open[depth++].rest = rests[n - 3][token_is(range.at, "lt_read_at")];
            }
        }
    }
}

void source_copy(const UserSource *source, Stretch stretch) {
    const char *done = source->workload->source + stretch.begin;
    const char *limit = source->workload->source + stretch.end;
    TokenRange range = tokens_range(&source->tokens);

    while (range.at < range.end && range.at->text < done)
        range.at++;
    while (range.at < range.end && range.end[-1].text >= limit)
        range.end--;
    tokens_copy(source, range, &done, limit);
    copy_up_to(source, &done, MAX(done, limit));
}

void source_undefine(const UserSource *source) {
    for (TokenRange rest = tokens_range(&source->tokens); rest.end - rest.at > 2; rest.at++)
        if (token_is(rest.at, "#") && token_is(rest.at + 1, "define") &&
            rest.at[2].kind == TOKEN_WORD &&
            !token_among(rest.at + 2, "lt_* LT_* __* cl_* CL* defined") &&
            !is_built_in(rest.at[2].text, rest.at[2].length))
            text_printf(source->text, "#undef %.*s\n", (int)rest.at[2].length, rest.at[2].text);
}
