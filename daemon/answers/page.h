/* What the replies that list the store share: they come a page at a time, and splice stored JSON
 * without parsing it. A page may be empty and still have a next. */
#pragma once

#include "daemon/answers/listings.h"

/* Queries wait while a page is made, so it is small and looks at few rows. */
#define PAGE_BYTES 65536
#define PAGE_ROWS 500

typedef struct {
    Store *store;
    const Scope *scope;
    Text *reply;
    const char *name; /* the only workload or kernel wanted, or NULL */
    size_t items, bytes;
    /* Where the next page starts. Only an export has parts and a version. */
    int64_t cursor;
    unsigned part, version;
} Page;

/* Reads "after", and opens the reply's list `key`. */
int page_start(Page *page, const json_t *parameters, const char *key);

/* Returns 0, leaving the item for the next page, if this one is full. */
int page_add(Page *page, const Text *item);

/* Closes the list and gives "next". The reply's closing brace is the caller's. */
void page_end_list(const Page *page, bool more);

bool page_wants_name(const Page *page, const char *name);
bool page_wants_model(const Page *page, const char *model);

/* The parameters "history" and "stale" of a listing. */
typedef struct {
    bool history, stale, current;
} AgeFilter;
int age_filter_from_json(const json_t *parameters, AgeFilter *ret);

typedef struct {
    bool stands;  /* for its problem or case, on some device */
    bool current; /* for some device */
} Standing;

static inline bool age_filter_passes(const AgeFilter *filter, Standing standing) {
    return (filter->history || standing.stands) &&
           (standing.current ? filter->current : filter->stale);
}

/* Adds a result that still lacks its closing brace, as page_add() does. */
int page_add_result(Page *page, Text *result, Standing standing);
