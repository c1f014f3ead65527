#include "schema/ordinary/source.h"

#include <string.h>

json_t *program_source_new(const char *link_options) {
    return json_pack("{so s[] s{}}", "options", text_to_json(link_options ? link_options : ""),
                     "units", "files");
}

int program_source_add_unit(json_t *source, const char *text, const char *options) {
    json_t *unit = json_pack("{so so}", "text", text_to_json(text), "options",
                             text_to_json(options ? options : ""));

    return json_array_append_new(json_object_get(source, "units"), unit) < 0 ? fail_memory() : 0;
}

int program_source_add_file(json_t *source, const char *name, const char *text) {
    if (json_object_set_new(program_source_files(source), name, text_to_json(text)) < 0)
        return fail(EINVAL, "cannot keep an included file whose name is not UTF-8");
    return 0;
}

int program_source_merge(json_t *source, const json_t *part) {
    json_t *files = program_source_files(source), *text;
    const char *name;

    json_object_foreach (program_source_files(part), name, text) {
        const json_t *known = json_object_get(files, name);

        if (known && !json_equal(known, text))
            return fail(EINVAL, "its units include different files named %.200s", name);
    }
    if (json_array_extend(json_object_get(source, "units"), json_object_get(part, "units")) < 0 ||
        json_object_update(files, program_source_files(part)) < 0)
        return fail_memory();
    return 0;
}

int program_source_check(const json_t *source) {
    json_t *units, *files, *value;
    const char *text, *name;
    size_t i, bytes = 0;

    TRY(field_string(source, "options", REQUIRED, &text));
    TRY(field_array(source, "units", REQUIRED, &units));
    TRY(field_object(source, "files", REQUIRED, &files));
    if (json_array_size(units) == 0)
        return fail(EINVAL, "the program has no source");
    json_array_foreach (units, i, value) {
        TRY(field_string(value, "options", REQUIRED, &text));
        TRY(field_string(value, "text", REQUIRED, &text));
        bytes += strlen(text);
    }
    json_object_foreach (files, name, value) {
        TRY(field_string(files, name, REQUIRED, &text));
        bytes += strlen(text);
    }
    if (bytes > SOURCE_MAX_BYTES)
        return fail(EINVAL, "the program has more than %d MiB of source", SOURCE_MAX_BYTES >> 20);
    return 0;
}

size_t program_source_unit_count(const json_t *source) {
    return json_array_size(json_object_get(source, "units"));
}

SourceUnit program_source_unit(const json_t *source, size_t index) {
    const json_t *unit = json_array_get(json_object_get(source, "units"), index);

    return (SourceUnit){json_string_value(json_object_get(unit, "text")),
                        json_string_value(json_object_get(unit, "options"))};
}

const char *program_source_link_options(const json_t *source) {
    return json_string_value(json_object_get(source, "options"));
}

json_t *program_source_files(const json_t *source) {
    return json_object_get(source, "files");
}

uint64_t program_source_key(const json_t *source) {
    uint64_t key = hash_text(HASH_START, program_source_link_options(source)), files = 0;
    const char *name;
    json_t *text;

    for (size_t i = 0; i < program_source_unit_count(source); i++) {
        SourceUnit unit = program_source_unit(source, i);

        key = hash_text(hash_text(key, unit.text), unit.options);
    }
    json_object_foreach (program_source_files(source), name, text)
        files += hash_text(hash_text(HASH_START, name), json_string_value(text));
    return hash_bytes(key, &files, sizeof files);
}
