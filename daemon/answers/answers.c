#include "daemon/answers/choice.h"

#include <string.h>

#define MAX_COUNT (UINT64_C(1) << 53)

static int stage_from_json(const json_t *json, Stage *stage) {
    const char *pattern, *hash = "";

    TRY(field_string(json, "pattern", REQUIRED, &pattern));
    TRY(pattern_name_check(pattern));
    TRY(field_key(json, "sourceHash", OPTIONAL, &hash));
    snprintf(stage->problem.pattern, NAME_SIZE, "%s", pattern);
    snprintf(stage->problem.source_hash, HASH_TEXT_SIZE, "%s", hash);
    return field_u64(json, "weight", OPTIONAL, 1, MAX_COUNT, &stage->weight);
}

int question_from_json(const json_t *parameters, Question *ret) {
    json_t *problem, *pipeline = NULL;
    Stage stage = {.weight = 1};

    ret->passes = 0;
    ret->brief = false;
    TRY(field_object(parameters, "problem", REQUIRED, &problem));
    TRY(problem_from_json(problem, &stage.problem));
    TRY(field_u64(parameters, "passes", OPTIONAL, 1, INT64_MAX, &ret->passes));
    TRY(field_array(parameters, "pipeline", OPTIONAL, &pipeline));
    ret->stages[0] = stage;
    ret->n_stages = 1;
    ret->pipeline = pipeline != NULL;
    if (!pipeline)
        return 0;

    size_t count = json_array_size(pipeline);
    if (count < 1 || count > MAX_STAGES)
        return fail(count ? E2BIG : EINVAL, "a pipeline has 1 to %d stages, not %zu", MAX_STAGES,
                    count);
    if (json_is_string(json_object_get(problem, "pattern")))
        return fail(EINVAL, "with a pipeline the problem names no pattern: make it a stage");
    if (stage.problem.accept.pins)
        return fail(EINVAL, "a pipeline chooses its stages' layout, so it takes no pins");
    ret->n_stages = (unsigned)count;
    for (size_t i = 0; i < count; i++) {
        ret->stages[i] = stage;
        TRY(stage_from_json(json_array_get(pipeline, i), &ret->stages[i]));
    }
    return 0;
}

/* The caller's source may be an edited kernel, or another release's built-in pattern. */
static void doubt_other_source(const Problem *asked, Choice *choice) {
    if (choice->found && *asked->source_hash &&
        strcmp(asked->source_hash, choice->subject.problem.source_hash) != 0) {
        choice->evidence.source = SOURCE_STALE;
        json_decref(choice->note);
        choice->note = json_string("measured with another source of this workload");
    }
}

/* A source that was never submitted can still start from what its name's latest measured. */
static bool find_by_name(Store *store, Problem problem, const Device *device, uint64_t passes,
                         Choice *choice) {
    Subject subject;

    problem.source_hash[0] = '\0';
    choice->found = subject_make(store, &problem, device, &subject) == 0 &&
                    evidence_find(&subject, passes, &choice->evidence) > 0;
    if (choice->found)
        choice->subject = subject;
    return choice->found;
}

/* Whatever goes wrong in the store, the rule of thumb still answers. */
static int reach_choice(Store *store, const Problem *problem, const Device *device, uint64_t passes,
                        Choice *ret) {
    Subject *subject = &ret->subject;
    int status = subject_make(store, problem, device, subject);

    if (status == -ENOENT && *problem->source_hash && device &&
        find_by_name(store, *problem, device, passes, ret))
        return 0;
    if (status < 0)
        subject->workload = workload_builtin("map");
    else if (device)
        status = evidence_find(subject, passes, &ret->evidence);
    ret->found = status > 0;
    if (ret->found)
        return 0;
    ret->note = text_to_json(status < 0 ? failure() : "not measured yet: run tunectl tune");
    ret->evidence.source = SOURCE_DEFAULT;
    return plan_default(subject->workload, problem, device, &ret->evidence.plan);
}

static void choice_print_fields(Text *text, const Choice *choice, unsigned omit) {
    ResultTiming timing;

    plan_print_fields(text, &choice->evidence.plan, omit);
    if (choice->found && evidence_timing(&choice->evidence, &timing)) {
        text_append(text, ",\"timing\":");
        result_timing_print(text, &timing);
    }
}

static void stages_print(Text *text, const Question *question, const Choice *choices,
                         unsigned omit) {
    text_append(text, ",\"stages\":[");
    for (unsigned i = 0; i < question->n_stages; i++) {
        text_add_separator(text, i);
        text_append(text, "{\"pattern\":\"", question->stages[i].problem.pattern, "\",");
        choice_print_fields(text, &choices[i], omit | OMIT_FIRST);
        text_append(text, "}");
    }
    text_append(text, "]");
}

/* The least certain stage speaks for the answer, but one with no result at all only makes the
 * others' layout an estimate. */
static const Choice *weakest(const Question *question, const Choice *choices, Source *ret_source) {
    const Choice *worst = choices;
    Source least = SOURCE_MEASURED;
    bool any_found = false;

    for (const Choice *choice = choices; choice < choices + question->n_stages; choice++) {
        Source source = choice->found ? choice->evidence.source : SOURCE_ESTIMATED;

        any_found |= choice->found;
        if (source > least) {
            least = source;
            worst = choice;
        }
    }
    *ret_source = any_found ? least : SOURCE_DEFAULT;
    return worst;
}

/* Takes `part`, which may be NULL. */
static void note_append(json_t **note, const Question *question, const Choice *choice,
                        json_t *part) {
    json_auto_t *before = *note, *added = part;

    *note = !added ? TAKE(before)
                   : json_sprintf("%s%s%s%s%s", before ? json_string_value(before) : "",
                                  before ? "; " : "",
                                  question->pipeline ? choice->subject.problem.pattern : "",
                                  question->pipeline ? ": " : "", json_string_value(added));
}

static json_t *warnings_to_json(const Subject *subject) {
    char warnings[NOTE_SIZE];

    warnings[0] = '\0';
    workload_add_warnings(subject->workload, &subject->problem.format, warnings, sizeof warnings);
    return warnings[0] ? text_to_json(warnings) : NULL;
}

/* Why the answer is not measured, then for each stage what the tuner said of its result and the
 * warnings about its source. */
static json_t *note_to_json(const Question *question, const Choice *choices, const Choice *worst) {
    json_t *note = NULL;

    note_append(&note, question, worst,
                worst->note ? json_incref(worst->note)
                            : evidence_note(&worst->subject, &worst->evidence));
    for (const Choice *choice = choices; choice < choices + question->n_stages; choice++) {
        if (choice->found)
            note_append(&note, question, choice,
                        evidence_tuner_note(&choice->subject, &choice->evidence));
        note_append(&note, question, choice, warnings_to_json(&choice->subject));
    }
    return note;
}

static int decide(Store *store, const Question *question, const Device *device, Choice *choices) {
    for (unsigned i = 0; i < question->n_stages; i++)
        TRY(reach_choice(store, &question->stages[i].problem, device, question->passes,
                         &choices[i]));
    if (question->n_stages > 1)
        TRY(pipeline_agree(question, choices));
    for (unsigned i = 0; i < question->n_stages; i++)
        doubt_other_source(&question->stages[i].problem, &choices[i]);
    return 0;
}

static void choices_print(Text *text, const Question *question, const Choice *choices,
                          const char *why_no_device, Source *ret_source) {
    const Device *device = choices->subject.device;
    const Choice *worst = weakest(question, choices, ret_source);
    unsigned omit = question->brief ? OMIT_DERIVED : 0;
    json_t *note = !device && why_no_device ? text_to_json(why_no_device)
                                            : note_to_json(question, choices, worst);

    text_append(text, "{\"source\":\"", source_names.names[*ret_source], "\",");
    choice_print_fields(text, choices, omit);
    if (question->pipeline)
        stages_print(text, question, choices, omit);
    if (device && device->name[0] && !question->brief) {
        text_append(text, ",\"deviceName\":");
        text_add_json(text, text_to_json(device->name));
    }
    if (note) {
        text_append(text, ",\"note\":");
        text_add_json(text, note);
    }
    text_append(text, "}");
}

int answer_print(Store *store, const Question *question, const Device *device,
                 const char *why_no_device, Text *text, Source *ret_source) {
    CLEANUP(free) Choice *choices = calloc(question->n_stages, sizeof *choices);

    if (!choices)
        return fail_memory();
    store_begin_reads(store);
    int status = decide(store, question, device, choices);
    if (status >= 0)
        choices_print(text, question, choices, why_no_device, ret_source);
    store_end_reads(store);
    for (unsigned i = 0; i < question->n_stages; i++)
        json_decref(choices[i].note);
    return status;
}

int answer_question(Store *store, const Question *question, const Device *device,
                    const char *why_no_device, json_t **ret_answer, Source *ret_source) {
    CLEANUP(text_clear) Text text = {0};

    TRY(answer_print(store, question, device, why_no_device, &text, ret_source));
    *ret_answer = text_take_json(&text);
    return *ret_answer ? 0 : fail_memory();
}
