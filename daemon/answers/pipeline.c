/* One layout of the first input for several workloads. Each keeps its own launch. */
#include "daemon/answers/choice.h"

#include <math.h>

/* How many of each stage's fastest layouts the other stages time too. */
#define CONTENDERS 3

typedef struct {
    ResultOption option;
    Layout layout; /* of the first input, at this problem */
} Entry;

/* What each stage has timed and can take, the fastest first. */
typedef struct {
    const Question *question;
    Choice *choices;
    Entry *entries[MAX_STAGES];
    int counts[MAX_STAGES];
    double dearest_conversion_ns; /* stands in for one that no stage has timed */
} Table;

static void table_clear_at_exit(Table *table) {
    for (unsigned i = 0; i < MAX_STAGES; i++)
        free(table->entries[i]);
}

static const Layout *first_layout(const Plan *plan) {
    return &plan->layouts[plan->workload->first_input];
}

/* The handoff moves no byte, so each stage keeps its own. */
static ArrayRecipe recipe_of(const Layout *layout) {
    ArrayRecipe recipe = layout->recipe;

    recipe.handoff = HANDOFF_DIRECT;
    return recipe;
}

/* Recipes may differ and still come to the same, as when tight rows happen to be aligned. */
static bool layouts_alike(const Layout *a, const Layout *b) {
    return a->recipe.storage == b->recipe.storage && a->recipe.order == b->recipe.order &&
           a->recipe.fold_texels == b->recipe.fold_texels &&
           a->recipe.packed_texels == b->recipe.packed_texels && layout_same_strides(a, b);
}

/* A neighbour's time, at this problem's size. */
static double scaled(const Choice *choice, uint64_t ns) {
    return (double)ns * (double)shape_pixels(&choice->subject.problem.format.shape) /
           (double)shape_pixels(&choice->evidence.row.key.problem.format.shape);
}

static int table_fill_stage(Table *table, unsigned stage) {
    const Choice *choice = &table->choices[stage];
    CLEANUP(free) ResultOption *options = NULL;
    int count = evidence_options(&choice->subject, &choice->evidence, &options);

    TRY(count);
    Entry *entries = table->entries[stage] = calloc(count, sizeof *entries);
    if (!entries)
        return fail_memory();
    for (int i = 0; i < count; i++) {
        Plan plan;

        if (evidence_plan(&choice->subject, &choice->evidence, &options[i].recipe, &plan) <
            choice->evidence.as_timed)
            continue;
        if (options[i].conversion_ns != NO_CONVERSION)
            table->dearest_conversion_ns =
                MAX(table->dearest_conversion_ns, scaled(choice, options[i].conversion_ns));
        int place = table->counts[stage]++;
        for (; place > 0 && entries[place - 1].option.time_ns > options[i].time_ns; place--)
            entries[place] = entries[place - 1];
        entries[place] = (Entry){options[i], *first_layout(&plan)};
    }
    return 0;
}

static int table_fill(Table *table) {
    for (unsigned stage = 0; stage < table->question->n_stages; stage++)
        if (table->choices[stage].found)
            TRY(table_fill_stage(table, stage));
    return 0;
}

static bool stage_layout(const Choice *choice, const ArrayRecipe *recipe, Layout *ret) {
    return layout_compute(&first_layout(&choice->evidence.plan)->format, recipe, ret) >= 0;
}

/* The stage's fastest option in that layout, or NULL. */
static const ResultOption *find_option(const Table *table, unsigned stage,
                                       const ArrayRecipe *recipe) {
    Layout layout;

    if (table->counts[stage] && stage_layout(&table->choices[stage], recipe, &layout))
        for (int i = 0; i < table->counts[stage]; i++)
            if (layouts_alike(&table->entries[stage][i].layout, &layout))
                return &table->entries[stage][i].option;
    return NULL;
}

/* A plan for a stage that never timed the layout: its own launch if that suits, else plain's. */
static bool graft(const Choice *choice, const ArrayRecipe *layout, Plan *ret) {
    const Subject *subject = &choice->subject;
    const Workload *workload = subject->workload;
    Plan plain;

    if (plan_graft(workload, &subject->problem, subject->device, &choice->evidence.plan.recipe,
                   layout, ret) >= 0)
        return true;
    return plan_plain(workload, &subject->problem.format, subject->device, &plain) >= 0 &&
           plan_graft(workload, &subject->problem, subject->device, &plain.recipe, layout, ret) >=
               0;
}

typedef struct {
    ArrayRecipe layout;
    unsigned untimed; /* stages; these count before any time does */
    double total_ns;
} Score;

static void consider(const Table *table, ArrayRecipe layout, Score *best) {
    const Question *question = table->question;
    Score score = {.layout = layout};
    double conversion_ns = INFINITY;

    for (unsigned stage = 0; stage < question->n_stages; stage++) {
        const Choice *choice = &table->choices[stage];
        const ResultOption *option = find_option(table, stage, &layout);
        Plan plan;

        if (!option) {
            if (++score.untimed > best->untimed || !graft(choice, &layout, &plan))
                return;
            continue;
        }
        score.total_ns += (double)question->stages[stage].weight * scaled(choice, option->time_ns);
        if (isinf(conversion_ns) && option->conversion_ns != NO_CONVERSION)
            conversion_ns = scaled(choice, option->conversion_ns);
    }
    if (isinf(conversion_ns) && table->dearest_conversion_ns > 0)
        conversion_ns = table->dearest_conversion_ns;
    /* The data is converted once, however many stages read it. */
    if (question->passes)
        score.total_ns = conversion_ns + (double)question->passes * score.total_ns;
    if (score.untimed < best->untimed || score.total_ns < best->total_ns)
        *best = score;
}

static int settle(const Table *table, unsigned stage, const ArrayRecipe *layout) {
    Choice *choice = &table->choices[stage];
    const ResultOption *option = find_option(table, stage, layout);
    Plan plan;

    if (option)
        return evidence_choose(&choice->subject, option, &choice->evidence);
    if (graft(choice, layout, &plan))
        choice->evidence.plan = plan;
    choice->evidence.as_timed = false;
    if (choice->found) {
        choice->evidence.source = MAX(choice->evidence.source, SOURCE_ESTIMATED);
        choice->note = json_string("not timed in this layout: tune the pipeline");
    }
    return 0;
}

int pipeline_agree(const Question *question, Choice *choices) {
    CLEANUP(table_clear)
    Table table = {.question = question, .choices = choices};
    Score best = {.untimed = MAX_STAGES + 1};

    TRY(table_fill(&table));
    for (unsigned stage = 0; stage < question->n_stages; stage++) {
        for (int i = 0; i < table.counts[stage]; i++)
            consider(&table, recipe_of(&table.entries[stage][i].layout), &best);
        consider(&table, recipe_of(first_layout(&choices[stage].evidence.plan)), &best);
    }
    if (best.untimed > MAX_STAGES)
        consider(&table, (ArrayRecipe){0}, &best);
    if (best.untimed > MAX_STAGES)
        return fail(EOPNOTSUPP, "no accepted layout suits every stage: widen the constraints");
    for (unsigned stage = 0; stage < question->n_stages; stage++)
        TRY(settle(&table, stage, &best.layout));
    return 0;
}

/* Returns false if the list has it already, or is full. */
static bool layouts_add(json_t *layouts, json_t *layout) {
    for (size_t i = 0; i < json_array_size(layouts); i++)
        if (json_equal(json_array_get(layouts, i), layout))
            return false;
    return json_array_size(layouts) < MAX_WANTED_LAYOUTS && json_array_append(layouts, layout) == 0;
}

/* Takes the stages in turn, so that the limit costs none of them its fastest. Those that this
 * stage has timed are named too, because a new result replaces the old. */
static json_t *contenders_of(const Table *table, unsigned stage, bool *ret_missing) {
    json_t *layouts = json_array();

    *ret_missing = false;
    for (int place = 0; place < CONTENDERS; place++)
        for (unsigned i = 0; i < table->question->n_stages; i++) {
            if (place >= table->counts[i])
                continue;
            ArrayRecipe layout = recipe_of(&table->entries[i][place].layout);
            json_auto_t *json = array_recipe_to_json(&layout);
            bool timed = find_option(table, stage, &layout);
            Plan plan;

            if ((timed || graft(&table->choices[stage], &layout, &plan)) &&
                layouts_add(layouts, json))
                *ret_missing |= !timed;
        }
    return layouts;
}

static int note_in_result(const Choice *choice, const json_t *layouts) {
    const Subject *subject = &choice->subject;
    const Row *row = &choice->evidence.row;
    json_auto_t *result = NULL;
    json_auto_t *shared =
        problem_shared_layouts(subject->store, &row->key.problem, subject->device, layouts);

    TRY(store_load_result(subject->store, row->id, true, &result));
    if (!shared || json_equal(shared, json_object_get(result, "sharedLayouts")))
        return 0;
    if (json_object_set(result, "sharedLayouts", shared) < 0)
        return fail_memory();
    return store_put_result(subject->store, result);
}

int pipeline_share_layouts(Store *store, const Question *question, unsigned stage,
                           const Device *device, json_t **ret_layouts) {
    CLEANUP(free) Choice *choices = calloc(question->n_stages, sizeof *choices);
    CLEANUP(table_clear)
    Table table = {.question = question, .choices = choices};
    bool missing;

    if (!choices)
        return fail_memory();
    for (unsigned i = 0; i < question->n_stages; i++) {
        if (subject_make(store, &question->stages[i].problem, device, &choices[i].subject) < 0 ||
            evidence_find_current(&choices[i].subject, &choices[i].evidence) <= 0)
            return 0;
        choices[i].found = true;
    }
    TRY(table_fill(&table));

    json_auto_t *layouts = contenders_of(&table, stage, &missing);
    if (missing) {
        *ret_layouts = TAKE(layouts);
        return 1;
    }
    /* An imported pipeline still answers from a store that cannot be written. */
    if (store_check_writable(store) == 0)
        TRY(note_in_result(&choices[stage], layouts));
    return 0;
}

json_t *problem_shared_layouts(Store *store, const Problem *problem, const Device *device,
                               const json_t *wanted) {
    json_auto_t *layouts = json_array(), *result = NULL;
    Key key = key_make(device, problem);
    json_t *layout;
    int64_t id;
    size_t i;

    if (store_standing_id(store, &key, &id) > 0)
        store_load_result(store, id, false, &result);
    json_array_foreach (wanted, i, layout)
        layouts_add(layouts, layout);
    json_array_foreach (json_object_get(result, "sharedLayouts"), i, layout)
        layouts_add(layouts, layout);
    return json_array_size(layouts) > 0 ? TAKE(layouts) : NULL;
}
