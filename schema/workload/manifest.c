#include "schema/workload/manifest.h"

#include <math.h>
#include <string.h>

#define MAX_FACTOR 65536

typedef struct {
    Workload *workload;
    const char *section, *entry; /* the keys that lead to the object being read, or NULL */
} Reader;

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " ");
}

/* Moves past `sign` and the number after it, if they are next. */
static void read_operand(const char **at, char sign, unsigned *ret) {
    if (**at != sign)
        return;
    const char *digits = skip_blanks(*at + 1);
    char *end;
    unsigned long value = strtoul(digits, &end, 10);
    if (*digits >= '0' && *digits <= '9' && value <= MAX_FACTOR) {
        *ret = (unsigned)value;
        *at = skip_blanks(end);
    }
}

static int read_extent(const json_t *json, ExtentRule *ret) {
    static const char axes[] = "xyzwXYZW";
    const char *at = skip_blanks(json_is_string(json) ? json_string_value(json) : "");
    const char *axis = *at ? strchr(axes, *at) : NULL;
    unsigned plus = 0, minus = 0;

    *ret = (ExtentRule){.over = 1, .plus = json_integer_value(json)};
    if (ret->plus > 0)
        return 0;
    if (axis) {
        *ret = (ExtentRule){(unsigned)(axis - axes) % MAX_RANK, 1, 1, 0};
        at = skip_blanks(at + 1);
        read_operand(&at, '*', &ret->times);
        read_operand(&at, '/', &ret->over);
        read_operand(&at, *at == '+' ? '+' : '-', *at == '+' ? &plus : &minus);
        ret->plus = (int64_t)plus - minus;
    }
    if (axis && !*at && ret->times > 0 && ret->over > 0)
        return 0;
    return fail(EINVAL,
                "a shape entry is a positive integer, an axis as in \"x\", \"y/2\" or \"z*3/2+1\" "
                "with numbers up to %d, or a last \"...\"",
                MAX_FACTOR);
}

static int read_shape(const json_t *list, WorkloadArray *array) {
    size_t n = json_array_size(list);
    const char *last = json_string_value(json_array_get(list, n - 1));

    array->keeps_other_axes = last && strcmp(last, "...") == 0;
    if (array->total && !array_is_accumulator(array))
        return fail(EINVAL, "a total is one pixel, and takes no shape");
    if (n == 0 || n - array->keeps_other_axes > MAX_RANK)
        return fail(EINVAL, "a shape has 1 to %d extents", MAX_RANK);
    array->n_extents = (unsigned)n - array->keeps_other_axes;
    for (unsigned i = 0; i < array->n_extents; i++)
        TRY(read_extent(json_array_get(list, i), &array->extents[i]));
    return 0;
}

static int read_numbers(const json_t *list, double *ret) {
    json_t *value;
    size_t i;

    json_array_foreach (list, i, value) {
        if (!json_is_number(value))
            return fail(EINVAL, "entry %zu of the list is not a number", i + 1);
        ret[i] = json_number_value(value);
    }
    return 0;
}

static int read_range(const json_t *list, WorkloadArray *array) {
    if (json_array_size(list) != 2 || read_numbers(list, array->range) < 0 ||
        array->range[0] > array->range[1])
        return fail(EINVAL, "a range is two numbers, the lower first");
    array->has_range = true;
    return 0;
}

static int read_samples(const json_t *list, WorkloadArray *array) {
    if (array->has_range)
        return fail(EINVAL, "give an array either a range or samples");
    if (json_array_size(list) == 0)
        return fail(EINVAL, "samples must hold at least one number");
    array->samples = calloc(json_array_size(list), sizeof *array->samples);
    if (!array->samples)
        return fail_memory();
    array->n_samples = json_array_size(list);
    return read_numbers(list, array->samples);
}

static int read_list(const json_t *json, const char *key, WorkloadArray *array,
                     int (*read)(const json_t *, WorkloadArray *)) {
    json_t *list = NULL;

    TRY(field_array(json, key, OPTIONAL, &list));
    return list ? field_blame(key, read(list, array)) : 0;
}

static int read_type(const json_t *json, WorkloadArray *array) {
    const char *text = NULL;
    ElementType type;

    TRY(field_string(json, "type", OPTIONAL, &text));
    if (!text)
        return 0;
    TRY(type_parse(text, &type));
    if (array->total && !type_holds_totals(type))
        return fail(EINVAL, "a total's type has 32 or 64 bits, such as u32, i64 or f32");
    array->type = (int)type;
    return 0;
}

static int read_layout_of(Workload *workload, const json_t *json, unsigned index) {
    const char *name = NULL;

    TRY(field_string(json, "layoutOf", OPTIONAL, &name));
    if (!name)
        return 0;
    int other = workload_find_array(workload, name);
    TRY(other);
    if (workload->arrays[index].total || workload->arrays[other].total)
        return fail(EINVAL, "a total is always plain, and shares no layout");
    workload_tie_arrays(workload, index, (unsigned)other);
    return 0;
}

int border_from_json(const json_t *json, WorkloadArray *array) {
    const json_t *value = json_object_get(json, "borderValue");
    unsigned border = BORDER_CLAMP;

    TRY(field_enum(json, "border", OPTIONAL, &border_names, &border));
    array->border = border;
    array->border_value = json_number_value(value);
    if (!value || json_is_null(value))
        return 0;
    if (!json_is_number(value))
        return field_blame("borderValue", fail(EINVAL, "\"borderValue\" must be a number"));
    if (border != BORDER_CONSTANT)
        return field_blame("borderValue",
                           fail(EINVAL, "\"borderValue\" needs \"border\": \"constant\""));
    return 0;
}

static int read_array(Workload *workload, const char *name, const json_t *json) {
    static const char *const keys[] = {"type",        "channels", "channelsUsed", "shape",
                                       "layoutOf",    "range",    "samples",      "border",
                                       "borderValue", NULL};
    int index = workload_find_array(workload, name);

    TRY(index);
    WorkloadArray *array = &workload->arrays[index];
    if (!json_is_object(json))
        return fail(EINVAL, "array %s must be described by an object", name);
    TRY(fields_known(json, keys));
    TRY(field_blame("type", read_type(json, array)));
    TRY(field_unsigned(json, "channels", OPTIONAL, 1, MAX_CHANNELS, &array->channels));
    TRY(field_unsigned(json, "channelsUsed", OPTIONAL, 1,
                       array->channels ? array->channels : MAX_CHANNELS, &array->channels_used));
    TRY(border_from_json(json, array));
    TRY(read_list(json, "shape", array, read_shape));
    TRY(read_list(json, "range", array, read_range));
    TRY(read_list(json, "samples", array, read_samples));
    return field_blame("layoutOf", read_layout_of(workload, json, (unsigned)index));
}

/* With no kernel the manifest is what declares the arrays. */
static int declare_array(Workload *workload, const char *name, const json_t *json) {
    char checked[NAME_SIZE];

    (void)json;
    TRY(identifier_copy(name, strlen(name), checked));
    int index = workload_add_array(workload, checked);
    TRY(index);
    workload->arrays[index].input = true;
    return 0;
}

static int read_scalar(Workload *workload, const char *name, const json_t *json) {
    Scalar *scalar = workload->scalars;

    while (scalar < workload->scalars + workload->n_scalars && strcmp(scalar->name, name) != 0)
        scalar++;
    if (scalar == workload->scalars + workload->n_scalars)
        return fail(EINVAL, "no kernel has an LT_ARG named \"%.64s\"", name);
    return scalar_read_values(scalar, json);
}

static int read_kernel(Workload *workload, const char *name, const json_t *json) {
    Kernel *kernel = workload->kernels;
    uint64_t group[3] = {1, 1, 1};

    while (kernel < workload->kernels + workload->n_kernels && strcmp(kernel->name, name) != 0)
        kernel++;
    if (kernel == workload->kernels + workload->n_kernels)
        return fail(EINVAL, "the source has no kernel named \"%.64s\"", name);
    TRY(fields_known(json, (const char *const[]){"workGroup", NULL}));
    TRY(field_u64_list(json, "workGroup", REQUIRED, 1, MAX_WORK_GROUP, 3, group));
    for (unsigned axis = 0; axis < 3; axis++)
        kernel->fixed_work_group[axis] = (unsigned)group[axis];
    return 0;
}

static int read_tolerance(Workload *workload, const char *name, const json_t *json) {
    const Names kinds = {"tolerance", 2, (const char *const[]){"relative", "absolute"}};
    int kind = names_find(&kinds, name);

    TRY(kind);
    if (!json_is_number(json) || json_number_value(json) < 0)
        return fail(EINVAL, "the %s tolerance must be a number, and not negative", name);
    *(kind == 0 ? &workload->relative_tolerance : &workload->absolute_tolerance) =
        json_number_value(json);
    workload->relative_tolerance_given |= kind == 0;
    workload->absolute_tolerance_given |= kind == 1;
    return 0;
}

static int read_section(Reader *reader, const json_t *manifest, const char *key,
                        int (*read)(Workload *, const char *, const json_t *)) {
    json_t *section = NULL, *value;

    TRY(field_object(manifest, key, OPTIONAL, &section));
    reader->section = key;
    json_object_foreach (section, reader->entry, value) {
        field_blame("", -1); /* forgets the key of an earlier failure */
        TRY(read(reader->workload, reader->entry, value));
    }
    reader->section = NULL;
    return 0;
}

static int read_manifest(Reader *reader, const json_t *json) {
    static const char *const keys[] = {"$schema", "version",   "description", "ranks", "arrays",
                                       "scalars", "tolerance", "kernels",     NULL};
    Workload *workload = reader->workload;
    const char *text;
    unsigned version = 1;
    uint64_t ranks[MAX_RANK];

    TRY(field_unsigned(json, "version", OPTIONAL, 1, UINT32_MAX, &version));
    if (version != 1)
        return field_blame("version", fail(EINVAL, "version %u needs a newer layouttune", version));
    TRY(fields_known(json, keys));
    TRY(field_string(json, "$schema", OPTIONAL, &text));
    TRY(field_string(json, "description", OPTIONAL, &text));
    int n_ranks = field_u64_list(json, "ranks", OPTIONAL, 1, MAX_RANK, MAX_RANK, ranks);
    TRY(n_ranks);
    for (int i = 0; i < n_ranks; i++)
        workload->ranks = (i == 0 ? 0 : workload->ranks) | 1U << ranks[i];
    if (workload->n_kernels == 0)
        TRY(read_section(reader, json, "arrays", declare_array));
    if (workload->n_arrays == 0)
        return field_blame("arrays", fail(EINVAL, "with no kernel, \"arrays\" must name an array"));
    TRY(read_section(reader, json, "arrays", read_array));
    TRY(read_section(reader, json, "scalars", read_scalar));
    TRY(read_section(reader, json, "tolerance", read_tolerance));
    return read_section(reader, json, "kernels", read_kernel);
}

int manifest_read(Workload *workload, const char *file) {
    json_error_t error;
    json_auto_t *json = json_loads(workload->manifest, JSON_REJECT_DUPLICATES, &error);
    Reader reader = {.workload = workload};

    if (!json)
        return fail(ENOEXEC, "%s:%d: not valid JSON: %s", file, MAX(error.line, 1), error.text);
    if (!json_is_object(json))
        return fail(ENOEXEC, "%s:1: a manifest is a JSON object", file);
    int result = read_manifest(&reader, json);
    if (result == 0 || result == -ENOMEM)
        return result;
    const char *keys[] = {reader.section, reader.entry, field_at_fault(), NULL};
    return fail(ENOEXEC, "%s:%u: %s", file,
                line_of(workload->manifest,
                        locate_keys(workload->manifest, reader.section ? keys : keys + 2)),
                failure());
}
