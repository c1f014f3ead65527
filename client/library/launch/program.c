#include "client/library/launch/program.h"

#include "kernels/embedded.h"
#include "schema/plan/options.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The length of the #include at `at`, or 0 if there is none. */
static size_t include_read(const char *at, char ret_name[NAME_SIZE]) {
    char line[2 * NAME_SIZE];
    int length = 0;

    snprintf(line, sizeof line, "%.*s", (int)sizeof line - 1, at);
    line[strcspn(line, "\n")] = '\0';
    sscanf(line, "# include %*1[<\"]%64[^>\"]%*1[>\"]%n", ret_name, &length);
    return (size_t)length;
}

/* The text that stands in for an included file, or NULL to leave it to the compiler. */
typedef const char *Resolver(const char *name);

/* Every program starts with the header, so including it adds nothing, even in a comment. */
static const char *resolve_in_source(const char *name) {
    return strcmp(name, "layouttune.cl") == 0 ? "" : NULL;
}

static const char *resolve_in_header(const char *name) {
    char path[2 * NAME_SIZE];

    snprintf(path, sizeof path, "header/%s", name);
    return embedded_kernel_file(path);
}

/* A driver has no path to the header. The rest of a directive's line stays: it may open a comment.
 */
static void print_text(FILE *out, const char *text, const char *end, Resolver *resolve) {
    while (text < end) {
        char name[NAME_SIZE];
        size_t length = *text == '#' ? include_read(text, name) : 0;
        const char *included = length > 0 ? resolve(name) : NULL;

        if (included) {
            fputs(included, out);
            text += length;
        } else {
            fputc(*text++, out);
        }
    }
}

static void print_line_mark(FILE *out, unsigned line, const char *file) {
    fprintf(out, "\n#line %u \"", line);
    for (const unsigned char *c = (const unsigned char *)file; *c; c++)
        fputc(iscntrl(*c) || strchr("\"\\?", *c) ? '_' : *c, out);
    fputs("\"\n", out);
}

static int print_options(FILE *out, const Variant *variant, size_t number) {
    CLEANUP(free) char *options = plan_build_options(variant->plan, variant->kernel);
    char *rest = options;

    if (!options)
        return fail_memory();
    fprintf(out, "\n#undef LT_SUFFIX\n#define LT_SUFFIX _lt%zu\n", number);
    while (rest) {
        char *value = strsep(&rest, " ") + strlen("-D");
        const char *name = strsep(&value, "=");
        fprintf(out, "#undef %s\n#define %s %s\n", name, name, value);
    }
    return 0;
}

static bool variant_reads_and_writes_images(const Variant *variant) {
    const Kernel *kernel = &variant->plan->workload->kernels[variant->kernel];

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        if (parameter_is_array(parameter) &&
            variant->plan->recipe.arrays[parameter->index].handoff == HANDOFF_READ_WRITE)
            return true;
    }
    return false;
}

/* The variants of one program: read_write images need a newer OpenCL C than the rest get. */
typedef struct {
    const Variant *variants;
    size_t n;
    CompileFunction *compile;
    void *userdata;
    bool read_write;
} Selection;

static bool is_selected(const Selection *selection, size_t i) {
    return variant_reads_and_writes_images(&selection->variants[i]) == selection->read_write;
}

/* The user's source once, with each kernel repeated in its place for each of its variants. */
static int print_program(FILE *out, const Selection *selection, const char *file) {
    const Workload *workload = selection->variants[0].plan->workload;
    const char *header = resolve_in_header("layouttune.cl"), *source = workload->source;
    size_t done = 0;

    print_line_mark(out, 1, "layouttune.cl");
    print_text(out, header, header + strlen(header), resolve_in_header);
    TRY(print_options(out, &selection->variants[0], 0));
    print_line_mark(out, 1, file);
    for (unsigned k = 0; k < workload->n_kernels; k++) {
        const Kernel *kernel = &workload->kernels[k];

        print_text(out, source + done, source + kernel->begin, resolve_in_source);
        for (size_t i = 0; i < selection->n; i++) {
            if (selection->variants[i].kernel != k || !is_selected(selection, i))
                continue;
            TRY(print_options(out, &selection->variants[i], i));
            print_line_mark(out, kernel->first_line, file);
            print_text(out, source + kernel->begin, source + kernel->end, resolve_in_source);
        }
        print_line_mark(out, kernel->last_line, file);
        done = kernel->end;
    }
    print_text(out, source + done, source + strlen(source), resolve_in_source);
    return 0;
}

static int language_option(cl_command_queue queue, const char **ret) {
    Device device;

    TRY(queue_describe(queue, &device));
    *ret = device.limits.language_version >= 300 ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
    return 0;
}

static int selection_build(cl_command_queue queue, const Selection *selection, const char *file,
                           cl_kernel *kernels) {
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    CLEANUP(free) char *text = NULL;
    const char *options = "";
    size_t size, first = 0;

    while (first < selection->n && !is_selected(selection, first))
        first++;
    if (first == selection->n)
        return 0;
    if (selection->read_write)
        TRY(language_option(queue, &options));

    FILE *out = open_memstream(&text, &size);
    if (!out)
        return fail_memory();
    int printed = print_program(out, selection, file);
    if (fclose(out) != 0)
        return fail_memory();
    TRY(printed);
    TRY(selection->compile ? selection->compile(selection->userdata, queue, text, options, &program)
                           : program_compile(queue, text, options, &program));

    for (size_t i = first; i < selection->n; i++) {
        const Variant *variant = &selection->variants[i];
        const Kernel *declared = &variant->plan->workload->kernels[variant->kernel];
        char name[NAME_SIZE + 32];
        cl_int status;

        if (!is_selected(selection, i))
            continue;
        snprintf(name, sizeof name, "%s_lt%zu", declared->name, i);
        kernels[i] = clCreateKernel(program, name, &status);
        if (status == CL_INVALID_KERNEL_NAME)
            return fail(ENOEXEC,
                        "%s:%u: kernel %s was not compiled; no #if may leave a kernel out, so "
                        "delete it or make it a comment",
                        file, declared->first_line, declared->name);
        TRY(opencl_check(status, "creating a kernel"));
    }
    return 0;
}

int variants_build(cl_command_queue queue, const Variant *variants, size_t n, const char *file,
                   cl_kernel *ret_kernels) {
    return variants_build_with(NULL, NULL, queue, variants, n, file, ret_kernels);
}

int variants_build_with(CompileFunction *compile, void *userdata, cl_command_queue queue,
                        const Variant *variants, size_t n, const char *file,
                        cl_kernel *ret_kernels) {
    Selection selection = {variants, n, compile, userdata, false};

    memset(ret_kernels, 0, n * sizeof(cl_kernel));
    int result = selection_build(queue, &selection, file, ret_kernels);
    selection.read_write = true;
    if (result == 0)
        result = selection_build(queue, &selection, file, ret_kernels);
    for (size_t i = 0; result < 0 && i < n; i++)
        if (ret_kernels[i])
            clReleaseKernel(TAKE(ret_kernels[i]));
    return result;
}
