#include "daemon/store/import.h"

#include "daemon/store/internal.h"
#include "schema/protocol/export.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

struct Import {
    Store *store;
    Database *pending; /* has the store's tables */
    RecordReader reader;
    bool with_source;
    atomic_bool cancelled;
    uint64_t counts[MERGE_COUNT], workload_counts[MERGE_COUNT];
};

static int import_new(Store *store, Import **ret) {
    CLEANUP(import_free) Import *import = calloc(1, sizeof *import);

    if (!import)
        return fail_memory();
    import->store = store;
    TRY(database_open_temporary(&import->pending));
    TRY(database_script(import->pending, "PRAGMA journal_mode = OFF"));
    TRY(database_migrate(import->pending));
    TRY(database_script(import->pending, "BEGIN"));
    *ret = TAKE(import);
    return 0;
}

int import_begin(Store *store, Import **ret) {
    TRY(store_check_writable(store));
    return import_new(store, ret);
}

void import_free(Import *import) {
    if (import)
        database_close(import->pending);
    free(import);
}

static int add_record(json_t *record, void *context) {
    Import *import = context;
    RecordKind kind;
    json_t *body;

    TRY(record_read(&import->reader, record, &kind, &body));
    switch (kind) {
    case RECORD_WORKLOAD:
        return workload_write_record(import->store, import->pending, body);
    case RECORD_RESULT:
        return result_write(import->store, import->pending, body, true);
    case RECORD_PROBE:
        return probe_write(import->pending, body, true);
    case RECORD_KERNEL:
        return kernel_write(import->pending, body, NULL, true);
    default:
        return 0;
    }
}

int import_add(Import *import, json_t *records) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        int status = add_record(json_array_get(records, i), import);

        if (status < 0)
            return fail(-status, "record %" PRIu64 ": %s", import->reader.records, failure());
    }
    return 0;
}

static int merge(Database *database, void *context) {
    Import *import = context;

    TRY(workloads_merge(import->pending, database, import->with_source, import->workload_counts));
    TRY(results_merge(import->pending, database, import->counts));
    TRY(kernels_merge(import->pending, database, import->counts));
    return probes_merge(import->pending, database, import->counts);
}

void import_cancel(Import *import) {
    import->cancelled = true;
}

static int is_cancelled(void *import) {
    return ((Import *)import)->cancelled;
}

static int merge_unless_cancelled(Database *database, void *context) {
    Import *import = context;

    sqlite3_progress_handler(import->pending->handle, 1000, is_cancelled, import);
    int status = merge(database, import);
    return import->cancelled ? fail(ECANCELED, "the import was cancelled") : status;
}

int import_commit(Import *import, bool with_source, json_t **ret_reply) {
    const uint64_t *counts = import->counts, *workloads = import->workload_counts;

    TRY(record_reader_finish(&import->reader));
    import->with_source = with_source;
    TRY(store_write_quietly(import->store, merge_unless_cancelled, import));
    /* Deleting a large file takes a while too, so it is done on this thread. */
    database_close(TAKE(import->pending));

    uint64_t skipped = with_source ? 0 : workloads[MERGE_ADDED];
    *ret_reply = json_pack("{sI sI sI sI}", "added",
                           (json_int_t)(counts[MERGE_ADDED] + workloads[MERGE_ADDED] - skipped),
                           "replaced", (json_int_t)counts[MERGE_REPLACED], "unchanged",
                           (json_int_t)(counts[MERGE_UNCHANGED] + workloads[MERGE_UNCHANGED]),
                           "skippedWorkloads", (json_int_t)skipped);
    return *ret_reply ? 0 : fail_memory();
}

DEFINE_CLEANUP(FILE *, fclose)

static int import_file(Store *store, const char *path, bool with_source) {
    CLEANUP(import_free) Import *import = NULL;
    struct stat info;

    /* Opening a pipe would wait for ever. */
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return fail(EINVAL, "%s: not a regular file", path);
    CLEANUP(fclose) FILE *file = fopen(path, "re");
    if (!file)
        return fail(EIO, "%s: %m", path);
    TRY(import_new(store, &import));
    import->with_source = with_source;
    TRY(record_file_each(file, path, add_record, import));
    if (record_reader_finish(&import->reader) < 0 ||
        store_write_or_detach(store, merge, import) < 0)
        return fail(EIO, "%s: %s", path, failure());
    return 0;
}

static int is_export(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');

    return entry->d_name[0] != '.' && suffix && strcasecmp(suffix, ".jsonl") == 0;
}

void import_folder(Store *store, const char *folder, bool with_source,
                   void (*complain)(const char *sentence)) {
    CLEANUP(free) struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_export, alphasort);

    if (count < 0 && errno != ENOENT) {
        failure_set("cannot read the drop-in folder %s: %m", folder);
        complain(failure());
    }
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 1];

        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
        if (import_file(store, path, with_source) < 0) {
            failure_set("skipped %s", failure());
            complain(failure());
        }
    }
}
