#include "schema/workload/workload.h"

#include "schema/workload/tokens.h"

#include <stdio.h>

const Names reduction_names = {"total", REDUCTION_ACCUMULATOR + 1,
                               (const char *const[]){"sum", "minimum", "maximum", "accumulator"}};
const Names border_names = {
    "border", BORDER_COUNT,
    (const char *const[]){"clamp", "wrap", "mirror", "reflect", "constant"}};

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
    copy->helpers = duplicate(from->helpers, from->n_helpers * sizeof(Helper), &failed);
    copy->helper_uses =
        duplicate(from->helper_uses, from->n_helper_uses * sizeof(HelperUse), &failed);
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
    free(workload->helpers);
    free(workload->helper_uses);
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

bool kernel_accumulates(const Workload *workload, const Kernel *kernel) {
    for (unsigned i = 0; i < kernel->n_parameters; i++)
        if (kernel->parameters[i].kind == PARAMETER_SUM &&
            array_is_accumulator(&workload->arrays[kernel->parameters[i].index]))
            return true;
    return false;
}

uint64_t reduction_identity(Reduction reduction, ElementType type) {
    const uint64_t sign = UINT64_C(1) << (8 * type_bytes(type) - 1);
    const bool minimum = reduction == REDUCTION_MINIMUM;

    if (!minimum && reduction != REDUCTION_MAXIMUM)
        return 0;
    if (type_is_float(type))
        return (type == TYPE_F64 ? UINT64_C(0x7ff) << 52 : 0x7f800000) | (minimum ? 0 : sign);
    if (element_types[type].is_signed)
        return sign - minimum;
    return minimum ? sign | (sign - 1) : 0;
}

bool workload_suits_header(const Workload *workload) {
    bool suits = workload->n_helpers == 0;

    for (unsigned i = 0; i < workload->n_arrays; i++)
        suits &= workload->arrays[i].border == BORDER_CLAMP &&
                 workload->arrays[i].reduction == REDUCTION_SUM;
    for (unsigned i = 0; i < workload->n_scalars; i++)
        suits &= workload->scalars[i].rank == 0;
    for (unsigned k = 0; k < workload->n_kernels; k++)
        for (unsigned i = 0; i < workload->kernels[k].n_parameters; i++)
            suits &= !workload->kernels[k].parameters[i].partial;
    return suits;
}
