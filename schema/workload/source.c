#include "schema/workload/source.h"

#include "schema/workload/helpers.h"

#define SPACES " \t\n\v\f\\"
#define MAX_BLOCK 4
#define MAX_HALO 16

typedef struct {
    const char *at, *end;
} Slice;

typedef struct {
    Workload *workload;
    const char *code; /* the source, blanked */
    const char *at;   /* what an error is about */
} Scanner;

static const char *const form_macros[] = {
    [FORM_PIXEL] = "LT_KERNEL",   [FORM_COLUMN] = "LT_COLUMN_KERNEL", [FORM_ROW] = "LT_ROW_KERNEL",
    [FORM_SUM] = "LT_SUM_KERNEL", [FORM_GROUP] = "LT_GROUP_KERNEL",
};

#define ANY_FORM (-1)

typedef struct {
    const char *name;
    ParameterKind kind;
    int form;
    unsigned n_arguments;
    const char *arguments;
    Reduction reduction;
    bool partial;
} ParameterMacro;

static const ParameterMacro parameter_macros[] = {
    {"LT_IN", PARAMETER_IN, ANY_FORM, 1, .arguments = "array"},
    {"LT_IN_BLOCK", PARAMETER_IN, FORM_PIXEL, 3, .arguments = "array, nx, ny"},
    {"LT_IN_TILED", PARAMETER_TILED, FORM_PIXEL, 3, .arguments = "array, halo_x, halo_y"},
    {"LT_IN_TRANSPOSED", PARAMETER_TRANSPOSED, FORM_PIXEL, 1, .arguments = "array"},
    {"LT_OUT", PARAMETER_OUT, ANY_FORM, 1, .arguments = "array"},
    {"LT_OUT_BLOCK", PARAMETER_OUT, FORM_PIXEL, 3, .arguments = "array, nx, ny"},
    {"LT_INOUT", PARAMETER_INOUT, ANY_FORM, 1, .arguments = "array"},
    {"LT_SUM", PARAMETER_SUM, FORM_SUM, 1, .arguments = "array"},
    {"LT_OUT_PARTIAL", PARAMETER_INOUT, ANY_FORM, 1, "array", .partial = true},
    {"LT_MINIMUM", PARAMETER_SUM, FORM_SUM, 1, "array", .reduction = REDUCTION_MINIMUM},
    {"LT_MAXIMUM", PARAMETER_SUM, FORM_SUM, 1, "array", .reduction = REDUCTION_MAXIMUM},
    {"LT_ACCUMULATOR", PARAMETER_SUM, ANY_FORM, 1, "array", .reduction = REDUCTION_ACCUMULATOR},
    {"LT_ARG", PARAMETER_SCALAR, ANY_FORM, 2, .arguments = "type, name"},
    {"LT_LOCAL", PARAMETER_LOCAL, FORM_GROUP, 3, .arguments = "type, name, count"},
};

/* Turns comments, literals and preprocessor lines into spaces. Offsets and lines stay. */
static void blank(char *at) {
    bool directive = false;

    while (*at) {
        const char *end = skip_comment_or_literal(at);

        directive = *at == '#' || (directive && *at != '\n');
        if (end == at && directive)
            end = at + (at[0] == '\\' && at[1] == '\n' ? 2 : 1);
        if (end == at)
            at++;
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

static const char *skip_spaces(const char *at) {
    return at + strspn(at, SPACES);
}

static Slice word_at(const char *at) {
    return (Slice){at, at + strspn(at, WORD_LETTERS)};
}

static size_t slice_length(Slice slice) {
    return (size_t)(slice.end - slice.at);
}

static bool slice_is(Slice slice, const char *text) {
    return strlen(text) == slice_length(slice) && memcmp(slice.at, text, strlen(text)) == 0;
}

/* The partner of the bracket at `at`, or NULL. */
static const char *find_closing(const char *at, char close) {
    char open = *at;

    for (size_t depth = 0; *at; at++) {
        depth += *at == open;
        if (*at == close && --depth == 0)
            return at;
    }
    return NULL;
}

/* Splits the parenthesised list after a macro's name. Returns how many arguments it has, of which
 * at most `capacity` are stored. */
static int split_arguments(Slice macro, Slice *ret, unsigned capacity, const char **ret_end) {
    const char *open = skip_spaces(macro.end), *start = open + 1;
    const char *close = *open == '(' ? find_closing(open, ')') : NULL;
    unsigned n = 0;

    if (!close)
        return fail(EINVAL, "%.*s needs its arguments between ( and )", (int)slice_length(macro),
                    macro.at);
    for (const char *at = start; at <= close; at++) {
        if (*at == '(') {
            at = find_closing(at, ')');
        } else if (*at == ',' || at == close) {
            Slice argument = {skip_spaces(start), at};

            while (argument.end > argument.at && strchr(SPACES, argument.end[-1]))
                argument.end--;
            if (n < capacity)
                ret[n] = argument;
            n++;
            start = at + 1;
        }
    }
    *ret_end = close + 1;
    return (int)n;
}

static int read_pair(const Slice *arguments, const char *what, unsigned least, unsigned most,
                     unsigned ret[2]) {
    for (unsigned i = 0; i < 2; i++) {
        size_t digits = strspn(arguments[i].at, "0123456789");
        unsigned long value = strtoul(arguments[i].at, NULL, 0);

        if (digits == 0 || digits != slice_length(arguments[i]) || value < least || value > most)
            return fail(EINVAL, "a %s is two numbers from %u to %u, written in digits", what, least,
                        most);
        ret[i] = (unsigned)value;
    }
    return 0;
}

static int add_scalar(Workload *workload, const Scalar *scalar) {
    char declaration[SCALAR_TEXT_SIZE];
    unsigned index = 0;

    while (index < workload->n_scalars && strcmp(workload->scalars[index].name, scalar->name) != 0)
        index++;
    if (index == MAX_SCALARS)
        return fail(EINVAL, "a workload has at most %d scalars", MAX_SCALARS);
    if (index < workload->n_scalars && !scalar_same_type(&workload->scalars[index], scalar))
        return fail(EINVAL, "scalar %s was declared as %s before", scalar->name,
                    scalar_declare(&workload->scalars[index], scalar->name, declaration));
    workload->n_scalars = MAX(workload->n_scalars, index + 1);
    workload->scalars[index] = *scalar;
    return (int)index;
}

static int note_array_use(WorkloadArray *array, const Parameter *parameter, Reduction reduction) {
    bool written = parameter_is_written(parameter), sum = parameter->kind == PARAMETER_SUM;

    if (written && (array->input || array->written) &&
        (array->total != sum || array->reduction != reduction))
        return fail(
            EINVAL, "%s is a total, so it is first and only written with %s", array->name,
            (const char *[]){"LT_SUM", "LT_MINIMUM", "LT_MAXIMUM",
                             "LT_ACCUMULATOR"}[array->total ? array->reduction : reduction]);
    if (sum)
        array->reduction = reduction;
    array->total |= sum;
    array->input |= !array->written && (!written || parameter->kind == PARAMETER_INOUT);
    array->in_place |= parameter->kind == PARAMETER_INOUT;
    array->written |= written;
    array->output = written;
    return 0;
}

static int check_new_name(const Workload *workload, const Kernel *kernel, const char *name) {
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *other = &kernel->parameters[i];

        if (other->kind != PARAMETER_LOCAL &&
            strcmp(name, parameter_is_array(other) ? workload->arrays[other->index].name
                                                   : workload->scalars[other->index].name) == 0)
            return fail(EINVAL, "%s is declared twice; to read and write one array, use LT_INOUT",
                        name);
    }
    return 0;
}

static Stretch stretch_of(const Scanner *scanner, Slice slice) {
    return (Stretch){(size_t)(slice.at - scanner->code), (size_t)(slice.end - scanner->code)};
}

static int read_scalar(const Slice *arguments, Scalar *ret) {
    CLEANUP(free) char *type = strndup(arguments[0].at, slice_length(arguments[0]));
    CLEANUP(free) char *declarator = strndup(arguments[1].at, slice_length(arguments[1]));

    return type && declarator ? scalar_parse(type, declarator, ret) : fail_memory();
}

static int add_parameter(const Scanner *scanner, Kernel *kernel, const ParameterMacro *macro,
                         const Slice *arguments) {
    Workload *workload = scanner->workload;
    Parameter parameter = {.kind = macro->kind, .block = {1, 1}, .partial = macro->partial};
    bool array = parameter_is_array(&parameter);
    Slice name_text = arguments[array ? 0 : 1];
    Scalar scalar;
    char *name = scalar.name;
    int index = 0;

    if (macro->kind == PARAMETER_SCALAR)
        TRY(read_scalar(arguments, &scalar));
    else
        TRY(identifier_copy(name_text.at, slice_length(name_text), name));
    if (macro->kind == PARAMETER_LOCAL) {
        parameter.type = stretch_of(scanner, arguments[0]);
        parameter.name = stretch_of(scanner, arguments[1]);
        parameter.count = stretch_of(scanner, arguments[2]);
    }
    TRY(check_new_name(workload, kernel, name));
    if ((macro->kind == PARAMETER_TILED || macro->kind == PARAMETER_TRANSPOSED) &&
        kernel_tiled(kernel))
        return fail(EINVAL, "a kernel has at most one LT_IN_TILED or LT_IN_TRANSPOSED");
    if (macro->kind == PARAMETER_TILED)
        TRY(read_pair(arguments + 1, "halo", 0, MAX_HALO, parameter.halo));
    else if (array && macro->n_arguments == 3)
        TRY(read_pair(arguments + 1, "block", 1, MAX_BLOCK, parameter.block));

    if (array)
        TRY(index = workload_add_array(workload, name));
    else if (macro->kind == PARAMETER_SCALAR)
        TRY(index = add_scalar(workload, &scalar));
    parameter.index = (unsigned)index;
    kernel->parameters[kernel->n_parameters++] = parameter;
    return array ? note_array_use(&workload->arrays[index], &parameter, macro->reduction) : 0;
}

static int scan_parameter(Scanner *scanner, Kernel *kernel, Slice text) {
    const ParameterMacro *macro = NULL;
    Slice word = word_at(text.at), arguments[3] = {0};
    const char *end;

    scanner->at = text.at;
    for (size_t i = 0; i < COUNT_OF(parameter_macros); i++)
        if (slice_is(word, parameter_macros[i].name))
            macro = &parameter_macros[i];
    if (!macro)
        return fail(EINVAL,
                    "\"%.*s\" is not a parameter; declare arrays with LT_IN, LT_OUT or LT_INOUT, "
                    "and scalars with LT_ARG",
                    (int)MIN(slice_length(text), 80), text.at);
    if (macro->form != ANY_FORM && macro->form != (int)kernel->form)
        return fail(EINVAL, "%s is only for %s", macro->name, form_macros[macro->form]);
    int n = split_arguments(word, arguments, COUNT_OF(arguments), &end);
    TRY(n);
    if ((unsigned)n != macro->n_arguments || end != text.end)
        return fail(EINVAL, "write %s(%s), with commas between parameters", macro->name,
                    macro->arguments);
    return add_parameter(scanner, kernel, macro, arguments);
}

static int check_roles(const Kernel *kernel) {
    bool writes = false, sums = false;

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        writes |= parameter_is_written(&kernel->parameters[i]);
        sums |= kernel->parameters[i].kind == PARAMETER_SUM;
    }
    if ((kernel->form == FORM_SUM || sums) && (!sums || !kernel_domain(kernel)))
        return fail(EINVAL, "kernel %s needs an array to run over and an LT_SUM or other total",
                    kernel->name);
    if (!writes)
        return fail(EINVAL, "kernel %s writes nothing; give it an LT_OUT or LT_INOUT",
                    kernel->name);
    return 0;
}

static int scan_kernel(Scanner *scanner, Slice macro, KernelForm form) {
    Workload *workload = scanner->workload;
    unsigned first = form == FORM_COLUMN || form == FORM_ROW ? 2 : 1;
    Slice arguments[MAX_PARAMETERS + 2] = {0};
    Kernel kernel = {.form = form};
    const char *body;

    int n = split_arguments(macro, arguments, COUNT_OF(arguments), &body);
    TRY(n);
    if (workload->n_kernels == MAX_KERNELS)
        return fail(EINVAL, "a workload has at most %d kernels", MAX_KERNELS);
    if ((unsigned)n > first + MAX_PARAMETERS)
        return fail(EINVAL, "a kernel has at most %d parameters", MAX_PARAMETERS);
    TRY(identifier_copy(arguments[0].at, slice_length(arguments[0]), kernel.name));
    for (unsigned i = 0; i < workload->n_kernels; i++)
        if (strcmp(workload->kernels[i].name, kernel.name) == 0)
            return fail(EINVAL, "there is already a kernel named %s", kernel.name);
    if (first == 2 && (n < 2 || strncmp(arguments[1].at, "LT_", 3) == 0))
        return fail(EINVAL, "%s takes the type of its state after the name", form_macros[form]);
    for (unsigned i = first; i < (unsigned)n; i++)
        TRY(scan_parameter(scanner, &kernel, arguments[i]));

    scanner->at = macro.at;
    if (form == FORM_PIXEL && kernel_accumulates(workload, &kernel))
        kernel.form = FORM_SUM;
    if (first == 2)
        kernel.state = stretch_of(scanner, arguments[1]);
    TRY(check_roles(&kernel));
    body = skip_spaces(body);
    const char *close = *body == '{' ? find_closing(body, '}') : NULL;
    if (!close)
        return fail(EINVAL, "kernel %s needs a body between { and a matching }", kernel.name);
    kernel.begin = (size_t)(macro.at - scanner->code);
    kernel.end = (size_t)(close + 1 - scanner->code);
    kernel.body = (size_t)(body - scanner->code);
    workload->kernels[workload->n_kernels++] = kernel;
    scanner->at = close;
    return 0;
}

/* Looks at each outermost ( of each declaration that is no kernel. */
static int scan_helpers(Scanner *scanner) {
    Workload *workload = scanner->workload;
    const char *code = scanner->code, *begin = skip_spaces(code);
    unsigned k = 0;

    for (const char *at = begin; at && *at; at = at ? at + 1 : NULL) {
        int found = 0;

        while (k < workload->n_kernels && code + workload->kernels[k].end <= at)
            k++;
        scanner->at = at;
        if (*at == '(' && (k == workload->n_kernels || at < code + workload->kernels[k].begin))
            TRY(found = helper_scan(workload, code, begin, at));
        if (found)
            at = code + workload->helpers[workload->n_helpers - 1].body;
        at = *at == '(' ? find_closing(at, ')') : *at == '{' ? find_closing(at, '}') : at;
        if (found &&
            (!at || !*at || (k < workload->n_kernels && at >= code + workload->kernels[k].begin)))
            return fail(EINVAL, "%s needs a body between { and a matching }",
                        workload->helpers[workload->n_helpers - 1].name);
        if (found)
            workload->helpers[workload->n_helpers - 1].rest.end = (size_t)(at + 1 - code);
        if (at && (*at == ';' || *at == '}'))
            begin = skip_spaces(at + 1);
    }
    return 0;
}

static int scan(Scanner *scanner) {
    const char *start = skip_spaces(scanner->code);

    for (; *scanner->at; scanner->at = MAX(word_at(scanner->at).end, scanner->at + 1))
        for (unsigned form = 0; form < COUNT_OF(form_macros); form++)
            if (slice_is(word_at(scanner->at), form_macros[form]))
                TRY(scan_kernel(scanner, word_at(scanner->at), (KernelForm)form));
    /* Only a source without any code is meant to measure transfers. */
    if (scanner->workload->n_kernels > 0 || (!*start && scanner->workload->manifest))
        return scan_helpers(scanner);
    scanner->at = *start ? start : scanner->code;
    return fail(EINVAL, "there is no kernel written for one pixel; declare one as in "
                        "LT_KERNEL(name, LT_IN(src), LT_OUT(dst)) { ... }, or tune an ordinary "
                        "kernel in its program with `tunectl run --tune -- COMMAND`");
}

int source_scan(Workload *workload) {
    CLEANUP(free) char *code = strdup(workload->source);
    Scanner scanner = {workload, code, code};

    if (!code)
        return fail_memory();
    blank(code);
    int result = scan(&scanner);
    if (result != -EINVAL)
        return result;
    Place place = workload_place(workload, (size_t)(scanner.at - code));
    return fail(ENOEXEC, "%s:%u: %s", place.file, place.line, failure());
}
