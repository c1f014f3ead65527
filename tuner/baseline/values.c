/* The numbers in a baseline's description. */
#include "schema/workload/expression.h"
#include "tuner/baseline/originals.h"
#include "tuner/measure/element.h"

#include <ctype.h>
#include <math.h>

static const json_t *manifest_scalar(const Baseline *baseline, const char *name) {
    return json_object_get(json_object_get(baseline->manifest, "scalars"), name);
}

static Value name_value(void *userdata, const Token *token, const TokenRange *arguments, size_t n) {
    const Baseline *baseline = userdata;
    const Format *format = &baseline->request->measured;
    const char *axes = "xyzw", *axis = token->length == 1 ? strchr(axes, token->text[0]) : NULL;
    char name[NAME_SIZE];

    (void)arguments, (void)n;
    snprintf(name, sizeof name, "%.*s", (int)token->length, token->text);
    if (axis)
        return value_of_integer((int64_t)format->shape.extent[axis - axes]);
    if (token_is(token, "c"))
        return value_of_integer(format->channels);
    const json_t *scalar = manifest_scalar(baseline, name);
    return json_is_integer(scalar) ? value_of_integer(json_integer_value(scalar)) : VALUE_UNKNOWN;
}

static int value_number(const Baseline *baseline, const json_t *json, double *ret) {
    CLEANUP(tokens_clear) Tokens tokens = {0};
    const char *text = json_string_value(json), *at = text;

    *ret = json_number_value(json);
    if (json_is_number(json))
        return 0;
    if (!text)
        return fail(EINVAL, "expected a number, or a text such as \"x * c\"");
    TRY(tokens_read_line(&at, &tokens));
    Value value = expression_evaluate(tokens_range(&tokens), name_value, (void *)baseline);
    if (!value.known)
        return fail(
            EINVAL,
            "\"%.80s\" is not a whole number made of x, y, z, w, c and the manifest's integers",
            text);
    *ret = (double)value.integer;
    return 0;
}

int value_count(const Baseline *baseline, const json_t *json, uint64_t *ret) {
    double number;

    TRY(value_number(baseline, json, &number));
    if (number < 0 || number > (double)MAX_ARRAY_BYTES || number != floor(number))
        return fail(EINVAL, "%g is not a whole number from 0 to 2^44", number);
    *ret = (uint64_t)number;
    return 0;
}

static int values_write(const Baseline *baseline, const json_t *json, ElementType type, FILE *out) {
    double number;

    for (size_t i = 0; i < json_array_size(json); i++)
        TRY(values_write(baseline, json_array_get(json, i), type, out));
    if (json_is_array(json))
        return 0;
    TRY(value_number(baseline, json, &number));
    uint64_t bits = element_from_value(type, number);
    if (!type_is_float(type) && element_value(type, &bits) != number)
        return fail(EINVAL, "a %s cannot hold %g", element_types[type].opencl, number);
    fwrite(&bits, type_bytes(type), 1, out);
    return 0;
}

int value_encode(const Baseline *baseline, const json_t *json, ElementType type, void **ret,
                 size_t *ret_size) {
    CLEANUP(free) char *bytes = NULL;

    if (type == TYPE_F16)
        return fail(EINVAL, "give halves as their bits, with \"type\": \"ushort\"");
    FILE *out = open_memstream(&bytes, ret_size);
    if (!out)
        return fail_memory();
    int result = values_write(baseline, json, type, out);
    if (fclose(out) != 0)
        return fail_memory();
    TRY(result);
    if (*ret_size == 0)
        return fail(EINVAL, "the list is empty");
    *ret = TAKE(bytes);
    return 0;
}

static json_t *extent_by_name(const Format *format, const char *name) {
    static const char *const spellings[] = {"width w cols ncols columns nx",
                                            "height h rows nrows ny", "depth d nz",
                                            "channels cn nc", "n count size length len"};
    const uint64_t values[] = {format->shape.extent[0], format->shape.extent[1],
                               format->shape.extent[2], format->channels,
                               shape_pixels(&format->shape)};
    char lower[NAME_SIZE] = "";

    for (size_t i = 0; name[i] && i < NAME_SIZE - 1; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    for (size_t i = 0; *lower && i < COUNT_OF(values); i++)
        if (token_among(&(Token){.text = lower, .length = (unsigned)strlen(lower)}, spellings[i]))
            return json_integer((json_int_t)values[i]);
    return NULL;
}

json_t *value_by_name(const Baseline *baseline, const char *name) {
    const Workload *workload = baseline->plain.workload;
    json_t *value = json_deep_copy(manifest_scalar(baseline, name));

    /* As in src_width and dstRows. */
    for (unsigned i = 0; !value && i < workload->n_arrays; i++) {
        size_t length = strlen(workload->arrays[i].name);

        if (strncmp(name, workload->arrays[i].name, length) == 0)
            value = extent_by_name(&baseline->plain.layouts[i].format,
                                   name + length + (name[length] == '_'));
    }
    return value ? value : extent_by_name(&baseline->request->measured, name);
}
