#include "schema/workload/locate.h"

#include <string.h>

#define BLANKS " \t\r\n"

unsigned line_of(const char *text, const char *position) {
    unsigned line = 1;

    for (; text < position; text++)
        line += *text == '\n';
    return line;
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
