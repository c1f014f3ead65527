#include "schema/recording/writer.h"

#include "schema/base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#define JOURNAL_CHUNK_BYTES 4096
/* Blobs leave this much of the limit and of the disk, for journals and for the program itself. */
#define SPARE_BYTES (UINT64_C(16) << 20)

struct RecordingWriter {
    int index, journal, data;
    unsigned process;
    uint64_t journal_bytes, journal_reserved_bytes, data_bytes;
    RecordedBlob *blobs;
    size_t n_blobs;
};

static int index_lock(const RecordingWriter *writer, Index *ret) {
    while (flock(writer->index, LOCK_EX) < 0)
        if (errno != EINTR)
            return fail(EIO, "locking the recording: %m");
    int r = index_read(writer->index, ret);
    if (r < 0)
        flock(writer->index, LOCK_UN);
    return r;
}

/* Stores the index unless `result` is a failure. */
static int index_unlock(const RecordingWriter *writer, Index *index, int result) {
    if (result >= 0)
        result = index_write(writer->index, index);
    flock(writer->index, LOCK_UN);
    return result;
}

static uint64_t blob_limit(const Index *index) {
    return index->limit_bytes - MIN(index->limit_bytes / 16, SPARE_BYTES);
}

static int index_take(Index *index, uint64_t size_bytes, uint64_t limit_bytes) {
    if (index->used_bytes + size_bytes > limit_bytes)
        return fail(E2BIG, "the recording would pass its limit of %llu %s; raise --record-limit",
                    LLU(index->limit_bytes >> (index->limit_bytes < 1 << 20 ? 0 : 20)),
                    index->limit_bytes < 1 << 20 ? "bytes" : "MiB");
    index->used_bytes += size_bytes;
    return 0;
}

static int reserve(const RecordingWriter *writer, uint64_t size_bytes, bool blob) {
    Index index;

    TRY(index_lock(writer, &index));
    int r = index_take(&index, size_bytes, blob ? blob_limit(&index) : index.limit_bytes);
    return index_unlock(writer, &index, r);
}

static int write_failed(int result) {
    return fail_within("cannot write", "the recording", result);
}

static int journal_commit(RecordingWriter *writer, uint64_t size_bytes) {
    char padded[ENTRY_ALIGNMENT] = {0};
    JournalHeader header = {size_bytes, checksum(writer->process, &size_bytes, sizeof size_bytes)};

    memcpy(padded, &header, sizeof header);
    TRY(write_failed(file_write_at(writer->journal, padded, sizeof padded, 0)));
    writer->journal_bytes = size_bytes;
    return 0;
}

static int process_file_create(int folder, unsigned process, const char *extension, int *ret) {
    char name[FILE_NAME_SIZE];

    process_file_name(process, extension, name);
    *ret = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return *ret < 0 ? write_failed(fail(errno, "%m")) : 0;
}

static int process_add(RecordingWriter *writer, int folder, Index *index) {
    if (index->processes == MAX_PROCESSES)
        return fail(E2BIG, "a recording holds at most %d processes", MAX_PROCESSES);
    TRY(index_take(index, JOURNAL_CHUNK_BYTES, index->limit_bytes));
    writer->journal_reserved_bytes = JOURNAL_CHUNK_BYTES;
    writer->process = index->processes++;
    TRY(process_file_create(folder, writer->process, "journal", &writer->journal));
    TRY(process_file_create(folder, writer->process, "data", &writer->data));
    return journal_commit(writer, ENTRY_ALIGNMENT);
}

int writer_open(const char *path, RecordingWriter **ret) {
    CLEANUP(writer_close) RecordingWriter *writer = malloc(sizeof *writer);
    Index index;

    if (!writer)
        return fail_memory();
    *writer = (RecordingWriter){.index = -1, .journal = -1, .data = -1};
    CLEANUP(close) int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || (writer->index = openat(folder, INDEX_NAME, O_RDWR | O_CLOEXEC)) < 0)
        return fail(errno, "cannot open the recording in %s: %m", path);
    TRY(fail_within("cannot join the recording in", path, index_lock(writer, &index)));
    TRY(index_unlock(writer, &index, process_add(writer, folder, &index)));
    *ret = TAKE(writer);
    return 0;
}

void writer_close(RecordingWriter *writer) {
    if (!writer)
        return;
    close_at_exit(&writer->index);
    close_at_exit(&writer->journal);
    close_at_exit(&writer->data);
    free(writer->blobs);
    free(writer);
}

static uint64_t entry_bytes(size_t body_bytes) {
    return round_up(sizeof(EntryHeader) + body_bytes, ENTRY_ALIGNMENT);
}

static int entry_write(RecordingWriter *writer, uint64_t place, EntryKind kind, const void *body,
                       size_t size) {
    EntryHeader header = {kind, (uint32_t)size, entry_sum(kind, place, body, size)};
    CLEANUP(free) char *entry = calloc(entry_bytes(size), 1);

    if (!entry)
        return fail_memory();
    memcpy(entry, &header, sizeof header);
    memcpy(entry + sizeof header, body, size);
    return write_failed(file_write_at(writer->journal, entry, entry_bytes(size), place));
}

int writer_set_counts(RecordingWriter *writer, uint64_t place, const Counts *counts) {
    return entry_write(writer, place, ENTRY_COUNTS, counts, sizeof *counts);
}

int writer_add_counted(RecordingWriter *writer, EntryKind kind, json_t *body, uint64_t *ret_place) {
    CLEANUP(free) char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;

    json_decref(body);
    if (!text)
        return fail_memory();
    uint64_t place = writer->journal_bytes + entry_bytes(strlen(text));
    uint64_t end = place + (ret_place ? entry_bytes(sizeof(Counts)) : 0);
    if (end > MAX_JOURNAL_BYTES)
        return fail(E2BIG, "one process may record at most %d MiB of source and launches",
                    MAX_JOURNAL_BYTES >> 20);
    if (end > writer->journal_reserved_bytes) {
        uint64_t more = round_up(end - writer->journal_reserved_bytes, JOURNAL_CHUNK_BYTES);

        TRY(reserve(writer, more, false));
        writer->journal_reserved_bytes += more;
    }
    TRY(entry_write(writer, writer->journal_bytes, kind, text, strlen(text)));
    if (ret_place) {
        TRY(writer_set_counts(writer, place, &(Counts){0}));
        *ret_place = place;
    }
    return journal_commit(writer, end);
}

int writer_add(RecordingWriter *writer, EntryKind kind, json_t *body) {
    return writer_add_counted(writer, kind, body, NULL);
}

int writer_check_room(RecordingWriter *writer, uint64_t size_bytes, bool needed) {
    struct statvfs disk;
    Index index;

    TRY(index_lock(writer, &index));
    flock(writer->index, LOCK_UN);
    TRY(index_take(&index, size_bytes, blob_limit(&index) / (needed ? 1 : 4)));
    if (fstatvfs(writer->data, &disk) == 0 && disk.f_blocks > 0 &&
        disk.f_bavail * disk.f_frsize < size_bytes + MIN(size_bytes, SPARE_BYTES))
        return fail(ENOSPC, "the disk that holds the recording is full");
    return 0;
}

int writer_add_blob(RecordingWriter *writer, const void *bytes, size_t size, RecordedBlob *ret) {
    RecordedBlob blob = {writer->process, writer->data_bytes, size, checksum(0, bytes, size)};

    for (size_t i = 0; i < writer->n_blobs; i++)
        if (writer->blobs[i].hash == blob.hash && writer->blobs[i].size_bytes == size) {
            *ret = writer->blobs[i];
            return 0;
        }
    RecordedBlob *blobs = reallocarray(writer->blobs, writer->n_blobs + 1, sizeof *blobs);
    if (!blobs)
        return fail_memory();
    writer->blobs = blobs;
    TRY(reserve(writer, size, true));

    int r = write_failed(file_write_at(writer->data, bytes, size, blob.offset));
    if (r < 0) {
        /* Gives a full disk its room back. */
        return ftruncate(writer->data, (off_t)blob.offset) < 0 ? -errno : r;
    }
    writer->data_bytes += size;
    *ret = blobs[writer->n_blobs++] = blob;
    return 0;
}

json_t *snapshot_to_json(unsigned case_number, const RecordedSnapshot *snapshot) {
    json_auto_t *contents = json_array();

    for (unsigned i = 0; i < snapshot->launch.argument_count; i++) {
        const RecordedBlob *blob = &snapshot->contents[i];
        char hash[HASH_TEXT_SIZE];

        hash_format(blob->hash, hash);
        json_t *item = !argument_is_memory(&snapshot->launch.arguments[i])
                           ? json_null()
                           : json_pack("{sI sI ss}", "memory", (json_int_t)snapshot->memory[i],
                                       "offset", (json_int_t)blob->offset, "hash", hash);
        if (json_array_append_new(contents, item) < 0)
            return NULL;
    }
    return json_pack("{sI sI so sO}", "case", (json_int_t)case_number, "ordinal",
                     (json_int_t)snapshot->ordinal, "launch",
                     kernel_launch_to_json(&snapshot->launch), "contents", contents);
}
