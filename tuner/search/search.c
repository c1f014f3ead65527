#include "tuner/search/search.h"

#include "tuner/search/groups.h"
#include "tuner/search/proposals.h"
#include "tuner/search/sampler.h"

#include <math.h>

#define BIT(setting) (1U << (setting))

/* The settings that need no new program, split by whether they move the data. */
#define LAUNCH_SETTINGS \
    (BIT(SETTING_GROUP) | BIT(SETTING_STEPS) | BIT(SETTING_TILE_PADDING) | BIT(SETTING_TRANSFER))
#define FREE_SETTINGS (LAUNCH_SETTINGS | BIT(SETTING_PITCH) | BIT(SETTING_FOLD))

#define ALL_SETTINGS (BIT(SETTING_COUNT) - 1)
#define CODE_SETTINGS (ALL_SETTINGS & ~FREE_SETTINGS)
#define FINE_SETTINGS (BIT(SETTING_STEPS) | BIT(SETTING_TILE_PADDING))

/* How far behind the leader a candidate may be, and still get a brief sweep or its next widths. */
#define WORTH_A_BRIEF_SWEEP 2.5
#define WORTH_WIDTHS 1.3
#define WORTH_POLISH 1.1

#define CONTENDERS 3
#define SEARCH_SHARE_OF_BUDGET 0.6

static const struct {
    uint64_t allowance_ns;
    double stretch; /* where the start was slow, the allowance is this many times as long as it */
    unsigned refinements, polish_passes;
} efforts[EFFORT_COUNT] = {
    [EFFORT_QUICK] = {1800 * MILLISECOND, 1, 1, 1},
    [EFFORT_NORMAL] = {3800 * MILLISECOND, 1.4, 4, 3},
    [EFFORT_EXHAUSTIVE] = {UINT64_MAX / 2, 1, 4, 3},
};

typedef enum { BRIEF, THOROUGH } Depth;

static const Request *request_of(const Search *search) {
    return search->candidates.space.request;
}

static uint64_t search_elapsed_ns(const Search *search) {
    return timing_now(&search->timing) - request_of(search)->started_ns - search->timing.waited_ns;
}

/* Waiting for a busy device spends the budget, but not an effort's allowance. */
static uint64_t search_budget_ns(const Search *search) {
    uint64_t budget_ns = request_of(search)->budget_ns;
    uint64_t left_ns = budget_ns - MIN(budget_ns, search->timing.waited_ns);

    return budget_ns ? (uint64_t)((double)left_ns * SEARCH_SHARE_OF_BUDGET) : UINT64_MAX;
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

/* Whether the driver compiles this candidate again for each work-group. A loop has only one. */
static bool groups_are_costly(const Search *search, const Candidate *candidate) {
    for (unsigned i = 0; i < candidate->recipe.n_kernels; i++)
        if (candidate->recipe.kernels[i].lanes != LANES_LOOP)
            return search->new_group_ns > search_allowance_ns(search) / 100;
    return false;
}

static Candidate *search_leader(const Search *search) {
    return candidates_best(&search->candidates, candidate_is_eligible, NULL);
}

int search_check_leader(const Search *search) {
    if (!search_leader(search))
        return fail(EOPNOTSUPP, "no layout that the problem allows runs correctly on this device; "
                                "allow more storages, orders or widths");
    return 0;
}

static void search_report(const Search *search, const char *step, unsigned permille) {
    const Meter *meter = search->meter;

    meter->progress(meter->state, step, permille);
}

/* `slack`, widened by what a candidate's few samples leave uncertain. */
static double search_slack(const Search *search, double slack) {
    return slack + search->timing.noise / 2;
}

/* Races those of a sweep that noise cannot tell from its best. */
static int sweep_settle(Search *search, CandidateList *tried, Depth depth, Candidate **best) {
    Race race = {.allowance_ns = search_allowance_ns(search) / (depth == BRIEF ? 100 : 30),
                 .most_rounds = 12};
    double bar_ns = (*best)->ns * (1 + search->timing.noise);

    list_sort(tried);
    for (size_t i = 0; i < MIN(tried->n, depth == BRIEF ? 2 : 4); i++)
        if (tried->at[i]->ns < bar_ns)
            list_add(&race.racers, tried->at[i]);
    if (race.racers.n > 1) {
        TRY(timing_race(&search->timing, &race));
        *best = race.racers.at[race_leader(&race)];
    }
    return 0;
}

/* Of the values in the bit set `left`, takes the one whose work-groups are most like those of
 * `near`. Along other settings, or with no `near`, that is the next in their order. False if none
 * is left. */
static bool sweep_next(const Space *space, Setting setting, unsigned parts, const Recipe *base,
                       const Recipe *near, uint64_t *left, Recipe *ret) {
    unsigned least = UINT32_MAX, chosen = 0;

    for (unsigned value = 0; value < setting_values(setting); value++) {
        Recipe recipe = *base;

        if (!(*left >> value & 1) || !setting_apply(space, setting, value, parts, &recipe))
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

/* How long after the start a sweep has to end. Brief sweeps leave time for new kernels, but
 * pitches and transfers need no compiling and are always tried. */
static uint64_t sweep_limit_ns(const Search *search, Setting setting, Depth depth) {
    uint64_t allowance_ns = search_allowance_ns(search);
    uint64_t limit_ns = depth == BRIEF ? allowance_ns / 3 * 2 : allowance_ns;

    if (depth == BRIEF && (setting == SETTING_PITCH || setting == SETTING_TRANSFER))
        return search_budget_ns(search);
    if (setting == SETTING_GROUP)
        return MIN(limit_ns, search_elapsed_ns(search) + allowance_ns / (depth == BRIEF ? 50 : 8));
    return limit_ns;
}

/* Moves `best` to the best value of one setting. Where a driver compiles for each work-group, the
 * slice of time ends the sweep after the nearest few. */
static int sweep(Search *search, Setting setting, unsigned parts, Depth depth, Candidate **best) {
    uint64_t left = (UINT64_C(1) << (depth == BRIEF ? setting_brief_values(setting)
                                                    : setting_values(setting))) -
                    1;
    uint64_t limit_ns = sweep_limit_ns(search, setting, depth);
    const Recipe base = (*best)->recipe;
    CandidateList tried = {0};
    bool news = false;
    Recipe recipe;

    if (setting == SETTING_GROUP && depth == BRIEF && groups_are_costly(search, *best))
        return 0;
    list_add(&tried, *best);
    while (search_elapsed_ns(search) < limit_ns &&
           sweep_next(&search->candidates.space, setting, parts, &base,
                      depth == BRIEF ? NULL : &(*best)->recipe, &left, &recipe)) {
        Candidate *candidate = candidates_add(&search->candidates, &recipe);

        if (!candidate)
            continue;
        news |= candidate->outcome == OUTCOME_UNTRIED;
        TRY(timing_try(&search->timing, candidate, *best));
        if (candidate->outcome != OUTCOME_TIMED || (*best)->eligible > candidate->eligible)
            continue;
        list_add(&tried, candidate);
        if (candidate->ns < (*best)->ns)
            *best = candidate;
    }
    if (news && timing_is_noisy(&search->timing) && search_has_time(search))
        TRY(sweep_settle(search, &tried, depth, best));
    return 0;
}

static unsigned parts_to_choose(const Workload *workload, Setting setting) {
    unsigned parts = 0;

    if (!setting_is_of_arrays(setting))
        return (1U << workload->n_kernels) - 1;
    for (unsigned i = 0; i < workload->n_arrays; i++)
        parts |= (unsigned)array_leads(workload, i) << i;
    return parts;
}

/* Sweeps each of these settings for all parts together and, if thorough, for each alone. */
static int polish(Search *search, Candidate *best, unsigned settings, Depth depth) {
    const Request *request = request_of(search);
    unsigned passes = depth == BRIEF ? 1 : efforts[request->effort].polish_passes;

    if (best && (groups_are_costly(search, best) || timing_is_noisy(&search->timing)))
        passes = 1;
    for (double before_ns = INFINITY; best && passes-- > 0 && best->ns < 0.995 * before_ns;) {
        before_ns = best->ns;
        for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
            if (!(settings & BIT(setting)))
                continue;
            TRY(sweep(search, setting, ALL_PARTS, depth, &best));

            unsigned parts = parts_to_choose(request->workload, setting);
            for (unsigned part = 1; depth == THOROUGH && part < parts; part <<= 1)
                if (parts & part)
                    TRY(sweep(search, setting, part, depth, &best));
        }
    }
    return 0;
}

/* A compiled kernel may take fewer work-items than its device does. */
static int try_within_limit(Search *search, Candidate **candidate) {
    for (;;) {
        Recipe recipe = (*candidate)->recipe;

        TRY(timing_try(&search->timing, *candidate, search_leader(search)));
        if ((*candidate)->outcome != OUTCOME_SKIPPED ||
            !recipe_halve_launch(&search->candidates.space, &recipe))
            return 0;
        Candidate *smaller = candidates_add(&search->candidates, &recipe);
        if (!smaller)
            return 0;
        *candidate = smaller;
    }
}

/* Tries prepared candidates until `limit_ns` after the start, and on until one is eligible. */
static int try_each(Search *search, CandidateList *list, uint64_t limit_ns) {
    for (size_t i = 0; i < list->n; i++)
        if (search_elapsed_ns(search) < limit_ns || !search_leader(search))
            TRY(try_within_limit(search, &list->at[i]));
    return 0;
}

static bool candidate_has_images(const Candidate *candidate) {
    for (unsigned i = 0; i < candidate->recipe.n_arrays; i++)
        if (candidate->recipe.arrays[i].storage != STORAGE_BUFFER)
            return true;
    return false;
}

/* A device that is hopeless with one kind of image is spared the others. */
static int try_seeds(Search *search, CandidateList *seeds) {
    bool images_wasted = false;

    for (size_t i = 0; i < seeds->n; i++) {
        bool images = candidate_has_images(seeds->at[i]);

        if (search_leader(search) &&
            (search_elapsed_ns(search) >= search_budget_ns(search) || (images && images_wasted)))
            continue;
        TRY(try_within_limit(search, &seeds->at[i]));
        images_wasted |= images && timing_is_wasted_on(&search->timing, seeds->at[i]);
    }
    return 0;
}

static int sweep_each_briefly(Search *search, const CandidateList *list, double slack) {
    const Candidate *leader = search_leader(search);
    const Candidate *unconverted =
        candidates_best(&search->candidates, candidate_is_unconverted, NULL);
    double bar_ns = leader ? leader->ns * slack : 0;

    for (size_t i = 0; i < list->n; i++) {
        Candidate *candidate = list->at[i];

        if (candidate->outcome != OUTCOME_TIMED || candidate == search->timing.reference)
            continue;
        if (candidate->ns < bar_ns)
            TRY(polish(search, candidate, FREE_SETTINGS, BRIEF));
        if (unconverted && !candidate->converts && candidate->ns < unconverted->ns * slack)
            TRY(polish(search, candidate, LAUNCH_SETTINGS, BRIEF));
    }
    return 0;
}

/* The best for callers who keep their own layout, or who need a given one. */
static CandidateList search_dependants(const Search *search) {
    CandidateList list = {0};

    list_add(&list, candidates_best(&search->candidates, candidate_is_unconverted, NULL));
    for (size_t i = 0; i < search->wanted.n; i++)
        list_add(&list,
                 candidates_best(&search->candidates, candidate_has_layout, search->wanted.at[i]));
    return list;
}

/* The leader's free settings, and in the first round plain's work-group. */
static int polish_between(Search *search, unsigned round) {
    Candidate *plain = candidates_best(&search->candidates, candidate_is_plain, NULL);

    TRY(polish(search, search_leader(search), FREE_SETTINGS, THOROUGH));
    return round == 0 ? polish(search, plain, BIT(SETTING_GROUP), THOROUGH) : 0;
}

/* One program's worth of new kernels, near the best so far. Sets `ret_moved` if there were any. */
static int refine(Search *search, unsigned round, bool *ret_moved) {
    Candidates *candidates = &search->candidates;
    double slack = search_slack(search, round == 0 ? WORTH_WIDTHS : WORTH_POLISH);
    CandidateList proposals = {0}, dependants = search_dependants(search);
    CandidateList top = candidates_top(
        candidates, candidate_is_eligible,
        CONTENDERS - groups_are_costly(search, search->timing.reference), slack, true);

    for (size_t i = 0; i < top.n; i++) {
        propose_widths(candidates, top.at[i], &proposals);
        if (i == 0 && (round > 0 || proposals.n == 0 || request_of(search)->effort == EFFORT_QUICK))
            propose_refinements(candidates, top.at[0], &proposals);
    }
    for (size_t i = 0; i < dependants.n; i++)
        propose_widths(candidates, dependants.at[i], &proposals);
    *ret_moved = proposals.n > 0;
    TRY(search_prepare(search, &proposals, false));

    /* A CPU's samples are dear, and are saved for whichever width wins. */
    if (request_of(search)->device->kind == DEVICE_CPU) {
        TRY(try_each(search, &proposals, search_allowance_ns(search)));
        return round == 0 ? polish_between(search, round) : 0;
    }
    /* Elsewhere compiling goes on beside the device, and polishing fills the wait. */
    TRY(polish_between(search, round));
    TRY(try_each(search, &proposals, search_allowance_ns(search)));
    return sweep_each_briefly(search, &proposals, search_slack(search, WORTH_WIDTHS));
}

static int polish_contenders(Search *search) {
    CandidateList top = candidates_top(&search->candidates, candidate_is_eligible, CONTENDERS,
                                       search_slack(search, WORTH_POLISH), true);

    for (size_t i = 0; i < top.n; i++) {
        TRY(polish(search, top.at[i], FREE_SETTINGS, THOROUGH));
        if (i > 0)
            continue;
        CandidateList dependants = search_dependants(search);
        for (size_t j = 0; j < dependants.n; j++)
            TRY(polish(search, dependants.at[j], LAUNCH_SETTINGS, THOROUGH));
    }
    return 0;
}

/* Visits every combination of the settings from `setting` on that are in the set. */
static int cross(Search *search, unsigned settings, Setting setting, const Recipe *recipe,
                 int (*visit)(Search *search, const Recipe *recipe)) {
    bool applies = false;

    if (search_elapsed_ns(search) > search_budget_ns(search))
        return 0;
    if (setting == SETTING_COUNT)
        return visit(search, recipe);
    for (unsigned value = 0; (settings & BIT(setting)) && value < setting_values(setting);
         value++) {
        Recipe next = *recipe;

        if (!setting_apply(&search->candidates.space, setting, value, ALL_PARTS, &next))
            continue;
        applies = true;
        TRY(cross(search, settings, setting + 1, &next, visit));
    }
    return applies ? 0 : cross(search, settings, setting + 1, recipe, visit);
}

static int visit_candidate(Search *search, const Recipe *recipe) {
    Candidate *candidate = candidates_add(&search->candidates, recipe);

    if (!candidate || candidate->outcome != OUTCOME_UNTRIED)
        return 0;
    TRY(timing_try(&search->timing, candidate, search->rival));
    if (candidate->outcome == OUTCOME_TIMED && candidate->eligible &&
        candidate->ns < search->rival->ns)
        search->rival = candidate;
    return 0;
}

static int visit_to_compile(Search *search, const Recipe *recipe) {
    CandidateList one = {0};

    list_add(&one, candidates_add(&search->candidates, recipe));
    return search_prepare(search, &one, true);
}

static bool leads_its_code(const Candidates *candidates, const Candidate *candidate) {
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->all[i]->outcome == OUTCOME_TIMED &&
            candidates->all[i]->code == candidate->code && candidates->all[i]->ns < candidate->ns)
            return false;
    return true;
}

/* Crossing the fine settings too would multiply a tile's combinations by 24. */
static int polish_each_code(Search *search) {
    for (size_t i = 0, n = search->candidates.count; i < n; i++) {
        Candidate *candidate = search->candidates.all[i];

        if (candidate->outcome == OUTCOME_TIMED &&
            candidate->ns < search->rival->ns * WORTH_A_BRIEF_SWEEP &&
            leads_its_code(&search->candidates, candidate))
            TRY(polish(search, candidate, LAUNCH_SETTINGS, THOROUGH));
    }
    return 0;
}

static int visit_layout(Search *search, const Recipe *recipe) {
    const ArrayRecipe *layout = &recipe->arrays[request_of(search)->workload->first_input];
    Candidate *candidate = propose_for_layout(&search->candidates, layout);

    return candidate ? try_within_limit(search, &candidate) : 0;
}

/* The first refine goes from whichever buffers lead, so spare compilers can start on it now. */
static int guess_next_widths(Search *search, const CandidateList *seeds) {
    unsigned first = request_of(search)->workload->first_input;
    CandidateList proposals = {0};

    for (size_t i = 0; i < seeds->n; i++)
        if (!seeds->at[i]->plain && seeds->at[i]->recipe.arrays[first].storage == STORAGE_BUFFER)
            propose_widths(&search->candidates, seeds->at[i], &proposals);
    return search_prepare(search, &proposals, true);
}

static int search_start(Search *search) {
    const Request *request = request_of(search);
    CandidateList seeds = {0};
    Candidate *first, *second;

    TRY(propose_plain(&search->candidates, &first, &second));
    list_add(&seeds, first);
    if (request->standing.n_arrays)
        search->standing = candidates_add(&search->candidates, &request->standing);
    list_add(&seeds, search->standing);
    propose_seeds(&search->candidates, &seeds);
    search_report(search, "compiling", 0);
    TRY(search_prepare(search, &seeds, false));
    TRY(guess_next_widths(search, &seeds));

    int r;
    while ((r = search_set_reference(search, first, second)) == -E2BIG) {
        Recipe smaller = first->recipe;

        candidate_dismiss(first, OUTCOME_SKIPPED);
        if (!recipe_halve_launch(&search->candidates.space, &smaller) ||
            !(first = second = candidates_add(&search->candidates, &smaller)))
            return r;
    }
    TRY(r);

    search_report(search, "comparing layouts", 200);
    if (search->standing)
        TRY(timing_try(&search->timing, search->standing, NULL));
    TRY(try_seeds(search, &seeds));
    for (size_t i = 0; i < request->n_layouts; i++) {
        Candidate *candidate = propose_for_layout(&search->candidates, &request->layouts[i]);

        if (candidate)
            TRY(try_within_limit(search, &candidate));
        list_add(&search->wanted, candidate);
    }
    TRY(search_check_leader(search));
    search->start_ns = search_elapsed_ns(search);
    return sweep_each_briefly(search, &seeds, WORTH_A_BRIEF_SWEEP);
}

int search_run(Search *search, const Request *request, const Meter *meter) {
    const Recipe *plain = &search->candidates.space.plain.recipe;
    bool moved = true;

    *search = (Search){.meter = meter};
    TRY(candidates_init(&search->candidates, request));
    search->timing = search_timing(search);
    TRY(search_start(search));

    for (unsigned round = 0;
         moved && round < efforts[request->effort].refinements && search_has_time(search);
         round++) {
        search_report(search, "tuning widths and work-groups", 400 + 80 * round);
        TRY(refine(search, round, &moved));
    }
    search_report(search, "refining the leaders", 750);
    TRY(polish_contenders(search));

    if (request->effort == EFFORT_EXHAUSTIVE) {
        search_report(search, "timing every combination", 780);
        search->rival = search_leader(search);
        TRY(cross(search, CODE_SETTINGS, 0, plain, visit_to_compile));
        TRY(cross(search, ALL_SETTINGS & ~FINE_SETTINGS, 0, plain, visit_candidate));
        TRY(polish_each_code(search));
        if (search_has_time(search))
            TRY(refine(search, 1, &moved));
        TRY(polish_contenders(search));
    }
    if (request->every_layout) {
        search_report(search, "timing every layout", 800);
        TRY(cross(search, BIT(SETTING_STORAGE) | BIT(SETTING_ORDER) | BIT(SETTING_PITCH), 0, plain,
                  visit_layout));
    }
    return timing_watch(&search->timing);
}

void search_clear(Search *search) {
    candidates_clear(&search->candidates);
}
