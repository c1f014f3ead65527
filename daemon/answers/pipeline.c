/* One layout of the first input for several workloads. Each keeps its own launch. */
#include "daemon/answers/verdict.h"

#include <math.h>

/* How many of each stage's fastest layouts the other stages time too. */
#define CONTENDERS 3

/* What each stage has timed and can take, its winner first. */
typedef struct {
    const Question *question;
    Verdict *verdicts;
    ResultOption *options[MAX_STAGES];
    int counts[MAX_STAGES];
} Table;

static void table_clear(Table *table) {
    for (unsigned i = 0; i < MAX_STAGES; i++)
        free(table->options[i]);
}

static ArrayRecipe layout_of(const Verdict *verdict, const Recipe *recipe) {
    ArrayRecipe layout = recipe->arrays[verdict->subject.workload->first_input];

    layout.handoff = HANDOFF_DIRECT; /* it moves no byte, so each stage keeps its own */
    return layout;
}

static bool has_layout(const Verdict *verdict, const Recipe *recipe, const ArrayRecipe *layout) {
    ArrayRecipe own = layout_of(verdict, recipe);

    return array_recipe_equal(&own, layout);
}

static bool plan_in_layout(const Verdict *verdict, const Recipe *recipe, const ArrayRecipe *layout,
                           Plan *ret) {
    const Subject *subject = &verdict->subject;

    return plan_adapt(subject->workload, &subject->problem, subject->device, recipe, ret) >= 0 &&
           has_layout(verdict, &ret->recipe, layout);
}

static int table_fill(Table *table) {
    for (unsigned stage = 0; stage < table->question->n_stages; stage++) {
        const Verdict *verdict = &table->verdicts[stage];
        int count = 0;

        if (verdict->found)
            count = evidence_options(&verdict->subject, &verdict->evidence, &table->options[stage]);
        TRY(count);
        ResultOption *options = table->options[stage];
        for (int i = 0; i < count; i++) {
            ArrayRecipe layout = layout_of(verdict, &options[i].recipe);
            Plan plan;

            if (plan_in_layout(verdict, &options[i].recipe, &layout, &plan))
                options[table->counts[stage]++] = options[i];
        }
    }
    return 0;
}

/* The stage's fastest option in that layout, or NULL. */
static const ResultOption *find_option(const Table *table, unsigned stage,
                                       const ArrayRecipe *layout) {
    const ResultOption *best = NULL;

    for (int i = 0; i < table->counts[stage]; i++) {
        const ResultOption *option = &table->options[stage][i];

        if (has_layout(&table->verdicts[stage], &option->recipe, layout) &&
            (!best || option->time_ns < best->time_ns))
            best = option;
    }
    return best;
}

/* A plan for a stage that never timed the layout: its own launch if that suits, else plain's. */
static bool graft(const Verdict *verdict, const ArrayRecipe *layout, Plan *ret) {
    const Subject *subject = &verdict->subject;
    const Workload *workload = subject->workload;
    Recipe bases[2] = {verdict->evidence.plan.recipe, verdict->evidence.plan.recipe};

    if (plan_plain(workload, &subject->problem.format, subject->device, ret) >= 0)
        bases[1] = ret->recipe;
    for (Recipe *recipe = bases; recipe < bases + COUNT_OF(bases); recipe++) {
        for (unsigned i = 0; i < workload->n_arrays; i++)
            if (workload->arrays[i].layout_of == workload->arrays[workload->first_input].layout_of)
                recipe->arrays[i] = *layout;
        if (plan_in_layout(verdict, recipe, layout, ret))
            return true;
    }
    return false;
}

typedef struct {
    ArrayRecipe layout;
    unsigned untimed; /* stages; these count before any time does */
    double total_ns;
} Score;

/* A neighbour's time, at this problem's size. */
static double scaled(const Verdict *verdict, uint64_t ns) {
    return (double)ns * (double)shape_pixels(&verdict->subject.problem.format.shape) /
           (double)shape_pixels(&verdict->evidence.row.key.problem.format.shape);
}

static void consider(const Table *table, ArrayRecipe layout, Score *best) {
    const Question *question = table->question;
    Score score = {.layout = layout};
    double conversion_ns = INFINITY;

    for (unsigned stage = 0; stage < question->n_stages; stage++) {
        const Verdict *verdict = &table->verdicts[stage];
        const ResultOption *option = find_option(table, stage, &layout);
        Plan plan;

        if (!option) {
            if (++score.untimed > best->untimed || !graft(verdict, &layout, &plan))
                return;
            continue;
        }
        score.total_ns += (double)question->stages[stage].weight * scaled(verdict, option->time_ns);
        if (isinf(conversion_ns) && option->conversion_ns != NO_CONVERSION)
            conversion_ns = scaled(verdict, option->conversion_ns);
    }
    /* The data is converted once, however many stages read it. */
    if (question->passes)
        score.total_ns = conversion_ns + (double)question->passes * score.total_ns;
    if (score.untimed < best->untimed || score.total_ns < best->total_ns)
        *best = score;
}

static int settle(const Table *table, unsigned stage, const ArrayRecipe *layout) {
    Verdict *verdict = &table->verdicts[stage];
    const ResultOption *option = find_option(table, stage, layout);
    Plan plan;

    if (option)
        return evidence_choose(&verdict->subject, option, &verdict->evidence);
    if (graft(verdict, layout, &plan))
        verdict->evidence.plan = plan;
    if (verdict->found) {
        verdict->evidence.source = MAX(verdict->evidence.source, SOURCE_ESTIMATED);
        verdict->note = json_string("not timed in this layout: tune the pipeline");
    }
    return 0;
}

int pipeline_agree(const Question *question, Verdict *verdicts) {
    __attribute__((cleanup(table_clear)))
    Table table = {.question = question, .verdicts = verdicts};
    Score best = {.untimed = MAX_STAGES + 1};

    TRY(table_fill(&table));
    for (unsigned stage = 0; stage < question->n_stages; stage++) {
        const Verdict *verdict = &verdicts[stage];

        consider(&table, layout_of(verdict, &verdict->evidence.plan.recipe), &best);
        for (int i = 0; i < table.counts[stage]; i++)
            consider(&table, layout_of(verdict, &table.options[stage][i].recipe), &best);
    }
    if (best.untimed > MAX_STAGES)
        consider(&table, (ArrayRecipe){0}, &best);
    if (best.untimed > MAX_STAGES)
        return fail(EOPNOTSUPP, "no accepted layout suits every stage: widen the constraints");
    for (unsigned stage = 0; stage < question->n_stages; stage++)
        TRY(settle(&table, stage, &best.layout));
    return 0;
}

static int by_time(const void *a, const void *b) {
    uint64_t left = ((const ResultOption *)a)->time_ns, right = ((const ResultOption *)b)->time_ns;

    return (left > right) - (left < right);
}

static void append_once(json_t *array, json_t *value) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value)) {
            json_decref(value);
            return;
        }
    json_array_append_new(array, value);
}

json_t *pipeline_layouts_to_time(Store *store, const Question *question, unsigned stage,
                                 const Device *device) {
    CLEANUP(free) Verdict *verdicts = calloc(question->n_stages, sizeof *verdicts);
    __attribute__((cleanup(table_clear)))
    Table table = {.question = question, .verdicts = verdicts};
    json_auto_t *layouts = json_array();
    bool missing = false;

    if (!verdicts)
        return NULL;
    for (unsigned i = 0; i < question->n_stages; i++) {
        if (subject_make(store, &question->stages[i].problem, device, &verdicts[i].subject) < 0)
            return NULL;
        verdicts[i].found = evidence_find_current(&verdicts[i].subject, &verdicts[i].evidence) > 0;
    }
    if (table_fill(&table) < 0)
        return NULL;

    /* Those it has timed are named too, because the new result replaces the old. */
    for (unsigned i = 0; i < question->n_stages; i++) {
        if (table.counts[i] > 1)
            qsort(table.options[i] + 1, table.counts[i] - 1, sizeof(ResultOption), by_time);
        for (int j = 0; j < MIN(table.counts[i], CONTENDERS); j++) {
            ArrayRecipe layout = layout_of(&verdicts[i], &table.options[i][j].recipe);
            bool timed = find_option(&table, stage, &layout);
            Plan plan;

            if (!timed && !graft(&verdicts[stage], &layout, &plan))
                continue;
            missing |= !timed;
            append_once(layouts, array_recipe_to_json(&layout));
        }
    }
    return missing ? TAKE(layouts) : NULL;
}
