/* An export file, and the layouts that its results lead to. */
#include "schema/model/result.h"
#include "schema/protocol/export.h"
#include "tests/fuzz/plan.h"

static int record_exercise(json_t *record, void *reader) {
    ResultSummary result;
    RecordKind kind;
    json_t *body;
    Plan plan;

    TRY(record_read(reader, record, &kind, &body));
    if (kind != RECORD_RESULT)
        return 0;
    REQUIRE(result_summary_from_json(body, &result) == 0);
    json_auto_t *timing = result_timing_to_json(&result.timing);
    REQUIRE(timing);

    const Workload *workload = workload_builtin(result.problem.pattern);
    if (workload && ACCEPTS(plan_make(workload, &result.problem.format, &result.recipe, &plan)))
        plan_exercise(&plan);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    RecordReader reader = {0};
    FILE *file = fmemopen((void *)data, size, "r");

    REQUIRE(file);
    if (ACCEPTS(record_file_each(file, "fuzzed.jsonl", record_exercise, &reader)))
        (void)ACCEPTS(record_reader_finish(&reader));
    fclose(file);
    return 0;
}
