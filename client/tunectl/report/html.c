#include "client/tunectl/print/terminal.h"
#include "client/tunectl/report/page.h"

#include <stdarg.h>
#include <string.h>

static void text_put(const char *text) {
    CLEANUP(free) char *printable = text_escape(text, "");

    for (const char *c = printable; *c; c++)
        if (strchr("&<>\"'", *c))
            printf("&#%d;", *c);
        else
            putchar(*c);
}

void html(const char *markup, ...) {
    va_list arguments;

    va_start(arguments, markup);
    for (; *markup; markup++) {
        if (*markup != '%' || *++markup == '%') {
            putchar(*markup);
        } else if (*markup == 's') {
            text_put(va_arg(arguments, const char *));
        } else {
            /* "%.Nf" */
            printf("%.*f", markup[1] - '0', va_arg(arguments, double));
            markup += 2;
        }
    }
    va_end(arguments);
}
