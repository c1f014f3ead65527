/* QueryKernels and ListKernels. */
#include "daemon/store/kernels.h"
#include "daemon/answers/page.h"
#include "schema/ordinary/variant.h"

#include <string.h>

/* A winner was verified as one rewriter wrote it and one compiler built it. */
static bool is_current(const KernelRow *row, const char *driver) {
    return row->rewriter == REWRITER_VERSION && strcmp(row->driver, driver) == 0;
}

static int add_kernel(Page *page, const KernelRow *row, unsigned parts, Standing standing) {
    CLEANUP(text_clear) Text result = {0};

    TRY(store_print_kernel(page->store, row->id, parts, &result));
    return page_add_result(page, &result, standing);
}

int list_program_kernels(Store *store, const char *model, const char *driver, const char *program,
                         const json_t *parameters, Text *reply) {
    Page page = {.store = store, .reply = reply};
    unsigned stale = 0;
    KernelRow row;
    int more;

    TRY(page_start(&page, parameters, "kernels"));
    while ((more = store_program_kernel_after(store, page.cursor, model, program, &row)) > 0) {
        bool current = is_current(&row, driver);
        int r = current ? add_kernel(&page, &row, 0, (Standing){true, true})
                        : store_kernel_stands(store, &row, driver);

        TRY(r);
        if (current && r == 0)
            break;
        stale += !current && r > 0;
        page.cursor = row.id;
    }
    TRY(more);
    page_end_list(&page, more);
    text_printf(reply, ",\"stale\":%u}", stale);
    return 0;
}

/* Returns 0 if the page is full. */
static int list_row(Page *page, const KernelRow *row, const AgeFilter *filter, unsigned parts) {
    Standing standing = {0};

    for (size_t i = 0; i < page->scope->n_devices; i++) {
        const Device *device = &page->scope->devices[i];

        if (strcmp(device->model, row->model) != 0)
            continue;
        int stands = store_kernel_stands(page->store, row, device->driver);
        TRY(stands);
        standing.stands |= stands;
        standing.current |= is_current(row, device->driver);
    }
    if (!page_wants_model(page, row->model) || !age_filter_passes(filter, standing))
        return 1;
    return add_kernel(page, row, parts, standing);
}

int list_kernels(Store *store, const Scope *scope, const json_t *parameters, Text *reply) {
    Page page = {.store = store, .scope = scope, .reply = reply};
    bool full = false;
    AgeFilter filter;
    int more = 1;

    TRY(page_start(&page, parameters, "kernels"));
    TRY(field_string(parameters, "name", OPTIONAL, &page.name));
    TRY(field_bool(parameters, "full", OPTIONAL, &full));
    TRY(age_filter_from_json(parameters, &filter));
    unsigned parts = (full ? WITH_DETAILS : 0) | (scope->own_user ? WITH_RECORDING : 0);
    for (int rows = 0; rows < PAGE_ROWS; rows++) {
        KernelRow row;

        TRY(more = store_kernel_after(store, page.cursor, page.name, &row));
        int room = more ? list_row(&page, &row, &filter, parts) : 0;
        TRY(room);
        if (!room)
            break;
        page.cursor = row.id;
    }
    page_end_list(&page, more);
    text_printf(reply, "}");
    return 0;
}
