#include "client/tunectl/connect/kernels.h"

#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"

static double kernel_total_ns(const json_t *kernel) {
    return number_at(kernel, "launches") * number_at(child_at(kernel, "timing"), "plainNs");
}

static int kernels_compare(const void *first, const void *second) {
    const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;

    if (flag_at(a, "stale") != flag_at(b, "stale"))
        return flag_at(a, "stale") - flag_at(b, "stale");
    if (!child_at(a, "recipe") != !child_at(b, "recipe"))
        return child_at(a, "recipe") ? -1 : 1;
    return (kernel_total_ns(a) < kernel_total_ns(b)) - (kernel_total_ns(a) > kernel_total_ns(b));
}

static int names_compare(const void *first, const void *second) {
    int order = strverscmp(text_at(*(json_t *const *)first, "name"),
                           text_at(*(json_t *const *)second, "name"));

    return order ? order : kernels_compare(first, second);
}

/* `cases` keeps the first current result of each model and case, or else a stale one. */
static int cases_add(Connection *daemon, json_t *filters, const json_t *inventory, bool whole,
                     json_t *cases) {
    TRY(daemon_pages_start(daemon, "ListKernels", filters));
    for (int more = 1; more;) {
        json_auto_t *page = NULL;

        more = daemon_pages_next(daemon, "ListKernels", filters, &page);
        /* A daemon of release 1.0 has no such method. */
        if (more == -EOPNOTSUPP)
            return 0;
        TRY(more);
        EACH (kernel, child_at(page, "kernels")) {
            Phrase key = phrase("%s %s", text_at(kernel, "model"), text_at(kernel, "case"));
            const json_t *known = child_at(cases, key.text);

            if (!whole)
                kernel_keep_shown(kernel);
            if (inventory_has(inventory, "model", kernel, "model") &&
                (!known || (flag_at(known, "stale") && !flag_at(kernel, "stale"))))
                json_object_set(cases, key.text, kernel);
        }
    }
    return 0;
}

static int kernels_fetch(const Daemons *daemons, json_t *filters, const json_t *inventory,
                         bool whole, const char *case_start, json_t **ret) {
    json_auto_t *cases = json_object();
    const char *key;
    json_t *kernel;

    for (unsigned i = 0; i < daemons->count; i++)
        TRY(cases_add(daemons->each[i], filters, inventory, whole, cases));
    *ret = json_array();
    json_object_foreach (cases, key, kernel)
        if (strncasecmp(text_at(kernel, "case"), case_start, strlen(case_start)) == 0)
            json_array_append(*ret, kernel);
    array_sort(*ret, names_compare);
    return 0;
}

int kernels_find(const Arguments *arguments, const char *name, json_t **ret) {
    CLEANUP(daemons) Daemons daemons = {0};
    CLEANUP(free) char *bare = allocated(strdup(name));
    json_auto_t *inventory = NULL;
    char *case_start = bare;

    strsep(&case_start, "@");
    json_auto_t *filters = json_pack("{s:o, s:b}", "name", text_to_json(bare), "full", true);
    TRY(daemons_reach(arguments, REACH_KERNELS, &daemons));
    if (daemons.count)
        TRY(inventory_devices(arguments, &daemons, "ListDevices", &inventory));
    return kernels_fetch(&daemons, filters, inventory, true, case_start ? case_start : "", ret);
}

int kernels_list(const Arguments *arguments, const json_t *inventory, bool whole, json_t **ret) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *filters = json_pack("{s:s*, s:o*}", "name", arguments->option[OPTION_PATTERN],
                                     "stale", arguments->option[OPTION_STALE] ? json_true() : NULL);

    TRY(daemons_reach(arguments, REACH_KERNELS, &daemons));
    return kernels_fetch(&daemons, filters, inventory, whole, "", ret);
}

int fail_unknown_name(const char *name) {
    return fail(ENOENT, "nothing named \"%s\" is tuned; `tunectl show` lists the names", name);
}

int kernels_request_new(const Arguments *arguments, json_t **ret) {
    double tolerance = 0;

    TRY(option_fraction(arguments, OPTION_TOLERANCE, &tolerance));
    TRY(request_new(arguments, ret));
    if (tolerance > 0)
        json_object_set_new(*ret, "tolerance", json_real(tolerance));
    return 0;
}

int kernels_tune(Connection *daemon, json_t *request, const char *folder, bool keep,
                 json_t *kernels) {
    CLEANUP(free) char *absolute = realpath(folder, NULL);
    json_auto_t *tuned = NULL;

    if (!absolute)
        return fail(ENOENT, "cannot open the recording %s: %m", folder);
    if (json_object_set_new(request, "folder", json_string(absolute)) < 0)
        return fail(EILSEQ, "the path %s is not UTF-8; move the recording", absolute);
    json_object_set_new(request, "keep", json_boolean(keep));

    int result = daemon_follow(daemon, "TuneRecording", request, "kernel", &tuned);
    json_array_extend(kernels, tuned);
    /* The call was right, and it is the recording that is at fault. */
    return result == -EINVAL ? -EBADMSG : result;
}
