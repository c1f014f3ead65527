/* From text, files and the built-in patterns to a Workload. */
#include "kernels/embedded.h"
#include "schema/workload/findings.h"
#include "schema/workload/include.h"
#include "schema/workload/manifest.h"
#include "schema/workload/source.h"

#include <argz.h>
#include <pthread.h>
#include <string.h>

/* Compilers fuse and reorder float arithmetic differently from one layout to the next. */
#define RELATIVE_TOLERANCE 1e-5
#define RELATIVE_TOLERANCE_OF_SUMS 1e-3
#define ABSOLUTE_TOLERANCE 1e-6

static void workload_hash(Workload *workload) {
    size_t length = strlen(workload->source);

    /* Editors, shells and string literals disagree on how a text ends. */
    while (length > 0 && strchr(" \t\n", workload->source[length - 1]))
        length--;
    uint64_t hash = hash_text(hash_bytes(HASH_START, workload->source, length), "\n");

    /* No space within a valid manifest's strings changes its meaning either. */
    for (const char *at = workload->manifest; at && *at; at++)
        if (!strchr(" \t\n", *at))
            hash = hash_bytes(hash, at, 1);
    hash_format(hash, workload->hash);
}

/* A workload that only writes has its first array taken for its input. */
static unsigned find_first_input(const Workload *workload) {
    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (workload->arrays[i].input)
            return i;
    return workload->n_kernels > 0 ? kernel_domain(&workload->kernels[0])->index : 0;
}

static void assume_manifest(Workload *workload) {
    const Parameter *tiled = kernel_tiled(&workload->kernels[0]);
    bool transposes = workload->n_kernels == 1 && tiled && tiled->kind == PARAMETER_TRANSPOSED;

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        WorkloadArray *array = &workload->arrays[i];

        if (!array->total)
            workload_tie_arrays(workload, workload->first_input, i);
        if (transposes && i != tiled->index) {
            array->n_extents = 2;
            array->extents[0] = (ExtentRule){.axis = 1, .times = 1, .over = 1};
            array->extents[1] = (ExtentRule){.axis = 0, .times = 1, .over = 1};
        }
    }
}

int workload_text_from_json(const json_t *json, WorkloadText *ret) {
    *ret = (WorkloadText){0};
    TRY(field_string(json, "name", REQUIRED, &ret->name));
    TRY(field_string(json, "source", REQUIRED, &ret->source));
    TRY(field_string(json, "manifest", OPTIONAL, &ret->manifest));
    TRY(field_string(json, "sourceFile", OPTIONAL, &ret->source_file));
    return field_string(json, "manifestFile", OPTIONAL, &ret->manifest_file);
}

json_t *workload_to_json(const Workload *workload) {
    return json_pack("{ss ss so ss*}", "name", workload->name, "source", workload->source,
                     "sourceFile", text_to_json(workload->file), "manifest", workload->manifest);
}

static int text_keep(const char *text, const char *file, char **ret) {
    if (strlen(text) > MAX_SOURCE_BYTES)
        return fail(E2BIG, "%s has %zu bytes, beyond the limit of 256 KiB", file, strlen(text));
    return text_clean(text, ret);
}

int workload_parse(const WorkloadText *text, Workload **ret) {
    const char *source_file = text->source_file ? text->source_file : text->name;
    const char *manifest_file = text->manifest_file ? text->manifest_file : "manifest";

    TRY(pattern_name_check(text->name));
    CLEANUP(workload_free) Workload *workload = calloc(1, sizeof *workload);
    if (!workload || !(workload->file = strdup(source_file)))
        return fail_memory();
    snprintf(workload->name, NAME_SIZE, "%s", text->name);
    TRY(text_keep(text->source, source_file, &workload->source));
    if (text->manifest)
        TRY(text_keep(text->manifest, manifest_file, &workload->manifest));
    TRY(source_scan(workload));

    workload->first_input = find_first_input(workload);
    workload->ranks = ALL_RANKS;
    workload->absolute_tolerance = ABSOLUTE_TOLERANCE;
    workload->relative_tolerance = RELATIVE_TOLERANCE;
    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (workload->arrays[i].total)
            workload->relative_tolerance = RELATIVE_TOLERANCE_OF_SUMS;
    if (workload->manifest)
        TRY(manifest_read(workload, manifest_file));
    else
        assume_manifest(workload);
    TRY(findings_collect(workload));
    workload_hash(workload);
    *ret = TAKE(workload);
    return 0;
}

int workload_read(const WorkloadText *given, const char *const *options, Workload **ret) {
    CLEANUP(workload_free) Workload *workload = NULL;
    CLEANUP(free) char *source = NULL;
    CLEANUP(free) char *manifest = NULL;
    CLEANUP(free) char *clean = NULL;
    CLEANUP(free) char *gathered = NULL;
    WorkloadText text = *given;

    if (!text.source)
        TRY(text_file_read(text.source_file, MAX_SOURCE_BYTES, &source));
    if (!text.manifest && text.manifest_file)
        TRY(text_file_read(text.manifest_file, MAX_SOURCE_BYTES, &manifest));
    TRY(text_keep(source ? source : text.source, text.source_file, &clean));
    TRY(source_gather(&(Gathering){clean, text.source_file, options, .max_bytes = MAX_SOURCE_BYTES},
                      &gathered));
    text.source = gathered;
    text.manifest = manifest ? manifest : text.manifest;
    TRY(workload_parse(&text, &workload));
    if (options && argz_create((char *const *)options, &workload->options, &workload->options_size))
        return fail_memory();
    *ret = TAKE(workload);
    return 0;
}

static Workload *builtin_parse(const char *name) {
    char source_file[NAME_SIZE + 16], manifest_file[NAME_SIZE + 16];
    Workload *workload = NULL;

    snprintf(source_file, sizeof source_file, "patterns/%s.cl", name);
    snprintf(manifest_file, sizeof manifest_file, "patterns/%s.json", name);
    WorkloadText text = {name, embedded_kernel_file(source_file), strchr(source_file, '/') + 1,
                         embedded_kernel_file(manifest_file), manifest_file};
    return text.source && workload_parse(&text, &workload) == 0 ? workload : NULL;
}

const Workload *workload_builtin(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Workload *parsed[64];
    size_t i = 0;

    pthread_mutex_lock(&lock);
    while (i + 1 < COUNT_OF(parsed) && parsed[i] && strcmp(parsed[i]->name, name) != 0)
        i++;
    if (!parsed[i])
        parsed[i] = builtin_parse(name);
    const Workload *workload = parsed[i];
    pthread_mutex_unlock(&lock);
    return workload;
}

const Workload *workload_builtin_at(size_t index) {
    const char *names = embedded_kernel_file("patterns/index");
    char name[NAME_SIZE];

    for (int used; sscanf(names, "%64s%n", name, &used) == 1; names += used)
        if (index-- == 0)
            return workload_builtin(name);
    return NULL;
}
