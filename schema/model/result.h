/* What tuning and probing produce, and the records of an export (docs/formats.md).
 * Readers check every field that this release knows and ignore the rest. */
#pragma once

#include "schema/model/recipe.h"

#include <stdio.h>

#define EXPORT_FORMAT "layouttune"
#define EXPORT_VERSION 1

/* Leaves room in a message for what surrounds a record. */
#define MAX_RECORD_BYTES 1000000

/* The most layouts that a tune can be told to time, and so the most in sharedLayouts. */
#define MAX_WANTED_LAYOUTS 32

/* In Option.conversion_ns: not timed, because no number of passes could make it win. */
#define NO_CONVERSION UINT64_MAX

/* Varlink type Timing, but for breakEvenPasses, which follows from the rest. */
typedef struct {
    uint64_t time_ns, plain_ns, conversion_ns, ceiling_ns, traffic_bytes;
    uint64_t gain_low_permille, gain_high_permille;
    bool tie;
} ResultTiming;

typedef struct {
    Recipe recipe;
    uint64_t time_ns, conversion_ns;
} ResultOption;

/* Whose measurement it is. The strings are borrowed from the JSON. */
typedef struct {
    const char *model, *driver, *device_name, *driver_version;
    uint64_t unix_seconds;
} ResultOrigin;

/* Varlink type Result, but for its layout, options and candidates. */
typedef struct {
    ResultOrigin origin;
    Problem problem;
    bool fewer_rows; /* it has a measuredShape */
    Recipe recipe, plain_recipe;
    ResultTiming timing;
    const char *note; /* may be NULL; borrowed */
    bool noisy;
    unsigned generator; /* 0: verified with the macro header */
} ResultSummary;

int result_summary_from_json(const json_t *json, ResultSummary *ret);
int result_option_from_json(const json_t *json, ResultOption *ret);
json_t *result_timing_to_json(const ResultTiming *timing);
void result_timing_print(Text *text, const ResultTiming *timing);

/* Check a whole Result, Candidate and Probe. */
int result_check(const json_t *json, ResultSummary *ret);
int result_candidate_check(const json_t *json);
int result_probe_check(const json_t *json, ResultOrigin *ret);

/* Fails unless the field holds a key: 16 lower-case hexadecimal digits. */
int field_key(const json_t *object, const char *key, Presence presence, const char **ret);

typedef enum {
    RECORD_HEADER,
    RECORD_WORKLOAD,
    RECORD_RESULT,
    RECORD_PROBE,
    RECORD_END,
    RECORD_KIND_COUNT
} RecordKind;

/* {"result": body} and so on. Takes the body. */
json_t *record_new(RecordKind kind, json_t *body);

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
