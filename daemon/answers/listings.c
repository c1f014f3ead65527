#include "daemon/answers/listings.h"

#include "daemon/store/results.h"
#include "schema/model/result.h"

#include <inttypes.h>
#include <string.h>

/* Queries wait while a page is made, so it is small and looks at few rows. */
#define PAGE_BYTES 65536
#define PAGE_ROWS 500

typedef struct {
    Store *store;
    const Scope *scope;
    const char *pattern;
    json_t *items;
    size_t bytes;
    RecordKind part; /* with `cursor`, where the next page starts */
    int64_t cursor;
    unsigned withheld; /* workloads left out of an export */
} Page;

static int page_start(Page *page, const json_t *parameters) {
    const char *after = NULL;
    char *end;

    TRY(field_string(parameters, "pattern", OPTIONAL, &page->pattern));
    TRY(field_string(parameters, "after", OPTIONAL, &after));
    if (page->pattern)
        TRY(pattern_name_check(page->pattern));
    if (!after)
        return 0;
    unsigned long part = strtoul(after, &end, 10);
    page->cursor = *end == '.' ? strtoll(end + 1, &end, 10) : -1;
    if (part >= RECORD_KIND_COUNT || page->cursor < 0 || *end)
        return fail(EINVAL, "after must be the next of an earlier page");
    page->part = (RecordKind)part;
    return 0;
}

/* Takes the item. Returns 0, leaving it for the next page, if this one is full. */
static int page_add(Page *page, json_t *item) {
    json_auto_t *owned = item;

    page->bytes += json_dumpb(item, NULL, 0, JSON_COMPACT);
    if (page->bytes > PAGE_BYTES && json_array_size(page->items) > 0)
        return 0;
    return json_array_append(page->items, owned) < 0 ? fail_memory() : 1;
}

static int page_finish(const Page *page, const char *key, bool more, json_t **ret_reply) {
    json_t *next = more ? json_sprintf("%u.%" PRId64, page->part, page->cursor) : NULL;

    *ret_reply = json_pack("{sO so*}", key, page->items, "next", next);
    return *ret_reply ? 0 : fail_memory();
}

static bool has_model(const Scope *scope, const char *model) {
    for (size_t i = 0; i < scope->n_devices; i++)
        if (strcmp(scope->devices[i].model, model) == 0)
            return true;
    return false;
}

static bool wants_name(const Page *page, const char *name) {
    return !page->pattern || strcmp(page->pattern, name) == 0;
}

static bool wants_model(const Page *page, const char *model) {
    return !page->scope->narrowed || has_model(page->scope, model);
}

typedef struct {
    bool stands;  /* for its problem, on some device */
    bool current; /* for some device */
    bool known;   /* its workload can be run here */
} Standing;

static int judge_row(Store *store, const Scope *scope, const Row *row, Standing *ret) {
    Problem problem = row->key.problem;
    int known = store_latest_hash(store, problem.pattern, problem.source_hash);
    bool latest = strcmp(problem.source_hash, row->key.problem.source_hash) == 0;

    TRY(known);
    *ret = (Standing){.known = known};
    for (size_t i = 0; i < scope->n_devices && !ret->current; i++) {
        Key key = key_make(&scope->devices[i], &problem);
        int64_t id = row->id;

        if (strcmp(key.model, row->key.model) != 0)
            continue;
        ret->current = latest && strcmp(key.driver, row->key.driver) == 0;
        if (!ret->current)
            TRY(store_standing_id(store, &key, &id));
        ret->stands |= id == row->id;
    }
    return 0;
}

/* Returns 0 if the page is full. `stale` is JSON true or false to keep only those. */
static int list_row(Page *page, const Row *row, bool history, const json_t *stale) {
    Standing standing;
    json_t *result;

    if (!wants_name(page, row->key.problem.pattern) || !wants_model(page, row->key.model))
        return 1;
    TRY(judge_row(page->store, page->scope, row, &standing));
    if ((!history && !standing.stands) || stale == json_boolean(standing.current))
        return 1;
    TRY(store_load_summary(page->store, row->id, &result));
    json_object_set_new(result, "stale", json_boolean(!standing.current));
    return page_add(page, result);
}

int list_results(Store *store, const Scope *scope, const json_t *parameters, json_t **ret_reply) {
    json_auto_t *items = json_array();
    Page page = {.store = store, .scope = scope, .items = items};
    bool history = false, stale;
    int more = 1;

    TRY(page_start(&page, parameters));
    TRY(field_bool(parameters, "history", OPTIONAL, &history));
    TRY(field_bool(parameters, "stale", OPTIONAL, &stale));
    for (int rows = 0; rows < PAGE_ROWS; rows++) {
        Row row;

        TRY(more = store_row_after(store, page.cursor, &row));
        int room = more ? list_row(&page, &row, history, json_object_get(parameters, "stale")) : 0;
        TRY(room);
        if (!room)
            break;
        page.cursor = row.id;
    }
    return page_finish(&page, "results", more, ret_reply);
}

int list_probes(Store *store, const Scope *scope, json_t **ret_reply) {
    json_auto_t *probes = json_array();

    for (size_t i = 0; i < scope->n_devices; i++) {
        json_auto_t *probe = NULL;
        bool repeated = false;

        TRY(store_find_probe(store, &scope->devices[i], &probe));
        for (size_t j = 0; j < json_array_size(probes); j++)
            repeated |= json_equal(json_array_get(probes, j), probe);
        if (probe && !repeated && json_array_append(probes, probe) < 0)
            return fail_memory();
    }
    *ret_reply = json_pack("{sO}", "probes", probes);
    return *ret_reply ? 0 : fail_memory();
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

/* Moves *cursor over one item of the page's part; *ret stays NULL if it is not wanted.
 * Returns 0 at the part's end. */
static int next_body(const Page *page, int64_t *cursor, json_t **ret) {
    json_auto_t *body = NULL;
    bool wanted = true;
    int found;
    Row row;

    switch (page->part) {
    case RECORD_WORKLOAD:
        found = store_next_workload(page->store, cursor, &body);
        wanted = wants_name(page, text_of(body, "name"));
        break;
    case RECORD_RESULT:
        found = store_row_after(page->store, *cursor, &row);
        if (found <= 0)
            break;
        *cursor = row.id;
        if (wants_name(page, row.key.problem.pattern) && wants_model(page, row.key.model))
            TRY(store_load_result(page->store, row.id, &body));
        break;
    case RECORD_PROBE:
        found = page->pattern ? 0 : store_next_probe(page->store, cursor, &body);
        wanted = wants_model(page, text_of(body, "model"));
        break;
    default:
        found = *cursor == 0;
        *cursor = 1;
        body = page->part == RECORD_END
                   ? json_object()
                   : json_pack("{ss si}", "format", EXPORT_FORMAT, "version", EXPORT_VERSION);
    }
    if (found > 0 && wanted)
        *ret = TAKE(body);
    return found;
}

int list_export(Store *store, const Scope *scope, const json_t *parameters, json_t **ret_reply) {
    json_auto_t *items = json_array();
    Page page = {.store = store, .scope = scope, .items = items};

    TRY(page_start(&page, parameters));
    for (int rows = 0; rows < PAGE_ROWS && page.part < RECORD_KIND_COUNT; rows++) {
        int64_t cursor = page.cursor;
        json_t *body = NULL;
        int found = next_body(&page, &cursor, &body);

        TRY(found);
        if (body && page.part == RECORD_WORKLOAD && scope->hide_source) {
            page.bytes += strlen(text_of(body, "source")); /* reading it took time all the same */
            page.withheld++;
            json_decref(TAKE(body));
        }
        int room = body ? page_add(&page, record_new(page.part, body)) : 1;
        TRY(room);
        if (!room)
            break;
        page.cursor = found ? cursor : 0;
        page.part += !found;
        /* The next record is likely to be as large, and would be read for nothing. */
        if (page.bytes > PAGE_BYTES / 2)
            break;
    }
    TRY(page_finish(&page, "records", page.part < RECORD_KIND_COUNT, ret_reply));
    if (page.withheld > 0)
        json_object_set_new(*ret_reply, "withheldWorkloads", json_integer(page.withheld));
    return 0;
}

int list_next_problem(Store *store, const Device *device, bool stale_only, int64_t *cursor,
                      Problem *ret) {
    Scope scope = {.devices = device, .n_devices = 1};
    int found;
    Row row;

    for (int rows = 0; (found = store_row_after(store, *cursor, &row)) > 0; rows++) {
        Standing standing;

        if (rows == PAGE_ROWS)
            return -EAGAIN;
        *cursor = row.id;
        TRY(judge_row(store, &scope, &row, &standing));
        if (standing.stands && standing.known && !(stale_only && standing.current)) {
            *ret = row.key.problem;
            ret->source_hash[0] = '\0';
            break;
        }
    }
    return found;
}

int64_t list_problems_end(Store *store) {
    return store_last_id(store);
}
