/* From a recipe to source, and from source to a kernel. */
#include "client/variant/macros.h"
#include "client/variant/rewriter.h"
#include "client/variant/target.h"
#include "schema/ordinary/source.h"
#include "schema/recording/cache.h"

#include <stdio.h>
#include <string.h>

/* A macro that turns out to be defined can uncover tests of further ones. */
#define MAX_MACRO_ROUNDS 6

/* Without the source and the macros. */
static json_t *request_new(const KernelSubject *subject, const OrdinaryRecipe *recipes,
                           size_t count, bool keep_name) {
    json_auto_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, ordinary_recipe_to_json(&recipes[i])) < 0)
            return NULL;
    return json_pack("{so so sO sb}", "kernel", text_to_json(subject->name), "launch",
                     kernel_launch_to_json(subject->launch), "recipes", list, "keepName",
                     keep_name);
}

static int request_send(VariantTarget *target, const json_t *source, json_t *request,
                        json_t **ret_reply) {
    json_auto_t *reply = NULL;
    const char *error = NULL;

    /* A copy, since jansson marks what it prints and other threads may hold the source. */
    if (json_object_set_new(request, "source", json_deep_copy(source)) < 0)
        return fail_memory();
    for (unsigned round = 0; round < MAX_MACRO_ROUNDS; round++) {
        json_auto_t *macros = NULL;

        TRY(macros_learn(target, source, json_object_get(reply, "asked"), &macros));
        if (json_equal(macros, json_object_get(request, "macros")))
            break;
        if (json_object_set(request, "macros", macros) < 0)
            return fail_memory();
        json_decref(TAKE(reply));
        TRY(rewriter_ask(request, &reply));
    }
    if (json_integer_value(json_object_get(reply, "version")) != REWRITER_VERSION)
        return fail(EIO, "layouttune-rewrite is of another release; install layouttune again");
    TRY(field_string(reply, "error", OPTIONAL, &error));
    if (error)
        return fail(ENOTSUP, "%s", error);
    *ret_reply = TAKE(reply);
    return 0;
}

int variant_rewrite(VariantTarget *target, const KernelSubject *subject,
                    const OrdinaryRecipe *recipes, size_t count, bool keep_name,
                    json_t **ret_reply) {
    json_auto_t *request = request_new(subject, recipes, count, keep_name);

    return request ? request_send(target, subject->source, request, ret_reply) : fail_memory();
}

static int accesses_from_reply(const json_t *reply, DerivedVariant *derived) {
    CLEANUP(free) KernelAnalysis *analysis = malloc(sizeof *analysis);

    if (!analysis)
        return fail_memory();
    TRY(kernel_analysis_from_json(json_object_get(reply, "analysis"), analysis));
    if (analysis->argument_count != derived->made_for.argument_count)
        return fail(ENOTSUP, "the kernel has other arguments than the launch");
    for (unsigned i = 0; i < analysis->argument_count; i++) {
        if (!argument_is_memory(&derived->made_for.arguments[i]))
            continue;
        derived->read |= (uint64_t)analysis->arguments[i].read << i;
        derived->written |= (uint64_t)analysis->arguments[i].written << i;
    }
    return 0;
}

int variant_from_reply(json_t *reply, size_t index, const OrdinaryRecipe *recipe,
                       const KernelLaunch *made_for, DerivedVariant **ret) {
    CLEANUP(variant_free) DerivedVariant *derived = calloc(1, sizeof *derived);

    if (!derived)
        return fail_memory();
    derived->recipe = *recipe;
    derived->made_for = *made_for;
    derived->reply = json_incref(reply);
    TRY(variant_from_json(json_array_get(json_object_get(reply, "variants"), index),
                          &derived->variant));
    TRY(field_string(reply, "common", REQUIRED, &derived->common));
    TRY(field_string(reply, "options", REQUIRED, &derived->options));
    TRY(accesses_from_reply(reply, derived));
    *ret = TAKE(derived);
    return 0;
}

static int reply_key(const VariantTarget *target, const json_t *source, const json_t *request,
                     uint64_t *ret) {
    CLEANUP(free) char *text = json_dumps(request, JSON_COMPACT | JSON_SORT_KEYS);
    uint64_t keys[] = {program_source_key(source), 0};

    if (!text)
        return fail_memory();
    TRY(rewriter_identify(&keys[1]));
    *ret = hash_text(hash_bytes(target->key, keys, sizeof keys), text);
    return 0;
}

int variant_derive(VariantTarget *target, const KernelSubject *subject,
                   const OrdinaryRecipe *recipe, bool keep_name, DerivedVariant **ret) {
    json_auto_t *request = request_new(subject, recipe, 1, keep_name), *reply = NULL;
    CLEANUP(free) char *text = NULL;
    uint64_t key;

    if (!request)
        return fail_memory();
    TRY(reply_key(target, subject->source, request, &key));
    if (cache_load("variants", key, &text, NULL) == 0)
        reply = json_loads(text, 0, NULL);
    if (!reply) {
        TRY(request_send(target, subject->source, request, &reply));
        CLEANUP(free) char *fresh = json_dumps(reply, JSON_COMPACT);
        if (fresh)
            cache_store("variants", key, fresh, strlen(fresh));
    }
    return variant_from_reply(reply, 0, recipe, subject->launch, ret);
}

void variant_free(DerivedVariant *derived) {
    if (!derived)
        return;
    if (derived->kernel)
        clReleaseKernel(derived->kernel);
    json_decref(derived->reply);
    free(derived);
}

int variant_build(VariantTarget *target, DerivedVariant *derived) {
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    CLEANUP(free) char *source = NULL;
    cl_int status;

    if (derived->kernel)
        return 0;
    for (unsigned i = 0; i < derived->made_for.argument_count; i++)
        TRY(shadow_prepare(target, &derived->recipe.layouts[i]));
    if (asprintf(&source, "%s%s", derived->common, derived->variant.code) < 0) {
        source = NULL;
        return fail_memory();
    }
    TRY(target_compile(target, source, derived->options, &program));
    derived->kernel = clCreateKernel(program, derived->variant.kernel, &status);
    return opencl_check(status, "creating a kernel");
}
