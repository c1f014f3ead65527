#include "client/generate/printer.h"

#include <stdio.h>
#include <string.h>

const char *const axis_names[MAX_RANK] = {"x", "y", "z", "w"};

/* Blocks start at multiples of their size, except along x in a loop. */
static unsigned run_length(const Array *array) {
    const unsigned pixels = array->block[array->along], axis = array->code.run_axis;

    if (axis > AXIS_Y || array->pixel_step > array->code.step)
        return 1;
    const unsigned tile = array->code.tile[axis];
    if (tile == 0)
        return pixels;
    if (array->printer->code.loop && array->along == AXIS_X)
        return 1;
    return MIN(tile, pixels & -pixels);
}

/* From where the share's first channel lies, the array looks like one of fewer channels. */
static void array_narrow(Array *array, unsigned channels) {
    ArrayCode *code = &array->code;

    array->shared = true;
    code->channels = channels;
    code->group = code->step = MIN(code->group, channels);
    code->alignment = MIN(code->alignment, code->group * array->type->bytes);
    array->planes = channels / code->group;
}

static void array_init(Array *array, Printer *printer, const Parameter *parameter) {
    const KernelCode *code = &printer->code;
    const ArrayCode *own = &code->arrays[parameter->index];

    *array = (Array){.printer = printer,
                     .parameter = parameter,
                     .declared = &printer->workload->arrays[parameter->index],
                     .type = &element_types[own->type],
                     .code = *own,
                     .transposed = parameter->kind == PARAMETER_TRANSPOSED,
                     .staged = code->tiled && parameter == kernel_tiled(printer->kernel),
                     .planes = (unsigned)divide_up(own->channels, own->group),
                     .pixel_step = own->step,
                     .per_point = {parameter->block[0], parameter->block[1], 1}};
    snprintf(array->prefix, sizeof array->prefix, "%s_lt%zu", array->declared->name,
             printer->number);
    if (code->shares > 1 && parameter_is_written(parameter))
        array_narrow(array, code->share);
    array->covers = (own->follows || array->transposed) && !array_is_total(array);
    for (unsigned axis = 0; axis < 3; axis++)
        array->block[axis] = code->block[axis] * array->per_point[axis];
    array->along = own->run_axis > AXIS_Y ? AXIS_X : own_axis(array, own->run_axis);
    array->run = array->covers && !array->staged ? run_length(array) : 1;

    /* A loop's vectoriser would gather what lies along y, one element at a time. */
    if (array->covers && array_is_read(array) && array_is_buffer(array))
        array->held = code->loop ? array->along == AXIS_Y && array->run > 1 &&
                                       array->run == array->block[AXIS_Y] &&
                                       is_power_of_two((uint64_t)array->run * own->step) &&
                                       block_pixels(array->per_point) == 1
                                 : code->prefetch > 0 || code->split > 1;
}

void printer_init(Printer *printer, Text *text, const KernelVariant *variant, size_t number) {
    const Workload *workload = variant->plan->workload;

    *printer = (Printer){.text = text,
                         .workload = workload,
                         .kernel = &workload->kernels[variant->kernel],
                         .code = plan_kernel_code(variant->plan, variant->kernel),
                         .number = number};
    generated_kernel_name(variant, number, printer->prefix);
    for (unsigned i = 0; i < printer->kernel->n_parameters; i++)
        if (parameter_is_array(&printer->kernel->parameters[i]))
            array_init(&printer->arrays[printer->n_arrays++], printer,
                       &printer->kernel->parameters[i]);
}

/* An image cannot be a member of a struct. */
void context_add(const Printer *printer, const char *name_prefix, bool declare, Text *text) {
    if (declare)
        text_printf(text, "const %s_Place *%shere, const int %spath", printer->prefix, name_prefix,
                    name_prefix);
    else
        text_printf(text, "%shere, %spath", name_prefix, name_prefix);
    EACH_ARRAY (printer, array)
        if (!array_is_buffer(array))
            text_printf(text, ", %s%s%s_image", declare ? image_type(array) : "",
                        declare ? " " : "", array->prefix);
}

static void symbol_print(const Printer *printer, const Array *array, char symbol) {
    if (symbol == 'P' || symbol == 'H')
        context_add(printer, "", symbol == 'P', printer->text);
    else if (symbol == 'o') /* in a loop, narrow arithmetic would cost checks for overflow */
        text_printf(printer->text, printer->code.loop ? "ptrdiff_t" : "lt_index");
    else if (symbol == 'k')
        text_printf(printer->text, "%s", printer->prefix);
    else if (array && (symbol == 'a' || symbol == 'A'))
        text_printf(printer->text, "%s%s", symbol == 'A' ? "here->" : "", array->prefix);
    else if (array)
        text_printf(printer->text, "%s",
                    symbol == 'n'   ? array->declared->name
                    : symbol == 'b' ? array->type->opencl_bits
                                    : array->type->opencl_value);
}

static void line_print(Printer *printer, const Array *array, const char *line) {
    printer->depth -= line[0] == '}';
    if (line[0] && line[0] != '#')
        text_printf(printer->text, "%*s", 4 * (int)printer->depth, "");
    printer->depth += line[0] && line[strlen(line) - 1] == '{';
    for (const char *symbol; (symbol = strchr(line, '$')); line = symbol + 2) {
        text_printf(printer->text, "%.*s", (int)(symbol - line), line);
        symbol_print(printer, array, symbol[1]);
    }
    text_printf(printer->text, "%s\n", line);
}

__attribute__((format(printf, 3, 0))) static void
lines_print(Printer *printer, const Array *array, const char *format, va_list arguments) {
    CLEANUP(text_clear) Text lines = {0};

    text_vprintf(&lines, format, arguments);
    printer->text->failed |= lines.failed;
    for (char *rest = lines.bytes; rest;)
        line_print(printer, array, strsep(&rest, "\n"));
}

void print(Printer *printer, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    lines_print(printer, NULL, format, arguments);
    va_end(arguments);
}

void print_for(const Array *array, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    lines_print(array->printer, array, format, arguments);
    va_end(arguments);
}

const char *snippet(Printer *printer, const char *format, ...) {
    char *room = printer->snippets[printer->n_snippets++ % COUNT_OF(printer->snippets)];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(room, sizeof printer->snippets[0], format, arguments);
    va_end(arguments);
    printer->text->failed |= (size_t)length >= sizeof printer->snippets[0];
    return room;
}

const char *scaled(Printer *printer, const char *factor, unsigned number) {
    if (number == 1 || strcmp(factor, "0") == 0)
        return factor;
    return snippet(printer, strstr(factor, " + ") ? "(%s) * %u" : "%s * %u", factor, number);
}

const char *plus(Printer *printer, const char *a, const char *b) {
    if (strcmp(a, "0") == 0)
        return b;
    return strcmp(b, "0") == 0 ? a : snippet(printer, "%s + %s", a, b);
}

const char *open_unrolled(Printer *printer, const char *variable, unsigned count) {
    if (count == 1)
        return "0";
    print(printer, "LT_UNROLL for (int %s = 0; %s < %u; %s++) {", variable, variable, count,
          variable);
    return variable;
}

void close_to(Printer *printer, unsigned depth) {
    while (printer->depth > depth)
        print(printer, "}");
}

const char *decoded(const Array *array, const char *bits) {
    if (array->code.type == TYPE_F16)
        return snippet(array->printer, "lt_%sfrom_half(%s)",
                       array->printer->code.loop ? "looped_" : "", bits);
    if (!array->type->is_signed)
        return bits;
    return snippet(array->printer, type_is_float(array->code.type) ? "as_%s(%s)" : "(%s)(%s)",
                   array->type->opencl_value, bits);
}

const char *encoded(const Array *array, const char *value) {
    if (array->code.type == TYPE_F16)
        return snippet(array->printer, "lt_%sto_half(%s)",
                       array->printer->code.loop ? "looped_" : "", value);
    if (!array->type->is_signed)
        return value;
    return snippet(array->printer, type_is_float(array->code.type) ? "as_%s(%s)" : "(%s)(%s)",
                   array->type->opencl_bits, value);
}

unsigned chunk_bytes(const Array *array, unsigned pixels) {
    const unsigned element = array->type->bytes, bytes = pixels * array->code.step * element;

    if (array->code.run_axis > AXIS_Y)
        return array->code.alignment;
    if (!array->printer->code.loop)
        return MIN(bytes & -bytes, 16);
    /* A loop's vectoriser wants scalars, and what it changes in place in the type that it stores.
     */
    if (element == 2 && array->parameter->kind == PARAMETER_INOUT)
        return element;
    return MIN(array->code.alignment, MAX(element, 4));
}
