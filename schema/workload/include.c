#include "schema/workload/include.h"

#include "schema/base/fields.h"
#include "schema/workload/preprocessor.h"

#include <stdio.h>

#define MAX_INCLUDE_DEPTH 40
#define MAX_INCLUDES 20000
#define MAX_DEFINES 1024

/* Read once, however often it is included. */
typedef struct File {
    struct File *next;
    char *identity; /* its real path, or a header's name */
    char *text;
    unsigned number;
    char guard[80]; /* two directives, if it has #pragma once */
} File;

typedef struct {
    const Gathering *gathering;
    Preprocessor *preprocessor;
    File *files;
    unsigned n_includes;
    size_t n_seen; /* the lines so far that a compiler may act on */
    FILE *out;
} Gatherer;

/* One inclusion of a file. */
typedef struct {
    const char *path, *mark; /* for searches and errors; for #line */
    unsigned depth, line;
} Inclusion;

static int text_gather(Gatherer *gatherer, Inclusion inclusion, const char *text);

static void files_free(File *file) {
    while (file) {
        CLEANUP(free) File *first = file;

        file = first->next;
        free(first->identity);
        free(first->text);
    }
}

static bool is_pragma_once(TokenRange line) {
    return line_is_directive(line, "pragma") && line.end - line.at == 3 &&
           token_is(line.at + 2, "once");
}

/* In one text #pragma once means nothing, so it becomes a guard. */
static int file_find_guard(File *file) {
    CLEANUP(tokens_clear) Tokens line = {0};

    for (const char *at = file->text; *at && !file->guard[0];) {
        TRY(tokens_read_line(&at, &line));
        if (is_pragma_once(tokens_range(&line)))
            snprintf(file->guard, sizeof file->guard, "#ifndef LT_ONCE_%u\n#define LT_ONCE_%u\n",
                     file->number, file->number);
    }
    return 0;
}

/* `text` is NULL for a file on disk. */
static int file_load(Gatherer *gatherer, const char *path, const char *text, File **ret) {
    CLEANUP(free) char *identity = text ? strdup(path) : realpath(path, NULL);
    CLEANUP(free) char *read = NULL;

    for (*ret = gatherer->files; identity && *ret; *ret = (*ret)->next)
        if (strcmp((*ret)->identity, identity) == 0)
            return 0;
    if (!text)
        TRY(text_file_read(path, gatherer->gathering->max_bytes, &read));
    File *file = *ret = identity ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return fail_memory();
    *file = (File){gatherer->files, TAKE(identity), NULL,
                   gatherer->files ? gatherer->files->number + 1 : 0, ""};
    gatherer->files = file;
    if (!gatherer->gathering->ordinary)
        TRY(text_clean(text ? text : read, &file->text));
    else if (!(file->text = strdup(text_skip_bom(text ? text : read))))
        return fail_memory();
    return file_find_guard(file);
}

/* The name that an #include gives, or NULL if that cannot be told. */
static int include_name(Gatherer *gatherer, TokenRange line, char **ret, bool *ret_quoted) {
    CLEANUP(tokens_clear) Tokens expanded = {0};
    TokenRange rest = {line.at + 2, line.end};

    if (rest.at < rest.end && rest.at->kind == TOKEN_WORD) {
        int result = preprocessor_expand(gatherer->preprocessor, rest, &expanded);
        if (result < 0)
            return result == -E2BIG ? 0 : result;
        rest = tokens_range(&expanded);
    }
    if (rest.at == rest.end || rest.at->doubtful || !strchr("\"<", rest.at->text[0]))
        return 0;
    const char *name = rest.at->text + 1;
    *ret_quoted = rest.at->text[0] == '"';
    size_t length = strcspn(name, *ret_quoted ? "\"\n" : ">\n");
    if (name[length] != (*ret_quoted ? '"' : '>'))
        return 0;
    *ret = strndup(name, length);
    return *ret ? 0 : fail_memory();
}

/* Prints the file. Returns 0, with nothing printed, if its guard hides all of it. */
static int file_gather(Gatherer *gatherer, const File *file, Inclusion inclusion) {
    Inclusion unmarked = {inclusion.path, NULL, inclusion.depth, 1};
    long start = ftell(gatherer->out);
    size_t n_seen = gatherer->n_seen;

    TRY(text_gather(gatherer, unmarked, file->guard));
    line_mark_print(gatherer->out, 1, inclusion.mark);
    TRY(text_gather(gatherer, inclusion, file->text));
    /* The empty line ends a last one that has a backslash. */
    TRY(text_gather(gatherer, unmarked, file->guard[0] ? "\n\n#endif\n" : "\n\n"));
    if (gatherer->n_seen > n_seen)
        return 1;
    return fseek(gatherer->out, start, SEEK_SET) == 0 ? 0 : fail_memory();
}

/* Returns 1 if the line was replaced, and 0 if it is left to the compiler. */
static int include_follow(Gatherer *gatherer, Inclusion from, TokenRange line) {
    const Gathering *gathering = gatherer->gathering;
    CLEANUP(free) char *name = NULL;
    CLEANUP(free) char *path = NULL;
    const char *text = NULL;
    bool quoted = false;
    File *file;

    TRY(include_name(gatherer, line, &name, &quoted));
    if (!name || (!gathering->ordinary && strcmp(name, "layouttune.cl") == 0))
        return 0;
    for (size_t i = 0; !text && i < gathering->n_headers; i++)
        if (strcmp(gathering->headers[i].name, name) == 0)
            text = gathering->headers[i].text;
    int result =
        text ? 0 : include_find(name, quoted ? from.path : NULL, gathering->options, &path);
    if (result == -ENOENT) {
        /* A <name> may be the driver's own. */
        if (gathering->ordinary || (!quoted && name[0] != '/') ||
            preprocessor_seen(gatherer->preprocessor) != SEEN_ALWAYS)
            return 0;
        return fail(ENOEXEC, "%s:%u: included file \"%s\" not found%s", from.path, from.line, name,
                    name[0] == '/' ? "" : "; put it beside the source, or name its folder with -I");
    }
    TRY(result);
    if (from.depth == MAX_INCLUDE_DEPTH || ++gatherer->n_includes > MAX_INCLUDES)
        return fail(ENOEXEC,
                    "%s:%u: \"%s\" is included without end; give files that include each other "
                    "#pragma once",
                    from.path, from.line, name);
    result = file_load(gatherer, text ? name : path, text, &file);
    if (result < 0)
        return result == -ENOMEM ? result
                                 : fail(ENOEXEC, "%s:%u: %s", from.path, from.line, failure());
    TRY(file_gather(gatherer, file, (Inclusion){text ? name : path, name, from.depth + 1, 1}));
    return 1;
}

static int text_gather(Gatherer *gatherer, Inclusion inclusion, const char *text) {
    CLEANUP(tokens_clear) Tokens tokens = {0};
    bool shifted = false; /* lines have been added, maybe where the compiler skips our marks */

    while (*text) {
        Seen seen = preprocessor_seen(gatherer->preprocessor);
        const char *start = text;
        int replaced = 0;

        TRY(tokens_read_line(&text, &tokens));
        TokenRange line = tokens_range(&tokens);
        if (seen != SEEN_NEVER && line_is_directive(line, "include"))
            TRY(replaced = include_follow(gatherer, inclusion, line));
        replaced |= inclusion.depth > 0 && is_pragma_once(line);
        if (!replaced) {
            fwrite(start, 1, (size_t)(text - start), gatherer->out);
            gatherer->n_seen +=
                seen != SEEN_NEVER && tokens.count > 0 && !line_is_directive(line, "if* el* endif");
            TRY(preprocessor_follow(gatherer->preprocessor, line, text));
        }
        shifted |= replaced;
        inclusion.line += line_of(start, text) - 1;
        if (*text && (replaced || (shifted && line_is_directive(line, "el* endif"))))
            line_mark_print(gatherer->out, inclusion.line, inclusion.mark);
        if ((size_t)ftell(gatherer->out) > gatherer->gathering->max_bytes)
            return fail(E2BIG, "%s with what it includes is over the limit of %zu KiB",
                        gatherer->gathering->file, gatherer->gathering->max_bytes / 1024);
    }
    return 0;
}

/* A value must not reach past its own line. */
static int define_check(const char *define) {
    size_t name_length = strspn(define, WORD_LETTERS), length = strlen(define);

    if (name_length == 0 || (define[0] >= '0' && define[0] <= '9') ||
        !strchr("=(", define[name_length]))
        return fail(EINVAL, "-D %.80s: write NAME or NAME=VALUE, with a C identifier as NAME",
                    define);
    while (strchr(" \t\v\f", define[length - 1]))
        length--;
    if (strpbrk(define, "\r\n") || define[length - 1] == '\\' || strstr(define, "?\?/"))
        return fail(EINVAL, "-D %.*s: a value is one line, with no backslash at its end",
                    (int)name_length, define);
    for (const char *at = define; *at; at = MAX(skip_comment_or_literal(at), at + 1))
        if (at[0] == '/' && at[1] == '*' && !strstr(at + 2, "*/"))
            return fail(EINVAL, "-D %.*s: the value opens a comment and does not close it",
                        (int)name_length, define);
    return 0;
}

static int define_compare(const char *a, const char *b) {
    size_t a_length = strspn(a, WORD_LETTERS), b_length = strspn(b, WORD_LETTERS);
    int order = memcmp(a, b, MIN(a_length, b_length));

    return order ? order : (a_length > b_length) - (a_length < b_length);
}

/* Sorted by name, so that the options' order does not change the hash. The last of a name wins. */
static int defines_print(const Gathering *gathering, FILE *out) {
    const char *const *options = gathering->options, *value, *defines[MAX_DEFINES];
    size_t n = 0;

    for (char kind; (kind = option_next(&options, &value));) {
        size_t i = 0;

        if (kind == '?' && !gathering->ordinary)
            return fail(EINVAL, "\"%.80s\" is neither -I FOLDER nor -D NAME[=VALUE]", value);
        if (kind != 'D' || (gathering->ordinary && define_check(value) < 0))
            continue;
        TRY(define_check(value));
        if (n == MAX_DEFINES)
            return fail(E2BIG, "a source takes at most %d -D options", MAX_DEFINES);
        while (i < n && define_compare(defines[i], value) < 0)
            i++;
        if (i == n || define_compare(defines[i], value) > 0)
            memmove(defines + i + 1, defines + i, (n++ - i) * sizeof *defines);
        defines[i] = value;
    }
    for (size_t i = 0; i < n; i++) {
        const char *equals = strchrnul(defines[i], '=');

        fprintf(out, "#define %.*s %s\n", (int)(equals - defines[i]), defines[i],
                *equals ? equals + 1 : "1");
    }
    return 0;
}

static int defines_text(const Gathering *gathering, char **ret) {
    size_t size;
    FILE *out = open_memstream(ret, &size);

    if (!out)
        return fail_memory();
    int result = defines_print(gathering, out);
    return fclose(out) == 0 ? result : fail_memory();
}

static int gather(Gatherer *gatherer, const char *defines) {
    const Gathering *gathering = gatherer->gathering;
    Inclusion first = {gathering->file, MAIN_FILE_MARK, 0, 1};

    if (defines[0] && !gathering->ordinary)
        line_mark_print(gatherer->out, 1, "<command line>");
    TRY(text_gather(gatherer, first, defines));
    if (gathering->ordinary)
        rewind(gatherer->out);
    else if (defines[0])
        line_mark_print(gatherer->out, 1, MAIN_FILE_MARK);
    return text_gather(gatherer, first, gathering->text);
}

int source_gather(const Gathering *gathering, char **ret) {
    CLEANUP(preprocessor_free) Preprocessor *preprocessor = NULL;
    CLEANUP(free) char *defines = NULL;
    CLEANUP(free) char *text = NULL;
    size_t size;

    TRY(defines_text(gathering, &defines));
    TRY(preprocessor_new(gathering->ordinary, &preprocessor));
    Gatherer gatherer = {gathering, preprocessor, .out = open_memstream(&text, &size)};
    if (!gatherer.out)
        return fail_memory();
    int result = gather(&gatherer, defines);
    files_free(gatherer.files);
    if (fclose(gatherer.out) != 0)
        return fail_memory();
    TRY(result);
    text[size] = '\0';
    *ret = TAKE(text);
    return 0;
}
