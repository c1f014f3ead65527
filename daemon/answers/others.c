/* What won for other problems on the same model, as starting points for a search. */
#include "daemon/answers/evidence.h"

#include <assert.h>

#define MAX_OTHERS 8

static_assert(MAX_OTHER_ROWS < WORKLOADS_KEPT, "the subject's workload must outlast the others");

typedef struct {
    Recipe recipe;
    unsigned likeness;
    uint64_t gain_permille;
} Other;

/* `winner` at this problem: its first layout, and its first launch for each kernel that can take
 * it, if need be without its tile. */
static bool transplant(const Subject *subject, const Plan *fallback, const Recipe *winner,
                       unsigned first_input, Recipe *ret) {
    Plan plan;

    if (plan_graft(subject->workload, &subject->problem, subject->device, &fallback->recipe,
                   &winner->arrays[first_input], &plan) < 0)
        plan = *fallback;
    for (unsigned i = 0; winner->n_kernels > 0 && i < plan.recipe.n_kernels; i++) {
        Recipe changed = plan.recipe;

        changed.kernels[i] = winner->kernels[0];
        if (plan_take(subject->workload, &subject->problem, subject->device, &changed, &plan) >= 0)
            continue;
        changed.kernels[i].tile = (TileRecipe){0};
        changed.kernels[i].steps = plan.recipe.kernels[i].steps;
        plan_take(subject->workload, &subject->problem, subject->device, &changed, &plan);
    }
    *ret = plan.recipe;
    return !recipe_equal(ret, &fallback->recipe);
}

static unsigned likeness(const Format *a, const Format *b) {
    return 2U * (a->channels == b->channels) + (type_bytes(a->type) == type_bytes(b->type));
}

static int compare_others(const void *left, const void *right) {
    const Other *a = left, *b = right;

    if (a->likeness != b->likeness)
        return a->likeness > b->likeness ? -1 : 1;
    return (a->gain_permille < b->gain_permille) - (a->gain_permille > b->gain_permille);
}

/* Returns false if it says nothing new. */
static bool read_other(const Subject *subject, const Plan *fallback, const Row *row, Other *ret) {
    const Problem *problem = &row->key.problem;
    const Workload *workload;
    Findings found;

    if (store_load_findings(subject->store, row->id, &found) < 0 ||
        found.timing.time_ns >= found.timing.plain_ns)
        return false;
    bool known =
        store_find_workload(subject->store, problem->pattern, problem->source_hash, &workload) == 0;
    unsigned first =
        known && workload->first_input < found.recipe.n_arrays ? workload->first_input : 0;

    ret->likeness = likeness(&problem->format, &subject->problem.format);
    ret->gain_permille =
        (uint64_t)(1000.0 * (double)found.timing.plain_ns / (double)found.timing.time_ns);
    return transplant(subject, fallback, &found.recipe, first, &ret->recipe);
}

int subject_other_winners(const Subject *subject, json_t **ret) {
    Key key = key_make(subject->device, &subject->problem);
    CLEANUP(free) Other *others = calloc(MAX_OTHER_ROWS, sizeof *others);
    json_auto_t *list = json_array();
    Row rows[MAX_OTHER_ROWS];
    size_t count = 0;
    Plan fallback;

    if (!others || !list)
        return fail_memory();
    int n_rows = store_other_families(subject->store, &key, rows);
    TRY(n_rows);
    if (plan_default(subject->workload, &subject->problem, subject->device, &fallback) >= 0)
        for (int i = 0; i < n_rows; i++)
            count += read_other(subject, &fallback, &rows[i], &others[count]);
    qsort(others, count, sizeof *others, compare_others);

    for (size_t i = 0; i < count && json_array_size(list) < MAX_OTHERS; i++) {
        size_t first = 0;

        while (!recipe_equal(&others[first].recipe, &others[i].recipe))
            first++;
        if (first == i)
            json_array_append_new(list,
                                  json_pack("{so sI}", "recipe", recipe_to_json(&others[i].recipe),
                                            "gainPermille", (json_int_t)others[i].gain_permille));
    }
    *ret = TAKE(list);
    return 0;
}
