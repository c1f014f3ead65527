#include "schema/recording/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int refuse(const Recording *recording, const char *name, int result) {
    if (result >= 0 || result == -ENOMEM)
        return result;
    return fail(result == -EACCES ? EACCES : EBADMSG,
                "cannot use the recording's file %s/%s: %s; record again", recording->folder, name,
                failure());
}

/* Without O_NONBLOCK a named pipe in its place would hang the reader. */
static int part_open(const Recording *recording, const char *name) {
    char path[PATH_MAX + FILE_NAME_SIZE];

    snprintf(path, sizeof path, "%s/%s", recording->folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? fail(errno, "%m") : fd;
}

static int process_read(Recording *recording, unsigned process) {
    char journal_name[FILE_NAME_SIZE], data_name[FILE_NAME_SIZE];
    CLEANUP(free) char *bytes = NULL;
    struct stat data_status = {0};
    size_t size;

    process_file_name(process, "journal", journal_name);
    process_file_name(process, "data", data_name);
    CLEANUP(close) int journal = part_open(recording, journal_name);
    TRY(refuse(recording, journal_name, journal));
    TRY(refuse(recording, journal_name,
               file_read_whole(journal, MAX_JOURNAL_BYTES, &bytes, &size)));
    CLEANUP(close) int data = part_open(recording, data_name);
    TRY(refuse(recording, data_name, data));
    fstat(data, &data_status);

    int r = journal_parse(recording, process, bytes, size, (uint64_t)data_status.st_size);
    return refuse(recording, r == -ENODATA ? data_name : journal_name, r);
}

static void launch_copy_varies(KernelLaunch *to, const KernelLaunch *from) {
    for (unsigned i = 0; i < from->argument_count; i++)
        to->arguments[i].varies = from->arguments[i].varies;
}

static int case_finish(RecordedCase *recorded) {
    for (unsigned i = 0; i < recorded->n_snapshots; i++)
        launch_copy_varies(&recorded->snapshots[i]->launch, &recorded->launch);
    for (unsigned i = 0; i < recorded->n_samples; i++)
        launch_copy_varies(recorded->samples[i], &recorded->launch);
    if (recorded->n_snapshots > 0)
        free(TAKE(recorded->reason));
    else if (!recorded->reason &&
             !(recorded->reason = strdup("the program ended before its memory could be saved")))
        return fail_memory();
    return 0;
}

int recording_open(const char *folder, Recording **ret) {
    CLEANUP(recording_free) Recording *recording = calloc(1, sizeof *recording);
    Index index;

    if (!recording || !(recording->folder = strdup(folder)))
        return fail_memory();
    CLEANUP(close) int fd = part_open(recording, INDEX_NAME);
    if (fd == -ENOENT || fd == -ENOTDIR)
        return fail(ENOENT,
                    "there is no recording in %s: its file \"" INDEX_NAME "\" is missing; make one "
                    "with tunectl run --record",
                    folder);
    TRY(refuse(recording, INDEX_NAME, fd));
    TRY(refuse(recording, INDEX_NAME, index_read(fd, &index)));
    for (unsigned process = 0; process < index.processes; process++)
        TRY(process_read(recording, process));
    for (size_t i = 0; i < recording->n_cases; i++)
        TRY(case_finish(&recording->cases[i]));
    *ret = TAKE(recording);
    return 0;
}

static void case_clear(RecordedCase *recorded) {
    for (unsigned i = 0; i < recorded->n_snapshots; i++)
        free(recorded->snapshots[i]);
    for (unsigned i = 0; i < recorded->n_samples; i++)
        free(recorded->samples[i]);
    free(recorded->name);
    free(recorded->reason);
}

void recording_free(Recording *recording) {
    if (!recording)
        return;
    for (size_t i = 0; i < recording->n_programs; i++)
        json_decref(recording->programs[i].source);
    for (size_t i = 0; i < recording->n_cases; i++)
        case_clear(&recording->cases[i]);
    for (size_t i = 0; i < recording->n_steps; i++)
        free(recording->steps[i].memory);
    for (size_t i = 0; i < recording->n_skipped; i++) {
        free(recording->skipped[i].name);
        free(recording->skipped[i].reason);
    }
    free(recording->folder);
    free(recording->devices);
    free(recording->programs);
    free(recording->cases);
    free(recording->memories);
    free(recording->steps);
    free(recording->skipped);
    free(recording);
}

int recording_read_blob(const Recording *recording, const RecordedBlob *blob, void *ret) {
    char name[FILE_NAME_SIZE];

    process_file_name(blob->process, "data", name);
    CLEANUP(close) int fd = part_open(recording, name);
    TRY(refuse(recording, name, fd));
    TRY(refuse(recording, name, file_read_at(fd, ret, blob->size_bytes, blob->offset)));
    if (checksum(0, ret, blob->size_bytes) != blob->hash)
        return refuse(recording, name, fail(EBADMSG, "it is corrupt"));
    return 0;
}

/* Snapshots share blobs, so `checked` is the set of those that have been read. */
static int snapshot_check(const Recording *recording, const RecordedSnapshot *snapshot,
                          json_t *checked) {
    for (unsigned i = 0; i < snapshot->launch.argument_count; i++) {
        const RecordedBlob *blob = &snapshot->contents[i];
        char key[HASH_TEXT_SIZE];

        hash_format(checksum(blob->process, &blob->offset, sizeof blob->offset), key);
        if (!argument_is_memory(&snapshot->launch.arguments[i]) || json_object_get(checked, key))
            continue;
        CLEANUP(free) void *bytes = malloc(blob->size_bytes);
        if (!bytes)
            return fail_memory();
        TRY(recording_read_blob(recording, blob, bytes));
        json_object_set_new(checked, key, json_true());
    }
    return 0;
}

int recording_check_blobs(const Recording *recording) {
    json_auto_t *checked = json_object();

    for (size_t i = 0; i < recording->n_cases; i++)
        for (unsigned j = 0; j < recording->cases[i].n_snapshots; j++)
            TRY(snapshot_check(recording, recording->cases[i].snapshots[j], checked));
    return 0;
}
