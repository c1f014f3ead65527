#include "client/layer/objects/includes.h"

#include "schema/ordinary/source.h"
#include "schema/workload/files.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILES 2048
#define BLANKS " \t"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    json_t *source;
    const char *const *options;
} Collector;

/* A text that is being read, and the one that included it. */
typedef struct Includer {
    const char *text, *folder;
    struct stat file;
    const struct Includer *outer;
} Includer;

static int text_scan(const Collector *collector, const Includer *includer);

/* Headers that include each other through .. would give ever longer paths. */
static bool is_being_read(const Includer *includer, const struct stat *file) {
    for (; includer; includer = includer->outer)
        if (includer->file.st_ino == file->st_ino && includer->file.st_dev == file->st_dev)
            return true;
    return false;
}

/* `folder` is NULL for an absolute name. */
static int file_add(const Collector *collector, const Includer *outer, const char *folder,
                    const char *name) {
    const json_t *files = program_source_files(collector->source);
    CLEANUP(free) char *path = NULL, *text = NULL;
    Includer inner = {.outer = outer};

    if (asprintf(&path, "%s%s%s", folder ?: "", folder ? "/" : "", name) < 0) {
        path = NULL;
        return fail_memory();
    }
    if (json_object_get(files, path) || stat(path, &inner.file) < 0 || !S_ISREG(inner.file.st_mode))
        return 0;
    if (json_object_size(files) == MAX_FILES)
        return fail(E2BIG, "it includes more than %d files", MAX_FILES);
    TRY(text_file_read(path, MIN((size_t)inner.file.st_size, SOURCE_MAX_BYTES), &text));
    TRY(program_source_add_file(collector->source, path, text));
    if (is_being_read(outer, &inner.file))
        return 0;
    *strrchr(path, '/') = '\0';
    inner.text = text;
    inner.folder = path;
    return text_scan(collector, &inner);
}

/* `operand` may start with "name" or <name>. */
static int operand_follow(const Collector *collector, const Includer *includer,
                          const char *operand) {
    const char *const *options = collector->options;
    const char *folder;

    if (operand[0] != '"' && operand[0] != '<')
        return 0;
    CLEANUP(free) char *name = strndup(operand + 1, strcspn(operand + 1, "\">\n"));
    if (!name)
        return fail_memory();
    if (name[0] == '/')
        return file_add(collector, includer, NULL, name);
    TRY(file_add(collector, includer, includer->folder, name));
    TRY(file_add(collector, includer, ".", name));
    for (char kind; (kind = option_next(&options, &folder));)
        if (kind == 'I')
            TRY(file_add(collector, includer, folder, name));
    return 0;
}

static int definitions_follow(const Collector *collector, const Includer *includer,
                              const char *text, const char *macro) {
    for (const char *at = text; (at = strstr(at, macro));) {
        at += strlen(macro);
        TRY(operand_follow(collector, includer, at + strspn(at, BLANKS "=")));
    }
    return 0;
}

/* #include MACRO, where an option or a text that is being read defines it as a name. */
static int macro_follow(const Collector *collector, const Includer *includer, const char *operand) {
    CLEANUP(free) char *macro = strndup(operand, strspn(operand, WORD_CHARACTERS));

    if (!macro)
        return fail_memory();
    for (const char *const *option = collector->options; *option; option++)
        TRY(definitions_follow(collector, includer, *option, macro));
    for (const Includer *reader = includer; reader; reader = reader->outer)
        TRY(definitions_follow(collector, includer, reader->text, macro));
    return 0;
}

static int text_scan(const Collector *collector, const Includer *includer) {
    static const char directive[] = "include";

    for (const char *at = includer->text; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, BLANKS);
        if (strncmp(at, directive, strlen(directive)) != 0)
            continue;
        at += strspn(at, WORD_CHARACTERS);
        at += strspn(at, BLANKS);
        TRY(strspn(at, WORD_CHARACTERS) ? macro_follow(collector, includer, at)
                                        : operand_follow(collector, includer, at));
    }
    return 0;
}

/* Cuts the text into words in place. Quotes keep spaces in a word, and stay only after an =. */
static void options_split(char *text, const char **ret_words) {
    while (*(text += strspn(text, BLANKS "\r\n"))) {
        bool quoted = false, in_value = false;
        char *to = text;

        *ret_words++ = to;
        for (; *text && (quoted || !strchr(BLANKS "\r\n", *text)); text++) {
            in_value |= *text == '=' && !quoted;
            quoted ^= *text == '"';
            if (*text != '"' || in_value)
                *to++ = *text;
        }
        text += *text != '\0';
        *to = '\0';
    }
}

int includes_collect(json_t *source, const char *text, const char *options) {
    CLEANUP(free) char *copy = strdup(options ?: "");
    CLEANUP(free) const char **words = copy ? calloc(strlen(copy) / 2 + 2, sizeof *words) : NULL;

    if (!words)
        return fail_memory();
    options_split(copy, words);
    return text_scan(&(Collector){source, words}, &(Includer){.text = text, .folder = "."});
}
