/* A result's JSON on its way into columns and out again. */
#include "daemon/store/internal.h"
#include "schema/protocol/export.h"

#include <string.h>
#include <time.h>

/* Clocks of different machines may differ by this much. 2.sql has the same figure. */
#define CLOCK_SLACK_SECONDS 300

int64_t date_rank(uint64_t unix_seconds, bool imported) {
    return imported && unix_seconds > (uint64_t)time(NULL) + CLOCK_SLACK_SECONDS
               ? 0
               : (int64_t)unix_seconds;
}

bool date_rank_replaces(int64_t stored, int64_t *rank, bool imported) {
    stored = date_rank((uint64_t)stored, true);
    if (imported)
        return *rank > stored;
    *rank = MAX(*rank, stored);
    return true;
}

/* Takes an array out of the result as text, adding its length to *size. */
static int split_off(json_t *result, const char *key, char **ret, size_t *size) {
    const json_t *array = json_object_get(result, key);

    if (json_is_array(array)) {
        *ret = json_dumps(array, JSON_COMPACT);
        if (!*ret)
            return fail_memory();
        *size += strlen(*ret);
    }
    json_object_del(result, key);
    return 0;
}

int record_split(json_t *result, const char *list, SplitRecord *ret) {
    size_t size = 0;

    json_object_del(result, "stale");
    TRY(split_off(result, list, &ret->list, &size));
    TRY(split_off(result, "candidates", &ret->candidates, &size));
    ret->summary = json_dumps(result, JSON_COMPACT);
    if (!ret->summary)
        return fail_memory();
    if (size + strlen(ret->summary) > MAX_RECORD_BYTES)
        return fail(E2BIG, "the result is larger than the limit of %d bytes", MAX_RECORD_BYTES);
    return 0;
}

int record_print(Database *database, Query *query, Text *text) {
    int found = query_step(database, query);

    TRY(found);
    const char *summary = found ? query_text(query, 0) : NULL;
    int length = summary ? (int)strlen(summary) : 0;
    if (length < 2 || summary[length - 1] != '}')
        return fail(EROFS, "%s: a result is incomplete", database->name);
    text_printf(text, "%.*s", length - 1, summary);
    for (int i = 1; i < sqlite3_column_count(query); i++)
        if (query_text(query, i))
            text_printf(text, ",\"%s\":%s", sqlite3_column_name(query, i), query_text(query, i));
    return 0;
}
