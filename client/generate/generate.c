#include "client/generate/source.h"

#include <stdio.h>

const char *generated_kernel_name(const KernelVariant *variant, size_t number,
                                  char ret[KERNEL_NAME_SIZE]) {
    snprintf(ret, KERNEL_NAME_SIZE, "%s_lt%zu",
             variant->plan->workload->kernels[variant->kernel].name, number);
    return ret;
}

static const char *standalone_name(const Kernel *kernel, char ret[KERNEL_NAME_SIZE]) {
    snprintf(ret, KERNEL_NAME_SIZE, "%s%s", kernel->name,
             is_built_in(kernel->name, strlen(kernel->name)) ? "_kernel" : "");
    return ret;
}

static int program_print(Text *text, const KernelVariant *variants, size_t n, bool standalone,
                         char **ret) {
    CLEANUP(free) Printer *printers = calloc(MAX(n, 1), sizeof *printers);
    CLEANUP(source_close) UserSource source = {0};
    char name[KERNEL_NAME_SIZE];

    if (!printers)
        return fail_memory();
    TRY(source_open(variants->plan->workload, text, !standalone, &source));
    for (size_t i = 0; i < n; i++)
        printer_init(&printers[i], text, &variants[i], i);

    if (!standalone)
        text_printf(text, "#line 1 \"<accessors>\"\n");
    macros_print(printers, n, source.variadic);
    for (size_t i = 0; i < n; i++)
        accessors_print(&printers[i]);
    text_printf(text, "/* The source as it was written. */\n\n");
    bodies_print(&source, printers, variants, n);
    source_undefine(&source);
    if (!standalone)
        text_printf(text, "#line 1 \"<kernels>\"\n");
    for (Printer *printer = printers; printer < printers + n; printer++) {
        print(printer, source.has_conditions ? "\n#ifdef $k_COMPILED" : "");
        kernel_print(printer,
                     standalone ? standalone_name(printer->kernel, name) : printer->prefix);
        if (source.has_conditions)
            print(printer, "#endif");
    }
    return (*ret = text_take(text)) ? 0 : fail_memory();
}

int generate_program(const KernelVariant *variants, size_t n, char **ret) {
    CLEANUP(text_clear) Text text = {0};

    return program_print(&text, variants, n, false, ret);
}

bool variant_reads_and_writes_images(const KernelVariant *variant) {
    const KernelCode code = plan_kernel_code(variant->plan, variant->kernel);

    for (unsigned i = 0; i < MAX_ARRAYS; i++)
        if (code.arrays[i].read_write)
            return true;
    return false;
}

int generate_standalone(const Plan *plan, char **ret) {
    const Workload *workload = plan->workload;
    CLEANUP(text_clear) Text text = {0};
    KernelVariant variants[MAX_KERNELS];
    char name[KERNEL_NAME_SIZE];
    bool read_write = false;

    if (workload->n_kernels == 0)
        return fail(EINVAL, "%s measures transfers, and has no kernel", workload->name);
    for (unsigned k = 0; k < workload->n_kernels; k++) {
        variants[k] = (KernelVariant){plan, k};
        read_write |= variant_reads_and_writes_images(&variants[k]);
    }
    text_printf(&text, "/* %s, as layouttune generated it. It needs no header and no library.%s\n",
                workload->name,
                read_write ? "\n * Its read-write images need -cl-std=CL2.0 or CL3.0." : "");
    for (unsigned k = 0; k < workload->n_kernels; k++)
        usage_print(&text, plan, k, standalone_name(&workload->kernels[k], name));
    text_printf(&text, " */\n\n");
    return program_print(&text, variants, workload->n_kernels, true, ret);
}
