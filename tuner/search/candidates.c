#include "tuner/search/candidates.h"

#include "schema/plan/options.h"

#include <search.h>
#include <string.h>

#define MAX_HELD_BYTES 256
#define MAX_SKIPPED 64

#define HASH_VALUES(hash, ...) \
    hash_bytes(hash, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static int key_compare(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

static uint64_t storage_hash(uint64_t hash, const Layout *layout) {
    return HASH_VALUES(hash, layout->recipe.storage, layout->recipe.order,
                       layout->recipe.packed_texels, layout->recipe.handoff);
}

uint64_t layout_key(const Layout *layout) {
    const Format *format = &layout->format;
    uint64_t hash = HASH_START;

    for (unsigned axis = 0; axis < format->shape.rank; axis++)
        hash = HASH_VALUES(hash, format->shape.extent[axis] > 1 ? layout->stride_bytes[axis] : 0);
    return HASH_VALUES(storage_hash(hash, layout), layout->recipe.fold_texels,
                       format->channels > 1 ? layout->channel_stride_bytes : 0);
}

/* Renames the pitch rule of an array and its followers, if that moves none of their elements. */
static void plan_rename_pitch(Plan *plan, unsigned array, unsigned align_bytes) {
    Recipe renamed = plan->recipe;

    for (unsigned i = array; i < renamed.n_arrays; i++) {
        const Layout *before = &plan->layouts[i];
        Layout after;

        if (plan->workload->arrays[i].layout_of != array)
            continue;
        renamed.arrays[i].align_bytes = align_bytes;
        renamed.arrays[i].odd_pitch = false;
        if (layout_compute(&before->format, &renamed.arrays[i], &after) < 0 ||
            !layout_same_strides(before, &after) || after.size_bytes > before->size_bytes)
            return;
    }
    plan->recipe = renamed;
}

/* Of the rules that give a buffer the same strides, names the one that carries best to other
 * sizes: the alignment that unrolled vectors need, or else the least. */
static void plan_name_pitches(Plan *plan) {
    bool vectors = false;

    for (unsigned i = 0; i < plan->recipe.n_kernels; i++)
        vectors |= plan->recipe.kernels[i].vector_width > 1 &&
                   plan->recipe.kernels[i].lanes == LANES_UNROLLED;
    for (unsigned i = 0; i < plan->recipe.n_arrays; i++) {
        if (!array_leads(plan->workload, i) || plan->recipe.arrays[i].storage != STORAGE_BUFFER)
            continue;
        plan_rename_pitch(plan, i, VECTOR_BYTES);
        if (!vectors)
            plan_rename_pitch(plan, i, 0);
    }
}

/* To the nearest percent, but never 0 if there is any. */
static unsigned padding_shown(const Layout *layout) {
    uint64_t packed = format_packed_bytes(&layout->format), padding = layout->size_bytes - packed;

    return MIN(MAX((padding * 100 + packed / 2) / packed, padding > 0), INT32_MAX);
}

static bool recipe_is_plain(const Space *space, Recipe recipe) {
    for (unsigned i = 0; i < recipe.n_kernels; i++)
        memcpy(recipe.kernels[i].work_group, space->plain.recipe.kernels[i].work_group,
               sizeof recipe.kernels[i].work_group);
    return recipe_equal(&recipe, &space->plain.recipe);
}

static int trial_describe_kernels(Trial *trial, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_kernels; i++) {
        const KernelRecipe *kernel = &plan->recipe.kernels[i];
        CLEANUP(free) char *options = plan_build_options(plan, i);

        if (!options)
            return fail_memory();
        trial->code = hash_bytes(trial->code, options, strlen(options));
        trial->family = HASH_VALUES(trial->family, kernel->tile.used);
        trial->key =
            HASH_VALUES(trial->key, kernel->work_group[0], kernel->work_group[1],
                        kernel->work_group[2], kernel->steps, kernel->tile.padding_elements);
    }
    trial->key = HASH_VALUES(trial->key, trial->code, plan->recipe.transfer, plan->recipe.pinned);
    return 0;
}

/* Fills in what follows from the recipe. `ret_plan` is at the real size. */
static int trial_describe(const Space *space, const Recipe *recipe, Trial *trial, Plan *ret_plan) {
    const Workload *workload = space->request->workload;
    const Format *format = &space->request->problem.format;

    *trial = (Trial){.key = HASH_START, .code = HASH_START, .family = HASH_START};
    TRY(plan_make(workload, format, recipe, ret_plan));
    plan_name_pitches(ret_plan);
    trial->recipe = ret_plan->recipe;
    TRY(plan_make(workload, format, &trial->recipe, ret_plan));

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        const Layout *layout = &ret_plan->layouts[i];
        bool packed = layout->recipe.storage == STORAGE_BUFFER &&
                      layout_same_strides(layout, &space->plain.layouts[i]);

        trial->key = HASH_VALUES(trial->key, layout_key(layout));
        trial->family = storage_hash(trial->family, layout);
        trial->size_bytes += layout->size_bytes;
        trial->padding_percent = MAX(trial->padding_percent, padding_shown(layout));
        trial->converts |= !packed && workload->n_kernels > 0 &&
                           (workload->arrays[i].input || workload->arrays[i].output);
    }
    trial->layout = layout_key(&ret_plan->layouts[workload->first_input]);
    trial->plain = recipe_is_plain(space, trial->recipe);
    trial->outcome = OUTCOME_UNTRIED;
    return trial_describe_kernels(trial, ret_plan);
}

/* A crash may be one launch's fault. Two with the same code are the code's. */
static bool code_has_crashed(const Trials *trials, const Trial *trial) {
    unsigned crashes = 0;

    for (size_t i = 0; i < trials->n_avoided; i++)
        crashes += trials->all[i]->code == trial->code;
    return crashes >= 2 && !trial->plain && trial->recipe.n_kernels > 0;
}

static int trial_admit(const Trials *trials, const Plan *real, Trial *trial) {
    const Request *request = trials->space.request;
    Plan measured;

    int r = plan_accepted(real, &request->problem.accept);
    if (r == 0)
        r = plan_fits(real, &request->device->limits);
    trial->eligible = r == 0;
    if (!trial->plain)
        TRY(r);
    TRY(plan_make(request->workload, &request->measured, &trial->recipe, &measured));
    TRY(plan_fits(&measured, &request->device->limits));
    for (unsigned i = 0; i < trial->recipe.n_kernels; i++)
        if (recipe_held_bytes(&trials->space, &trial->recipe, i) > MAX_HELD_BYTES &&
            (request->problem.accept.vector_widths & (trial->recipe.kernels[i].vector_width - 1)))
            return fail(EINVAL, "unrolled, a work-item would hold over %d bytes of one array",
                        MAX_HELD_BYTES);
    if (code_has_crashed(trials, trial))
        return fail(EINVAL, "the same compiled kernel has crashed or hung twice");
    return 0;
}

static Trial *trials_find(const Trials *trials, uint64_t key) {
    Trial **found = tfind(&key, &trials->index, key_compare);

    return found ? *found : NULL;
}

static Trial *trials_keep(Trials *trials, const Trial *trial) {
    CLEANUP(free) Trial *kept = malloc(sizeof *kept);
    Trial **all = reallocarray(trials->all, trials->count + 1, sizeof *all);

    if (all)
        trials->all = all;
    if (kept)
        *kept = *trial;
    if (!kept || !all || !tsearch(kept, &trials->index, key_compare)) {
        failure_set("out of memory");
        return NULL;
    }
    return all[trials->count++] = TAKE(kept);
}

static void trials_keep_skipped(Trials *trials, const Recipe *recipe) {
    Trial skipped = {.key = hash_bytes(HASH_START, failure(), strlen(failure())),
                     .recipe = *recipe};

    if (trials->n_skipped == MAX_SKIPPED || trials_find(trials, skipped.key))
        return;
    Trial *kept = trials_keep(trials, &skipped);
    if (kept)
        trial_dismiss(kept, OUTCOME_SKIPPED);
    trials->n_skipped++;
}

static Trial *trials_admit(Trials *trials, const Recipe *recipe) {
    Trial trial;
    Plan plan;

    if (trial_describe(&trials->space, recipe, &trial, &plan) == 0) {
        Trial *known = trials_find(trials, trial.key);

        if (known)
            return known;
        if (trial_admit(trials, &plan, &trial) == 0)
            return trials_keep(trials, &trial);
    }
    return NULL;
}

Trial *trials_add(Trials *trials, const Recipe *recipe) {
    Trial *trial = trials_admit(trials, recipe);

    if (!trial)
        trials_keep_skipped(trials, recipe);
    return trial;
}

Trial *trials_add_nearest(Trials *trials, const Recipe *recipe) {
    Trial *trial = trials_add(trials, recipe);
    Recipe nearer = *recipe;

    if (!trial && axis_set(&trials->space, AXIS_PITCH, PITCH_TIGHT, ALL_PARTS, &nearer))
        trial = trials_admit(trials, &nearer);
    while (!trial && recipe_halve_launch(&trials->space, &nearer))
        trial = trials_admit(trials, &nearer);
    return trial;
}

int trials_init(Trials *trials, const Request *request) {
    *trials = (Trials){.space.request = request};
    TRY(plan_plain(request->workload, &request->problem.format, request->device,
                   &trials->space.plain));

    for (size_t i = 0; i < request->n_avoided; i++) {
        Trial described;
        Plan plan;

        if (trial_describe(&trials->space, &request->avoided[i].recipe, &described, &plan) < 0 ||
            trials_find(trials, described.key))
            continue;
        described.recipe = request->avoided[i].recipe;
        Trial *trial = trials_keep(trials, &described);
        if (!trial)
            return -ENOMEM;
        failure_set("%s", request->avoided[i].reason);
        trial_dismiss(trial, OUTCOME_FAILED);
    }
    trials->n_avoided = trials->count;
    return 0;
}

static void trial_free(void *trial) {
    free(((Trial *)trial)->reason);
    free(trial);
}

void trials_clear(Trials *trials) {
    tdestroy(trials->index, trial_free);
    free(trials->all);
}

bool trial_is_eligible(const Trial *trial, const Trial *like) {
    (void)like;
    return trial->eligible;
}

bool trial_is_plain(const Trial *trial, const Trial *like) {
    (void)like;
    return trial->plain;
}

bool trial_is_unconverted(const Trial *trial, const Trial *like) {
    (void)like;
    return trial->eligible && !trial->converts;
}

bool trial_has_layout(const Trial *trial, const Trial *like) {
    return trial->eligible && trial->layout == like->layout;
}

Trial *trials_best(const Trials *trials, TrialFilter *filter, const Trial *like) {
    Trial *best = NULL;

    for (size_t i = 0; i < trials->count; i++) {
        Trial *trial = trials->all[i];

        if (trial->outcome == OUTCOME_TIMED && (!best || trial->ns < best->ns) &&
            filter(trial, like))
            best = trial;
    }
    return best;
}

static bool list_covers(const TrialList *list, const Trial *trial, bool by_family) {
    for (size_t i = 0; i < list->n; i++)
        if (list->at[i] == trial || (by_family && list->at[i]->family == trial->family))
            return true;
    return false;
}

void list_add(TrialList *list, Trial *trial) {
    if (trial && list->n < MAX_LISTED && !list_covers(list, trial, false))
        list->at[list->n++] = trial;
}

static int speed_compare(const void *a, const void *b) {
    double left = (*(Trial *const *)a)->ns, right = (*(Trial *const *)b)->ns;

    return (left > right) - (left < right);
}

void list_sort(TrialList *list) {
    qsort(list->at, list->n, sizeof *list->at, speed_compare);
}

TrialList trials_top(const Trials *trials, TrialFilter *filter, size_t most, double slack,
                     bool one_a_family) {
    TrialList top = {0};

    while (top.n < most) {
        Trial *next = NULL;

        for (size_t i = 0; i < trials->count; i++) {
            Trial *trial = trials->all[i];

            if (trial->outcome == OUTCOME_TIMED && (!next || trial->ns < next->ns) &&
                filter(trial, NULL) && !list_covers(&top, trial, one_a_family))
                next = trial;
        }
        if (!next || (top.n > 0 && next->ns > slack * top.at[0]->ns))
            break;
        top.at[top.n++] = next;
    }
    return top;
}

Plan trial_plan(const Trials *trials, const Trial *trial) {
    const Request *request = trials->space.request;
    Plan plan;

    /* It was admitted, so this cannot fail. */
    plan_make(request->workload, &request->measured, &trial->recipe, &plan);
    return plan;
}

void trial_add_sample(Trial *trial, uint64_t ns) {
    if (trial->n_samples == MAX_SAMPLES)
        memmove(trial->samples, trial->samples + 1, --trial->n_samples * sizeof ns);
    trial->samples[trial->n_samples++] = ns;
    trial->ns = undisturbed_time(trial->samples, trial->n_samples);
    trial->outcome = OUTCOME_TIMED;
}

void trial_dismiss(Trial *trial, Outcome outcome) {
    trial->outcome = outcome;
    trial->reason = strdup(failure());
}

enum { IMAGES, REORDERED, CONVERTS, SIZE, WIDTH, TILES, TRANSFERS, TRAIT_COUNT };

static void trial_traits(const Trial *trial, uint64_t traits[TRAIT_COUNT]) {
    const Recipe *recipe = &trial->recipe;

    for (unsigned i = 0; i < recipe->n_arrays; i++) {
        traits[IMAGES] += recipe->arrays[i].storage != STORAGE_BUFFER;
        traits[REORDERED] += recipe->arrays[i].order != ORDER_INTERLEAVED;
    }
    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        traits[WIDTH] += recipe->kernels[i].vector_width;
        traits[TILES] += recipe->kernels[i].tile.used;
    }
    traits[CONVERTS] = trial->converts;
    traits[SIZE] = trial->size_bytes;
    traits[TRANSFERS] = recipe->pinned + !trial->plain;
}

bool trial_is_simpler(const Trial *a, const Trial *b) {
    uint64_t left[TRAIT_COUNT] = {0}, right[TRAIT_COUNT] = {0};

    trial_traits(a, left);
    trial_traits(b, right);
    for (unsigned i = 0; i < TRAIT_COUNT; i++)
        if (left[i] != right[i])
            return left[i] < right[i];
    return false;
}
