/* The middle of a program: the user's source, in which each kernel's body and each helper that
 * takes arrays has become an inline function, once for every variant that uses it. */
#include "client/generate/source.h"

static void suffix_print(Text *text, const char *suffix) {
    text_printf(text, "#undef LT_SUFFIX\n#define LT_SUFFIX %s\n", suffix);
}

/* The macro header's options were never meant to be read, but can be. */
static void options_print(const UserSource *source, const KernelVariant *variant) {
    CLEANUP(free) char *options = plan_build_options(variant->plan, variant->kernel);

    source->text->failed |= !options;
    for (char *rest = options; rest && *rest;) {
        char *value = strsep(&rest, " ") + strlen("-D");
        const char *name = strsep(&value, "=");

        if (source_mentions(source, name))
            text_printf(source->text, "#undef %s\n#define %s %s\n", name, name, value);
    }
}

/* What the user's macros mean from here on. */
static void scope_print(const UserSource *source, Printer *printer, const KernelVariant *variant) {
    text_printf(source->text, "\n");
    suffix_print(source->text, snippet(printer, "_lt%zu", printer->number));
    text_printf(source->text, "#undef lt_context\n#define lt_context ");
    context_add(printer, "lt_", false, source->text);
    text_printf(source->text, "\n");
    options_print(source, variant);
}

static void piece_print(const UserSource *source, const char *before, Stretch stretch) {
    text_append(source->text, before);
    source_copy(source, stretch);
}

static void types_print(const UserSource *source, const Printer *printer) {
    const Kernel *kernel = printer->kernel;

    source_mark(source, kernel->begin);
    piece_print(source, kernel_walks(kernel) ? "typedef " : "typedef char", kernel->state);
    text_printf(source->text, " %s_State;\n", printer->prefix);
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (parameter->kind != PARAMETER_LOCAL)
            continue;
        source_mark(source, parameter->type.begin);
        piece_print(source, "typedef ", parameter->type);
        text_printf(source->text, " %s_Local%u", printer->prefix, i);
        piece_print(source, "[", parameter->count);
        text_printf(source->text, "];\n");
    }
}

static void body_print(const UserSource *source, Printer *printer) {
    const Kernel *kernel = printer->kernel;
    Text *text = source->text;

    if (printer->code.shares > 1)
        text_printf(text,
                    "#undef LT_EACH_CHANNEL\n#define LT_EACH_CHANNEL(a, c) LT_UNROLL \\\n"
                    "    for (int lt_n = 0, c = lt_here->lt_channel0; lt_n < %u; lt_n++, c++)\n",
                    printer->code.share);
    if (source->has_conditions)
        text_printf(text, "#define %s_COMPILED\n", printer->prefix);
    types_print(source, printer);
    source_mark(source, kernel->begin);
    text_printf(text, "lt_inline void %s_body(", printer->prefix);
    context_add(printer, "lt_", true, text);
    text_printf(text, ", %s_State *lt_state", printer->prefix);
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        const Scalar *scalar = &printer->workload->scalars[parameter->index];
        char declaration[SCALAR_TEXT_SIZE];

        if (parameter->kind == PARAMETER_SCALAR)
            text_printf(text, ", %s%s", scalar->rank ? "const " : "",
                        scalar_declare(scalar, scalar->name, declaration));
        if (parameter->kind == PARAMETER_LOCAL) {
            piece_print(source, ", __local ", parameter->type);
            piece_print(source, " *", parameter->name);
        }
    }
    text_printf(text, ") ");
    source_mark(source, kernel->body);
    source_copy(source, (Stretch){kernel->body, kernel->end});
    text_printf(text, "\n");
    if (printer->code.shares > 1)
        text_printf(text, "#undef LT_EACH_CHANNEL\n#define LT_EACH_CHANNEL lt_all_channels\n");
}

/* A call becomes one of the function whose name ends in the arrays that are passed. */
static void dispatch_print(Text *text, const Helper *helper) {
    text_printf(text, "\n#undef %s\n#define %s(", helper->name, helper->name);
    for (unsigned i = 0; i < helper->n_parameters; i++)
        text_printf(text, "%slt_%u", i ? ", " : "", i);
    text_printf(text, ") ");
    for (unsigned rest = helper->arrays; rest; rest &= rest - 1)
        text_printf(text, "lt_paste(");
    text_printf(text, "lt_%s", helper->name);
    for (unsigned rest = helper->arrays; rest; rest &= rest - 1)
        text_printf(text, ", lt_paste(_, lt_array(lt_%d)))", __builtin_ctz(rest));
    text_printf(text, "(lt_context");
    for (unsigned i = 0; i < helper->n_parameters; i++)
        if (!(helper->arrays >> i & 1))
            text_printf(text, ", lt_%u", i);
    text_printf(text, ")\n");
}

/* The helper's names for its arrays hide the kernel's, which it can use too. */
static void aliases_print(const UserSource *source, const Printer *printer, const Helper *helper,
                          const HelperUse *use) {
    const Workload *workload = source->workload;

    suffix_print(source->text, "_lt_passed");
    for (unsigned i = 0; i < workload->n_arrays; i++)
        alias_print(printer, workload->arrays[i].name, "_lt_passed", i);
    for (unsigned i = 0; i < helper->n_parameters; i++) {
        const Stretch *own = &helper->parameters[i];
        char name[NAME_SIZE];

        snprintf(name, sizeof name, "%.*s", (int)(own->end - own->begin),
                 workload->source + own->begin);
        if (helper->arrays >> i & 1)
            alias_print(printer, name, "_lt_passed", use->arrays[i]);
    }
}

/* The return type, without the words that lt_inline has. */
static void head_print(const UserSource *source, const Helper *helper) {
    const char *whole = source->workload->source;

    text_printf(source->text, "lt_inline ");
    for (TokenRange rest = tokens_range(&source->tokens); rest.at < rest.end; rest.at++)
        if (rest.at->text >= whole + helper->head.begin &&
            rest.at->text < whole + helper->head.end &&
            !token_among(rest.at, "static inline __inline __inline__"))
            text_printf(source->text, "%.*s ", (int)rest.at->length, rest.at->text);
}

static void instance_print(const UserSource *source, const Printer *printer, const Helper *helper,
                           const HelperUse *use) {
    aliases_print(source, printer, helper, use);
    source_mark(source, helper->head.begin);
    head_print(source, helper);
    text_printf(source->text, "lt_%s", helper->name);
    for (unsigned i = 0; i < helper->n_parameters; i++)
        if (helper->arrays >> i & 1)
            text_printf(source->text, "_%s_lt%zu", source->workload->arrays[use->arrays[i]].name,
                        printer->number);
    text_printf(source->text, "(");
    context_add(printer, "lt_", true, source->text);
    for (unsigned i = 0; i < helper->n_parameters; i++)
        if (!(helper->arrays >> i & 1))
            piece_print(source, ", ", helper->parameters[i]);
    text_printf(source->text, ")");
    source_mark(source, helper->rest.begin);
    source_copy(source, helper->rest);
    text_printf(source->text, "\n");
}

static void helper_print(const UserSource *source, Printer *printers, const KernelVariant *variants,
                         size_t n, unsigned index) {
    const Workload *workload = source->workload;

    dispatch_print(source->text, &workload->helpers[index]);
    for (size_t i = 0; i < n; i++)
        for (const HelperUse *use = workload->helper_uses;
             use < workload->helper_uses + workload->n_helper_uses; use++)
            if (use->helper == index && use->kernel == variants[i].kernel) {
                scope_print(source, &printers[i], &variants[i]);
                instance_print(source, &printers[i], &workload->helpers[index], use);
            }
    suffix_print(source->text, "_lt0");
}

static void between_print(const UserSource *source, size_t begin, size_t end) {
    source_mark(source, begin);
    source_copy(source, (Stretch){begin, end});
}

void bodies_print(const UserSource *source, Printer *printers, const KernelVariant *variants,
                  size_t n) {
    const Workload *workload = source->workload;
    size_t done = 0;

    suffix_print(source->text, "_lt0");
    options_print(source, variants);
    for (unsigned k = 0, h = 0; k < workload->n_kernels || h < workload->n_helpers;) {
        if (h < workload->n_helpers &&
            (k == workload->n_kernels || workload->helpers[h].body < workload->kernels[k].begin)) {
            between_print(source, done, workload->helpers[h].head.begin);
            helper_print(source, printers, variants, n, h);
            done = workload->helpers[h++].rest.end;
            continue;
        }
        between_print(source, done, workload->kernels[k].begin);
        for (size_t i = 0; i < n; i++)
            if (variants[i].kernel == k) {
                scope_print(source, &printers[i], &variants[i]);
                body_print(source, &printers[i]);
            }
        done = workload->kernels[k++].end;
    }
    between_print(source, done, strlen(workload->source));
    text_printf(source->text, "\n\n");
}
