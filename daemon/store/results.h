/* The store's rows, for daemon/answers. A query's searches are a few index probes each. */
#pragma once

#include "daemon/store/database.h"
#include "daemon/store/store.h"
#include "schema/model/result.h"

typedef struct {
    int64_t id;
    Key key;
    unsigned export_version; /* the oldest that can hold it */
} Row;

/* `problem` names its source hash. */
Key key_make(const Device *device, const Problem *problem);

/* Whether to look at results of the key's driver and source hash, or at those of any. */
typedef enum { AGE_CURRENT, AGE_ANY } Age;

/* The results for the key's model, pattern and format, whatever their constraints: those of its
 * source first, then the newest. Returns how many. */
#define MAX_ROWS 32
int store_rows_at(Store *store, const Key *key, Age age, Row ret[MAX_ROWS]);

/* The measured shapes next to the key's, among those of its model, pattern, type, channels and
 * rank, in the order of width, then height and so on: the first not below it or the last below it.
 * Returns 0 if there is none. */
typedef enum { SIDE_ABOVE, SIDE_BELOW } Side;
int store_next_shape(Store *store, const Key *key, Age age, Side side, Shape *ret);
bool shape_is_below(const Shape *a, const Shape *b);

/* The id of the result that stands for exactly this problem: the current one, else the newest.
 * Returns 0 if there is none. */
int store_standing_id(Store *store, const Key *key, int64_t *ret);

/* One result for each other workload, type and number of channels of the key's model and rank:
 * those most like the key's, then the newest. Returns how many. It reads the model's whole index.
 */
#define MAX_OTHER_ROWS 24
int store_other_families(Store *store, const Key *key, Row ret[MAX_OTHER_ROWS]);

/* The first result with a greater id. Returns 0 if there is none. */
int store_row_after(Store *store, int64_t id, Row *ret);

/* Whether a result of either kind, of that name and model, needs version 2 of the export. Name and
 * model may be NULL. */
int store_has_version_2(Store *store, const char *name, const char *model);

/* What an answer needs of a Result. */
typedef struct {
    Recipe recipe, plain_recipe;
    ResultTiming timing;
    bool fewer_rows; /* it has a measuredShape */
    bool has_note, noisy;
} Findings;

int store_load_findings(Store *store, int64_t id, Findings *ret);

/* The result's note as a JSON string, or NULL. */
json_t *store_load_note(Store *store, int64_t id);

/* Adds a Result's JSON without its closing brace: whole, or as listings show it. */
int store_print_result(Store *store, int64_t id, bool whole, Text *text);
int store_load_result(Store *store, int64_t id, bool whole, json_t **ret);

/* *ret is NULL if the result has none. */
int store_load_options(Store *store, int64_t id, json_t **ret);

/* The next probe, or body of a workload record, after *cursor, which advances. 0 at the end. */
int store_next_probe(Store *store, int64_t *cursor, json_t **ret);
int store_next_workload(Store *store, int64_t *cursor, json_t **ret);

/* The hash of a built-in or of the name's latest source. Returns 0 if the name is unknown. */
int store_latest_hash(Store *store, const char *name, char ret[HASH_TEXT_SIZE]);

/* The probe of the device's driver, else the newest of its model, else NULL. */
int store_find_probe(Store *store, const Device *device, json_t **ret);
