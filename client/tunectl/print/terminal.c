#include "client/tunectl/print/terminal.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

void *allocated(void *pointer) {
    if (!pointer) {
        fputs("tunectl: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return pointer;
}

/* The bytes of the first character, or 0 if it is unfit to print. */
static size_t character_measure(const char *text, unsigned *ret_columns) {
    mbstate_t state = {0};
    wchar_t c;

    *ret_columns = *text >= ' ' && *text <= '~';
    if (*ret_columns)
        return 1;
    size_t size = mbrtowc(&c, text, strnlen(text, 4), &state);
    if (size == 0 || size > 4 || wcwidth(c) < 0)
        return 0;
    /* These reverse the direction of what follows them. */
    if ((c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
        return 0;
    *ret_columns = (unsigned)wcwidth(c);
    return size;
}

char *text_escape(const char *text, const char *keep) {
    char *result = allocated(malloc(strlen(text) * 4 + 1)), *end = result;

    while (*text) {
        unsigned columns;
        size_t size = strchr(keep, *text) ? 1 : character_measure(text, &columns);

        if (size)
            end = mempcpy(end, text, size);
        else
            end += snprintf(end, sizeof "\\x00", "\\x%02x", (unsigned char)*text);
        text += MAX(size, 1);
    }
    *end = '\0';
    return result;
}

unsigned text_columns(const char *text, size_t size) {
    unsigned total = 0, columns;

    for (size_t at = 0; at < size; total += columns) {
        size_t step = character_measure(text + at, &columns);
        at += MAX(step, 1);
    }
    return total;
}

size_t text_fit(const char *text, unsigned columns) {
    size_t at = 0, word_end = 0;

    for (unsigned used = 0, next; text[at]; used += next) {
        size_t step = character_measure(text + at, &next);

        if (text[at] == ' ')
            word_end = at;
        if (at && used + next > columns)
            return word_end ? word_end : at;
        at += MAX(step, 1);
    }
    return at;
}

bool terminal_is_smart(FILE *stream) {
    /* Remembered, because a table asks for every cell. */
    static bool known[2], smart[2];
    size_t which = stream == stderr;

    if (!known[which]) {
        const char *term = getenv("TERM");

        smart[which] = isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
        known[which] = true;
    }
    return smart[which];
}

void text_write(FILE *stream, Style style, const char *text, size_t size) {
    static const int codes[] = {
        [BOLD] = 1, [DIM] = 2, [GOOD] = 32, [WARN] = 33, [BAD] = 31, [ACCENT] = 36};
    const char *no_colour = getenv("NO_COLOR");

    if (style != PLAIN && terminal_is_smart(stream) && !(no_colour && *no_colour))
        fprintf(stream, "\033[%dm%.*s\033[0m", codes[style], (int)size, text);
    else
        fwrite(text, 1, size, stream);
}

__attribute__((format(printf, 2, 0))) static char *
format_escaped(const char *keep, const char *format, va_list arguments) {
    CLEANUP(free) char *text = NULL;

    if (vasprintf(&text, format, arguments) < 0)
        allocated(NULL);
    return text_escape(text, keep);
}

void print_line(Style style, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    CLEANUP(free) char *text = format_escaped("", format, arguments);
    va_end(arguments);

    unsigned indent = MIN(strspn(text, " "), PAGE_COLUMNS / 2);
    for (const char *rest = text + indent; *rest; rest += strspn(rest, " ")) {
        size_t size = text_fit(rest, PAGE_COLUMNS - indent);

        printf("%*s", (int)indent, "");
        text_write(stdout, style, rest, size);
        putchar('\n');
        rest += size;
    }
}

void print_heading(const char *text) {
    putchar('\n');
    print_line(BOLD, "%s", text);
}

void print_verbatim(const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    CLEANUP(free) char *text = format_escaped("", format, arguments);
    va_end(arguments);
    puts(text);
}

void print_notice(const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    CLEANUP(free) char *text = format_escaped("\n\t", format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "tunectl: %s\n", text);
}

void print_json(const json_t *json) {
    json_dumpf(json, stdout, JSON_OUTPUT);
    putchar('\n');
}

void print_json_start(const json_t *object) {
    putchar('{');
    json_dumpf(object, stdout, JSON_OUTPUT | JSON_EMBED);
}

Phrase phrase_bar(double share, unsigned columns) {
    static const char *const blocks[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    long eighths = lround(fmin(fmax(share, 0), 1) * columns * 8);
    Phrase bar = {""};

    for (; eighths > 0; eighths -= 8)
        phrase_add(&bar, "", "%s", blocks[MIN(eighths, 8)]);
    return bar;
}
