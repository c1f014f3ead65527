#include "daemon/answers/evidence.h"

#include "daemon/answers/nearest.h"

#include <math.h>
#include <string.h>

int subject_make(Store *store, const Problem *problem, const Device *device, Subject *ret) {
    *ret = (Subject){.store = store, .device = device, .problem = *problem};
    TRY(store_find_workload(store, problem->pattern, problem->source_hash, &ret->workload));
    memcpy(ret->problem.source_hash, ret->workload->hash, HASH_TEXT_SIZE);
    return 0;
}

static bool orders_differ(const Subject *subject) {
    const Workload *workload = subject->workload;
    bool differ = subject->problem.format.channels > 1;

    for (unsigned i = 0; i < workload->n_arrays; i++)
        differ |= workload->arrays[i].channels > 1;
    return differ;
}

/* Whether a search within `tried` met every layout that the caller accepts. */
static bool covers(const Subject *subject, const Constraints *tried) {
    const Constraints *accept = &subject->problem.accept;

    return !(accept->storages & ~tried->storages) &&
           !(accept->vector_widths & ~tried->vector_widths) &&
           (!(accept->orders & ~tried->orders) || !orders_differ(subject)) &&
           accept->max_padding_percent <= tried->max_padding_percent &&
           (!tried->pins || accept->pins == tried->pins);
}

static bool same_constraints(const Subject *subject, const Row *row) {
    return memcmp(&row->key.problem.accept, &subject->problem.accept, sizeof(Constraints)) == 0;
}

static bool is_current(const Subject *subject, const Row *row) {
    return strcmp(row->key.driver, subject->device->driver) == 0 &&
           strcmp(row->key.problem.source_hash, subject->problem.source_hash) == 0;
}

static ResultOption winner_of(const Findings *result) {
    return (ResultOption){result->recipe, result->timing.time_ns, result->timing.conversion_ns};
}

int evidence_options(const Subject *subject, const Evidence *evidence, ResultOption **ret) {
    const Findings *result = &evidence->result;

    json_auto_t *stored = NULL;
    int count = 0;

    TRY(store_load_options(subject->store, evidence->row.id, &stored));
    CLEANUP(free) ResultOption *options = calloc(json_array_size(stored) + 2, sizeof *options);
    if (!options)
        return fail_memory();

    /* The winner and plain were timed again after the search, and those figures stand. An option
     * that seemed faster than the winner only tied with it. */
    options[count++] = winner_of(result);
    for (size_t i = 0; i < json_array_size(stored); i++) {
        ResultOption *option = &options[count];

        TRY(result_option_from_json(json_array_get(stored, i), option));
        option->time_ns = MAX(option->time_ns, result->timing.time_ns);
        count += !recipe_equal(&option->recipe, &result->recipe) &&
                 !recipe_equal(&option->recipe, &result->plain_recipe);
    }
    if (!recipe_equal(&result->recipe, &result->plain_recipe))
        options[count++] = (ResultOption){result->plain_recipe, result->timing.plain_ns, 0};
    *ret = TAKE(options);
    return count;
}

int evidence_plan(const Subject *subject, const Evidence *evidence, const Recipe *recipe,
                  Plan *ret) {
    if (evidence->same_shape &&
        plan_take(subject->workload, &subject->problem, subject->device, recipe, ret) >= 0)
        return 1;
    TRY(plan_adapt(subject->workload, &subject->problem, subject->device, recipe, ret));
    return 0;
}

int evidence_choose(const Subject *subject, const ResultOption *option, Evidence *evidence) {
    int as_timed = evidence_plan(subject, evidence, &option->recipe, &evidence->plan);

    TRY(as_timed);
    evidence->as_timed = as_timed;
    evidence->choice = *option;
    if (!is_current(subject, &evidence->row))
        evidence->source = SOURCE_STALE;
    else if (evidence->complete && !evidence->result.fewer_rows && evidence->as_timed)
        evidence->source = SOURCE_MEASURED;
    else
        evidence->source = SOURCE_ESTIMATED;
    return 0;
}

static double total_ns(const ResultOption *option, uint64_t passes) {
    if (passes == 0)
        return (double)option->time_ns;
    if (option->conversion_ns == NO_CONVERSION)
        return INFINITY;
    return (double)option->conversion_ns + (double)passes * (double)option->time_ns;
}

/* Returns 0 if no option can be taken. At its own shape, one that can be taken unchanged is
 * preferred, because its time is known. */
static int choose_cheapest(const Subject *subject, uint64_t passes, Evidence *evidence) {
    CLEANUP(free) ResultOption *options = NULL;
    int count = evidence_options(subject, evidence, &options), best = -1;
    int best_as_timed = -1;

    TRY(count);
    for (int i = 0; i < count; i++) {
        bool cheaper = best < 0 || total_ns(&options[i], passes) < total_ns(&options[best], passes);
        Plan plan;

        if (!cheaper && best_as_timed == evidence->same_shape)
            continue;
        int as_timed = evidence_plan(subject, evidence, &options[i].recipe, &plan);
        if (as_timed >= 0 && (as_timed == best_as_timed ? cheaper : as_timed > best_as_timed)) {
            best = i;
            best_as_timed = as_timed;
        }
    }
    return best >= 0 && evidence_choose(subject, &options[best], evidence) == 0;
}

/* Whether only its features keep the caller from the winner. Every tune also finds the best recipe
 * without them, so that one counts as measured. */
static bool winner_is_withheld(const Subject *subject, const Evidence *evidence) {
    Problem able = subject->problem;
    Plan plan;

    able.features = FEATURES_ALL;
    return recipe_features(&evidence->result.recipe) & ~subject->problem.features &&
           plan_take(subject->workload, &able, subject->device, &evidence->result.recipe, &plan) ==
               0;
}

/* Returns 0 if the result is of no use. */
static int weigh_row(const Subject *subject, const Row *row, uint64_t passes, Evidence *ret) {
    const ResultTiming *timing = &ret->result.timing;

    TRY(store_load_findings(subject->store, row->id, &ret->result));
    ret->row = *row;
    ret->same_shape = format_equal(&row->key.problem.format, &subject->problem.format);

    /* The best of a narrow search, such as of images alone, may be far worse than no advice. */
    bool covered = covers(subject, &row->key.problem.accept);
    if (!covered && !timing->tie && timing->time_ns > timing->plain_ns)
        return 0;

    ResultOption winner = winner_of(&ret->result);
    ret->complete = covered && ret->same_shape && is_current(subject, row);
    bool usable =
        evidence_choose(subject, &winner, ret) == 0 && (!ret->same_shape || ret->as_timed);
    ret->complete = ret->complete && (usable || winner_is_withheld(subject, ret));
    return usable && passes == 0 ? 1 : choose_cheapest(subject, passes, ret);
}

/* Tries the result for the same constraints, then wider ones, then the rest. */
static int weigh_shape(const Subject *subject, const Key *key, Age age, uint64_t passes,
                       Evidence *ret) {
    Row rows[MAX_ROWS];
    int count = store_rows_at(subject->store, key, age, rows), found = 0;

    TRY(count);
    for (int round = 0; round < 3; round++)
        for (const Row *row = rows; row < rows + count; row++) {
            int rank = same_constraints(subject, row)              ? 0
                       : covers(subject, &row->key.problem.accept) ? 1
                                                                   : 2;
            Evidence evidence;

            if (rank != round || (found && rank == 2))
                continue;
            int usable = weigh_row(subject, row, passes, &evidence);
            TRY(usable);
            if (usable && (!found || evidence.complete))
                *ret = evidence;
            found |= usable;
            if (usable && (evidence.complete || !evidence.same_shape || age == AGE_ANY))
                return 1;
        }
    return found;
}

static int weigh_neighbours(const Subject *subject, Key key, Age age, uint64_t passes,
                            Evidence *ret) {
    Shape shapes[MAX_NEIGHBOURS];
    int count = nearest_shapes(subject->store, &key, age, shapes), found = 0;

    TRY(count);
    for (int i = 0; i < count && found == 0; i++) {
        key.problem.format.shape = shapes[i];
        found = weigh_shape(subject, &key, age, passes, ret);
    }
    return found;
}

int evidence_find_current(const Subject *subject, Evidence *ret) {
    Key key = key_make(subject->device, &subject->problem);

    return weigh_shape(subject, &key, AGE_CURRENT, 0, ret);
}

int evidence_find(const Subject *subject, uint64_t passes, Evidence *ret) {
    Key key = key_make(subject->device, &subject->problem);
    int found = weigh_shape(subject, &key, AGE_CURRENT, passes, ret);

    if (found == 0)
        found = weigh_shape(subject, &key, AGE_ANY, passes, ret);
    if (found == 0)
        found = weigh_neighbours(subject, key, AGE_CURRENT, passes, ret);
    if (found == 0)
        found = weigh_neighbours(subject, key, AGE_ANY, passes, ret);
    return found;
}

bool evidence_timing(const Evidence *evidence, ResultTiming *ret) {
    const ResultOption *choice = &evidence->choice;

    if (!evidence->as_timed || choice->conversion_ns == NO_CONVERSION)
        return false;
    *ret = evidence->result.timing;
    if (recipe_equal(&choice->recipe, &evidence->result.recipe))
        return true;

    /* Only the winner has an interval of its own. Another option is taken to be as noisy. */
    double scale = (double)ret->time_ns / (double)choice->time_ns;
    bool plain = recipe_equal(&choice->recipe, &evidence->result.plain_recipe);
    ret->gain_low_permille = plain ? 1000 : llround((double)ret->gain_low_permille * scale);
    ret->gain_high_permille = plain ? 1000 : llround((double)ret->gain_high_permille * scale);
    ret->tie = ret->gain_low_permille <= 1000 && ret->gain_high_permille >= 1000;
    ret->time_ns = choice->time_ns;
    ret->conversion_ns = choice->conversion_ns;
    return true;
}

json_t *evidence_note(const Subject *subject, const Evidence *evidence) {
    const Key *key = &evidence->row.key;
    char shape[SHAPE_TEXT_SIZE];

    if (evidence->source == SOURCE_MEASURED)
        return NULL;
    if (evidence->source == SOURCE_STALE)
        return json_sprintf(
            "measured at %s with another %s", shape_format(&key->problem.format.shape, shape),
            strcmp(key->driver, subject->device->driver) != 0 ? "driver"
                                                              : "source of this workload");
    if (!evidence->same_shape)
        return json_sprintf("measured at %s", shape_format(&key->problem.format.shape, shape));
    if (evidence->result.fewer_rows)
        return json_string("measured on fewer rows, to fit the memory budget");
    return json_string("measured under other constraints or limits");
}

json_t *evidence_tuner_note(const Subject *subject, const Evidence *evidence) {
    if (evidence->result.has_note)
        return store_load_note(subject->store, evidence->row.id);
    return evidence->result.noisy ? json_string("timed on a busy device, so the times are noisy")
                                  : NULL;
}
