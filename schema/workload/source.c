#include "schema/workload/source.h"

#include "schema/workload/tokens.h"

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
} ParameterMacro;

static const ParameterMacro parameter_macros[] = {
    {"LT_IN", PARAMETER_IN, ANY_FORM, 1, "array"},
    {"LT_IN_BLOCK", PARAMETER_IN, FORM_PIXEL, 3, "array, nx, ny"},
    {"LT_IN_TILED", PARAMETER_TILED, FORM_PIXEL, 3, "array, halo_x, halo_y"},
    {"LT_IN_TRANSPOSED", PARAMETER_TRANSPOSED, FORM_PIXEL, 1, "array"},
    {"LT_OUT", PARAMETER_OUT, ANY_FORM, 1, "array"},
    {"LT_OUT_BLOCK", PARAMETER_OUT, FORM_PIXEL, 3, "array, nx, ny"},
    {"LT_INOUT", PARAMETER_INOUT, ANY_FORM, 1, "array"},
    {"LT_SUM", PARAMETER_SUM, FORM_SUM, 1, "array"},
    {"LT_ARG", PARAMETER_SCALAR, ANY_FORM, 2, "type, name"},
    {"LT_LOCAL", PARAMETER_LOCAL, FORM_GROUP, 3, "type, name, count"},
};

static const Names scalar_type_names = {
    "scalar type", SCALAR_DOUBLE + 1,
    (const char *const[]){"int", "uint", "long", "ulong", "float", "double"}};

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

static int add_scalar(Workload *workload, Slice type_text, const char *name) {
    CLEANUP(free) char *spelling = strndup(type_text.at, slice_length(type_text));
    unsigned index = 0;

    if (!spelling)
        return fail_memory();
    int type = names_find(&scalar_type_names, spelling);
    TRY(type);
    while (index < workload->n_scalars && strcmp(workload->scalars[index].name, name) != 0)
        index++;
    if (index == MAX_SCALARS)
        return fail(EINVAL, "a workload has at most %d scalars", MAX_SCALARS);
    Scalar *scalar = &workload->scalars[index];
    if (index < workload->n_scalars && scalar->type != (ScalarType)type)
        return fail(EINVAL, "scalar %s was declared as %s before", name,
                    scalar_type_names.names[scalar->type]);
    workload->n_scalars = MAX(workload->n_scalars, index + 1);
    memcpy(scalar->name, name, strlen(name) + 1);
    scalar->type = (ScalarType)type;
    return (int)index;
}

static int note_array_use(WorkloadArray *array, const Parameter *parameter) {
    bool written = parameter_is_written(parameter), sum = parameter->kind == PARAMETER_SUM;

    if (written && (array->input || array->written) && array->total != sum)
        return fail(EINVAL, "%s is a total, so it is first and only written with LT_SUM",
                    array->name);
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

static int add_parameter(Workload *workload, Kernel *kernel, const ParameterMacro *macro,
                         const Slice *arguments) {
    Parameter parameter = {.kind = macro->kind, .block = {1, 1}};
    bool array = parameter_is_array(&parameter);
    Slice name_text = arguments[array ? 0 : 1];
    char name[NAME_SIZE];
    int index = 0;

    TRY(identifier_copy(name_text.at, slice_length(name_text), name));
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
        TRY(index = add_scalar(workload, arguments[0], name));
    parameter.index = (unsigned)index;
    kernel->parameters[kernel->n_parameters++] = parameter;
    return array ? note_array_use(&workload->arrays[index], &parameter) : 0;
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
    return add_parameter(scanner->workload, kernel, macro, arguments);
}

static int check_roles(const Kernel *kernel) {
    bool writes = false, sums = false;

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        writes |= parameter_is_written(&kernel->parameters[i]);
        sums |= kernel->parameters[i].kind == PARAMETER_SUM;
    }
    if (kernel->form == FORM_SUM && (!sums || !kernel_domain(kernel)))
        return fail(EINVAL, "kernel %s needs an array to run over and an LT_SUM", kernel->name);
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
    TRY(check_roles(&kernel));
    body = skip_spaces(body);
    const char *close = *body == '{' ? find_closing(body, '}') : NULL;
    if (!close)
        return fail(EINVAL, "kernel %s needs a body between { and a matching }", kernel.name);
    kernel.begin = (size_t)(macro.at - scanner->code);
    kernel.end = (size_t)(close + 1 - scanner->code);
    kernel.body = (size_t)(body - scanner->code);
    kernel.first_line = line_of(scanner->code, macro.at);
    kernel.last_line = line_of(scanner->code, close);
    workload->kernels[workload->n_kernels++] = kernel;
    scanner->at = close;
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
        return 0;
    scanner->at = *start ? start : scanner->code;
    return fail(EINVAL, "there is no kernel written for the accessor header; declare one as in "
                        "LT_KERNEL(name, LT_IN(src), LT_OUT(dst)) { ... }");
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
