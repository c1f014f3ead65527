#include "schema/model/result.h"

#include <string.h>

/* Eleven days: beyond any measurement, and small enough to multiply by a thousand. */
#define MAX_NS UINT64_C(1000000000000000)
#define MAX_INTEGER (UINT64_C(1) << 53)

static const Names outcome_names = {
    "outcome", 4, (const char *const[]){"timed", "rejected", "skipped", "failed"}};
static const Names record_names = {
    "record", RECORD_KIND_COUNT,
    (const char *const[]){"header", "workload", "result", "probe", "end"}};

int field_key(const json_t *object, const char *key, Presence presence, const char **ret) {
    const char *text = NULL;

    TRY(field_string(object, key, presence, &text));
    if (!text)
        return 0;
    if (strspn(text, "0123456789abcdef") != HASH_TEXT_SIZE - 1 || text[HASH_TEXT_SIZE - 1])
        return fail(EINVAL, "%s must be 16 lower-case hexadecimal digits", key);
    *ret = text;
    return 0;
}

static int field_recipe(const json_t *object, const char *key, Recipe *ret) {
    json_t *recipe;

    TRY(field_object(object, key, REQUIRED, &recipe));
    return recipe_from_json(recipe, ret);
}

static int check_text(const json_t *object, const char *key, Presence presence) {
    const char *text;

    return field_string(object, key, presence, &text);
}

static int check_count(const json_t *object, const char *key, Presence presence) {
    uint64_t count;

    return field_u64(object, key, presence, 0, MAX_INTEGER, &count);
}

static int check_each(const json_t *object, const char *key, Presence presence,
                      int (*check)(const json_t *)) {
    json_t *array = NULL;

    TRY(field_array(object, key, presence, &array));
    for (size_t i = 0; i < json_array_size(array); i++)
        if (check(json_array_get(array, i)) < 0)
            return fail(EINVAL, "%s[%zu]: %s", key, i, failure());
    return 0;
}

static int check_whole_number(const json_t *json) {
    if (!json_is_integer(json) || json_integer_value(json) < 0)
        return fail(EINVAL, "must be a whole number, 0 or more");
    return 0;
}

static int origin_from_json(const json_t *json, const char *time_key, ResultOrigin *ret) {
    TRY(field_key(json, "model", REQUIRED, &ret->model));
    TRY(field_key(json, "driver", REQUIRED, &ret->driver));
    TRY(field_string(json, "deviceName", REQUIRED, &ret->device_name));
    TRY(field_string(json, "driverVersion", REQUIRED, &ret->driver_version));
    return field_u64(json, time_key, REQUIRED, 0, MAX_INTEGER, &ret->unix_seconds);
}

static int timing_from_json(const json_t *json, ResultTiming *ret) {
    TRY(field_u64(json, "timeNs", REQUIRED, 1, MAX_NS, &ret->time_ns));
    TRY(field_u64(json, "plainNs", REQUIRED, 1, MAX_NS, &ret->plain_ns));
    TRY(field_u64(json, "conversionNs", REQUIRED, 0, MAX_NS, &ret->conversion_ns));
    TRY(field_u64(json, "ceilingNs", REQUIRED, 0, MAX_NS, &ret->ceiling_ns));
    TRY(field_u64(json, "trafficBytes", REQUIRED, 0, MAX_INTEGER, &ret->traffic_bytes));
    TRY(field_u64(json, "gainLowPermille", REQUIRED, 0, MAX_INTEGER, &ret->gain_low_permille));
    TRY(field_u64(json, "gainHighPermille", REQUIRED, 0, MAX_INTEGER, &ret->gain_high_permille));
    TRY(check_count(json, "breakEvenPasses", OPTIONAL));
    return field_bool(json, "tie", REQUIRED, &ret->tie);
}

void result_timing_print(Text *text, const ResultTiming *timing) {
    text_add(text,
             "{'timeNs':%llu,'plainNs':%llu,'gainLowPermille':%llu,'gainHighPermille':%llu,"
             "'tie':%s,'conversionNs':%llu,",
             LLU(timing->time_ns), LLU(timing->plain_ns), LLU(timing->gain_low_permille),
             LLU(timing->gain_high_permille), timing->tie ? "true" : "false",
             LLU(timing->conversion_ns));
    if (timing->conversion_ns == 0)
        text_add(text, "'breakEvenPasses':0,");
    else if (timing->time_ns < timing->plain_ns)
        text_add(text, "'breakEvenPasses':%llu,",
                 LLU(divide_up(timing->conversion_ns, timing->plain_ns - timing->time_ns)));
    text_add(text, "'trafficBytes':%llu,'ceilingNs':%llu}", LLU(timing->traffic_bytes),
             LLU(timing->ceiling_ns));
}

json_t *result_timing_to_json(const ResultTiming *timing) {
    Text text = {0};

    result_timing_print(&text, timing);
    return text_take_json(&text);
}

int result_summary_from_json(const json_t *json, ResultSummary *ret) {
    json_t *problem, *timing, *measured_shape = NULL;
    const char *hash;

    *ret = (ResultSummary){0};
    TRY(origin_from_json(json, "tunedAtUnixSeconds", &ret->origin));
    TRY(field_object(json, "problem", REQUIRED, &problem));
    TRY(field_key(problem, "sourceHash", REQUIRED, &hash));
    TRY(problem_from_json(problem, &ret->problem));
    TRY(field_array(json, "measuredShape", OPTIONAL, &measured_shape));
    ret->fewer_rows = measured_shape != NULL;
    TRY(field_recipe(json, "recipe", &ret->recipe));
    TRY(field_recipe(json, "plainRecipe", &ret->plain_recipe));
    TRY(field_string(json, "note", OPTIONAL, &ret->note));
    TRY(field_bool(json, "noisy", OPTIONAL, &ret->noisy));
    TRY(field_unsigned(json, "generator", OPTIONAL, 0, UINT32_MAX, &ret->generator));
    TRY(field_object(json, "timing", REQUIRED, &timing));
    return timing_from_json(timing, &ret->timing);
}

int result_option_from_json(const json_t *json, ResultOption *ret) {
    ret->conversion_ns = NO_CONVERSION;
    TRY(field_recipe(json, "recipe", &ret->recipe));
    TRY(field_u64(json, "timeNs", REQUIRED, 1, MAX_NS, &ret->time_ns));
    return field_u64(json, "conversionNs", OPTIONAL, 0, MAX_NS, &ret->conversion_ns);
}

static int check_option(const json_t *json) {
    ResultOption option;

    return result_option_from_json(json, &option);
}

int result_candidate_check(const json_t *json) {
    Recipe recipe;
    unsigned outcome;

    TRY(field_recipe(json, "recipe", &recipe));
    TRY(field_enum(json, "outcome", REQUIRED, &outcome_names, &outcome));
    TRY(check_text(json, "reason", OPTIONAL));
    TRY(check_count(json, "timeNs", OPTIONAL));
    TRY(check_count(json, "lowNs", OPTIONAL));
    TRY(check_count(json, "highNs", OPTIONAL));
    TRY(check_count(json, "paddingPercent", OPTIONAL));
    return check_each(json, "samplesNs", OPTIONAL, check_whole_number);
}

static int check_layout(const json_t *json) {
    unsigned value;

    TRY(field_enum(json, "storage", REQUIRED, &storage_names, &value));
    TRY(field_enum(json, "order", REQUIRED, &order_names, &value));
    TRY(field_unsigned(json, "vectorWidth", REQUIRED, 1, MAX_VECTOR_WIDTH, &value));
    TRY(check_count(json, "channelStrideBytes", REQUIRED));
    TRY(check_count(json, "sizeBytes", REQUIRED));
    TRY(check_each(json, "strideBytes", REQUIRED, check_whole_number));
    return check_each(json, "workGroup", REQUIRED, check_whole_number);
}

static int check_array_recipe(const json_t *json) {
    ArrayRecipe recipe;

    return array_recipe_from_json(json, &recipe);
}

int result_check(const json_t *json, ResultSummary *ret) {
    json_t *layout;
    unsigned effort;

    TRY(result_summary_from_json(json, ret));
    TRY(check_each(json, "measuredShape", OPTIONAL, check_whole_number));
    TRY(field_object(json, "layout", REQUIRED, &layout));
    TRY(check_layout(layout));
    TRY(field_enum(json, "effort", REQUIRED, &effort_names, &effort));
    TRY(check_count(json, "tuningMs", REQUIRED));
    TRY(check_each(json, "sharedLayouts", OPTIONAL, check_array_recipe));
    TRY(check_each(json, "options", OPTIONAL, check_option));
    return check_each(json, "candidates", OPTIONAL, result_candidate_check);
}

static int check_point(const json_t *json) {
    TRY(check_count(json, "x", REQUIRED));
    return check_count(json, "bytesPerSecond", REQUIRED);
}

static int check_curve(const json_t *json) {
    TRY(check_text(json, "name", REQUIRED));
    TRY(check_text(json, "title", REQUIRED));
    TRY(check_text(json, "xUnit", REQUIRED));
    return check_each(json, "points", REQUIRED, check_point);
}

int result_probe_check(const json_t *json, ResultOrigin *ret) {
    TRY(origin_from_json(json, "probedAtUnixSeconds", ret));
    return check_each(json, "curves", REQUIRED, check_curve);
}

static int check_header(const json_t *json) {
    const char *format;
    unsigned version;

    TRY(field_string(json, "format", REQUIRED, &format));
    if (strcmp(format, EXPORT_FORMAT) != 0)
        return fail(EINVAL, "this is not an export of layouttune: make one with tunectl export");
    TRY(field_unsigned(json, "version", REQUIRED, 1, UINT32_MAX, &version));
    if (version > EXPORT_VERSION)
        return fail(EINVAL,
                    "the export has version %u and this release reads up to %d: upgrade layouttune",
                    version, EXPORT_VERSION);
    return 0;
}

static int check_workload(const json_t *json) {
    const char *name, *hash;

    TRY(field_string(json, "name", REQUIRED, &name));
    TRY(pattern_name_check(name));
    TRY(field_key(json, "sourceHash", REQUIRED, &hash));
    TRY(check_text(json, "source", REQUIRED));
    TRY(check_text(json, "manifest", OPTIONAL));
    return check_count(json, "submittedAtUnixSeconds", REQUIRED);
}

static int check_body(RecordKind kind, const json_t *body) {
    ResultSummary result;

    switch (kind) {
    case RECORD_HEADER:
        return check_header(body);
    case RECORD_WORKLOAD:
        return check_workload(body);
    case RECORD_RESULT:
        return result_check(body, &result);
    case RECORD_PROBE:
        return result_probe_check(body, &result.origin);
    default:
        return 0;
    }
}

json_t *record_new(RecordKind kind, json_t *body) {
    return json_pack("{so}", record_names.names[kind], body);
}

int record_read(RecordReader *reader, const json_t *record, RecordKind *ret_kind,
                json_t **ret_body) {
    RecordKind kind = RECORD_HEADER;

    reader->records++;
    while (kind < RECORD_KIND_COUNT && !json_object_get(record, record_names.names[kind]))
        kind++;
    if (!reader->open && kind != RECORD_HEADER)
        return fail(EINVAL, "an export starts with a header record: make one with tunectl export");
    if (kind == RECORD_KIND_COUNT || json_object_size(record) != 1)
        return fail(EINVAL, "a record is an object with one key: header, workload, result, probe "
                            "or end");
    if (reader->open && kind == RECORD_HEADER)
        return record_reader_finish(reader);
    TRY(field_object(record, record_names.names[kind], REQUIRED, ret_body));
    TRY(check_body(kind, *ret_body));
    reader->open = kind != RECORD_END;
    *ret_kind = kind;
    return 0;
}

int record_reader_finish(const RecordReader *reader) {
    if (reader->records == 0)
        return fail(EINVAL, "the export is empty: make it again with tunectl export");
    if (reader->open)
        return fail(EINVAL, "the export has no end record, so it was cut short: copy it again");
    return 0;
}

/* Twice a record's limit, since other tools may have put spaces in. */
#define MAX_LINE_BYTES ((size_t)2 * MAX_RECORD_BYTES)

/* getline() would take as much memory as the line is long. Returns 0 at the end of the file. */
static int read_line(FILE *file, char line[MAX_LINE_BYTES], size_t *ret_size) {
    size_t size = 0;
    int byte;

    while ((byte = getc_unlocked(file)) != EOF && byte != '\n') {
        if (size == MAX_LINE_BYTES - 1)
            return fail(E2BIG, "the line is longer than a record's limit of %d bytes",
                        MAX_RECORD_BYTES);
        line[size++] = (char)byte;
    }
    if (ferror(file))
        return fail(EIO, "cannot read: %m");
    line[size] = '\0';
    *ret_size = size;
    return byte != EOF || size > 0;
}

static int parse_line(const char *line, size_t size, json_t **ret) {
    size_t skip = (size_t)(text_skip_bom(line) - line);
    json_error_t error;

    if (strncmp(line, "\xff\xfe", 2) == 0 || strncmp(line, "\xfe\xff", 2) == 0)
        return fail(EINVAL, "the file is UTF-16: save it as UTF-8");
    if (strncmp(line, "\x1f\x8b", 2) == 0)
        return fail(EINVAL, "the file is compressed: unpack it with gunzip");
    skip += strspn(line + skip, " \t\r");
    if (skip == size)
        return 0;
    *ret = json_loadb(line + skip, size - skip, JSON_REJECT_DUPLICATES, &error);
    return *ret ? 0 : fail(EINVAL, "not one JSON record on a line: %s", error.text);
}

int record_file_each(FILE *file, const char *name, int (*visit)(json_t *record, void *context),
                     void *context) {
    CLEANUP(free) char *line = malloc(MAX_LINE_BYTES);

    if (!line)
        return fail_memory();
    for (size_t number = 1;; number++) {
        json_auto_t *record = NULL;
        size_t size = 0;
        int status = read_line(file, line, &size);

        if (status == 0)
            return 0;
        if (status > 0)
            status = parse_line(line, size, &record);
        if (record)
            status = visit(record, context);
        if (status < 0)
            return fail(-status, "%s:%zu: %s", name, number, failure());
    }
}
