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

/* Takes Clang's "PLACE: error: CAUSE" and PoCL's "error: PLACE: CAUSE". NVIDIA's compiler only
 * warns of an accessor that does not exist, and then fails to link. */
static bool error_parse(char *line, Error *ret) {
    bool from_pocl = strncmp(line, "error: ", strlen("error: ")) == 0;
    bool lacks_accessor = strstr(line, ": warning: implicit declaration") && strstr(line, "_lt");

    ret->place = from_pocl ? line + strlen("error: ") : line;
    ret->cause = cut_at(ret->place, from_pocl        ? ": "
                                    : lacks_accessor ? ": warning: "
                                                     : ": error: ");
    if (!ret->cause)
        return false;
    ret->place = place_within_macro(ret->place);

    const char *number = strrchr(ret->place, ':');
    return number && isdigit((unsigned char)number[1]);
}

/* A call that does not suit its array names a function that was not generated. */
static const struct {
    const char *job, *cause;
} misuses[] = {
    {"_read_", "cannot be read: it is an output or a total"},
    {"_write'", "is not LT_OUT or LT_INOUT"},
    {"_add'", "is not LT_SUM"},
    {"_add_at'", "is not LT_ACCUMULATOR"},
    {"_minimum'", "is not LT_MINIMUM"},
    {"_maximum'", "is not LT_MAXIMUM"},
};

/* The generator's names are an array's, then _lt and the number of the variant, then a job. */
static void cause_print(FILE *out, const char *cause, const char *source) {
    const char *name = strchr(cause, '\''), *suffix = NULL;
    char member[128];

    if (name && (strstr(cause, "undeclared") || strstr(cause, "implicit declaration") ||
                 strstr(cause, "no member named")))
        for (const char *at = ++name; *at && *at != '\''; at++)
            if (strncmp(at, "_lt", 3) == 0 &&
                (isdigit((unsigned char)at[3]) || strncmp(at + 3, "_passed", 7) == 0))
                suffix = at;
    if (!suffix) {
        fputs(cause, out);
        return;
    }
    const char *job = suffix + 3 + strspn(suffix + 3, "0123456789");
    snprintf(member, sizeof member, "} %.*s;", (int)(job - name), name);
    cause = "is not one of the kernel's arrays";
    for (size_t i = 0; strstr(source, member) && i < COUNT_OF(misuses); i++)
        if (strncmp(job, misuses[i].job, strlen(misuses[i].job)) == 0)
            cause = misuses[i].cause;
    fprintf(out, "%.*s %s", (int)(suffix - name), name, cause);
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
        cause_print(out, errors[i].cause, source);
    }
    return fclose(out) == 0 ? TAKE(text) : NULL;
}
