/* What a query reads of a result. It is kept until the store changes, because one result answers
 * for all the sizes around it. Otherwise SQLite picks the fields out of the JSON, several times
 * faster than jansson would parse it, and the recipes are mostly ones that were seen before. */
#include "daemon/store/internal.h"

#include <string.h>

#define MAX_KEPT_RECIPE_BYTES 4096

static int read_recipe(Store *store, Query *query, int column, Recipe *ret) {
    const char *text = query_text(query, column);

    if (!text)
        return fail(EROFS, "%s: a stored result has no recipe", store->path);
    ParsedRecipe **slot =
        &store->recipes[hash_bytes(HASH_START, text, strlen(text)) % RECIPES_KEPT];
    if (*slot && strcmp((*slot)->text, text) == 0) {
        *ret = (*slot)->recipe;
        return 0;
    }

    json_auto_t *json = NULL;
    TRY(query_json(store->reader, query, column, &json));
    TRY(recipe_from_json(json, ret));
    size_t size = strlen(text) + 1;
    ParsedRecipe *parsed = size <= MAX_KEPT_RECIPE_BYTES ? malloc(sizeof *parsed + size) : NULL;
    if (parsed) {
        parsed->recipe = *ret;
        memcpy(parsed->text, text, size);
        free(*slot);
        *slot = parsed;
    }
    return 0;
}

static int read_findings(Store *store, int64_t id, Findings *ret) {
    static const char sql[] =
        "SELECT json_extract(summary, '$.recipe'), json_extract(summary, '$.plainRecipe'),"
        " json_extract(summary, '$.measuredShape') IS NOT NULL,"
        " json_extract(summary, '$.note') != '', json_extract(summary, '$.noisy'),"
        " json_extract(summary, '$.timing.tie'), json_extract(summary, '$.timing.timeNs'),"
        " json_extract(summary, '$.timing.plainNs'),"
        " json_extract(summary, '$.timing.conversionNs'),"
        " json_extract(summary, '$.timing.ceilingNs'),"
        " json_extract(summary, '$.timing.trafficBytes'),"
        " json_extract(summary, '$.timing.gainLowPermille'),"
        " json_extract(summary, '$.timing.gainHighPermille'),"
        " json_extract(summary, '$.timing.baselineNs'),"
        " json_extract(summary, '$.timing.baselineLowNs'),"
        " json_extract(summary, '$.timing.baselineHighNs') FROM results WHERE id = ?";
    ResultTiming *timing = &ret->timing;
    uint64_t *const numbers[] = {&timing->time_ns,
                                 &timing->plain_ns,
                                 &timing->conversion_ns,
                                 &timing->ceiling_ns,
                                 &timing->traffic_bytes,
                                 &timing->gain_low_permille,
                                 &timing->gain_high_permille,
                                 &timing->baseline_ns,
                                 &timing->baseline_low_ns,
                                 &timing->baseline_high_ns};
    QUERY *query = NULL;
    int column = 0;

    TRY(query_first(store->reader, &query, sql, NULL, "i", id));
    TRY(read_recipe(store, query, column++, &ret->recipe));
    TRY(read_recipe(store, query, column++, &ret->plain_recipe));
    ret->fewer_rows = sqlite3_column_int(query, column++);
    ret->has_note = sqlite3_column_int(query, column++);
    ret->noisy = sqlite3_column_int(query, column++);
    timing->tie = sqlite3_column_int(query, column++);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        int64_t number = sqlite3_column_int64(query, column++);

        *numbers[i] = (uint64_t)MAX(number, 0);
    }
    if (timing->time_ns == 0)
        return fail(EROFS, "%s: a stored result has no time", store->path);
    return 0;
}

int store_load_findings(Store *store, int64_t id, Findings *ret) {
    KeptFindings *kept = &store_memo(store)->findings[(uint64_t)id % FINDINGS_KEPT];

    if (id > 0 && kept->id == id) {
        *ret = kept->findings;
        return 0;
    }
    TRY(read_findings(store, id, ret));
    *kept = (KeptFindings){id, *ret};
    return 0;
}

json_t *store_load_note(Store *store, int64_t id) {
    QUERY *query = NULL;

    if (query_first(store->reader, &query,
                    "SELECT json_extract(summary, '$.note') FROM results WHERE id = ?", NULL, "i",
                    id) <= 0)
        return NULL;
    return text_to_json(query_text(query, 0));
}
