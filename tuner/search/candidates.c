#include "tuner/search/candidates.h"

#include "schema/model/pins.h"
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
                       layout->recipe.packed_texels, layout->recipe.handoff,
                       layout->recipe.channel_block, layout->recipe.swap_axes,
                       layout->recipe.tile_width, layout->recipe.tile_height);
}

uint64_t layout_key(const Layout *layout) {
    const Format *format = &layout->format;
    uint64_t hash = HASH_START;

    for (unsigned axis = 0; axis < format->shape.rank; axis++)
        hash = HASH_VALUES(hash, format->shape.extent[axis] > 1 ? layout->stride_bytes[axis] : 0,
                           layout->map.axes[axis].block_stride);
    return HASH_VALUES(storage_hash(hash, layout), layout->recipe.fold_texels,
                       format->channels > 1 ? layout->channel_stride_bytes : 0,
                       layout->map.axes[CHANNEL_AXIS].block_stride);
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

static void candidate_describe_kernels(Candidate *candidate, const Plan *plan) {
    for (unsigned i = 0; i < plan->recipe.n_kernels; i++) {
        const KernelRecipe *kernel = &plan->recipe.kernels[i];
        KernelCode code = plan_kernel_code(plan, i);

        candidate->code = hash_bytes(candidate->code, &code, sizeof code);
        candidate->family = HASH_VALUES(candidate->family, kernel->tile.used);
        candidate->key = HASH_VALUES(candidate->key, kernel->work_group[0], kernel->work_group[1],
                                     kernel->work_group[2], kernel->steps,
                                     kernel->tile.padding_elements, kernel->backwards);
    }
    candidate->key =
        HASH_VALUES(candidate->key, candidate->code, plan->recipe.transfer, plan->recipe.pinned);
}

/* Fills in what follows from the recipe. `ret_plan` is at the real size. */
static int candidate_describe(const Space *space, const Recipe *recipe, Candidate *candidate,
                              Plan *ret_plan) {
    const Workload *workload = space->request->workload;
    const Format *format = &space->request->problem.format;

    *candidate = (Candidate){.key = HASH_START, .code = HASH_START, .family = HASH_START};
    TRY(plan_make(workload, format, recipe, ret_plan));
    plan_name_pitches(ret_plan);
    candidate->recipe = ret_plan->recipe;
    TRY(plan_make(workload, format, &candidate->recipe, ret_plan));

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        const Layout *layout = &ret_plan->layouts[i];
        bool packed = layout->recipe.storage == STORAGE_BUFFER &&
                      layout_same_strides(layout, &space->plain.layouts[i]);

        candidate->key = HASH_VALUES(candidate->key, layout_key(layout));
        candidate->family = storage_hash(candidate->family, layout);
        candidate->size_bytes += layout->size_bytes;
        candidate->padding_percent = MAX(candidate->padding_percent, padding_shown(layout));
        candidate->converts |= !packed && workload->n_kernels > 0 &&
                               (workload->arrays[i].input || workload->arrays[i].output);
    }
    candidate->layout = layout_key(&ret_plan->layouts[workload->first_input]);
    candidate->features =
        recipe_features_to_name(&candidate->recipe, &space->request->problem.accept);
    candidate->plain = recipe_is_plain(space, candidate->recipe);
    candidate->outcome = OUTCOME_UNTRIED;
    candidate_describe_kernels(candidate, ret_plan);
    return 0;
}

/* A crash may be one launch's fault. Two with the same code are the code's. */
static bool code_has_crashed(const Candidates *candidates, const Candidate *candidate) {
    unsigned crashes = 0;

    for (size_t i = 0; i < candidates->n_avoided; i++)
        crashes += candidates->all[i]->code == candidate->code;
    return crashes >= 2 && !candidate->plain && candidate->recipe.n_kernels > 0;
}

static int candidate_admit(const Candidates *candidates, const Plan *real, Candidate *candidate) {
    const Request *request = candidates->space.request;
    Plan measured;

    int r = plan_accepted(real, &request->problem.accept);
    if (r == 0)
        r = plan_fits(real, &request->device->limits);
    candidate->eligible = r == 0;
    if (!candidate->plain)
        TRY(r);
    TRY(plan_make(request->workload, &request->measured, &candidate->recipe, &measured));
    TRY(plan_fits(&measured, &request->device->limits));
    for (unsigned i = 0; i < candidate->recipe.n_kernels; i++)
        if (recipe_held_bytes(&candidates->space, &candidate->recipe, i) > MAX_HELD_BYTES &&
            (request->problem.accept.vector_widths &
             (candidate->recipe.kernels[i].vector_width - 1)))
            return fail(EINVAL, "unrolled, a work-item would hold over %d bytes of one array",
                        MAX_HELD_BYTES);
    if (code_has_crashed(candidates, candidate))
        return fail(EINVAL, "the same compiled kernel has crashed or hung twice");
    return 0;
}

static Candidate *candidates_find(const Candidates *candidates, uint64_t key) {
    Candidate **found = tfind(&key, &candidates->index, key_compare);

    return found ? *found : NULL;
}

static Candidate *candidates_keep(Candidates *candidates, const Candidate *candidate) {
    CLEANUP(free) Candidate *kept = malloc(sizeof *kept);
    Candidate **all = reallocarray(candidates->all, candidates->count + 1, sizeof *all);

    if (all)
        candidates->all = all;
    if (kept)
        *kept = *candidate;
    if (!kept || !all || !tsearch(kept, &candidates->index, key_compare)) {
        failure_set("out of memory");
        return NULL;
    }
    return all[candidates->count++] = TAKE(kept);
}

static void candidates_keep_skipped(Candidates *candidates, const Recipe *recipe) {
    Candidate skipped = {.key = hash_bytes(HASH_START, failure(), strlen(failure())),
                         .recipe = *recipe};

    if (candidates->n_skipped == MAX_SKIPPED || candidates_find(candidates, skipped.key))
        return;
    Candidate *kept = candidates_keep(candidates, &skipped);
    if (kept)
        candidate_dismiss(kept, OUTCOME_SKIPPED);
    candidates->n_skipped++;
}

static Candidate *candidates_admit(Candidates *candidates, const Recipe *recipe) {
    Candidate candidate;
    Plan plan;

    if (candidate_describe(&candidates->space, recipe, &candidate, &plan) == 0) {
        Candidate *known = candidates_find(candidates, candidate.key);

        if (known)
            return known;
        if (candidate_admit(candidates, &plan, &candidate) == 0)
            return candidates_keep(candidates, &candidate);
    }
    return NULL;
}

Candidate *candidates_add(Candidates *candidates, const Recipe *recipe) {
    Candidate *candidate = candidates_admit(candidates, recipe);

    if (!candidate)
        candidates_keep_skipped(candidates, recipe);
    return candidate;
}

Candidate *candidates_add_nearest(Candidates *candidates, const Recipe *recipe) {
    Candidate *candidate = candidates_add(candidates, recipe);
    Recipe nearer = *recipe;

    if (!candidate &&
        setting_apply(&candidates->space, SETTING_PITCH, PITCH_TIGHT, ALL_PARTS, &nearer))
        candidate = candidates_admit(candidates, &nearer);
    while (!candidate && recipe_halve_launch(&candidates->space, &nearer))
        candidate = candidates_admit(candidates, &nearer);
    return candidate;
}

int candidates_init(Candidates *candidates, const Request *request) {
    *candidates = (Candidates){.space.request = request};
    TRY(plan_plain(request->workload, &request->problem.format, request->device,
                   &candidates->space.plain));

    for (size_t i = 0; i < request->n_avoided; i++) {
        Candidate described;
        Plan plan;

        if (candidate_describe(&candidates->space, &request->avoided[i].recipe, &described, &plan) <
                0 ||
            candidates_find(candidates, described.key))
            continue;
        described.recipe = request->avoided[i].recipe;
        Candidate *candidate = candidates_keep(candidates, &described);
        if (!candidate)
            return -ENOMEM;
        failure_set("%s", request->avoided[i].reason);
        candidate_dismiss(candidate, OUTCOME_FAILED);
    }
    candidates->n_avoided = candidates->count;
    return 0;
}

static void candidate_free(void *candidate) {
    free(((Candidate *)candidate)->reason);
    free(candidate);
}

void candidates_clear(Candidates *candidates) {
    tdestroy(candidates->index, candidate_free);
    free(candidates->all);
}

bool candidate_is_eligible(const Candidate *candidate, const Candidate *like) {
    (void)like;
    return candidate->eligible;
}

bool candidate_is_plain(const Candidate *candidate, const Candidate *like) {
    (void)like;
    return candidate->plain;
}

bool candidate_is_unconverted(const Candidate *candidate, const Candidate *like) {
    (void)like;
    return candidate->eligible && !candidate->converts;
}

bool candidate_has_layout(const Candidate *candidate, const Candidate *like) {
    return candidate->eligible && candidate->layout == like->layout;
}

static bool candidate_needs_no_more(const Candidate *candidate, const Candidate *like) {
    return candidate->eligible && !(candidate->features & ~like->features);
}

Candidate *candidates_best(const Candidates *candidates, CandidateFilter *filter,
                           const Candidate *like) {
    Candidate *best = NULL;

    for (size_t i = 0; i < candidates->count; i++) {
        Candidate *candidate = candidates->all[i];

        if (candidate->outcome == OUTCOME_TIMED && (!best || candidate->ns < best->ns) &&
            filter(candidate, like))
            best = candidate;
    }
    return best;
}

static bool list_covers(const CandidateList *list, const Candidate *candidate, bool by_family) {
    for (size_t i = 0; i < list->n; i++)
        if (list->at[i] == candidate || (by_family && list->at[i]->family == candidate->family))
            return true;
    return false;
}

CandidateList candidates_top(const Candidates *candidates, CandidateFilter *filter, size_t most,
                             double slack, bool one_a_family) {
    CandidateList top = {0};

    while (top.n < most) {
        Candidate *next = NULL;

        for (size_t i = 0; i < candidates->count; i++) {
            Candidate *candidate = candidates->all[i];

            if (candidate->outcome == OUTCOME_TIMED && (!next || candidate->ns < next->ns) &&
                filter(candidate, NULL) && !list_covers(&top, candidate, one_a_family))
                next = candidate;
        }
        if (!next || (top.n > 0 && next->ns > slack * top.at[0]->ns))
            break;
        top.at[top.n++] = next;
    }
    return top;
}

Candidate *candidates_best_with(const Candidates *candidates, unsigned features) {
    return candidates_best(candidates, candidate_needs_no_more, &(Candidate){.features = features});
}

Plan candidate_plan(const Candidates *candidates, const Candidate *candidate) {
    const Request *request = candidates->space.request;
    Plan plan;

    /* It was admitted, so this cannot fail. */
    plan_make(request->workload, &request->measured, &candidate->recipe, &plan);
    return plan;
}

enum { FEATURES, IMAGES, REORDERED, CONVERTS, SIZE, WIDTH, TILES, TRANSFERS, TRAIT_COUNT };

static void candidate_traits(const Candidate *candidate, uint64_t traits[TRAIT_COUNT]) {
    const Recipe *recipe = &candidate->recipe;

    for (unsigned i = 0; i < recipe->n_arrays; i++) {
        traits[IMAGES] += recipe->arrays[i].storage != STORAGE_BUFFER;
        traits[REORDERED] += recipe->arrays[i].order != ORDER_INTERLEAVED;
    }
    for (unsigned i = 0; i < recipe->n_kernels; i++) {
        traits[WIDTH] += recipe->kernels[i].vector_width;
        traits[TILES] += recipe->kernels[i].tile.used;
    }
    traits[FEATURES] = candidate->features;
    traits[CONVERTS] = candidate->converts;
    traits[SIZE] = candidate->size_bytes;
    traits[TRANSFERS] = recipe->pinned + !candidate->plain;
}

bool candidate_is_simpler(const Candidate *a, const Candidate *b) {
    uint64_t left[TRAIT_COUNT] = {0}, right[TRAIT_COUNT] = {0};

    candidate_traits(a, left);
    candidate_traits(b, right);
    for (unsigned i = 0; i < TRAIT_COUNT; i++)
        if (left[i] != right[i])
            return left[i] < right[i];
    return false;
}
