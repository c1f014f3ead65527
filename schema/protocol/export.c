#include "schema/protocol/export.h"

#include "schema/ordinary/kernel_result.h"

#include <string.h>

const Names record_names = {
    "record", RECORD_KIND_COUNT,
    (const char *const[]){"header", "workload", "result", "probe", "kernel", "end"}};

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
    const char *name, *text;
    uint64_t seconds;

    TRY(field_string(json, "name", REQUIRED, &name));
    TRY(pattern_name_check(name));
    TRY(field_key(json, "sourceHash", REQUIRED, &text));
    TRY(field_string(json, "source", REQUIRED, &text));
    TRY(field_string(json, "manifest", OPTIONAL, &text));
    return field_u64(json, "submittedAtUnixSeconds", REQUIRED, 0, UINT64_C(1) << 53, &seconds);
}

static int check_body(RecordKind kind, const json_t *body) {
    ResultSummary result;
    KernelResult kernel;

    switch (kind) {
    case RECORD_HEADER:
        return check_header(body);
    case RECORD_WORKLOAD:
        return check_workload(body);
    case RECORD_RESULT:
        return result_check(body, &result);
    case RECORD_PROBE:
        return result_probe_check(body, &result.origin);
    case RECORD_KERNEL:
        return kernel_result_from_json(body, &kernel);
    default:
        return 0;
    }
}

json_t *record_new(RecordKind kind, json_t *body) {
    return json_pack("{so}", record_names.names[kind], body);
}

unsigned result_export_version(const ResultSummary *result, const json_t *options) {
    unsigned features = recipe_features(&result->recipe) | recipe_features(&result->plain_recipe);
    ResultOption option;

    for (size_t i = 0; i < json_array_size(options); i++)
        if (result_option_from_json(json_array_get(options, i), &option) == 0)
            features |= recipe_features(&option.recipe);
    return features || result->problem.accept.pins || result->problem.format.type > TYPE_F64 ? 2
                                                                                             : 1;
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
        return fail(EINVAL, "a record is an object with one key: header, workload, result, probe, "
                            "kernel or end");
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
