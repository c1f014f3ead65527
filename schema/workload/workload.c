#include "schema/workload/workload.h"

#include "schema/workload/tokens.h"

#include <stdio.h>

int identifier_copy(const char *text, size_t length, char ret[NAME_SIZE]) {
    if (length == 0 || length >= NAME_SIZE || strspn(text, WORD_LETTERS) < length ||
        (text[0] >= '0' && text[0] <= '9'))
        return fail(EINVAL, "\"%.*s\" is not a name; use a C identifier of at most %d characters",
                    (int)MIN(length, 80), text, NAME_SIZE - 1);
    memcpy(ret, text, length);
    ret[length] = 0;
    if (strncmp(ret, "lt_", 3) == 0)
        return fail(EINVAL, "rename %s: names that start with lt_ are the header's", ret);
    return 0;
}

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

/* NULL for NULL. Running out of memory sets *failed. */
static void *duplicate(const void *bytes, size_t size, bool *failed) {
    void *copy = bytes ? malloc(size) : NULL;

    *failed |= bytes && !copy;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static char *duplicate_text(const char *text, bool *failed) {
    return duplicate(text, text ? strlen(text) + 1 : 0, failed);
}

int workload_copy(const Workload *from, Workload **ret) {
    bool failed = false;
    CLEANUP(workload_free) Workload *copy = duplicate(from, sizeof *from, &failed);

    if (!copy)
        return fail_memory();
    copy->source = duplicate_text(from->source, &failed);
    copy->manifest = duplicate_text(from->manifest, &failed);
    copy->file = duplicate_text(from->file, &failed);
    copy->options = duplicate(from->options, from->options_size, &failed);
    copy->findings = duplicate(from->findings, from->n_findings * sizeof(Finding), &failed);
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
    free(workload->file);
    free(workload->options);
    free(workload->findings);
    free(workload);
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

Place workload_place(const Workload *workload, size_t offset) {
    return locate_place(workload->source, workload->source + offset, workload->file);
}

/* The length of the #include <layouttune.cl> at `at`, or 0. */
static size_t header_include_length(const char *at) {
    char line[80];
    int length = 0;

    snprintf(line, sizeof line, "%.*s", (int)sizeof line - 1, at);
    line[strcspn(line, "\n")] = '\0';
    sscanf(line, "# include %*1[<\"]layouttune.cl%*1[>\"]%n", &length);
    return (size_t)length;
}

void workload_print(FILE *out, const Workload *workload, size_t begin, size_t end) {
    Place place = workload_place(workload, begin);

    fputc('\n', out);
    line_mark_print(out, place.line, place.file);
    for (const char *at = workload->source + begin; at < workload->source + end;) {
        const char *mark_end = *at == '#' ? line_mark_read(at, workload->file, &place) : NULL;
        size_t length = *at == '#' ? header_include_length(at) : 0;

        if (mark_end)
            line_mark_print(out, place.line, place.file);
        else if (length == 0)
            fputc(*at++, out);
        at = mark_end ? mark_end : at + length;
    }
}
