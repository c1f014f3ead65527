/* What recent searches for shapes found, until the store changes. All sizes between two measured
 * ones get the same rows, so a query for a new size mostly runs no SQL. */
#pragma once

#include "daemon/store/results.h"

#define FINDINGS_KEPT 64
#define GAPS_KEPT 32
#define SHAPES_KEPT 16
#define ROWS_KEPT 4

typedef struct {
    Key key;
    Age age;
} Search;

/* No shape is measured between the ends. Each array is indexed by Side. */
typedef struct {
    Search search;
    bool found[2];
    Shape ends[2];
} Gap;

typedef struct {
    Search search;
    int count;
    Row rows[ROWS_KEPT];
} KeptRows;

typedef struct {
    int64_t id;
    Findings findings;
} KeptFindings;

typedef struct {
    uint64_t changes;
    size_t n_gaps, n_shapes; /* ever kept; the oldest give way */
    Gap gaps[GAPS_KEPT];
    KeptRows shapes[SHAPES_KEPT];
    KeptFindings findings[FINDINGS_KEPT]; /* by id */
} Memo;

/* Emptied first if the store has changed. Call it before reading what it is to keep. */
Memo *store_memo(Store *store);

/* The gap that holds the key's shape or ends above with it, or NULL. */
const Gap *memo_find_gap(const Memo *memo, const Key *key, Age age);
const Gap *memo_keep_gap(Memo *memo, const Gap *gap);

/* What store_rows_at() gives, or -1 if that is not known. */
int memo_find_rows(const Memo *memo, const Key *key, Age age, Row *ret);
void memo_keep_rows(Memo *memo, const Key *key, Age age, const Row *rows, int count);
