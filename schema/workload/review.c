/* Turns a workload's findings into a refusal or warnings. */
#include "schema/workload/workload.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *remedy(const Kernel *kernel, const Finding *finding) {
    if (finding->kind == FINDING_GLOBAL_ID)
        return kernel->form == FORM_GROUP
                   ? "use lt_x and lt_y for the position and lt_width() and lt_height() for the "
                     "size, or fix the kernel's workGroup in the manifest"
                   : "use lt_x, lt_y and lt_z for the position, and lt_width() and lt_height() "
                     "for the size";
    if (finding->kind == FINDING_WORK_GROUP)
        return "use an LT_GROUP_KERNEL to work as a group, or lt_x and lt_y for the position";
    return kernel->form == FORM_ROW || kernel->form == FORM_COLUMN
               ? "carry earlier pixels in *lt_state, or read an LT_IN array and write an LT_OUT one"
               : "read an LT_IN array and write an LT_OUT one, or read this pixel with lt_read";
}

/* Along an axis that the array lacks, every position is the pixel's own. */
static bool depends_on_layout(const Finding *finding, const Format *formats) {
    return finding->kind == FINDING_NEIGHBOUR ? finding->axis < formats[finding->array].shape.rank
                                              : finding->kind != FINDING_ADD;
}

int workload_check_kernels(const Workload *workload, const Format *problem) {
    Format formats[MAX_ARRAYS];

    /* A problem without a meaning is reported by whoever needs its formats. */
    if (workload->n_findings == 0 || workload_formats(workload, problem, formats) < 0)
        return 0;
    for (size_t i = 0; i < workload->n_findings; i++) {
        const Finding *finding = &workload->findings[i];
        const Kernel *kernel = &workload->kernels[finding->kernel];

        if (finding->doubtful || !depends_on_layout(finding, formats))
            continue;
        Place place = workload_place(workload, finding->offset);
        if (finding->kind == FINDING_NEIGHBOUR)
            return fail(ENOEXEC,
                        "%s:%u: kernel %s reads a neighbour of the LT_INOUT array %s, which may or "
                        "may not have been written yet, so the result depends on the layout; %s",
                        place.file, place.line, kernel->name, workload->arrays[finding->array].name,
                        remedy(kernel, finding));
        return fail(ENOEXEC, "%s:%u: %s in kernel %s depends on the layout; %s", place.file,
                    place.line, finding->function, kernel->name, remedy(kernel, finding));
    }
    return 0;
}

/* Adds a sentence, unless the note has it already or has no room for all of it. */
__attribute__((format(printf, 3, 4))) static void note_add(char *note, size_t size,
                                                           const char *format, ...) {
    size_t length = strlen(note);
    char sentence[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (!strstr(note, sentence) && length + strlen("; ") + strlen(sentence) < size)
        snprintf(note + length, size - length, "%s%s", length > 0 ? "; " : "", sentence);
}

/* The largest value of an input of the kernel. Floats are taken to lie where tuning's do. */
static double largest_input(const Workload *workload, const Kernel *kernel, const Format *formats) {
    double largest = 1;

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter->kind != PARAMETER_IN && parameter->kind != PARAMETER_INOUT)
            continue;
        const WorkloadArray *array = &workload->arrays[parameter->index];
        ElementType type = formats[parameter->index].type;
        if (array->has_range)
            largest = fmax(largest, array->range[1]);
        else if (!type_is_float(type))
            largest = fmax(largest, exp2(8 * type_bytes(type) - element_types[type].is_signed) - 1);
    }
    return largest;
}

static void add_warn(const Workload *workload, const Finding *add, const Format *formats,
                     char *note, size_t size) {
    const Kernel *kernel = &workload->kernels[add->kernel];
    const Format *total = &formats[add->array], *domain = &formats[kernel_domain(kernel)->index];
    const char *name = workload->arrays[add->array].name, *type = type_names.names[total->type];
    const char *manifest =
        workload_builtin(workload->name) ? "the manifest of your own kernel" : "the manifest";
    unsigned channels = add->channels_of >= 0 ? formats[add->channels_of].channels : add->channels;
    double most = add->factor * pow(largest_input(workload, kernel, formats), add->degree);
    const Reduction reduction = workload->arrays[add->array].reduction;
    const bool is_signed = element_types[total->type].is_signed;
    bool real = add->real;

    if (channels > total->channels)
        note_add(note, size,
                 "kernel %s adds to channel %u of the total %s, which has %u channel%s, so that "
                 "is dropped: give %s \"channels\": %u in the manifest",
                 kernel->name, channels - 1, name, total->channels, total->channels > 1 ? "s" : "",
                 name, channels);
    if (type_is_float(total->type))
        return;
    for (unsigned i = 0; i < workload->n_arrays; i++)
        real |= (add->real_if >> i & 1) && type_is_float(formats[i].type);
    if (real)
        note_add(note, size,
                 "kernel %s adds a float to the %s total %s, which drops its fraction: give %s "
                 "\"type\": \"f32\" or \"f64\" in the manifest",
                 kernel->name, type, name, name);
    if (reduction == REDUCTION_SUM || reduction == REDUCTION_ACCUMULATOR)
        most *= (double)shape_pixels(&domain->shape);
    if (most >= exp2(8 * type_bytes(total->type) - is_signed) && type_bytes(total->type) < 8)
        note_add(note, size,
                 "the %s total %s can wrap (overflow) at this size: give it \"type\": \"%s\" or "
                 "\"f64\" in %s",
                 type, name, is_signed ? "i64" : "u64", manifest);
    else if (most >= exp2(64 - is_signed))
        note_add(note, size,
                 "the %s total %s can wrap (overflow) at this size: give it \"type\": \"f64\", or "
                 "the input a \"range\", in %s",
                 type, name, manifest);
}

void workload_add_warnings(const Workload *workload, const Format *problem, char *note,
                           size_t size) {
    Format formats[MAX_ARRAYS];

    if (workload->n_findings == 0 || workload_formats(workload, problem, formats) < 0)
        return;
    for (size_t i = 0; i < workload->n_findings; i++) {
        const Finding *finding = &workload->findings[i];
        const Kernel *kernel = &workload->kernels[finding->kernel];

        if (finding->kind == FINDING_ADD)
            add_warn(workload, finding, formats, note, size);
        else if (depends_on_layout(finding, formats))
            note_add(note, size, "%s in kernel %s may depend on the layout: %s", finding->function,
                     kernel->name, remedy(kernel, finding));
    }
}
