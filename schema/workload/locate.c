#include "schema/workload/locate.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

unsigned line_of(const char *text, const char *position) {
    unsigned line = 1;

    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

const char *line_mark_format(unsigned line, const char *file, char ret[LINE_MARK_SIZE]) {
    int length = snprintf(ret, LINE_MARK_SIZE, "#line %u \"%.511s\"\n", line, file);

    for (char *c = strchr(ret, '"') + 1; c < ret + length - 2; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f || strchr("\"\\?", *c))
            *c = '_';
    return ret;
}

void line_mark_print(FILE *out, unsigned line, const char *file) {
    char mark[LINE_MARK_SIZE];

    fputs(line_mark_format(line, file, mark), out);
}

const char *line_mark_read(const char *at, const char *main_file, Place *ret) {
    char *file;

    if (strncmp(at, "#line ", 6) != 0 || at[6] < '0' || at[6] > '9')
        return NULL;
    unsigned long line = strtoul(at + 6, &file, 10);
    if (strncmp(file, " \"", 2) != 0)
        return NULL;
    file += 2;
    size_t length = strcspn(file, "\"\n");
    if (strncmp(file + length, "\"\n", 2) != 0)
        return NULL;
    ret->line = (unsigned)line;
    snprintf(ret->file, sizeof ret->file, "%.*s", (int)length, file);
    if (strcmp(ret->file, MAIN_FILE_MARK) == 0)
        snprintf(ret->file, sizeof ret->file, "%s", main_file);
    return file + length + 2;
}

Place locate_place(const char *text, const char *position, const char *main_file) {
    Place place = {.line = 1};

    snprintf(place.file, sizeof place.file, "%s", main_file);
    for (const char *end; (end = memchr(text, '\n', (size_t)(position - text))); text = end + 1)
        if (!line_mark_read(text, main_file, &place))
            place.line++;
    return place;
}

static const char *closing_quote(const char *at) {
    for (at++; *at != '"';)
        at += *at == '\\' ? 2 : 1;
    return at;
}

const char *locate_keys(const char *text, const char *const *keys) {
    const char *found = text;
    unsigned depth = 0, matched = 0;

    for (const char *at = text; *at && keys[matched]; at++) {
        if (*at == '{' || *at == '[')
            depth++;
        if ((*at == '}' || *at == ']') && --depth <= matched)
            break;
        if (*at == ',' && depth == matched)
            break;
        if (*at != '"')
            continue;
        const char *start = at + 1;
        at = closing_quote(at);
        if (depth != matched + 1 || at[1 + strspn(at + 1, BLANKS)] != ':')
            continue;
        if (strlen(keys[matched]) == (size_t)(at - start) &&
            memcmp(start, keys[matched], (size_t)(at - start)) == 0) {
            found = start - 1;
            matched++;
        }
    }
    return found;
}

const char *locate_entry(const char *key, size_t index) {
    unsigned depth = 0;

    for (const char *at = key; *at; at++) {
        if (*at == '"')
            at = closing_quote(at);
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth == 1 && (*at == '[' || *at == ',') && index-- == 0)
            return at + 1 + strspn(at + 1, BLANKS);
    }
    return key;
}
