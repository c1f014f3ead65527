#include "daemon/config.h"

#include "schema/workload/locate.h"

#include <stdio.h>
#include <string.h>

#define MAX_CONFIG_BYTES 1048576
#define LEAST_MEMORY_BUDGET_BYTES 4096

const Names policy_names = {"policy", POLICY_COUNT, (const char *const[]){"auto", "manual"}};

Config config_defaults(bool system) {
    return (Config){
        .policy = system ? POLICY_AUTO : POLICY_MANUAL,
        .effort = EFFORT_NORMAL,
        .worker_silence_ms = 60000,
        .scan_deadline_ms = 15000,
        .drop_in_folder = system ? SYSTEM_DROP_INS : NULL,
    };
}

void config_clear(Config *config) {
    json_decref(config->json);
    *config = (Config){0};
}

static int read_text(const char *path, char **ret) {
    CLEANUP(free) char *text = malloc(MAX_CONFIG_BYTES + 1);

    if (!text)
        return fail_memory();
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_CONFIG_BYTES + 1, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        return fail(error, "cannot read the config %s: %s", path, strerror(error));
    if (size > MAX_CONFIG_BYTES)
        return fail(E2BIG, "%s: a config is limited to 1 MiB", path);
    if (memchr(text, 0, size))
        return fail(EINVAL, "%s:1: it holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
    text[size] = '\0';
    *ret = TAKE(text);
    return 0;
}

static int read_keys(const json_t *json, Config *config) {
    static const char *const keys[] = {
        "policy",       "catalogue",    "ignoreDevices",   "memoryBudgetBytes",
        "timeBudgetMs", "effort",       "workerSilenceMs", "scanDeadlineMs",
        "dropInFolder", "dropInSource", "tuneDisplays",    NULL};

    TRY(fields_known(json, keys));
    TRY(field_enum(json, "policy", OPTIONAL, &policy_names, &config->policy));
    TRY(field_array(json, "catalogue", OPTIONAL, &config->catalogue));
    TRY(field_array(json, "ignoreDevices", OPTIONAL, &config->ignored_devices));
    TRY(field_u64(json, "memoryBudgetBytes", OPTIONAL, LEAST_MEMORY_BUDGET_BYTES, INT64_MAX,
                  &config->memory_budget_bytes));
    TRY(field_u64(json, "timeBudgetMs", OPTIONAL, 1, MAX_DURATION_MS, &config->time_budget_ms));
    TRY(field_enum(json, "effort", OPTIONAL, &effort_names, &config->effort));
    TRY(field_u64(json, "workerSilenceMs", OPTIONAL, 1, MAX_DURATION_MS,
                  &config->worker_silence_ms));
    TRY(field_u64(json, "scanDeadlineMs", OPTIONAL, 1, MAX_DURATION_MS, &config->scan_deadline_ms));
    TRY(field_string(json, "dropInFolder", OPTIONAL, &config->drop_in_folder));
    TRY(field_bool(json, "tuneDisplays", OPTIONAL, &config->tune_displays));
    return field_bool(json, "dropInSource", OPTIONAL, &config->drop_in_source);
}

static int check_problem(const json_t *json) {
    static const char *const keys[] = {"pattern",      "elementType",       "channels",
                                       "shape",        "storages",          "orders",
                                       "vectorWidths", "maxPaddingPercent", NULL};
    Problem problem;

    TRY(fields_known(json, keys));
    return problem_from_json(json, &problem);
}

static int check_device(const json_t *json) {
    if (json_string_length(json) == 0)
        return fail(EINVAL, "it must be a string: a device's id or part of its name");
    return 0;
}

static int check_list(const char *path, const char *text, const json_t *json, const char *key,
                      int (*check)(const json_t *entry)) {
    json_t *entry;
    size_t i;

    json_array_foreach (json_object_get(json, key), i, entry)
        if (check(entry) < 0) {
            const char *list = locate_keys(text, (const char *const[]){key, NULL});

            return fail(EINVAL, "%s:%u: entry %zu of \"%s\": %s", path,
                        line_of(text, locate_entry(list, i)), i + 1, key, failure());
        }
    return 0;
}

int config_read(const char *path, Config *config) {
    CLEANUP(free) char *bytes = NULL;
    json_error_t error;

    TRY(read_text(path, &bytes));
    const char *text = text_skip_bom(bytes);
    config->json = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!config->json)
        return fail(EINVAL, "%s:%d: not valid JSON: %s", path, MAX(error.line, 1), error.text);
    if (!json_is_object(config->json))
        return fail(EINVAL, "%s:1: a config is a JSON object", path);
    if (read_keys(config->json, config) < 0) {
        const char *key = locate_keys(text, (const char *const[]){field_at_fault(), NULL});

        return fail(EINVAL, "%s:%u: %s", path, line_of(text, key), failure());
    }
    TRY(check_list(path, text, config->json, "catalogue", check_problem));
    return check_list(path, text, config->json, "ignoreDevices", check_device);
}
