#include "kernels/embedded.h"
#include "schema/workload/workload_read.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Compilers fuse and reorder float arithmetic differently from one layout to the next. */
#define RELATIVE_TOLERANCE 1e-5
#define RELATIVE_TOLERANCE_OF_SUMS 1e-3
#define ABSOLUTE_TOLERANCE 1e-6

static int array_index(const Workload *workload, const char *name) {
    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (strcmp(workload->arrays[i].name, name) == 0)
            return (int)i;
    return -1;
}

int workload_find_array(const Workload *workload, const char *name) {
    int index = array_index(workload, name);

    if (index >= 0)
        return index;
    failure_set("%s has no array named \"%.64s\"; it has", workload->name, name);
    for (unsigned i = 0; i < workload->n_arrays; i++)
        failure_set("%s%s %s", failure(), i > 0 ? "," : "", workload->arrays[i].name);
    return -ENOENT;
}

int workload_check_scalars(const Workload *workload) {
    for (unsigned i = 0; i < workload->n_scalars; i++) {
        const char *name = workload->scalars[i].name;

        if (!workload->scalars[i].has_value)
            return fail(
                ENOEXEC,
                "tuning needs a value for %s: add {\"scalars\": {\"%s\": ...}} to the manifest",
                name, name);
    }
    return 0;
}

int workload_add_array(Workload *workload, const char *name) {
    int index = array_index(workload, name);

    if (index >= 0)
        return index;
    if (workload->n_arrays == MAX_ARRAYS)
        return fail(EINVAL, "a workload has at most %d arrays", MAX_ARRAYS);
    WorkloadArray *array = &workload->arrays[workload->n_arrays];
    *array = (WorkloadArray){.type = -1, .keeps_other_axes = true, .layout_of = workload->n_arrays};
    snprintf(array->name, NAME_SIZE, "%s", name);
    return (int)workload->n_arrays++;
}

void workload_tie_arrays(Workload *workload, unsigned a, unsigned b) {
    unsigned first = MIN(workload->arrays[a].layout_of, workload->arrays[b].layout_of);
    unsigned second = MAX(workload->arrays[a].layout_of, workload->arrays[b].layout_of);

    for (unsigned i = 0; i < workload->n_arrays; i++)
        if (workload->arrays[i].layout_of == second)
            workload->arrays[i].layout_of = first;
}

/* The text as it is after a trip through JSON, so that both ends of a socket hash the same. */
static int text_clean(const char *text, const char *file, char **ret) {
    if (strlen(text) > MAX_SOURCE_BYTES)
        return fail(E2BIG, "%s has %zu bytes, beyond the limit of 256 KiB", file, strlen(text));
    json_auto_t *json = text_to_json(text_skip_bom(text));
    char *to = *ret = json ? strdup(json_string_value(json)) : NULL;
    if (!to)
        return fail_memory();
    for (const char *from = to; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = 0;
    return 0;
}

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

/* A workload that only writes has its first array stand in. */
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

int workload_parse(const WorkloadText *text, Workload **ret) {
    const char *source_file = text->source_file ? text->source_file : text->name;
    const char *manifest_file = text->manifest_file ? text->manifest_file : "manifest";

    TRY(pattern_name_check(text->name));
    CLEANUP(workload_free) Workload *workload = calloc(1, sizeof *workload);
    if (!workload)
        return fail_memory();
    snprintf(workload->name, NAME_SIZE, "%s", text->name);
    TRY(text_clean(text->source, source_file, &workload->source));
    if (text->manifest)
        TRY(text_clean(text->manifest, manifest_file, &workload->manifest));
    TRY(source_scan(workload, source_file));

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
    workload_hash(workload);
    *ret = TAKE(workload);
    return 0;
}

/* NULL for NULL. Running out of memory sets *failed. */
static void *duplicate(const void *bytes, size_t size, bool *failed) {
    void *copy = bytes ? malloc(size) : NULL;

    *failed |= bytes && !copy;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

int workload_copy(const Workload *from, Workload **ret) {
    bool failed = false;
    CLEANUP(workload_free) Workload *copy = duplicate(from, sizeof *from, &failed);

    if (!copy)
        return fail_memory();
    copy->source = duplicate(from->source, from->source ? strlen(from->source) + 1 : 0, &failed);
    copy->manifest =
        duplicate(from->manifest, from->manifest ? strlen(from->manifest) + 1 : 0, &failed);
    for (unsigned i = 0; i < from->n_arrays; i++)
        copy->arrays[i].samples =
            duplicate(from->arrays[i].samples, from->arrays[i].n_samples * sizeof(double), &failed);
    if (failed)
        return fail_memory();
    *ret = TAKE(copy);
    return 0;
}

void workload_free(Workload *workload) {
    if (!workload)
        return;
    for (unsigned i = 0; i < workload->n_arrays; i++)
        free(workload->arrays[i].samples);
    free(workload->source);
    free(workload->manifest);
    free(workload);
}

static Workload *builtin_parse(const char *name) {
    char source_file[NAME_SIZE + 16], manifest_file[NAME_SIZE + 16];
    Workload *workload = NULL;

    snprintf(source_file, sizeof source_file, "patterns/%s.cl", name);
    snprintf(manifest_file, sizeof manifest_file, "patterns/%s.json", name);
    WorkloadText text = {name, embedded_kernel_file(source_file), source_file,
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

const Parameter *kernel_domain(const Kernel *kernel) {
    const Parameter *first = NULL;

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter->kind == PARAMETER_OUT || parameter->kind == PARAMETER_INOUT)
            return parameter;
        if (!first && parameter_is_array(parameter) && parameter->kind != PARAMETER_SUM)
            first = parameter;
    }
    return first;
}

const Parameter *kernel_tiled(const Kernel *kernel) {
    for (unsigned i = 0; i < kernel->n_parameters; i++)
        if (kernel->parameters[i].kind == PARAMETER_TILED ||
            kernel->parameters[i].kind == PARAMETER_TRANSPOSED)
            return &kernel->parameters[i];
    return NULL;
}
