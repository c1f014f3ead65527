/* What the files of this folder share. */
#pragma once

#include "daemon/store/memo.h"

#include <pthread.h>
#include <stdatomic.h>

#define RECIPES_KEPT 512

typedef struct {
    Recipe recipe;
    char text[];
} ParsedRecipe;

struct Store {
    char *path;
    PageCheck check;
    int lock_fd;
    Database *reader; /* sees only finished transactions, even while another thread writes */
    Database *writer; /* NULL if the store is read-only */
    bool detached;    /* the reader is a temporary copy */
    pthread_mutex_t write_lock;
    _Atomic uint64_t changes;
    bool reading; /* between store_begin_reads() and store_end_reads() */
    uint64_t changes_at_read;
    char *write_error, *damage;
    Workload *workloads[WORKLOADS_KEPT]; /* parsed sources, the last used first */
    ParsedRecipe *recipes[RECIPES_KEPT]; /* by the hash of their text */
    Memo memo;
};

/* One transaction on the writer. The second may be called from any thread, because it leaves
 * store_error() alone. */
int store_write(Store *store, int (*work)(Database *, void *), void *context);
int store_write_quietly(Store *store, int (*work)(Database *, void *), void *context);

/* The same, but a read-only store takes the change in a temporary copy of its file. */
int store_write_or_detach(Store *store, int (*work)(Database *, void *), void *context);

/* What decides which of two records is the later. An import dated ahead of the clock ranks last, or
 * it would replace every new measurement each time that it is read. */
int64_t date_rank(uint64_t unix_seconds, bool imported);

/* Whether a record takes the place of a stored one. A new measurement always does, and then ranks
 * at least as high, so that importing the old one again changes nothing. */
bool date_rank_replaces(int64_t stored, int64_t *rank, bool imported);

/* A result as JSON texts: two bulky arrays, which may be NULL, and the rest. */
typedef struct {
    char *summary, *list, *candidates;
} SplitRecord;

static inline void split_record_clear_at_exit(SplitRecord *texts) {
    free(texts->summary);
    free(texts->list);
    free(texts->candidates);
}

/* Takes the arrays `list` and "candidates" out of `result`. */
int record_split(json_t *result, const char *list, SplitRecord *ret);

/* Joins a query's one row again: a summary, then a field for each other column that is not NULL.
 * It leaves out the closing brace. */
int record_print(Database *database, Query *query, Text *text);

#define PROBLEM_COLUMNS \
    "pattern, hash, type, channels, rank, x, y, z, w, storages, orders, widths, padding, pins"

typedef enum { MERGE_ADDED, MERGE_REPLACED, MERGE_UNCHANGED, MERGE_COUNT } Merge;

/* Check a record's body and write it. An imported one as old as the stored one is dropped.
 * A result's workload is looked for in `database`, then in the store. */
int result_write(Store *store, Database *database, json_t *result, bool imported);
int probe_write(Database *database, json_t *probe, bool imported);
int kernel_write(Database *database, json_t *result, const char *recording, bool imported);
int workload_write_record(Store *store, Database *database, const json_t *record);

/* Copy what is new or newer from one database to another, counting each Merge. */
int results_merge(Database *from, Database *to, uint64_t counts[MERGE_COUNT]);
int probes_merge(Database *from, Database *to, uint64_t counts[MERGE_COUNT]);
int kernels_merge(Database *from, Database *to, uint64_t counts[MERGE_COUNT]);

/* The same for the rows of a query that has the columns of theirs. */
int results_merge_rows(Database *from, Query *query, Database *to, uint64_t counts[MERGE_COUNT]);
int probes_merge_rows(Database *from, Query *query, Database *to, uint64_t counts[MERGE_COUNT]);

/* Without `with_source` it only counts what it would add. */
int workloads_merge(Database *from, Database *to, bool with_source, uint64_t counts[MERGE_COUNT]);

/* store_find_workload() in any database. */
int workload_find(Store *store, Database *database, const char *name, const char *hash,
                  const Workload **ret);
