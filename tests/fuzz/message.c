/* A client's bytes: framing, the call, and the problem and recipe that it may carry. */
#include "daemon/varlink/message.h"
#include "tests/fuzz/plan.h"

#define PIECE_BYTES 61

static void parameters_exercise(const json_t *parameters) {
    Problem problem, again;
    Recipe recipe;
    Plan plan;

    if (!ACCEPTS(problem_from_json(json_object_get(parameters, "problem"), &problem)))
        return;
    json_auto_t *json = problem_to_json(&problem);
    REQUIRE(problem_from_json(json, &again) == 0);
    REQUIRE(format_equal(&problem.format, &again.format));
    REQUIRE(memcmp(&problem.accept, &again.accept, sizeof again.accept) == 0);

    const Workload *workload = workload_builtin(problem.pattern);
    if (!workload)
        return;
    if (ACCEPTS(plan_default(workload, &problem, NULL, &plan))) {
        REQUIRE(plan_accepted(&plan, &problem.accept) == 0);
        plan_exercise(&plan);
    }
    if (ACCEPTS(recipe_from_json(json_object_get(parameters, "recipe"), &recipe)) &&
        ACCEPTS(plan_adapt(workload, &problem, NULL, &recipe, &plan))) {
        REQUIRE(plan_accepted(&plan, &problem.accept) == 0);
        plan_exercise(&plan);
    }
}

static void message_exercise(const char *text, size_t size) {
    Message message;

    REQUIRE(!memchr(text, 0, size));
    if (ACCEPTS(message_parse(text, size, &message)))
        parameters_exercise(message.parameters);
    json_decref(message.json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Framer framer = {0};
    const char *text;
    size_t length;

    /* The last piece is a NUL, so that the corpus can be plain text. */
    for (size_t at = 0; at < size + PIECE_BYTES; at += PIECE_BYTES) {
        REQUIRE((at < size
                     ? framer_feed(&framer, (const char *)data + at, MIN(PIECE_BYTES, size - at))
                     : framer_feed(&framer, "", 1)) == 0);
        while (framer_peek(&framer, &text, &length) > 0) {
            message_exercise(text, length);
            framer_pop(&framer);
        }
    }
    REQUIRE(framer.bytes.size == 0);
    buffer_clear(&framer.bytes);
    return 0;
}
