/* The records of an export (docs/formats.md). */
#pragma once

#include "schema/model/result.h"

#include <stdio.h>

#define EXPORT_FORMAT "layouttune"
#define EXPORT_VERSION 2 /* the newest */

/* Leaves room in a message for what surrounds a record. */
#define MAX_RECORD_BYTES 1000000

typedef enum {
    RECORD_HEADER,
    RECORD_WORKLOAD,
    RECORD_RESULT,
    RECORD_PROBE,
    RECORD_KERNEL,
    RECORD_END,
    RECORD_KIND_COUNT
} RecordKind;

/* A record is {"result": body} and so on. */
extern const Names record_names;
json_t *record_new(RecordKind kind, json_t *body); /* takes the body */

/* The oldest version whose readers understand all that a checked result offers. `options` may be
 * NULL. An ordinary kernel's result needs version 2. */
unsigned result_export_version(const ResultSummary *result, const json_t *options);

/* Follows the records of one export, or of several joined. Start from zeroes. */
typedef struct {
    uint64_t records;
    bool open; /* between a header and its end */
} RecordReader;

/* Checks the next record, body and all. The body is borrowed. */
int record_read(RecordReader *reader, const json_t *record, RecordKind *ret_kind,
                json_t **ret_body);

/* Fails if there was no record, or the export was cut short. */
int record_reader_finish(const RecordReader *reader);

/* Calls `visit` with each line's JSON, unchecked, until it fails. Skips a BOM and blank lines.
 * A failure's sentence starts with "name:line: ". */
int record_file_each(FILE *file, const char *name, int (*visit)(json_t *record, void *context),
                     void *context);
