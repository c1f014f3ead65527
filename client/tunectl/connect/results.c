#include "client/tunectl/connect/results.h"

#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"

#define MAX_TEXT_BYTES_IN_MEMORY (8 << 20)

char *result_key(const json_t *result) {
    Phrase problem = describe_problem(child_at(result, "problem"));

    return allocated(strdup(phrase("%s %s", text_at(result, "model"), problem.text).text));
}

char *result_to_json_text(const json_t *result) {
    return allocated(json_dumps(result, JSON_OUTPUT));
}

bool listed_result_is_for(const ListedResult *item, const json_t *device) {
    return strncmp(item->key, text_at(device, "model"), HASH_TEXT_SIZE - 1) == 0;
}

static void item_clear(ListedResult *item) {
    free(item->key);
    free(item->text);
}

void result_list_at_exit(ResultList *list) {
    for (size_t i = 0; i < list->count; i++)
        item_clear(&list->items[i]);
    free(list->items);
    if (list->file)
        fclose(list->file);
}

static int text_put_in_file(ResultList *list, ListedResult *item) {
    CLEANUP(free) char *text = TAKE(item->text);

    if (!list->file)
        list->file = tmpfile();
    item->offset = list->file ? ftello(list->file) : -1;
    if (item->offset < 0 || fwrite(text, strlen(text) + 1, 1, list->file) != 1)
        return fail(EIO,
                    "cannot sort so many results in " P_tmpdir ": %m; narrow them with --pattern");
    return 0;
}

int result_list_add(ResultList *list, const json_t *result, ResultText *to_text) {
    const json_t *timing = child_at(result, "timing");

    if (list->count == list->capacity) {
        list->capacity = MAX(2 * list->capacity, 64);
        list->items = allocated(reallocarray(list->items, list->capacity, sizeof *list->items));
    }

    ListedResult *item = &list->items[list->count];
    *item = (ListedResult){.key = result_key(result),
                           .text = to_text(result),
                           .stale = flag_at(result, "stale"),
                           .tie = flag_at(timing, "tie"),
                           .arrival = (unsigned)list->count++,
                           .gain = number_at(timing, "plainNs") / number_at(timing, "timeNs"),
                           .unix_seconds = number_at(result, "tunedAtUnixSeconds")};
    snprintf(item->source_hash, sizeof item->source_hash, "%s",
             text_at(child_at(result, "problem"), "sourceHash"));
    list->text_bytes += strlen(item->text);
    return list->text_bytes > MAX_TEXT_BYTES_IN_MEMORY ? text_put_in_file(list, item) : 0;
}

static int problems_compare(const ListedResult *a, const ListedResult *b) {
    int order = strverscmp(a->key, b->key);

    return order ? order : strcmp(a->source_hash, b->source_hash);
}

/* Of one problem's results, the one that a query would get comes first. */
static int items_compare(const void *first, const void *second) {
    const ListedResult *a = first, *b = second;
    int order = problems_compare(a, b);

    if (order == 0)
        order = a->stale - b->stale;
    return order ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

void result_list_sort(ResultList *list) {
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, items_compare);
}

static void repeats_drop(ResultList *list) {
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++)
        if (kept && problems_compare(&list->items[kept - 1], &list->items[i]) == 0)
            item_clear(&list->items[i]);
        else
            list->items[kept++] = list->items[i];
    list->count = kept;
}

int result_list_fetch(const Daemons *daemons, json_t *filters, const json_t *inventory,
                      ResultText *to_text, ResultList *ret) {
    /* The inventory is narrowed already, and one of two daemons may not know the device. */
    json_object_del(filters, "device");
    for (unsigned i = 0; i < daemons->count; i++) {
        TRY(daemon_pages_start(daemons->each[i], "ListResults", filters));
        for (int more = 1; more;) {
            json_auto_t *page = NULL;

            TRY(more = daemon_pages_next(daemons->each[i], "ListResults", filters, &page));
            EACH (result, child_at(page, "results"))
                if (inventory_has(inventory, "model", result, "model"))
                    TRY(result_list_add(ret, result, to_text));
        }
    }
    result_list_sort(ret);
    if (!flag_at(filters, "history"))
        repeats_drop(ret);
    return 0;
}

int result_list_text(const ResultList *list, const ListedResult *item, char **ret) {
    size_t capacity = 0;

    if (item->text)
        *ret = allocated(strdup(item->text));
    else if (fseeko(list->file, item->offset, SEEK_SET) < 0 ||
             getdelim(ret, &capacity, '\0', list->file) < 0)
        return fail(EIO,
                    "cannot sort so many results in " P_tmpdir ": %m; narrow them with --pattern");
    return 0;
}

int result_list_json(const ResultList *list, const ListedResult *item, json_t **ret) {
    CLEANUP(free) char *text = NULL;

    TRY(result_list_text(list, item, &text));
    *ret = json_loads(text, 0, NULL);
    return *ret ? 0 : fail(EIO, "a result was damaged in " P_tmpdir);
}

size_t result_list_find(const ResultList *list, const char *key) {
    size_t low = 0, high = list->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (strverscmp(list->items[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
