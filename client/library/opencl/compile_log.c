#include "client/library/opencl/compile_log.h"

#include "schema/base/base.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MAX_ERRORS 12

typedef struct {
    char *place, *cause;
} Error;

/* Ends `text` at `separator` and returns what follows that, or NULL. */
static char *cut_at(char *text, const char *separator) {
    char *at = strstr(text, separator);

    if (!at)
        return NULL;
    *at = '\0';
    return at + strlen(separator);
}

/* PoCL writes "CALL <Spelling=TOKEN>". The token is the better place if it is an argument. */
static char *place_within_macro(char *call) {
    char *token = cut_at(call, " <Spelling=");
    size_t file_length = strcspn(call, ":") + 1;

    if (!token || strncmp(call, token, file_length) != 0 ||
        strtoul(token + file_length, NULL, 10) < strtoul(call + file_length, NULL, 10))
        return call;
    token[strcspn(token, ">")] = '\0';
    return token;
}

/* Takes Clang's "PLACE: error: CAUSE" and PoCL's "error: PLACE: CAUSE". */
static bool error_parse(char *line, Error *ret) {
    bool from_pocl = strncmp(line, "error: ", strlen("error: ")) == 0;

    ret->place = from_pocl ? line + strlen("error: ") : line;
    ret->cause = cut_at(ret->place, from_pocl ? ": " : ": error: ");
    if (!ret->cause)
        return false;
    ret->place = place_within_macro(ret->place);

    const char *number = strrchr(ret->place, ':');
    return number && isdigit((unsigned char)number[1]);
}

/* Leaves out the conditions of the header's assertions, and the endings that it gives to names. */
static void cause_print(FILE *out, const char *cause) {
    const char *quote = strrchr(cause, '\''), *ending;

    if (quote && strstr(cause, "due to requirement") && strstr(cause, "_lt_facts"))
        cause = quote + strspn(quote, "': ");
    while ((ending = strstr(cause, "_lt_facts'"))) {
        fwrite(cause, 1, (size_t)(ending - cause), out);
        cause = ending + strlen("_lt_facts");
    }
    fputs(cause, out);
}

/* NVIDIA's compiler names every place "<kernel>" and ignores #line, so that is applied here. */
static void place_print(FILE *out, const char *place, const char *source) {
    const char *prefix = "<kernel>:", *file = NULL;
    unsigned long line = 1;
    char *column = NULL;

    if (strncmp(place, prefix, strlen(prefix)) == 0) {
        unsigned long wanted = strtoul(place + strlen(prefix), &column, 10);

        for (const char *end; wanted > 1 && (end = strchr(source, '\n')); wanted--) {
            char *rest = NULL;

            line = strncmp(source, "#line ", 6) == 0 ? strtoul(source + 6, &rest, 10) : line + 1;
            if (rest && strncmp(rest, " \"", 2) == 0)
                file = rest + 2;
            source = end + 1;
        }
    }
    if (file)
        fprintf(out, "%.*s:%lu%s", (int)strcspn(file, "\"\n"), file, line, column);
    else
        fputs(place, out);
}

static size_t errors_find(char *log, Error ret[MAX_ERRORS]) {
    size_t count = 0;

    while (log && count < MAX_ERRORS) {
        bool is_new = error_parse(strsep(&log, "\n"), &ret[count]);

        for (size_t i = 0; is_new && i < count; i++)
            is_new = strcmp(ret[i].place, ret[count].place) != 0;
        count += is_new;
    }
    return count;
}

char *compile_log_condense(const char *log, const char *source) {
    CLEANUP(free) char *pieces = strdup(log);
    CLEANUP(free) char *text = NULL;
    Error errors[MAX_ERRORS];
    size_t count = errors_find(pieces, errors), size;

    if (count == 0)
        return strdup(log);
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? "\n" : "", out);
        place_print(out, errors[i].place, source);
        fputs(": error: ", out);
        cause_print(out, errors[i].cause);
    }
    return fclose(out) == 0 ? TAKE(text) : NULL;
}
