/* One process's part of a recording. It is not thread-safe. Past the recording's limit a call fails
 * with -E2BIG, and a failed call leaves the recording whole. */
#pragma once

#include "schema/recording/format.h"

typedef struct RecordingWriter RecordingWriter;

/* Joins a recording that recording_create() made. */
int writer_open(const char *folder, RecordingWriter **ret);
void writer_close(RecordingWriter *writer);
DEFINE_CLEANUP(RecordingWriter *, writer_close)

/* Takes the body. NULL means lack of memory. */
int writer_add(RecordingWriter *writer, EntryKind kind, json_t *body);

/* Adds a case or a skipped kernel, and gives the place of its counts. */
int writer_add_counted(RecordingWriter *writer, EntryKind kind, json_t *body, uint64_t *ret_place);
int writer_set_counts(RecordingWriter *writer, uint64_t place, const Counts *counts);

/* Whether blobs of this size would fit. Those that a case can do without may fill only a quarter
 * of the recording. */
int writer_check_room(RecordingWriter *writer, uint64_t size_bytes, bool needed);

/* Equal contents are stored once. */
int writer_add_blob(RecordingWriter *writer, const void *bytes, size_t size, RecordedBlob *ret);

/* The body of an ENTRY_SNAPSHOT. */
json_t *snapshot_to_json(unsigned case_number, const RecordedSnapshot *snapshot);
