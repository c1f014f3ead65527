/* Places in a text, for messages. */
#pragma once

#include <stdio.h>

/* What a #line mark calls the source itself, whose name must not count in its hash. */
#define MAIN_FILE_MARK "<source>"

typedef struct {
    char file[512];
    unsigned line;
} Place;

unsigned line_of(const char *text, const char *position);

/* A whole line: #line N "file". */
#define LINE_MARK_SIZE 544
const char *line_mark_format(unsigned line, const char *file, char ret[LINE_MARK_SIZE]);
void line_mark_print(FILE *out, unsigned line, const char *file);

/* Reads such a line at `at`, and returns where the next starts, or NULL if it is none. */
const char *line_mark_read(const char *at, const char *main_file, Place *ret);

/* The place of a position in OpenCL C, going by its #line marks. */
Place locate_place(const char *text, const char *position, const char *main_file);

/* jansson keeps no positions, so valid JSON is searched again.
 * The innermost of these nested keys that the JSON has, or its start. `keys` ends with NULL. */
const char *locate_keys(const char *text, const char *const *keys);

/* An entry of the array that follows `key`, a result of locate_keys(). */
const char *locate_entry(const char *key, size_t index);
