/* What an application built a program from. It is kept as JSON, in the recording, in the user's
 * private cache and in requests to the rewriter, and never in the database:
 *
 *   {"options": "-DN=4", "units": [{"text": "...", "options": "..."}], "files": {"a.h": "..."}}
 *
 * clBuildProgram makes one unit, whose options are the build's. clLinkProgram makes one for each
 * clCompileProgram, and the outer options are then the linker's, or else empty. `files` holds all
 * that the units may include. An embedded header is under its include name, and a file on disk
 * under the path by which a compiler finds it: the -I folder as spelt, or the including file's
 * folder, then a slash and the name in the #include. */
#pragma once

#include "schema/base/fields.h"

#define SOURCE_MAX_BYTES (16 << 20)

/* Empty. Free it with json_decref(). `link_options` may be NULL. */
json_t *program_source_new(const char *link_options);

/* Both copy their texts, and replace bytes that are not UTF-8. `options` may be NULL. */
int program_source_add_unit(json_t *source, const char *text, const char *options);
int program_source_add_file(json_t *source, const char *name, const char *text);

/* Adds the units and files of a compiled program to a linked one. */
int program_source_merge(json_t *source, const json_t *part);

/* For JSON that was read. The calls below take only a source that would pass. */
int program_source_check(const json_t *source);

typedef struct {
    const char *text, *options; /* borrowed */
} SourceUnit;

size_t program_source_unit_count(const json_t *source);
SourceUnit program_source_unit(const json_t *source, size_t index);
const char *program_source_link_options(const json_t *source);
json_t *program_source_files(const json_t *source); /* borrowed: name to text */

/* The program key. It covers everything above, whatever the order of the files. */
uint64_t program_source_key(const json_t *source);
