/* Programs, however they are made. */
#include "client/layer/hooks/hooks.h"
#include "client/layer/objects/binaries.h"

#include <string.h>

#define UNSEEN_BINARY \
    "its program came from a binary that was built without layouttune; clear the program's own " \
    "cache of binaries, and record it again"

typedef void (*BuildNotify)(cl_program, void *);

/* Some programs count the NUL in a length. */
static char *texts_join(cl_uint count, const char **texts, const size_t *sizes) {
    size_t total = 0;

    for (cl_uint i = 0; i < count; i++)
        total += strnlen(texts[i], sizes && sizes[i] ? sizes[i] : SIZE_MAX / 2);

    char *text = calloc(total + 1, 1), *end = text;
    for (cl_uint i = 0; text && i < count; i++)
        end = mempcpy(end, texts[i], strnlen(texts[i], sizes && sizes[i] ? sizes[i] : total));
    if (text)
        source_cut_pyopencl_mark(text);
    return text;
}

static cl_program hook_clCreateProgramWithSource(cl_context context, cl_uint count,
                                                 const char **texts, const size_t *sizes,
                                                 cl_int *ret_status) {
    cl_program handle = NEXT(clCreateProgramWithSource, context, count, texts, sizes, ret_status);

    if (handle)
        program_add(handle, context, texts_join(count, texts, sizes), NULL);
    return handle;
}

static cl_program hook_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries,
                                                 cl_int *ret_statuses, cl_int *ret_status) {
    cl_program handle = NEXT(clCreateProgramWithBinary, context, count, devices, sizes, binaries,
                             ret_statuses, ret_status);
    Build *build = handle ? binary_recall(binaries[0], sizes[0]) : NULL;
    Program *program =
        handle ? program_add(handle, context, NULL, build ?: build_new_unknown(UNSEEN_BINARY))
               : NULL;

    if (!program)
        return handle;
    program->devices = program_device_bits(program, 1, devices);
    for (cl_uint i = 1; build && i < count; i++) {
        CLEANUP(object_unref) Build *other = binary_recall(binaries[i], sizes[i]);

        if (other && other->key == build->key)
            program->devices |= program_device_bits(program, 1, &devices[i]);
    }
    if (!build && (program->binary = malloc(sizes[0])))
        memcpy(program->binary, binaries[0], program->binary_bytes = sizes[0]);
    return handle;
}

/* What a program that was not made from source is, once it is built with these options. */
static Build *build_of_binary(Program *program, const char *options) {
    CLEANUP(free) char *binary = TAKE(program->binary);
    Build *build =
        binary ? binary_recall_from_pyopencl(binary, program->binary_bytes, options) : NULL;

    if (build)
        return build;
    if (program->build && program->build->key && options && options[strspn(options, " ")] &&
        build_options_key(options) != program->build->options_key)
        return build_new_unknown(
            "its program came from a binary that was built with other options");
    return object_ref(program->build);
}

/* The application's callback may make kernels before the driver's call returns. So the program gets
 * its new build first, and the old one back if the driver did not even start. */
typedef struct {
    Program *program; /* a reference, since the callback may release it; may be NULL */
    Build *old;
    uint64_t old_devices;
} Rebuild;

static Rebuild rebuild_begin(Program *program, Build *build, cl_uint count,
                             const cl_device_id *devices) {
    Rebuild rebuild = {object_ref(program), program->build, program->devices};
    bool same = build && rebuild.old && build->key == rebuild.old->key;

    program->build = build;
    if (program->text)
        program->devices =
            program_device_bits(program, count, devices) | (same ? rebuild.old_devices : 0);
    return rebuild;
}

static cl_int rebuild_end(Rebuild rebuild, cl_int status) {
    Program *program = rebuild.program;

    if (program && status != CL_SUCCESS && status != CL_BUILD_PROGRAM_FAILURE &&
        status != CL_COMPILE_PROGRAM_FAILURE) {
        object_unref(program->build);
        program->build = TAKE(rebuild.old);
        program->devices = rebuild.old_devices;
    }
    object_unref(rebuild.old);
    object_unref(program);
    return status;
}

static cl_int hook_clBuildProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                                  const char *options, BuildNotify notify, void *data) {
    Program *program = object_peek(OBJECT_PROGRAM, handle);
    Rebuild rebuild = {0};

    if (program) {
        Build *build = program->text ? build_new_from_text(program->text, options, 0, NULL, NULL)
                                     : build_of_binary(program, options);

        rebuild = rebuild_begin(program, build, count, devices);
        apply_program(program);
    }
    return rebuild_end(rebuild,
                       NEXT(clBuildProgram, handle, count, devices, options, notify, data));
}

static cl_int hook_clCompileProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                                    const char *options, cl_uint n_headers,
                                    const cl_program *headers, const char **names,
                                    BuildNotify notify, void *data) {
    Program *program = object_peek(OBJECT_PROGRAM, handle);
    Rebuild rebuild = {0};

    if (program && program->text)
        rebuild = rebuild_begin(
            program, build_new_from_text(program->text, options, n_headers, headers, names), count,
            devices);
    return rebuild_end(rebuild, NEXT(clCompileProgram, handle, count, devices, options, n_headers,
                                     headers, names, notify, data));
}

static cl_program hook_clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const char *options, cl_uint n_parts, const cl_program *parts,
                                     BuildNotify notify, void *data, cl_int *ret_status) {
    cl_program handle = NEXT(clLinkProgram, context, count, devices, options, n_parts, parts,
                             notify, data, ret_status);
    Program *program =
        handle ? program_add(handle, context, NULL, build_new_linked(options, n_parts, parts))
               : NULL;

    if (!program)
        return handle;
    program->devices = program_device_bits(program, count, devices);
    for (cl_uint i = 0; i < n_parts; i++) {
        const Program *part = object_peek(OBJECT_PROGRAM, parts[i]);

        program->devices &= part ? part->devices : 0;
    }
    apply_program(program);
    return handle;
}

static void binaries_remember(cl_program handle, const Program *program, void *const *binaries,
                              size_t capacity) {
    cl_device_id devices[64];
    size_t sizes[COUNT_OF(devices)], bytes;

    if (clGetProgramInfo(handle, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL) ||
        clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &bytes))
        return;
    for (size_t i = 0; i < MIN(capacity, bytes / sizeof *sizes); i++)
        if (binaries[i] && sizes[i] &&
            program->devices & program_device_bits(program, 1, &devices[i]))
            binary_remember(binaries[i], sizes[i], program->build);
}

static cl_int hook_clGetProgramInfo(cl_program handle, INFO_PARAMETERS) {
    cl_int status = NEXT(clGetProgramInfo, handle, INFO_ARGUMENTS);
    const Program *program;

    if (status == CL_SUCCESS && key == CL_PROGRAM_BINARIES && value &&
        (program = object_peek(OBJECT_PROGRAM, handle)))
        binaries_remember(handle, program, value, size / sizeof(void *));
    return status;
}

RETAIN_HOOK(clRetainProgram, cl_program, OBJECT_PROGRAM)
RELEASE_HOOK(clReleaseProgram, cl_program, OBJECT_PROGRAM)

void hooks_add_programs(cl_icd_dispatch *table) {
    HOOK(clCreateProgramWithSource);
    HOOK(clCreateProgramWithBinary);
    HOOK(clBuildProgram);
    HOOK(clCompileProgram);
    HOOK(clLinkProgram);
    HOOK(clGetProgramInfo);
    HOOK(clRetainProgram);
    HOOK(clReleaseProgram);
}
