#include "client/library/query/query.h"
#include "schema/plan/options.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

struct ltune_answer {
    ltune_answer *next_stage;
    Workload *owned; /* the plan's workload, unless that is a built-in */
    bool has_source;
    Format format; /* the problem's */
    Plan plan;
    ltune_layout layouts[MAX_ARRAYS];
    ltune_source source;
    char note[NOTE_SIZE];
    char *recipe, *build_options;
    uint64_t time_ns, plain_ns, baseline_ns, conversion_ns, break_even_passes;
};

void ltune_answer_free(ltune_answer *answer) {
    while (answer) {
        CLEANUP(free) ltune_answer *stage = answer;

        answer = stage->next_stage;
        workload_free(stage->owned);
        free(stage->recipe);
        free(stage->build_options);
    }
}

/* An answer with a stage for each of the problem's, and no plans yet. */
static int answer_start(const ltune_problem *problem, ltune_answer **ret) {
    assert(problem->n_stages > 0);
    for (unsigned i = 0; i < problem->n_stages; i++, ret = &(*ret)->next_stage) {
        const ProblemStage *stage = &problem->stages[i];
        const Workload *known = stage_workload(stage);
        ltune_answer *answer = *ret = calloc(1, sizeof *answer);

        if (!answer)
            return fail_memory();
        answer->source = LTUNE_DEFAULT;
        answer->break_even_passes = UINT64_MAX;
        answer->has_source = known;
        answer->format = problem->format;
        answer->plan.workload = known;
        if (known && !stage->own)
            continue;
        /* With nothing but its name, a workload is taken to be like map. */
        TRY(workload_copy(known ? known : workload_builtin("map"), &answer->owned));
        memcpy(answer->owned->name, stage->pattern, NAME_SIZE);
        answer->plan.workload = answer->owned;
    }
    return 0;
}

/* Derives from each stage's plan what the getters hand out. */
static int answer_finish(ltune_answer *answer) {
    for (; answer; answer = answer->next_stage) {
        const Plan *plan = &answer->plan;
        Text recipe = {0};

        for (unsigned i = 0; i < plan->recipe.n_arrays; i++)
            answer->layouts[i].layout = plan->layouts[i];
        recipe_print(&recipe, &plan->recipe);
        answer->recipe = text_take(&recipe);
        if (!answer->build_options)
            answer->build_options =
                plan->recipe.n_kernels > 0 ? plan_build_options(plan, 0) : strdup("");
        if (!answer->recipe || !answer->build_options)
            return fail_memory();
    }
    return 0;
}

/* Gives the later stages their usual launch over the first stage's layout. */
static int follow_first_stage(const ltune_problem *problem, const Device *device, bool plain,
                              ltune_answer *answer) {
    const ArrayRecipe *shared = &answer->plan.recipe.arrays[answer->plan.workload->first_input];
    ltune_answer *stage = answer->next_stage;

    for (unsigned i = 1; stage; i++, stage = stage->next_stage) {
        const Workload *workload = stage->plan.workload;
        Problem asked = stage_problem(problem, i);
        Plan usual;

        asked.features |= array_recipe_features(shared);
        if (plain) {
            TRY(plan_plain(workload, &asked.format, device, &stage->plan));
            continue;
        }
        TRY(fail_within("stage", asked.pattern, plan_default(workload, &asked, device, &usual)));
        TRY(fail_within("stage", asked.pattern,
                        plan_graft(workload, &asked, device, &usual.recipe, shared, &stage->plan)));
    }
    return 0;
}

int answer_from_default(const ltune_problem *problem, const Device *device, ltune_answer **ret) {
    CLEANUP(ltune_answer_free) ltune_answer *answer = NULL;
    Problem asked = stage_problem(problem, 0);
    Device cautious = *device;

    /* Without a context the image formats are a guess, and drivers often lack two channels. */
    for (unsigned bytes = 1; bytes <= 4; bytes *= 2) {
        cautious.limits.image_formats &= ~image_format_bit(bytes, 2);
        cautious.limits.image_buffer_formats &= ~image_format_bit(bytes, 2);
    }
    TRY(answer_start(problem, &answer));
    if (plan_default(answer->plan.workload, &asked, &cautious, &answer->plan) < 0)
        TRY(plan_default(answer->plan.workload, &asked, device, &answer->plan));
    TRY(follow_first_stage(problem, device, false, answer));
    TRY(answer_finish(answer));
    *ret = TAKE(answer);
    return 0;
}

int answer_from_recipe(const ltune_problem *problem, const Device *device, const char *recipe,
                       ltune_answer **ret) {
    CLEANUP(ltune_answer_free) ltune_answer *answer = NULL;
    Problem asked = stage_problem(problem, 0);
    Recipe parsed;

    TRY(answer_start(problem, &answer));
    if (recipe) {
        TRY(recipe_parse(recipe, &parsed));
        asked.features = FEATURES_ALL; /* whoever writes a recipe knows what it holds */
        TRY(plan_take(answer->plan.workload, &asked, device, &parsed, &answer->plan));
    } else {
        TRY(plan_plain(answer->plan.workload, &asked.format, device, &answer->plan));
        TRY(plan_fits(&answer->plan, &device->limits));
    }
    TRY(follow_first_stage(problem, device, !recipe, answer));
    TRY(answer_finish(answer));
    *ret = TAKE(answer);
    return 0;
}

static int read_timing(const json_t *stage, ltune_answer *answer) {
    json_t *timing = NULL;

    TRY(field_object(stage, "timing", OPTIONAL, &timing));
    TRY(field_u64(timing, "timeNs", OPTIONAL, 0, INT64_MAX, &answer->time_ns));
    TRY(field_u64(timing, "plainNs", OPTIONAL, 0, INT64_MAX, &answer->plain_ns));
    TRY(field_u64(timing, "baselineNs", OPTIONAL, 0, INT64_MAX, &answer->baseline_ns));
    TRY(field_u64(timing, "conversionNs", OPTIONAL, 0, INT64_MAX, &answer->conversion_ns));
    return field_u64(timing, "breakEvenPasses", OPTIONAL, 0, INT64_MAX, &answer->break_even_passes);
}

static int read_stage(const Problem *asked, const Device *device, const json_t *reply,
                      const json_t *stage, ltune_answer *answer) {
    const char *options;
    Recipe recipe;

    TRY(read_timing(stage, answer));
    if (answer->has_source) {
        TRY(recipe_from_json(json_object_get(stage, "recipe"), &recipe));
        return plan_take(answer->plan.workload, asked, device, &recipe, &answer->plan);
    }
    workload_free(TAKE(answer->owned));
    TRY(plan_from_name(asked, device, stage, json_object_get(reply, "layout"), &answer->owned,
                       &answer->plan));
    if (answer->plan.recipe.n_kernels == 0)
        return 0;
    /* Deriving the options takes the source, so here alone they are the daemon's. */
    TRY(field_string(json_array_get(json_object_get(stage, "kernels"), 0), "buildOptions", REQUIRED,
                     &options));
    answer->build_options = strdup(options);
    return answer->build_options ? 0 : fail_memory();
}

static int read_stages(const ltune_problem *problem, const Device *device, const json_t *reply,
                       ltune_source source, ltune_answer **ret) {
    const json_t *stages = json_object_get(reply, "stages");

    TRY(answer_start(problem, ret));
    ltune_answer *stage = *ret;
    for (unsigned i = 0; stage; i++, stage = stage->next_stage) {
        Problem asked = stage_problem(problem, i);

        stage->source = source;
        TRY(read_stage(&asked, device, reply,
                       problem->n_stages > 1 ? json_array_get(stages, i) : reply, stage));
    }
    return answer_finish(*ret);
}

int answer_from_reply(const ltune_problem *problem, const Device *device, const json_t *reply,
                      ltune_answer **ret) {
    CLEANUP(ltune_answer_free) ltune_answer *answer = NULL;
    const char *note = "";
    ltune_source source;

    TRY(field_enum(reply, "source", REQUIRED, &source_names, &source));
    TRY(field_string(reply, "note", OPTIONAL, &note));
    /* The daemon's rule of thumb may have had neither the source nor the device to go by. */
    if (source == LTUNE_DEFAULT && all_stages_known(problem))
        TRY(answer_from_default(problem, device, &answer));
    else
        TRY(read_stages(problem, device, reply, source, &answer));
    answer_set_note(answer, note);
    *ret = TAKE(answer);
    return 0;
}

void answer_set_note(ltune_answer *answer, const char *note) {
    for (; answer; answer = answer->next_stage) {
        snprintf(answer->note, sizeof answer->note, "%s", note);
        workload_add_warnings(answer->plan.workload, &answer->format, answer->note,
                              sizeof answer->note);
    }
}

const Plan *answer_plan(const ltune_answer *answer) {
    return &answer->plan;
}

bool answer_has_source(const ltune_answer *answer) {
    return answer->has_source;
}

ltune_source ltune_answer_source(const ltune_answer *answer) {
    return answer->source;
}

const char *ltune_answer_note(const ltune_answer *answer) {
    return answer->note;
}

const char *ltune_answer_recipe(const ltune_answer *answer) {
    return answer->recipe;
}

const char *ltune_answer_build_options(const ltune_answer *answer) {
    return answer->build_options;
}

unsigned ltune_answer_vector_width(const ltune_answer *answer) {
    const Recipe *recipe = &answer->plan.recipe;

    return recipe->n_kernels > 0 ? recipe->kernels[0].vector_width : 1;
}

size_t ltune_answer_work_group(const ltune_answer *answer, unsigned axis) {
    const Recipe *recipe = &answer->plan.recipe;

    return recipe->n_kernels > 0 && axis < 3 ? recipe->kernels[0].work_group[axis] : 1;
}

const ltune_answer *ltune_answer_stage(const ltune_answer *answer, unsigned stage) {
    for (; answer && stage > 0; stage--)
        answer = answer->next_stage;
    return answer;
}

const char *ltune_answer_array_name(const ltune_answer *answer, unsigned index) {
    const Workload *workload = answer->plan.workload;

    return index < workload->n_arrays ? workload->arrays[index].name : NULL;
}

const ltune_layout *ltune_answer_layout(const ltune_answer *answer, const char *array) {
    const Workload *workload = answer->plan.workload;
    int index = array ? workload_find_array(workload, array) : (int)workload->first_input;

    return index < 0 ? NULL : &answer->layouts[index];
}

uint64_t ltune_answer_time_ns(const ltune_answer *answer) {
    return answer->time_ns;
}

uint64_t ltune_answer_plain_ns(const ltune_answer *answer) {
    return answer->plain_ns;
}

uint64_t ltune_answer_baseline_ns(const ltune_answer *answer) {
    return answer->baseline_ns;
}

uint64_t ltune_answer_conversion_ns(const ltune_answer *answer) {
    return answer->conversion_ns;
}

uint64_t ltune_answer_break_even_passes(const ltune_answer *answer) {
    return answer->break_even_passes;
}
