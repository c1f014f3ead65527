/* All text for the terminal passes through here, so that no name can carry a control sequence. */
#pragma once

#include "client/tunectl/print/phrase.h"

#include <stdio.h>

#define PAGE_COLUMNS 100

typedef enum { PLAIN, BOLD, DIM, GOOD, WARN, BAD, ACCENT } Style;

/* Returns `pointer`, or ends the program if an allocation for output has failed. */
void *allocated(void *pointer);

/* A copy with control characters and invalid UTF-8 spelt as \xNN, but for those in `keep`. */
char *text_escape(const char *text, const char *keep);

/* These three take escaped text. text_fit() gives the bytes that fit, whole words if it can. */
unsigned text_columns(const char *text, size_t size);
size_t text_fit(const char *text, unsigned columns);
void text_write(FILE *stream, Style style, const char *text, size_t size);

/* Whether the stream is a terminal that understands control sequences. */
bool terminal_is_smart(FILE *stream);

/* A line on stdout, wrapped to the page under its own indentation. */
__attribute__((format(printf, 2, 3))) void print_line(Style style, const char *format, ...);

/* A bold line after an empty one. */
void print_heading(const char *text);

/* A line on stdout that is never wrapped, so that it can be copied. */
__attribute__((format(printf, 1, 2))) void print_verbatim(const char *format, ...);

/* "tunectl: ..." on stderr. It may span lines, as a compiler's log does. */
__attribute__((format(printf, 1, 2))) void print_notice(const char *format, ...);

#define JSON_OUTPUT (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12))

void print_json(const json_t *json);

/* An object without its closing brace, for a caller with fields too large to hold. */
void print_json_start(const json_t *object);

/* A bar that fills `share` of so many columns. */
Phrase phrase_bar(double share, unsigned columns);
