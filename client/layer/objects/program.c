#include "client/layer/objects/program.h"

#include "client/layer/objects/includes.h"
#include "schema/ordinary/source.h"
#include "schema/recording/cache.h"

#include <string.h>

static void program_clear(void *record) {
    Program *program = record;

    free(program->text);
    free(program->binary);
    object_unref(program->build);
    context_leave(program->context);
}

Program *program_add(cl_program handle, cl_context context, char *text, Build *build) {
    CLEANUP(object_unref) Program *program = object_new(sizeof *program, program_clear);

    if (!program) {
        free(text);
        object_unref(build);
        return NULL;
    }
    program->text = text;
    program->build = build;
    if (!(program->context = context_join(context)))
        return NULL;
    return object_add(OBJECT_PROGRAM, handle, object_ref(program)) < 0 ? NULL : program;
}

uint64_t program_device_bits(const Program *program, cl_uint count, const cl_device_id *devices) {
    const Context *context = program->context;
    uint64_t bits = 0;

    for (size_t i = 0; i < MIN(context->n_devices, 64); i++) {
        bool named = !devices;

        for (cl_uint j = 0; devices && j < count; j++)
            named |= devices[j] == context->devices[i].id;
        bits |= (uint64_t)named << i;
    }
    return bits;
}

static void build_clear(void *record) {
    Build *build = record;

    free(build->reason);
    json_decref(build->source);
}

Build *build_new_unknown(const char *reason) {
    CLEANUP(object_unref) Build *build = object_new(sizeof *build, build_clear);

    return build && (!reason || (build->reason = strdup(reason))) ? TAKE(build) : NULL;
}

uint64_t build_options_key(const char *options) {
    return hash_text(HASH_START, options ?: "");
}

/* The tuner would build the program without these, and so verify another one. */
static int environment_check(void) {
    static const char *const names[] = {
        "POCL_EXTRA_BUILD_FLAGS",       "AMD_OCL_BUILD_OPTIONS",
        "AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_OCL_LINK_OPTIONS",
        "AMD_OCL_LINK_OPTIONS_APPEND",  "CLOVER_EXTRA_BUILD_OPTIONS",
        "CLOVER_EXTRA_COMPILE_OPTIONS", "CLOVER_EXTRA_LINK_OPTIONS",
        "IGC_ExtraOCLOptions"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*(getenv(names[i]) ?: ""))
            return fail(ENOTSUP, "its driver may add build options from %s; unset that", names[i]);
    return 0;
}

/* `result` says whether the source is whole. */
static Build *build_new(json_t *source, const char *options, int result) {
    if (result < 0 || program_source_check(source) < 0 || environment_check() < 0)
        return build_new_unknown(failure());

    Build *build = build_new_unknown(NULL);
    if (build) {
        build->source = json_incref(source);
        build->key = program_source_key(source);
        build->options_key = build_options_key(options);
    }
    return build;
}

static int header_add(json_t *source, cl_program handle, const char *name, const char *options) {
    const Program *header = object_peek(OBJECT_PROGRAM, handle);

    if (!header || !header->text || !name)
        return fail(ENOENT, "the source of one of its headers is unknown");
    /* Of two headers with one name, OpenCL takes the first. */
    if (!json_object_get(program_source_files(source), name))
        TRY(program_source_add_file(source, name, header->text));
    return includes_collect(source, header->text, options);
}

Build *build_new_from_text(const char *text, const char *options, cl_uint n_headers,
                           const cl_program *headers, const char *const *header_names) {
    json_auto_t *source = program_source_new(NULL);
    int r = source ? program_source_add_unit(source, text, options) : fail_memory();

    for (cl_uint i = 0; r == 0 && headers && header_names && i < n_headers; i++)
        r = header_add(source, headers[i], header_names[i], options);
    return build_new(source, options, r ?: includes_collect(source, text, options));
}

static int part_add(json_t *source, cl_program handle) {
    const Program *part = object_peek(OBJECT_PROGRAM, handle);
    json_auto_t *part_source = NULL;

    TRY(build_source(part ? part->build : NULL, &part_source));
    return program_source_merge(source, part_source);
}

Build *build_new_linked(const char *options, cl_uint n_parts, const cl_program *parts) {
    json_auto_t *source = program_source_new(options);
    int r = source ? 0 : fail_memory();

    for (cl_uint i = 0; r == 0 && i < n_parts; i++)
        r = part_add(source, parts[i]);
    return build_new(source, options, r);
}

int build_source(const Build *build, json_t **ret) {
    if (!build || !build->key)
        return fail(ENOENT, "%s", build ? build->reason : "its program was not built from source");
    if (!build->source && source_cache_load(build->key, ret) < 0)
        return fail(ENOENT, "its program came from a binary whose source has left the cache; clear "
                            "the program's own cache of binaries");
    return !build->source || (*ret = json_deep_copy(build->source)) ? 0 : fail_memory();
}
