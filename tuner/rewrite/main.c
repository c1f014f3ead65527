/* layouttune-rewrite: answers one request. schema/ordinary/variant.h describes it. */
#include "schema/ordinary/source.h"
#include "tuner/rewrite/parse/parse.h"
#include "tuner/rewrite/steps/draft.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* The parser and the passes recurse as deeply as the source nests. */
#define STACK_BYTES ((size_t)256 << 20)
/* Callers give up sooner. This ends a run whose caller has died. */
#define DEADLINE_SECONDS 120

/* Other compilers than those for CPUs need no hint, and one aborts on it. */
static const char hints[] =
    "#if defined(__x86_64__) || defined(__aarch64__)\n"
    "#define LT_VECTORIZE _Pragma(\"clang loop vectorize(enable)\")\n"
    "#define LT_INDEPENDENT _Pragma(\"clang loop vectorize(assume_safety)\")\n"
    "#else\n"
    "#define LT_VECTORIZE\n"
    "#define LT_INDEPENDENT\n"
    "#endif\n";

/* Several values, moved at once. Only on a CPU may a buffer lie at any address. */
static const char word_types[] = "#if defined(__x86_64__) || defined(__aarch64__)\n"
                                 "#define LT_WORDS __attribute__((may_alias, aligned(1)))\n"
                                 "#else\n"
                                 "#define LT_WORDS __attribute__((may_alias))\n"
                                 "#endif\n"
                                 "typedef ushort LT_WORDS lt_ushort;\n"
                                 "typedef uint LT_WORDS lt_uint;\n"
                                 "typedef uint2 LT_WORDS lt_uint2;\n"
                                 "typedef uint4 LT_WORDS lt_uint4;\n";

static const char unknown_zero[] =
    "/* A compiler may round differently what it can work out itself. */\n"
    "#define LT_UNKNOWN_ZERO ((int)get_work_dim() - LT_AXES)\n";

/* Each is printed if some variant has one of its words. */
static const struct {
    const char *text, *words[2];
} definitions[] = {
    {hints, {"LT_VECTORIZE", "LT_INDEPENDENT"}},
    {word_types, {"lt_uint", "lt_ushort"}},
    {unknown_zero, {"LT_UNKNOWN_ZERO"}},
};

typedef struct {
    json_t *request, *reply, *beliefs;
    Subject subject;
    bool keep_name;
    const json_t *recipe; /* being applied */
    json_t *variants;
    bool needs[COUNT_OF(definitions)];
} Job;

static void check(int result) {
    if (result < 0)
        refuse("the request is wrong: %s", failure());
}

static void recipe_apply(void *context) {
    Job *job = context;
    OrdinaryRecipe *recipe = allocate(sizeof *recipe);
    const char *name = job->subject.kernel.name;

    check(ordinary_recipe_from_json(job->recipe, recipe));
    if (!job->subject.launch && !ordinary_recipe_equal(recipe, allocate(sizeof *recipe)))
        refuse("a recipe that changes anything needs a launch");
    if (!job->keep_name)
        name = format("lt_%.100s_%zu", name, json_array_size(job->variants));
    Variant variant = variant_make(&job->subject, recipe, name);
    for (size_t i = 0; i < COUNT_OF(definitions); i++)
        for (size_t k = 0; k < COUNT_OF(definitions[i].words) && definitions[i].words[k]; k++)
            job->needs[i] |= strstr(variant.code, definitions[i].words[k]) != NULL;
    json_array_append_new(job->variants, variant_to_json(&variant));
}

/* With no warnings, which some drivers print on the application's standard error. */
static const char *options_join(Words options) {
    Text text = {0};

    EACH (option, options)
        text_printf(&text, "%s ", *option);
    return format("%s-w", text_keep(&text));
}

static void request_answer(void *context) {
    Job *job = context;
    json_t *source = NULL, *macros = NULL, *recipes = NULL, *launch = NULL;
    const char *name = "";
    size_t i;

    check(field_object(job->request, "source", REQUIRED, &source));
    check(program_source_check(source));
    check(field_string(job->request, "kernel", REQUIRED, &name));
    check(field_object(job->request, "macros", OPTIONAL, &macros));
    check(field_array(job->request, "recipes", OPTIONAL, &recipes));
    check(field_object(job->request, "launch", OPTIONAL, &launch));
    check(field_bool(job->request, "keepName", OPTIONAL, &job->keep_name));
    if (launch) {
        KernelLaunch *given = allocate(sizeof *given);
        check(kernel_launch_from_json(launch, given));
        job->subject.launch = given;
    }

    Preprocessed program = preprocess(source, macros, job->beliefs);
    bool has_double =
        !macros || json_object_get(macros, "cl_khr_fp64") || json_object_get(macros, "cl_amd_fp64");
    job->subject.kernel = kernel_parse(program, name, has_double);
    subject_analyse(&job->subject);
    json_array_foreach (recipes, i, job->recipe) {
        simplifier_reset();
        const void *mark = memory_mark();
        Permission made = attempt(recipe_apply, job);
        memory_release(mark);
        if (!made.allowed)
            json_array_append_new(job->variants,
                                  json_pack("{so}", "refused", text_to_json(made.reason)));
    }
    const char *common = format("%s%s", beliefs_check(job->beliefs), job->subject.kernel.common);
    if (job->needs[COUNT_OF(definitions) - 1])
        common = format("%s#define LT_AXES %u\n", common,
                        job->subject.launch ? job->subject.launch->dimensions : 1);
    for (i = 0; i < COUNT_OF(definitions); i++)
        common = job->needs[i] ? format("%s%s", common, definitions[i].text) : common;
    json_object_set_new(job->reply, "analysis", kernel_analysis_to_json(&job->subject.analysis));
    json_object_set_new(job->reply, "common", text_to_json(common));
    json_object_set_new(job->reply, "options", text_to_json(options_join(program.options)));
    json_object_set(job->reply, "variants", job->variants);
}

static void *job_run(void *context) {
    Job *job = context;
    Permission answered = attempt(request_answer, job);
    json_t *asked = json_array(), *belief;
    const char *name;

    if (!answered.allowed)
        json_object_set_new(job->reply, "error", text_to_json(answered.reason));
    json_object_foreach (job->beliefs, name, belief)
        if (json_is_null(belief))
            json_array_append_new(asked, json_string(name));
    json_object_set_new(job->reply, "asked", asked);
    return NULL;
}

int main(int argc, char **argv) {
    static Job job;
    pthread_attr_t attributes;
    pthread_t thread;
    json_error_t error;

    if (argc > 1 || isatty(STDIN_FILENO)) {
        fprintf(stderr, "%s takes a request on standard input. tunectl starts it.\n", argv[0]);
        return 2;
    }
    alarm(DEADLINE_SECONDS);
    job.request = json_loadf(stdin, 0, &error);
    if (!job.request) {
        fprintf(stderr, "%s: the request is not JSON: %s\n", argv[0], error.text);
        return 2;
    }
    job.reply = json_pack("{si}", "version", REWRITER_VERSION);
    job.beliefs = json_object();
    job.variants = json_array();
    /* libclang would otherwise parse on a thread of its own, with a small stack. */
    setenv("LIBCLANG_NOTHREADS", "1", true);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, job_run, &job) == 0)
        pthread_join(thread, NULL);
    else
        job_run(&job);
    /* Without libclang's destructors, which take longer than the rest. */
    _exit(json_dumpf(job.reply, stdout, JSON_COMPACT) < 0 || fflush(stdout) != 0);
}
