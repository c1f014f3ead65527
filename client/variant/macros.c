#include "client/variant/macros.h"

#include "client/variant/target.h"
#include "schema/ordinary/source.h"
#include "schema/recording/cache.h"

#include <stdio.h>
#include <string.h>

#define MAX_NAME_BYTES 100
#define MAX_SPELLING_BYTES 65536
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Asked at once with the extensions, since most sources would test them later. */
static const char usual_names[] =
    "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __IMAGE_SUPPORT__ __ENDIAN_LITTLE__ "
    "__EMBEDDED_PROFILE__ __FAST_RELAXED_MATH__ FP_FAST_FMA FP_FAST_FMAF FP_FAST_FMA_HALF "
    "__NV_CL_C_VERSION cl_khr_fp64 cl_khr_fp16 cl_amd_fp64 __opencl_c_images __opencl_c_fp64 "
    "__opencl_c_int64 __opencl_c_3d_image_writes __opencl_c_read_write_images "
    "__opencl_c_generic_address_space __opencl_c_subgroups";

/* The source's options that can change what is predefined. */
static void language_options(const json_t *source, char *ret, size_t size) {
    const char *at = program_source_unit(source, 0).options;

    *ret = 0;
    for (size_t length; *(at += strspn(at, " \t\r\n")); at += length) {
        size_t used = strlen(ret);

        length = strcspn(at, " \t\r\n");
        if (strncmp(at, "-cl-", 4) == 0 && used + length + 2 <= size)
            snprintf(ret + used, size - used, "%.*s ", (int)length, at);
    }
}

/* `known` maps a name to its text, or to null if it is not defined. */
static void name_want(const char *name, size_t length, const json_t *known, json_t *wanted) {
    char copy[MAX_NAME_BYTES];

    if (length == 0 || length >= sizeof copy || strspn(name, NAME_CHARACTERS) < length ||
        (*name >= '0' && *name <= '9'))
        return;
    snprintf(copy, sizeof copy, "%.*s", (int)length, name);
    if (!json_object_get(known, copy) && strcmp(copy, "defined") != 0)
        json_object_set_new(wanted, copy, json_null());
}

static void names_want(const char *names, const json_t *known, json_t *wanted) {
    for (size_t length; *(names += strspn(names, " ")); names += length) {
        length = strcspn(names, " ");
        name_want(names, length, known, wanted);
    }
}

static int extensions_want(cl_device_id device, json_t *wanted) {
    const char *doing = "asking for the device's extensions";
    size_t size;

    TRY(opencl_check(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size), doing));
    CLEANUP(free) char *names = calloc(size + 1, 1);
    if (!names)
        return fail_memory();
    TRY(opencl_check(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, names, NULL), doing));
    names_want(names, NULL, wanted);
    return 0;
}

/* Its kernel writes a line "NAME TEXT" for each name that is defined. */
static char *speller_source(json_t *wanted) {
    char *source = NULL;
    const char *name;
    json_t *unused;
    size_t size;
    FILE *out = open_memstream(&source, &size);

    if (!out)
        return NULL;
    fputs("#define LT_QUOTE(x) #x\n#define LT_SPELL(x) LT_QUOTE(x)\n"
          "__constant char lt_text[] = \"\"\n",
          out);
    json_object_foreach (wanted, name, unused)
        fprintf(out, "#ifdef %s\n\"%s \" LT_SPELL(%s) \"\\n\"\n#endif\n", name, name, name);
    fprintf(out,
            ";\n__kernel void lt_spell(__global char *out) {\n"
            "    for (int i = 0; i < sizeof lt_text && i < %d; i++)\n"
            "        out[i] = lt_text[i];\n}\n",
            MAX_SPELLING_BYTES);
    fclose(out);
    return source;
}

static int speller_run(const VariantTarget *target, const char *source, const char *options,
                       char *ret) {
    const char *doing = "asking the driver for its macros";
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    CLEANUP(clReleaseMemObject) cl_mem text = NULL;
    const size_t one = 1;
    cl_int status;

    CLEANUP(clReleaseCommandQueue)
    cl_command_queue queue = clCreateCommandQueue(target->context, target->device, 0, &status);
    TRY(opencl_check(status, doing));
    TRY(program_compile(queue, source, options, &program));
    CLEANUP(clReleaseKernel) cl_kernel kernel = clCreateKernel(program, "lt_spell", &status);
    TRY(opencl_check(status, doing));
    TRY(buffer_new(queue, CL_MEM_COPY_HOST_PTR, MAX_SPELLING_BYTES, ret, &text));
    TRY(opencl_check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &text), doing));
    TRY(opencl_check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL),
                     doing));
    return opencl_check(
        clEnqueueReadBuffer(queue, text, CL_TRUE, 0, MAX_SPELLING_BYTES, ret, 0, NULL, NULL),
        doing);
}

/* Gives each defined name of `wanted` its text. */
static int macros_ask_driver(const VariantTarget *target, const char *options, json_t *wanted) {
    CLEANUP(free) char *source = speller_source(wanted);
    CLEANUP(free) char *text = calloc(MAX_SPELLING_BYTES + 1, 1);

    if (!source || !text)
        return fail_memory();
    if (!target->context)
        return fail(ENODEV, "nothing is cached for this driver; tune the program again");
    TRY(speller_run(target, source, options, text));
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
        const char *name = strsep(&line, " ");

        if (!line || !json_object_get(wanted, name))
            continue;
        /* PoCL renames builtins, as in `#define min _cl_min`. The parser knows only `min`. */
        bool renamed = strncmp(line, "_cl_", 4) == 0 && strcmp(line + 4, name) == 0;
        json_object_set_new(wanted, name, text_to_json(renamed ? name : line));
    }
    return 0;
}

static json_t *known_load(uint64_t key) {
    CLEANUP(free) char *text = NULL;
    json_auto_t *known =
        cache_load("macros", key, &text, NULL) < 0 ? NULL : json_loads(text, 0, NULL);

    return json_is_object(known) ? TAKE(known) : json_object();
}

/* Drivers keep to such names. A wrong guess only makes the variant fail to build, while asking
 * about each of an application's own switches would cost a build for every program. */
static bool may_be_predefined(const char *name) {
    return name[0] == '_' || strncasecmp(name, "cl", 2) == 0 || strncmp(name, "FP_", 3) == 0 ||
           strncmp(name, "POCL", 4) == 0 || (name[0] >= 'a' && name[0] <= 'z');
}

int macros_learn(const VariantTarget *target, const json_t *source, const json_t *asked,
                 json_t **ret) {
    json_auto_t *wanted = json_object(), *defined = json_object();
    char options[512];
    const char *name;
    json_t *value;
    size_t i;

    language_options(source, options, sizeof options);
    uint64_t key = hash_text(target->key, options);
    json_auto_t *known = known_load(key);
    if (!known || !wanted || !defined)
        return fail_memory();
    if (json_object_size(known) == 0 && target->device)
        TRY(extensions_want(target->device, wanted));
    names_want(usual_names, known, wanted);
    json_array_foreach (asked, i, value)
        if (json_is_string(value) && may_be_predefined(json_string_value(value)))
            name_want(json_string_value(value), json_string_length(value), known, wanted);

    if (json_object_size(wanted) > 0) {
        TRY(macros_ask_driver(target, options, wanted));
        if (json_object_update(known, wanted) < 0)
            return fail_memory();
        CLEANUP(free) char *text = json_dumps(known, JSON_COMPACT);
        if (text)
            cache_store("macros", key, text, strlen(text));
    }
    json_object_foreach (known, name, value)
        if (json_is_string(value) && json_object_set(defined, name, value) < 0)
            return fail_memory();
    *ret = TAKE(defined);
    return 0;
}
