#include "tuner/search/search.h"

#include "tuner/search/groups.h"
#include "tuner/search/proposals.h"

#include <math.h>

#define BIT(axis) (1U << (axis))

/* The axes that need no new program, split by whether they move the data. */
#define LAUNCH_AXES \
    (BIT(AXIS_GROUP) | BIT(AXIS_STEPS) | BIT(AXIS_TILE_PADDING) | BIT(AXIS_TRANSFER))
#define FREE_AXES (LAUNCH_AXES | BIT(AXIS_PITCH) | BIT(AXIS_FOLD))

#define ALL_AXES (BIT(AXIS_COUNT) - 1)
#define CODE_AXES (ALL_AXES & ~FREE_AXES)
#define FINE_AXES (BIT(AXIS_STEPS) | BIT(AXIS_TILE_PADDING))

/* How far behind the leader a candidate may be, and still get a glimpse or its next widths. */
#define WORTH_A_GLIMPSE 2.5
#define WORTH_WIDTHS 1.3
#define WORTH_POLISH 1.1

#define CONTENDERS 3
#define SEARCH_SHARE_OF_BUDGET 0.6

static const struct {
    uint64_t allowance_ns;
    double stretch; /* where the start was slow, the allowance is this many times as long as it */
    unsigned climbs, polish_passes;
} efforts[EFFORT_COUNT] = {
    [EFFORT_QUICK] = {2200 * MILLISECOND, 1, 1, 1},
    [EFFORT_NORMAL] = {7400 * MILLISECOND, 2.2, 4, 3},
    [EFFORT_EXHAUSTIVE] = {UINT64_MAX / 2, 1, 4, 3},
};

typedef enum { GLIMPSE, THOROUGH } Depth;

static const Request *request_of(const Search *search) {
    return search->trials.space.request;
}

static uint64_t search_elapsed_ns(const Search *search) {
    return timing_now(&search->timing) - request_of(search)->started_ns;
}

static uint64_t search_budget_ns(const Search *search) {
    uint64_t budget_ns = request_of(search)->budget_ns;

    return budget_ns ? (uint64_t)((double)budget_ns * SEARCH_SHARE_OF_BUDGET) : UINT64_MAX;
}

static uint64_t search_allowance_ns(const Search *search) {
    Effort effort = request_of(search)->effort;

    return MIN(search_budget_ns(search),
               MAX(efforts[effort].allowance_ns,
                   (uint64_t)(efforts[effort].stretch * (double)search->start_ns)));
}

static bool search_has_time(const Search *search) {
    return search_elapsed_ns(search) < search_allowance_ns(search);
}

/* Whether the driver compiles this trial again for each work-group. A loop has only one. */
static bool groups_are_costly(const Search *search, const Trial *trial) {
    for (unsigned i = 0; i < trial->recipe.n_kernels; i++)
        if (trial->recipe.kernels[i].lanes != LANES_LOOP)
            return search->timing.new_group_ns > search_allowance_ns(search) / 100;
    return false;
}

static Trial *search_leader(const Search *search) {
    return trials_best(&search->trials, trial_is_eligible, NULL);
}

static void search_report(const Search *search, const char *step, unsigned permille) {
    const Meter *meter = search->timing.meter;

    meter->progress(meter->state, step, permille);
}

/* `slack`, widened by what a trial's few samples leave uncertain. */
static double search_slack(const Search *search, double slack) {
    return slack + search->timing.noise / 2;
}

/* Races those of a sweep that noise cannot tell from its best. */
static int sweep_settle(Search *search, TrialList *tried, Depth depth, Trial **best) {
    Race race = {.allowance_ns = search_allowance_ns(search) / (depth == GLIMPSE ? 100 : 30),
                 .most_rounds = 12};
    double bar_ns = (*best)->ns * (1 + search->timing.noise);

    list_sort(tried);
    for (size_t i = 0; i < MIN(tried->n, depth == GLIMPSE ? 2 : 4); i++)
        if (tried->at[i]->ns < bar_ns)
            list_add(&race.racers, tried->at[i]);
    if (race.racers.n > 1) {
        TRY(timing_race(&search->timing, &race));
        *best = race.racers.at[race_leader(&race)];
    }
    return 0;
}

/* Of the values in the bit set `left`, takes the one whose work-groups are most like those of
 * `near`. Along other axes, or with no `near`, that is the next in their order. False if none is
 * left. */
static bool sweep_next(const Space *space, Axis axis, unsigned parts, const Recipe *base,
                       const Recipe *near, uint64_t *left, Recipe *ret) {
    unsigned least = UINT32_MAX, chosen = 0;

    for (unsigned value = 0; value < axis_values(axis); value++) {
        Recipe recipe = *base;

        if (!(*left >> value & 1) || !axis_set(space, axis, value, parts, &recipe))
            continue;
        unsigned distance = near ? groups_distance(&recipe, near) : 0;
        if (distance >= least)
            continue;
        least = distance;
        chosen = value;
        *ret = recipe;
    }
    *left &= ~(UINT64_C(1) << chosen);
    return least != UINT32_MAX;
}

/* How long after the start a sweep has to end. Glimpses leave time for the climbs, but the one at
 * pitches costs little and can change everything. */
static uint64_t sweep_limit_ns(const Search *search, Axis axis, Depth depth) {
    uint64_t allowance_ns = search_allowance_ns(search);
    uint64_t limit_ns = depth == GLIMPSE ? allowance_ns / 3 * 2 : allowance_ns;

    if (depth == GLIMPSE && (axis == AXIS_PITCH || axis == AXIS_TRANSFER))
        return search_budget_ns(search);
    if (axis == AXIS_GROUP)
        return MIN(limit_ns,
                   search_elapsed_ns(search) + allowance_ns / (depth == GLIMPSE ? 50 : 8));
    return limit_ns;
}

/* Moves `best` to the best value of one axis. Where a driver compiles for each work-group, the
 * slice of time ends the sweep after the nearest few. */
static int sweep(Search *search, Axis axis, unsigned parts, Depth depth, Trial **best) {
    uint64_t left =
        (UINT64_C(1) << (depth == GLIMPSE ? axis_glimpse(axis) : axis_values(axis))) - 1;
    uint64_t limit_ns = sweep_limit_ns(search, axis, depth);
    const Recipe base = (*best)->recipe;
    TrialList tried = {0};
    bool news = false;
    Recipe recipe;

    if (axis == AXIS_GROUP && depth == GLIMPSE && groups_are_costly(search, *best))
        return 0;
    list_add(&tried, *best);
    while (search_elapsed_ns(search) < limit_ns &&
           sweep_next(&search->trials.space, axis, parts, &base,
                      depth == GLIMPSE ? NULL : &(*best)->recipe, &left, &recipe)) {
        Trial *trial = trials_add(&search->trials, &recipe);

        if (!trial)
            continue;
        news |= trial->outcome == OUTCOME_UNTRIED;
        TRY(timing_try(&search->timing, trial, *best));
        if (trial->outcome != OUTCOME_TIMED || (*best)->eligible > trial->eligible)
            continue;
        list_add(&tried, trial);
        if (trial->ns < (*best)->ns)
            *best = trial;
    }
    if (news && timing_is_noisy(&search->timing) && search_has_time(search))
        TRY(sweep_settle(search, &tried, depth, best));
    return 0;
}

static unsigned parts_to_choose(const Workload *workload, Axis axis) {
    unsigned parts = 0;

    if (!axis_is_of_arrays(axis))
        return (1U << workload->n_kernels) - 1;
    for (unsigned i = 0; i < workload->n_arrays; i++)
        parts |= (unsigned)array_leads(workload, i) << i;
    return parts;
}

/* Sweeps each of these axes for all parts together and, if thorough, for each alone. */
static int polish(Search *search, Trial *best, unsigned axes, Depth depth) {
    const Request *request = request_of(search);
    unsigned passes = depth == GLIMPSE ? 1 : efforts[request->effort].polish_passes;

    if (best && (groups_are_costly(search, best) || timing_is_noisy(&search->timing)))
        passes = 1;
    for (double before_ns = INFINITY; best && passes-- > 0 && best->ns < 0.995 * before_ns;) {
        before_ns = best->ns;
        for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
            if (!(axes & BIT(axis)))
                continue;
            TRY(sweep(search, axis, ALL_PARTS, depth, &best));

            unsigned parts = parts_to_choose(request->workload, axis);
            for (unsigned part = 1; depth == THOROUGH && part < parts; part <<= 1)
                if (parts & part)
                    TRY(sweep(search, axis, part, depth, &best));
        }
    }
    return 0;
}

/* A compiled kernel may take fewer work-items than its device does. */
static int try_within_limit(Search *search, Trial **trial) {
    for (;;) {
        Recipe recipe = (*trial)->recipe;

        TRY(timing_try(&search->timing, *trial, search_leader(search)));
        if ((*trial)->outcome != OUTCOME_SKIPPED ||
            !recipe_halve_launch(&search->trials.space, &recipe))
            return 0;
        Trial *smaller = trials_add(&search->trials, &recipe);
        if (!smaller)
            return 0;
        *trial = smaller;
    }
}

/* Tries prepared candidates until `limit_ns` after the start, and on until one is eligible. */
static int try_each(Search *search, TrialList *list, uint64_t limit_ns) {
    for (size_t i = 0; i < list->n; i++)
        if (search_elapsed_ns(search) < limit_ns || !search_leader(search))
            TRY(try_within_limit(search, &list->at[i]));
    return 0;
}

static int glimpse_each(Search *search, const TrialList *list, double slack) {
    const Trial *leader = search_leader(search);
    const Trial *unconverted = trials_best(&search->trials, trial_is_unconverted, NULL);
    double bar_ns = leader ? leader->ns * slack : 0;

    for (size_t i = 0; i < list->n; i++) {
        Trial *trial = list->at[i];

        if (trial->outcome != OUTCOME_TIMED || trial == search->timing.reference)
            continue;
        if (trial->ns < bar_ns)
            TRY(polish(search, trial, FREE_AXES, GLIMPSE));
        if (unconverted && !trial->converts && trial->ns < unconverted->ns * slack)
            TRY(polish(search, trial, LAUNCH_AXES, GLIMPSE));
    }
    return 0;
}

/* The best for callers who keep their own layout, or who need a given one. */
static TrialList search_dependants(const Search *search) {
    TrialList list = {0};

    list_add(&list, trials_best(&search->trials, trial_is_unconverted, NULL));
    for (size_t i = 0; i < search->wanted.n; i++)
        list_add(&list, trials_best(&search->trials, trial_has_layout, search->wanted.at[i]));
    return list;
}

/* The leader's free axes, and in the first round plain's work-group. */
static int polish_between(Search *search, unsigned round) {
    Trial *plain = trials_best(&search->trials, trial_is_plain, NULL);

    TRY(polish(search, search_leader(search), FREE_AXES, THOROUGH));
    return round == 0 ? polish(search, plain, BIT(AXIS_GROUP), THOROUGH) : 0;
}

/* One program's worth of new kernels, near the best so far. Sets `ret_moved` if there were any. */
static int climb(Search *search, unsigned round, bool *ret_moved) {
    Trials *trials = &search->trials;
    double slack = search_slack(search, round == 0 ? WORTH_WIDTHS : WORTH_POLISH);
    TrialList moves = {0}, dependants = search_dependants(search);
    TrialList top =
        trials_top(trials, trial_is_eligible,
                   CONTENDERS - groups_are_costly(search, search->timing.reference), slack, true);

    for (size_t i = 0; i < top.n; i++) {
        moves_width(trials, top.at[i], &moves);
        if (i == 0 && (round > 0 || moves.n == 0 || request_of(search)->effort == EFFORT_QUICK))
            moves_refine(trials, top.at[0], &moves);
    }
    for (size_t i = 0; i < dependants.n; i++)
        moves_width(trials, dependants.at[i], &moves);
    *ret_moved = moves.n > 0;
    TRY(timing_prepare(&search->timing, &moves, false));

    /* A CPU's samples are dear, and are saved for whichever width wins. */
    if (request_of(search)->device->kind == DEVICE_CPU) {
        TRY(try_each(search, &moves, search_allowance_ns(search)));
        return round == 0 ? polish_between(search, round) : 0;
    }
    /* Elsewhere compiling goes on beside the device, and polishing fills the wait. */
    TRY(polish_between(search, round));
    TRY(try_each(search, &moves, search_allowance_ns(search)));
    return glimpse_each(search, &moves, search_slack(search, WORTH_WIDTHS));
}

static int polish_contenders(Search *search) {
    TrialList top = trials_top(&search->trials, trial_is_eligible, CONTENDERS,
                               search_slack(search, WORTH_POLISH), true);

    for (size_t i = 0; i < top.n; i++) {
        TRY(polish(search, top.at[i], FREE_AXES, THOROUGH));
        if (i > 0)
            continue;
        TrialList dependants = search_dependants(search);
        for (size_t j = 0; j < dependants.n; j++)
            TRY(polish(search, dependants.at[j], LAUNCH_AXES, THOROUGH));
    }
    return 0;
}

/* Visits every combination of the axes from `axis` on that are in the set. */
static int cross(Search *search, unsigned axes, Axis axis, const Recipe *recipe,
                 int (*visit)(Search *search, const Recipe *recipe)) {
    bool applies = false;

    if (search_elapsed_ns(search) > search_budget_ns(search))
        return 0;
    if (axis == AXIS_COUNT)
        return visit(search, recipe);
    for (unsigned value = 0; (axes & BIT(axis)) && value < axis_values(axis); value++) {
        Recipe next = *recipe;

        if (!axis_set(&search->trials.space, axis, value, ALL_PARTS, &next))
            continue;
        applies = true;
        TRY(cross(search, axes, axis + 1, &next, visit));
    }
    return applies ? 0 : cross(search, axes, axis + 1, recipe, visit);
}

static int visit_candidate(Search *search, const Recipe *recipe) {
    Trial *trial = trials_add(&search->trials, recipe);

    if (!trial || trial->outcome != OUTCOME_UNTRIED)
        return 0;
    TRY(timing_try(&search->timing, trial, search->rival));
    if (trial->outcome == OUTCOME_TIMED && trial->eligible && trial->ns < search->rival->ns)
        search->rival = trial;
    return 0;
}

static int visit_to_compile(Search *search, const Recipe *recipe) {
    TrialList one = {0};

    list_add(&one, trials_add(&search->trials, recipe));
    return timing_prepare(&search->timing, &one, true);
}

static bool leads_its_code(const Trials *trials, const Trial *trial) {
    for (size_t i = 0; i < trials->count; i++)
        if (trials->all[i]->outcome == OUTCOME_TIMED && trials->all[i]->code == trial->code &&
            trials->all[i]->ns < trial->ns)
            return false;
    return true;
}

/* Crossing the fine axes too would multiply a tile's combinations by 24. */
static int polish_each_code(Search *search) {
    for (size_t i = 0, n = search->trials.count; i < n; i++) {
        Trial *trial = search->trials.all[i];

        if (trial->outcome == OUTCOME_TIMED && trial->ns < search->rival->ns * WORTH_A_GLIMPSE &&
            leads_its_code(&search->trials, trial))
            TRY(polish(search, trial, LAUNCH_AXES, THOROUGH));
    }
    return 0;
}

static int visit_layout(Search *search, const Recipe *recipe) {
    const ArrayRecipe *layout = &recipe->arrays[request_of(search)->workload->first_input];
    Trial *trial = moves_to_layout(&search->trials, layout);

    return trial ? try_within_limit(search, &trial) : 0;
}

/* The first climb goes from whichever buffers lead, so spare compilers can start on it now. */
static int guess_next_widths(Search *search, const TrialList *seeds) {
    unsigned first = request_of(search)->workload->first_input;
    TrialList moves = {0};

    for (size_t i = 0; i < seeds->n; i++)
        if (!seeds->at[i]->plain && seeds->at[i]->recipe.arrays[first].storage == STORAGE_BUFFER)
            moves_width(&search->trials, seeds->at[i], &moves);
    return timing_prepare(&search->timing, &moves, true);
}

static int search_start(Search *search) {
    const Request *request = request_of(search);
    TrialList seeds = {0};
    Trial *first, *second;

    TRY(moves_plain(&search->trials, &first, &second));
    list_add(&seeds, first);
    if (request->standing.n_arrays)
        search->standing = trials_add(&search->trials, &request->standing);
    list_add(&seeds, search->standing);
    moves_seed(&search->trials, &seeds);
    search_report(search, "compiling", 0);
    TRY(timing_prepare(&search->timing, &seeds, false));
    TRY(guess_next_widths(search, &seeds));

    int r;
    while ((r = timing_start(&search->timing, first, second)) == -E2BIG) {
        Recipe smaller = first->recipe;

        trial_dismiss(first, OUTCOME_SKIPPED);
        if (!recipe_halve_launch(&search->trials.space, &smaller) ||
            !(first = second = trials_add(&search->trials, &smaller)))
            return r;
    }
    TRY(r);

    search_report(search, "comparing layouts", 200);
    if (search->standing)
        TRY(timing_try(&search->timing, search->standing, NULL));
    TRY(try_each(search, &seeds, search_budget_ns(search)));
    for (size_t i = 0; i < request->n_layouts; i++) {
        Trial *trial = moves_to_layout(&search->trials, &request->layouts[i]);

        if (trial)
            TRY(try_within_limit(search, &trial));
        list_add(&search->wanted, trial);
    }
    if (!search_leader(search))
        return fail(EOPNOTSUPP, "no layout that the problem allows runs correctly on this device; "
                                "allow more storages, orders or widths");
    search->start_ns = search_elapsed_ns(search);
    return glimpse_each(search, &seeds, WORTH_A_GLIMPSE);
}

int search_run(Search *search, const Request *request, const Meter *meter) {
    const Recipe *plain = &search->trials.space.plain.recipe;
    bool moved = true;

    *search = (Search){.timing = {.meter = meter, .trials = &search->trials}};
    TRY(trials_init(&search->trials, request));
    TRY(search_start(search));

    for (unsigned round = 0;
         moved && round < efforts[request->effort].climbs && search_has_time(search); round++) {
        search_report(search, "tuning widths and work-groups", 400 + 80 * round);
        TRY(climb(search, round, &moved));
    }
    search_report(search, "refining the leaders", 750);
    TRY(polish_contenders(search));

    if (request->effort == EFFORT_EXHAUSTIVE) {
        search_report(search, "timing every combination", 780);
        search->rival = search_leader(search);
        TRY(cross(search, CODE_AXES, 0, plain, visit_to_compile));
        TRY(cross(search, ALL_AXES & ~FINE_AXES, 0, plain, visit_candidate));
        TRY(polish_each_code(search));
        if (search_has_time(search))
            TRY(climb(search, 1, &moved));
        TRY(polish_contenders(search));
    }
    if (request->every_layout) {
        search_report(search, "timing every layout", 800);
        TRY(cross(search, BIT(AXIS_STORAGE) | BIT(AXIS_ORDER) | BIT(AXIS_PITCH), 0, plain,
                  visit_layout));
    }
    return timing_watch(&search->timing);
}

void search_clear(Search *search) {
    trials_clear(&search->trials);
}
