/* ListResults and ListProbes, and the problems that a retune covers. */
#include "daemon/answers/page.h"
#include "daemon/store/results.h"

#include <string.h>

/* Returns whether the row's workload can be run here. */
static int judge_row(Store *store, const Scope *scope, const Row *row, Standing *ret) {
    Problem problem = row->key.problem;
    int known = store_latest_hash(store, problem.pattern, problem.source_hash);
    bool latest = strcmp(problem.source_hash, row->key.problem.source_hash) == 0;

    TRY(known);
    *ret = (Standing){0};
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
    return known;
}

/* Returns 0 if the page is full. */
static int list_row(Page *page, const Row *row, const AgeFilter *filter) {
    CLEANUP(text_clear) Text result = {0};
    Standing standing;

    if (!page_wants_name(page, row->key.problem.pattern) || !page_wants_model(page, row->key.model))
        return 1;
    TRY(judge_row(page->store, page->scope, row, &standing));
    if (!age_filter_passes(filter, standing))
        return 1;
    TRY(store_print_result(page->store, row->id, false, &result));
    return page_add_result(page, &result, standing);
}

int list_results(Store *store, const Scope *scope, const json_t *parameters, Text *reply) {
    Page page = {.store = store, .scope = scope, .reply = reply};
    AgeFilter filter;
    int more = 1;

    TRY(page_start(&page, parameters, "results"));
    TRY(field_string(parameters, "pattern", OPTIONAL, &page.name));
    if (page.name)
        TRY(pattern_name_check(page.name));
    TRY(age_filter_from_json(parameters, &filter));
    for (int rows = 0; rows < PAGE_ROWS; rows++) {
        Row row;

        TRY(more = store_row_after(store, page.cursor, &row));
        int room = more ? list_row(&page, &row, &filter) : 0;
        TRY(room);
        if (!room)
            break;
        page.cursor = row.id;
    }
    page_end_list(&page, more);
    text_printf(reply, "}");
    return 0;
}

int list_probes(Store *store, const Scope *scope, const json_t *parameters, Text *reply) {
    json_auto_t *probes = json_array();

    (void)parameters;
    for (size_t i = 0; i < scope->n_devices; i++) {
        json_auto_t *probe = NULL;
        bool repeated = false;

        TRY(store_find_probe(store, &scope->devices[i], &probe));
        for (size_t j = 0; j < json_array_size(probes); j++)
            repeated |= json_equal(json_array_get(probes, j), probe);
        if (probe && !repeated && json_array_append(probes, probe) < 0)
            return fail_memory();
    }
    text_add_json(reply, json_pack("{sO}", "probes", probes));
    return 0;
}

int list_next_problem(Store *store, const Device *device, const char *pattern, bool stale_only,
                      int64_t *cursor, Problem *ret) {
    Scope scope = {.devices = device, .n_devices = 1};
    int found;
    Row row;

    for (int rows = 0; (found = store_row_after(store, *cursor, &row)) > 0; rows++) {
        Standing standing;

        if (rows == PAGE_ROWS)
            return -EAGAIN;
        *cursor = row.id;
        if (pattern && strcmp(pattern, row.key.problem.pattern) != 0)
            continue;
        int known = judge_row(store, &scope, &row, &standing);
        TRY(known);
        if (standing.stands && known && !(stale_only && standing.current)) {
            *ret = row.key.problem;
            ret->source_hash[0] = '\0';
            break;
        }
    }
    return found;
}
