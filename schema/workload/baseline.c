#include "schema/workload/baseline.h"

#include "schema/base/text.h"
#include "schema/workload/include.h"
#include "schema/workload/workload.h"

#include <argz.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define LAUNCH_KEYS "kernel", "arguments", "global", "local"

int baseline_check(const json_t *baseline) {
    const char *source = NULL, *recording = NULL, *text;
    json_t *launches = NULL, *launch;
    size_t i;

    TRY(field_string(baseline, "source", OPTIONAL, &source));
    TRY(field_string(baseline, "recording", OPTIONAL, &recording));
    TRY(field_string(baseline, "options", OPTIONAL, &text));
    TRY(field_bool(baseline, "compare", OPTIONAL, &(bool){0}));
    TRY(field_array(baseline, "launches", OPTIONAL, &launches));
    if (!source == !recording)
        return fail(EINVAL, "a baseline has either a source or a recording");
    if (recording && recording[0] != '/')
        return fail(EINVAL, "the recording's folder must be an absolute path");
    if (json_array_size(launches) > MAX_KERNELS)
        return fail(EINVAL, "a baseline has at most %d launches", MAX_KERNELS);
    json_array_foreach (launches, i, launch) {
        if (!json_is_object(launch))
            return fail(EINVAL, "each of \"launches\" must be an object");
        TRY(fields_known(launch, (const char *const[]){LAUNCH_KEYS, NULL}));
        TRY(field_string(launch, "kernel", OPTIONAL, &text));
        TRY(field_object(launch, "arguments", OPTIONAL, &(json_t *){NULL}));
        TRY(field_array(launch, "global", OPTIONAL, &(json_t *){NULL}));
        TRY(field_array(launch, "local", OPTIONAL, &(json_t *){NULL}));
    }
    return 0;
}

static const char *path_beside(const char *file, const char *name, char ret[PATH_MAX]) {
    const char *slash = file && name[0] != '/' ? strrchr(file, '/') : NULL;

    snprintf(ret, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, slash ? file : "", name);
    return ret;
}

/* So that the compiler's errors name the user's files. */
static json_t *source_with_file_names(const char *source, const char *path) {
    CLEANUP(free) char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    Place place;

    if (!out)
        return NULL;
    line_mark_print(out, 1, path);
    for (const char *at = source; *at;) {
        const char *mark_end = *at == '#' ? line_mark_read(at, path, &place) : NULL;

        if (mark_end)
            line_mark_print(out, place.line, place.file);
        else
            fputc(*at, out);
        at = mark_end ? mark_end : at + 1;
    }
    return fclose(out) == 0 ? text_to_json(text) : NULL;
}

/* -I and -D take effect here. The compiler gets the other options. */
static int source_bring_in(json_t *baseline, const char *text, const char *path,
                           const char *const *options) {
    CLEANUP(free) char *words = NULL;
    CLEANUP(free) char *clean = NULL;
    CLEANUP(free) char *gathered = NULL;
    CLEANUP(text_clear) Text others = {0};
    const char *given = NULL, *value;
    size_t size = 0, n = 0;

    TRY(field_string(baseline, "options", OPTIONAL, &given));
    if (given && argz_create_sep(given, ' ', &words, &size) != 0)
        return fail_memory();
    CLEANUP(free) const char **all = calloc(size + 1, sizeof *all);
    CLEANUP(free) const char **own = calloc(2 * size + 1, sizeof *own);
    if (!all || !own)
        return fail_memory();
    argz_extract(words, size, (char **)all);
    const char *const *rest = all;
    for (char kind; (kind = option_next(&rest, &value));)
        if (kind == '?') {
            text_printf(&others, " %s", rest[-1]);
        } else {
            own[n++] = kind == 'I' ? "-I" : "-D";
            own[n++] = value;
        }
    TRY(text_clean(text, &clean));
    TRY(source_gather(
        &(Gathering){clean, path, given ? own : options, .max_bytes = MAX_SOURCE_BYTES},
        &gathered));
    json_object_set_new(baseline, "options", json_string(others.bytes ? others.bytes : ""));
    return json_object_set_new(baseline, "source", source_with_file_names(gathered, path)) < 0
               ? fail_memory()
               : 0;
}

/* Turns a description, which lies in `home` unless that is NULL, into a Baseline. */
static int description_resolve(json_t *json, const char *home, const char *const *options) {
    static const char *const keys[] = {"file",    "source",   "recording", "options",
                                       "compare", "launches", LAUNCH_KEYS, NULL};
    const char *file = NULL, *source = NULL, *recording = NULL;
    json_auto_t *launch = json_object();
    CLEANUP(free) char *read = NULL;
    char path[PATH_MAX];

    TRY(fields_known(json, keys));
    TRY(field_string(json, "file", OPTIONAL, &file));
    TRY(field_string(json, "source", OPTIONAL, &source));
    TRY(field_string(json, "recording", OPTIONAL, &recording));
    if (!!file + !!source + !!recording != 1)
        return fail(EINVAL, "give one of \"file\", \"source\" and \"recording\"");
    path_beside(home, recording ? recording : file ? file : "baseline.cl", path);
    if (recording && !(read = realpath(path, NULL)))
        return fail(ENOENT, "cannot open %s: %m", path);
    if (recording && json_object_set_new(json, "recording", json_string(read)) < 0)
        return fail(EINVAL, "the recording's path is not UTF-8; rename it");
    if (file)
        TRY(text_file_read(path, MAX_SOURCE_BYTES, &read));
    if (!recording)
        TRY(source_bring_in(json, file ? read : source, path, options));
    json_object_del(json, "file");

    for (const char *const *key = (const char *const[]){LAUNCH_KEYS, NULL}; *key; key++) {
        json_object_set(launch, *key, json_object_get(json, *key));
        json_object_del(json, *key);
    }
    if (json_object_size(launch) > 0 && json_object_get(json, "launches"))
        return fail(EINVAL,
                    "with \"launches\", each launch has its own kernel, arguments and grid");
    if (json_object_size(launch) > 0)
        json_object_set_new(json, "launches", json_pack("[O]", launch));
    return baseline_check(json);
}

static int description_of_path(const char *given, json_t **ret) {
    const char *colon = strrchr(given, ':');
    char path[PATH_MAX];
    struct stat status;

    if (stat(given, &status) == 0)
        colon = NULL;
    snprintf(path, sizeof path, "%.*s", colon ? (int)(colon - given) : PATH_MAX - 1, given);
    if (stat(path, &status) < 0)
        return fail(ENOENT, "cannot open %s: %m", path);
    *ret = json_pack("{ss ss*}", S_ISDIR(status.st_mode) ? "recording" : "file", path, "kernel",
                     colon ? colon + 1 : NULL);
    return *ret ? 0 : fail(EINVAL, "the path is not UTF-8; rename it");
}

int baseline_read(const char *given, const char *const *options, json_t **ret) {
    const char *dot = strrchr(given, '.');
    bool is_text = given[strspn(given, " \t\r\n")] == '{';
    bool is_file = !is_text && dot && strcasecmp(dot, ".json") == 0;
    CLEANUP(free) char *text = NULL;
    json_auto_t *json = NULL;
    json_error_t error;

    if (is_file)
        TRY(text_file_read(given, MAX_SOURCE_BYTES, &text));
    if (!is_file && !is_text)
        TRY(description_of_path(given, &json));
    else if (!(json = json_loads(text_skip_bom(is_file ? text : given), JSON_REJECT_DUPLICATES,
                                 &error)))
        return fail(EINVAL, "line %d: not valid JSON: %s", MAX(error.line, 1), error.text);
    TRY(description_resolve(json, is_file ? given : NULL, options));
    *ret = TAKE(json);
    return 0;
}
