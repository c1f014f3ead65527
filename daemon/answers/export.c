/* Export: a page's part is the kind of record that it has reached. */
#include "schema/protocol/export.h"
#include "daemon/answers/page.h"
#include "daemon/store/kernels.h"
#include "daemon/store/results.h"

#include <string.h>

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

/* The oldest version that holds all that is wanted, so that older releases can read most. */
static int choose_version(Page *page, const json_t *parameters) {
    const Scope *scope = page->scope;
    unsigned newest = EXPORT_VERSION;
    int found = scope->narrowed ? 0 : store_has_version_2(page->store, page->name, NULL);

    TRY(field_unsigned(parameters, "version", OPTIONAL, 1, UINT32_MAX, &newest));
    for (size_t i = 0; scope->narrowed && i < scope->n_devices && found == 0; i++)
        found = store_has_version_2(page->store, page->name, scope->devices[i].model);
    TRY(found);
    page->version = MIN(newest, found ? 2 : 1);
    return 0;
}

/* Each of these takes *cursor past one item, and prints its body if it is wanted.
 * They return 0 at the end of their part. */

static int next_workload(Page *page, int64_t *cursor, Text *body, unsigned *withheld) {
    json_auto_t *workload = NULL;
    int found = store_next_workload(page->store, cursor, &workload);

    if (found <= 0 || !page_wants_name(page, text_of(workload, "name")))
        return found;
    if (page->scope->hide_source) {
        page->bytes += strlen(text_of(workload, "source")); /* reading it took time all the same */
        ++*withheld;
    } else
        text_add_json(body, TAKE(workload));
    return 1;
}

static int next_result(const Page *page, int64_t *cursor, Text *body) {
    Row row;
    int found = store_row_after(page->store, *cursor, &row);

    if (found <= 0)
        return found;
    *cursor = row.id;
    if (page_wants_name(page, row.key.problem.pattern) && page_wants_model(page, row.key.model) &&
        row.export_version <= page->version) {
        TRY(store_print_result(page->store, row.id, true, body));
        text_printf(body, "}");
    }
    return 1;
}

static int next_probe(const Page *page, int64_t *cursor, Text *body) {
    json_auto_t *probe = NULL;
    int found = page->name ? 0 : store_next_probe(page->store, cursor, &probe);

    if (found > 0 && page_wants_model(page, text_of(probe, "model")))
        text_add_json(body, TAKE(probe));
    return found;
}

static int next_kernel(const Page *page, int64_t *cursor, Text *body) {
    KernelRow row;

    if (page->version < 2)
        return 0;
    int found = store_kernel_after(page->store, *cursor, page->name, &row);
    if (found <= 0)
        return found;
    *cursor = row.id;
    if (page_wants_model(page, row.model)) {
        TRY(store_print_kernel(page->store, row.id, WITH_DETAILS, body));
        text_printf(body, "}");
    }
    return 1;
}

static int next_body(Page *page, int64_t *cursor, Text *body, unsigned *withheld) {
    switch (page->part) {
    case RECORD_WORKLOAD:
        return next_workload(page, cursor, body, withheld);
    case RECORD_RESULT:
        return next_result(page, cursor, body);
    case RECORD_PROBE:
        return next_probe(page, cursor, body);
    case RECORD_KERNEL:
        return next_kernel(page, cursor, body);
    default:
        if (*cursor != 0)
            return 0;
        *cursor = 1;
        if (page->part == RECORD_END)
            text_printf(body, "{}");
        else
            text_printf(body, "{\"format\":\"" EXPORT_FORMAT "\",\"version\":%u}", page->version);
        return 1;
    }
}

static int add_record(Page *page, const Text *body) {
    CLEANUP(text_clear) Text record = {0};

    if (body->failed)
        return fail_memory();
    if (body->size == 0)
        return 1;
    text_printf(&record, "{\"%s\":%s}", record_names.names[page->part], body->bytes);
    return page_add(page, &record);
}

int list_export(Store *store, const Scope *scope, const json_t *parameters, Text *reply) {
    Page page = {.store = store, .scope = scope, .reply = reply};
    unsigned withheld = 0;

    TRY(page_start(&page, parameters, "records"));
    TRY(field_string(parameters, "pattern", OPTIONAL, &page.name));
    if (page.name && store_has_version_2(store, page.name, NULL) <= 0)
        TRY(pattern_name_check(page.name));
    if (page.version == 0)
        TRY(choose_version(&page, parameters));
    for (int rows = 0; rows < PAGE_ROWS && page.part < RECORD_KIND_COUNT; rows++) {
        CLEANUP(text_clear) Text body = {0};
        int64_t cursor = page.cursor;
        int found = next_body(&page, &cursor, &body, &withheld);

        TRY(found);
        int room = add_record(&page, &body);
        TRY(room);
        if (!room)
            break;
        page.cursor = found ? cursor : 0;
        page.part += !found;
        /* The next record is likely to be as large, and would be read for nothing. */
        if (page.bytes > PAGE_BYTES / 2)
            break;
    }
    page_end_list(&page, page.part < RECORD_KIND_COUNT);
    if (withheld > 0)
        text_printf(reply, ",\"withheldWorkloads\":%u", withheld);
    text_printf(reply, "}");
    return 0;
}
