/* A recording's files. Numbers are little-endian.
 *
 *   index      an Index, which processes change while they hold its flock()
 *   N.journal  a JournalHeader, then the entries of process N
 *   N.data     its blobs, back to back
 *
 * A process writes a blob, then the entry that names it, then the header that counts the entry. So
 * however it ends, what its header counts is whole, and a file with less than that was cut off. */
#pragma once

#include "schema/recording/file.h"
#include "schema/recording/recording.h"

#define RECORDING_VERSION 1
#define RECORDING_MAGIC "layouttune rec\n"
#define INDEX_NAME "index"
#define FILE_NAME_SIZE 32
#define MAX_PROCESSES 65536
#define MAX_JOURNAL_BYTES (256 << 20)

typedef struct {
    char magic[16];
    uint32_t version, processes;
    uint64_t limit_bytes, used_bytes;
    uint64_t sum; /* of all before it */
} Index;

/* Headers and entries are padded with zeroes to a multiple of this. Those that are rewritten in
 * place are just this long, so they never cross a page, where a signal could end the write. */
#define ENTRY_ALIGNMENT 64

typedef struct {
    uint64_t size_bytes; /* of the journal, with this header */
    uint64_t sum;        /* of the size, seeded with the process's number */
} JournalHeader;

/* A body is JSON, but for Counts. Devices, programs, memories and cases are numbered from 0 in
 * each journal, in the order of their entries. */
typedef enum {
    ENTRY_DEVICE,    /* Varlink type Device */
    ENTRY_PROGRAM,   /* a program source */
    ENTRY_MEMORY,    /* {sizeBytes, watchable} */
    ENTRY_UNWATCHED, /* {memory} */
    ENTRY_CASE,      /* {device, program, name, launch} */
    ENTRY_SKIPPED,   /* {name, reason} */
    ENTRY_COUNTS,    /* of the case or skipped kernel before it */
    ENTRY_SNAPSHOT,  /* {case, ordinal, launch, contents: [null or {memory, offset, hash}]} */
    ENTRY_SAMPLE,    /* {case, launch} */
    ENTRY_REASON,    /* {case, reason} */
    ENTRY_STEP,      /* {kind, subject, memory: ?[]int} */
    ENTRY_STEPS_CUT, /* {} */
    ENTRY_KIND_COUNT
} EntryKind;

typedef struct {
    uint32_t kind, size_bytes; /* of the body, unpadded */
    uint64_t sum;              /* of the body, seeded with its kind and place */
} EntryHeader;

typedef struct {
    uint64_t launches, timed_launches, timed_ns;
    uint64_t varying; /* a bit for each scalar argument */
} Counts;

static inline uint64_t entry_sum(EntryKind kind, uint64_t offset, const void *body, size_t size) {
    return checksum(offset + kind, body, size);
}

/* "N.journal" or "N.data". */
void process_file_name(unsigned process, const char *extension, char ret[FILE_NAME_SIZE]);

int index_read(int fd, Index *ret);
int index_write(int fd, Index *index);

/* Adds one process's journal to a recording. A blob that ends past `data_bytes` is -ENODATA. */
int journal_parse(Recording *recording, unsigned process, const char *bytes, size_t size,
                  uint64_t data_bytes);
