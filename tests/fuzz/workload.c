/* Kernel source, and after a line of "---" its manifest. */
#include "schema/workload/include.h"
#include "tests/fuzz/plan.h"

#define SEPARATOR "\n---\n"

static const Format formats[] = {
    {TYPE_F32, 1, {1, {1000003, 1, 1, 1}}},
    {TYPE_U8, 3, {2, {1999, 17, 1, 1}}},
    {TYPE_F64, 19, {3, {1, 2, 3, 1}}},
    {TYPE_U8, 1, {4, {2048, 2048, 2048, 2048}}},
};

/* The source may include itself, as "self.h". */
static void includes_exercise(const char *source) {
    const char *const options[] = {"-DN=2", "-DF(x)=x", NULL};
    Gathering gathering = {
        source, "/nonexistent/fuzzed.cl", options, &(NamedText){"self.h", source},
        1,      MAX_SOURCE_BYTES,         false};

    for (unsigned ordinary = 0; ordinary < 2; ordinary++) {
        CLEANUP(free) char *gathered = NULL;

        gathering.ordinary = ordinary;
        if (ACCEPTS(source_gather(&gathering, &gathered)))
            REQUIRE(gathered);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(free) char *source = strndup((const char *)data, size);
    CLEANUP(workload_free) Workload *workload = NULL;
    CLEANUP(workload_free) Workload *again = NULL;
    WorkloadText text = {"fuzzed", source, "fuzzed.cl", NULL, "fuzzed.json"};
    char *separator = strstr(source, SEPARATOR);

    if (separator) {
        *separator = 0;
        text.manifest = separator + strlen(SEPARATOR);
    }
    includes_exercise(source);
    if (!ACCEPTS(workload_parse(&text, &workload)))
        return 0;

    /* The store keeps the cleaned text, which must mean the same. */
    text.source = workload->source;
    text.manifest = workload->manifest;
    REQUIRE(workload_parse(&text, &again) == 0 && strcmp(again->hash, workload->hash) == 0);

    for (unsigned i = 0; i < workload->n_kernels; i++)
        REQUIRE(workload->kernels[i].begin < workload->kernels[i].end &&
                workload->kernels[i].end <= strlen(workload->source));
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        Problem problem = {.pattern = "fuzzed", .format = formats[i], .accept = CONSTRAINTS_ANY};
        char note[NOTE_SIZE] = "";
        Plan plan;

        if (ACCEPTS(workload_check_kernels(workload, &formats[i])))
            workload_add_warnings(workload, &formats[i], note, sizeof note);
        if (ACCEPTS(plan_default(workload, &problem, NULL, &plan)))
            plan_exercise(&plan);
    }
    return 0;
}
