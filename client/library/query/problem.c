#include "client/library/query/query.h"
#include "schema/model/pins.h"
#include "schema/workload/baseline.h"

#include <argz.h>
#include <stdio.h>
#include <string.h>

const char *ltune_error(void) {
    return failure();
}

const char *ltune_version(void) {
    return VERSION;
}

static int need_problem(const ltune_problem *problem) {
    return problem ? 0 : fail(EINVAL, "the problem is NULL");
}

static int stage_set_source(ProblemStage *stage, const Format *format, const char *source,
                            const char *path, const char *const *options, const char *manifest) {
    char source_file[NAME_SIZE + sizeof ".cl"], manifest_file[NAME_SIZE + sizeof ".json"];
    WorkloadText text = {stage->pattern, source, path ? path : source_file, manifest,
                         manifest ? manifest_file : NULL};
    CLEANUP(workload_free) Workload *workload = NULL;

    if (!source && !path)
        return fail(EINVAL, "the source of %s is NULL", stage->pattern);
    if (workload_builtin(stage->pattern))
        return fail(EINVAL, "%s is a built-in pattern; give your own kernel another name",
                    stage->pattern);
    snprintf(source_file, sizeof source_file, "%s.cl", stage->pattern);
    snprintf(manifest_file, sizeof manifest_file, "%s.json", stage->pattern);
    TRY(workload_read(&text, options, &workload));
    TRY(workload_check_kernels(workload, format));
    workload_free(stage->own);
    stage->own = TAKE(workload);
    return 0;
}

int ltune_problem_add_stage_with(ltune_problem *problem, const char *pattern, const char *source,
                                 const char *path, const char *const *options,
                                 const char *manifest) {
    ProblemStage stage = {.weight = 1};

    TRY(need_problem(problem));
    TRY(pattern_name_check(pattern ? pattern : ""));
    if (problem->n_stages == MAX_PIPELINE_STAGES)
        return fail(E2BIG, "a pipeline has at most %d stages", MAX_PIPELINE_STAGES);
    snprintf(stage.pattern, sizeof stage.pattern, "%s", pattern);
    if (source || path || manifest || (options && *options))
        TRY(stage_set_source(&stage, &problem->format, source, path, options, manifest));
    problem->stages[problem->n_stages++] = stage;
    return 0;
}

int ltune_problem_add_stage(ltune_problem *problem, const char *pattern, const char *source,
                            const char *manifest) {
    return ltune_problem_add_stage_with(problem, pattern, source, NULL, NULL, manifest);
}

int ltune_problem_new(const char *pattern, ltune_type type, unsigned channels, unsigned rank,
                      const uint64_t *shape, ltune_problem **ret_problem) {
    if (!ret_problem)
        return fail(EINVAL, "ltune_problem_new needs a place for the problem");
    CLEANUP(ltune_problem_free) ltune_problem *problem = calloc(1, sizeof *problem);
    if (!problem)
        return fail_memory();
    problem->accept = CONSTRAINTS_ANY;
    problem->features = FEATURE_GENERATED_KERNELS;
    TRY(format_make((ElementType)type, channels, rank, shape, &problem->format));
    TRY(ltune_problem_add_stage(problem, pattern, NULL, NULL));
    *ret_problem = TAKE(problem);
    return 0;
}

void ltune_problem_free(ltune_problem *problem) {
    if (!problem)
        return;
    for (unsigned i = 0; i < problem->n_stages; i++)
        workload_free(problem->stages[i].own);
    json_decref(problem->baseline);
    free(problem);
}

int ltune_problem_set_source_with(ltune_problem *problem, const char *source, const char *path,
                                  const char *const *options, const char *manifest) {
    TRY(need_problem(problem));
    for (unsigned i = 0; i < MAX_ARRAYS; i++)
        if (constraints_find_pin(&problem->accept, i, NULL))
            return fail(EINVAL,
                        "the problem has pins for its present source; set the source first");
    return stage_set_source(&problem->stages[0], &problem->format, source, path, options, manifest);
}

int ltune_problem_set_source(ltune_problem *problem, const char *source, const char *manifest) {
    return ltune_problem_set_source_with(problem, source, NULL, NULL, manifest);
}

static int set_constraints(ltune_problem *problem, Constraints accept) {
    Problem changed = stage_problem(problem, 0);

    changed.accept = accept;
    TRY(problem_check(&changed));
    problem->accept = accept;
    return 0;
}

int ltune_problem_set_storages(ltune_problem *problem, unsigned storages) {
    TRY(need_problem(problem));
    Constraints accept = problem->accept;
    accept.storages = storages;
    return set_constraints(problem, accept);
}

int ltune_problem_set_orders(ltune_problem *problem, unsigned orders) {
    TRY(need_problem(problem));
    Constraints accept = problem->accept;
    accept.orders = orders;
    return set_constraints(problem, accept);
}

int ltune_problem_set_vector_widths(ltune_problem *problem, unsigned widths) {
    TRY(need_problem(problem));
    Constraints accept = problem->accept;
    accept.vector_widths = widths;
    return set_constraints(problem, accept);
}

int ltune_problem_set_max_padding(ltune_problem *problem, unsigned percent) {
    TRY(need_problem(problem));
    problem->accept.max_padding_percent = percent;
    return 0;
}

int ltune_problem_set_features(ltune_problem *problem, unsigned features) {
    TRY(need_problem(problem));
    problem->features = features & FEATURES_ALL;
    return 0;
}

int ltune_problem_pin(ltune_problem *problem, const char *array, const ltune_layout *layout) {
    Format formats[MAX_ARRAYS];

    TRY(need_problem(problem));
    const Workload *workload = stage_workload(&problem->stages[0]);
    if (!workload || !layout)
        return fail(EINVAL, "a pin needs a layout, and the problem's source to be set first");
    int index = array ? workload_find_array(workload, array) : (int)workload->first_input;
    TRY(index);
    TRY(workload_formats(workload, &problem->format, formats));

    const Format *given = &layout->layout.format, *wanted = &formats[index];
    const char *name = workload->arrays[index].name;
    if (type_bytes(given->type) != type_bytes(wanted->type) ||
        given->channels != wanted->channels || given->shape.rank != wanted->shape.rank)
        return fail(EINVAL, "cannot pin %s, which is %uD %sx%u, to the layout of a %uD %sx%u array",
                    name, wanted->shape.rank, type_names.names[wanted->type], wanted->channels,
                    given->shape.rank, type_names.names[given->type], given->channels);

    ArrayRecipe recipe = layout->layout.recipe;
    Constraints accept = problem->accept;
    recipe.handoff = HANDOFF_DIRECT;
    TRY(fail_within("array", name, constraints_pin(&accept, (unsigned)index, &recipe)));
    return set_constraints(problem, accept);
}

int ltune_problem_set_passes(ltune_problem *problem, uint64_t passes) {
    TRY(need_problem(problem));
    problem->passes = MIN(passes, INT64_MAX);
    return 0;
}

int ltune_problem_set_effort(ltune_problem *problem, ltune_effort effort, unsigned budget_ms) {
    TRY(need_problem(problem));
    if ((unsigned)effort >= EFFORT_COUNT)
        return fail(EINVAL, "the effort must be LTUNE_QUICK, LTUNE_NORMAL or LTUNE_EXHAUSTIVE");
    problem->effort = effort_names.names[effort];
    problem->budget_ms = budget_ms;
    return 0;
}

int ltune_problem_set_accept_noisy(ltune_problem *problem, int accept) {
    TRY(need_problem(problem));
    problem->accept_noisy = accept != 0;
    return 0;
}

int ltune_problem_set_baseline(ltune_problem *problem, const char *baseline) {
    json_t *json;

    TRY(need_problem(problem));
    if (!baseline)
        return fail(EINVAL, "the baseline is NULL");

    const Workload *own = problem->stages[0].own;
    CLEANUP(free) char **options = calloc((own ? own->options_size : 0) + 1, sizeof *options);
    if (!options)
        return fail_memory();
    if (own && own->options)
        argz_extract(own->options, own->options_size, options);
    TRY(fail_within("the", "baseline",
                    baseline_read(baseline, (const char *const *)options, &json)));
    json_decref(problem->baseline);
    problem->baseline = json;
    return 0;
}

int ltune_problem_set_weight(ltune_problem *problem, unsigned stage, unsigned weight) {
    TRY(need_problem(problem));
    if (stage >= problem->n_stages)
        return fail(EINVAL, "there is no stage %u; the last is %u", stage, problem->n_stages - 1);
    if (weight == 0)
        return fail(EINVAL, "a stage's weight is at least 1");
    problem->stages[stage].weight = weight;
    return 0;
}

const Workload *stage_workload(const ProblemStage *stage) {
    return stage->own ? stage->own : workload_builtin(stage->pattern);
}

bool all_stages_known(const ltune_problem *problem) {
    for (unsigned i = 0; i < problem->n_stages; i++)
        if (!stage_workload(&problem->stages[i]))
            return false;
    return true;
}

Problem stage_problem(const ltune_problem *problem, unsigned stage) {
    const ProblemStage *from = &problem->stages[stage];
    const Workload *workload = stage_workload(from);
    Problem result = {
        .format = problem->format, .accept = problem->accept, .features = problem->features};

    memcpy(result.pattern, from->pattern, NAME_SIZE);
    /* A built-in's too, because the daemon may be of another release. */
    if (workload)
        memcpy(result.source_hash, workload->hash, HASH_TEXT_SIZE);
    return result;
}

static json_t *integer_or_nothing(uint64_t value) {
    return value ? json_integer((json_int_t)value) : NULL;
}

static void pipeline_print(Text *text, const ltune_problem *problem) {
    text_append(text, ",\"pipeline\":[");
    for (unsigned i = 0; i < problem->n_stages; i++) {
        const ProblemStage *stage = &problem->stages[i];
        const Workload *workload = stage_workload(stage);

        text_add_separator(text, i);
        text_append(text, "{\"pattern\":\"", stage->pattern, "\",");
        if (workload)
            text_append(text, "\"sourceHash\":\"", workload->hash, "\",");
        text_printf(text, "\"weight\":%u}", stage->weight);
    }
    text_append(text, "]");
}

void query_print(Text *text, const ltune_problem *problem, const Device *device, bool brief) {
    Problem first = stage_problem(problem, 0);

    if (problem->n_stages > 1)
        first.pattern[0] = first.source_hash[0] = '\0';
    text_append(text, "{\"problem\":");
    problem_print(text, &first);
    text_append(text, ",\"device\":{\"model\":\"", device->model, "\",\"driver\":\"",
                device->driver, "\"}");
    if (problem->passes)
        text_printf(text, ",\"passes\":%llu", LLU(problem->passes));
    if (problem->n_stages > 1)
        pipeline_print(text, problem);
    text_append(text, brief ? ",\"brief\":true}" : "}");
}

json_t *tune_parameters(const ltune_problem *problem, const Device *device, bool background) {
    json_t *workloads = NULL;
    Text text = {0};

    query_print(&text, problem, device, false);
    json_auto_t *parameters = text_take_json(&text);
    for (unsigned i = 0; i < problem->n_stages; i++) {
        const Workload *own = problem->stages[i].own;

        if (!own)
            continue;
        workloads = workloads ? workloads : json_array();
        json_array_append_new(workloads, workload_to_json(own));
    }
    json_auto_t *more = json_pack("{sO* so* ss* so* sb so*}", "baseline", problem->baseline,
                                  "workloads", workloads, "effort", problem->effort, "budgetMs",
                                  integer_or_nothing(problem->budget_ms), "background", background,
                                  "acceptNoisy", problem->accept_noisy ? json_true() : NULL);
    return json_object_update(parameters, more) == 0 ? TAKE(parameters) : NULL;
}
