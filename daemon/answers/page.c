#include "daemon/answers/page.h"

#include "schema/protocol/export.h"

#include <inttypes.h>
#include <string.h>

int page_start(Page *page, const json_t *parameters, const char *key) {
    const char *after = NULL;
    char *end;

    text_printf(page->reply, "{\"%s\":[", key);
    TRY(field_string(parameters, "after", OPTIONAL, &after));
    if (!after)
        return 0;
    unsigned long part = strtoul(after, &end, 10);
    page->cursor = *end == '.' ? strtoll(end + 1, &end, 10) : -1;
    page->version = *end == '.' ? (unsigned)strtoul(end + 1, &end, 10) : 0;
    if (part >= RECORD_KIND_COUNT || page->cursor < 0 || page->version > EXPORT_VERSION || *end)
        return fail(EINVAL, "after must be the next of an earlier page");
    page->part = (unsigned)part;
    return 0;
}

int page_add(Page *page, const Text *item) {
    if (item->failed)
        return fail_memory();
    page->bytes += item->size;
    if (page->bytes > PAGE_BYTES && page->items > 0)
        return 0;
    text_printf(page->reply, "%s%s", page->items++ > 0 ? "," : "", item->bytes);
    return 1;
}

int page_add_result(Page *page, Text *result, Standing standing) {
    text_printf(result, ",\"stale\":%s}", standing.current ? "false" : "true");
    return page_add(page, result);
}

void page_end_list(const Page *page, bool more) {
    text_printf(page->reply, "]");
    if (more)
        text_printf(page->reply, ",\"next\":\"%u.%" PRId64 ".%u\"", page->part, page->cursor,
                    page->version);
}

bool page_wants_name(const Page *page, const char *name) {
    return !page->name || strcmp(page->name, name) == 0;
}

bool page_wants_model(const Page *page, const char *model) {
    for (size_t i = 0; i < page->scope->n_devices; i++)
        if (strcmp(page->scope->devices[i].model, model) == 0)
            return true;
    return !page->scope->narrowed;
}

int age_filter_from_json(const json_t *parameters, AgeFilter *ret) {
    *ret = (AgeFilter){.stale = true};
    TRY(field_bool(parameters, "history", OPTIONAL, &ret->history));
    TRY(field_bool(parameters, "stale", OPTIONAL, &ret->stale));
    ret->current = !json_is_true(json_object_get(parameters, "stale"));
    return 0;
}
