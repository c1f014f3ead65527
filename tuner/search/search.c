#include "tuner/search/search.h"

#include "tuner/search/effort.h"
#include "tuner/search/exhaustive.h"
#include "tuner/search/proposals.h"
#include "tuner/search/sampler.h"

#include <math.h>

/* How far behind the leader a candidate may be, and still get a brief sweep or its next widths. */
#define WORTH_A_BRIEF_SWEEP 2.5
#define WORTH_WIDTHS 1.3
#define WORTH_POLISH 1.1

#define CONTENDERS 3
#define FREE_GROUPS_NS (250 * MILLISECOND)
#define FAR_BEHIND 2
#define GROUPS_ALIKE 1.15

/* A candidate with this share of the ceiling leaves blocks and the like nothing to gain. */
#define AT_THE_CEILING 0.98

/* A CPU has no texture units, and emulating them takes tens of nanoseconds an element. */
#define MOST_EMULATED_ELEMENTS 2000000
#define HOPELESS_IMAGE 5 /* times the leader's time, above that size */

int search_check_leader(const Search *search) {
    if (!search_leader(search))
        return fail(EOPNOTSUPP, "no layout that the problem allows runs correctly on this device; "
                                "allow more storages, orders or widths");
    return 0;
}

bool search_plain_is_far_behind(const Search *search) {
    const Candidate *plain = candidates_best(&search->candidates, candidate_is_plain, NULL);
    const Candidate *unconverted =
        candidates_best(&search->candidates, candidate_is_unconverted, NULL);

    return plain && unconverted && plain->ns > FAR_BEHIND * unconverted->ns;
}

static void search_report(const Search *search, const char *step, unsigned permille) {
    const Meter *meter = search->meter;

    meter->progress(meter->state, step, permille);
}

/* `slack`, widened by what a candidate's few samples leave uncertain. */
static double search_slack(const Search *search, double slack) {
    return slack + search->timing.noise / 2;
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

/* Whether list->at[i] is now a candidate to try. Kernels that are slow to compile get a quarter of
 * the time that is left, and then wait for the next round. */
static int next_in_time(Search *search, CandidateList *list, size_t i) {
    uint64_t allowance_ns = search_allowance_ns(search);
    uint64_t left_ns = allowance_ns - MIN(search_elapsed_ns(search), allowance_ns);
    int r = search_leader(search) ? search_await_compiled(search, list, i, left_ns / 4) : 1;

    for (; r == 0 && i < list->n; i++)
        list_add(&search->late, list->at[i]);
    return r;
}

/* Tries prepared candidates while time lasts, and on until one is eligible. */
static int try_each(Search *search, CandidateList *list) {
    for (size_t i = 0; i < list->n && (search_has_time(search) || !search_leader(search)); i++) {
        int r = next_in_time(search, list, i);

        if (r <= 0)
            return r;
        TRY(try_within_limit(search, &list->at[i]));
    }
    return 0;
}

static bool candidate_has_images(const Candidate *candidate) {
    for (unsigned i = 0; i < candidate->recipe.n_arrays; i++)
        if (candidate->recipe.arrays[i].storage != STORAGE_BUFFER)
            return true;
    return false;
}

static bool images_are_dear(const Search *search) {
    const Request *request = request_of(search);
    const Format *format = &request->measured;

    return request->device->kind == DEVICE_CPU &&
           shape_pixels(&format->shape) * format->channels > MOST_EMULATED_ELEMENTS &&
           request->problem.accept.storages & 1U << STORAGE_BUFFER;
}

/* Where images are dear, their first seed is likely to be their last. */
static int prepare_seeds(Search *search, const CandidateList *seeds) {
    CandidateList likely = {0};
    unsigned images = 0;

    for (size_t i = 0; i < seeds->n; i++)
        if (!candidate_has_images(seeds->at[i]) || images++ == 0 || !images_are_dear(search))
            list_add(&likely, seeds->at[i]);
    return search_prepare(search, &likely, false);
}

static bool image_is_hopeless(const Search *search, const Candidate *candidate) {
    const Candidate *leader = search_leader(search);

    return timing_is_wasted_on(&search->timing, candidate) ||
           (images_are_dear(search) && leader && candidate->outcome == OUTCOME_TIMED &&
            candidate->ns > HOPELESS_IMAGE * leader->ns);
}

/* A device that is hopeless with one kind of image is spared the others. */
static int try_seeds(Search *search, CandidateList *seeds) {
    bool images_wasted = false;

    for (size_t i = 0; i < seeds->n; i++) {
        int r = next_in_time(search, seeds, i);

        if (r <= 0)
            return r;
        bool images = candidate_has_images(seeds->at[i]);

        if (search_leader(search) &&
            (search_elapsed_ns(search) >= search_budget_ns(search) || (images && images_wasted)))
            continue;
        TRY(try_within_limit(search, &seeds->at[i]));
        images_wasted |= images && image_is_hopeless(search, seeds->at[i]);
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

/* The best for callers who keep their own layout, need a given one, or can run less. */
static CandidateList search_dependants(const Search *search) {
    CandidateList list = {0};

    list_add(&list, candidates_best(&search->candidates, candidate_is_unconverted, NULL));
    for (size_t i = 0; i < COUNT_OF(usual_features); i++)
        list_add(&list, candidates_best_with(&search->candidates, usual_features[i]));
    for (size_t i = 0; i < search->wanted.n; i++)
        list_add(&list,
                 candidates_best(&search->candidates, candidate_has_layout, search->wanted.at[i]));
    return list;
}

/* Far behind, plain only gives the gain. That is not worth compiling for more work-groups if its
 * first two, a square and a wide one, are alike. */
static bool plain_is_settled(const Search *search, const Candidate *plain) {
    return plain && groups_are_costly(search, plain) && search_plain_is_far_behind(search) &&
           candidates_top(&search->candidates, candidate_is_plain, 2, GROUPS_ALIKE, false).n == 2;
}

/* The leader's free settings, and in the first round plain's work-group. */
static int polish_between(Search *search, unsigned round) {
    Candidate *plain = candidates_best(&search->candidates, candidate_is_plain, NULL);

    TRY(polish(search, search_leader(search), FREE_SETTINGS, THOROUGH));
    if (round > 0 || plain_is_settled(search, plain))
        return 0;
    return polish(search, plain, BIT(SETTING_GROUP), THOROUGH);
}

/* Work-groups that need no compile gain the most for their time, so they get some however long the
 * compiling took. */
static int sweep_free_groups(Search *search) {
    Candidate *leader = search_leader(search);

    if (!leader || groups_are_costly(search, leader) || request_of(search)->effort == EFFORT_QUICK)
        return 0;
    search->extended_ns = search_elapsed_ns(search) + FREE_GROUPS_NS;
    return polish(search, leader, BIT(SETTING_GROUP), THOROUGH);
}

static void propose_extras_below_ceiling(Search *search, CandidateList *list) {
    Candidate *from[] = {search_leader(search),
                         candidates_best_with(&search->candidates, FEATURE_GENERATED_KERNELS)};

    for (size_t i = 0; i < COUNT_OF(from); i++)
        if (from[i] &&
            (from[i]->features || (double)search->ceiling_ns < AT_THE_CEILING * from[i]->ns))
            propose_extras(&search->candidates, from[i], list);
}

/* One program's worth of new kernels, near the best so far. Sets `ret_moved` if there were any. */
static int refine(Search *search, unsigned round, bool *ret_moved) {
    Candidates *candidates = &search->candidates;
    double slack = search_slack(search, round == 0 ? WORTH_WIDTHS : WORTH_POLISH);
    CandidateList proposals = search->late, dependants = search_dependants(search);
    CandidateList top = candidates_top(
        candidates, candidate_is_eligible,
        CONTENDERS - groups_are_costly(search, search->timing.reference), slack, true);

    search->late.n = 0;
    for (size_t i = 0; i < top.n; i++) {
        propose_widths(candidates, top.at[i], &proposals);
        if (i == 0 && (round > 0 || proposals.n == 0 || request_of(search)->effort == EFFORT_QUICK))
            propose_refinements(candidates, top.at[0], &proposals);
    }
    for (size_t i = 0; i < dependants.n; i++)
        propose_widths(candidates, dependants.at[i], &proposals);
    /* A CPU has time for few kernels, so it settles widths and work-groups first. */
    bool cpu = request_of(search)->device->kind == DEVICE_CPU;
    if (!cpu || round > 0)
        propose_extras_below_ceiling(search, &proposals);
    *ret_moved = proposals.n > 0 || (cpu && round == 0);
    TRY(search_prepare(search, &proposals, false));

    /* A CPU's samples are dear, and are saved for whichever width wins. */
    if (cpu) {
        TRY(try_each(search, &proposals));
        if (round > 0)
            return 0;
        TRY(sweep_free_groups(search));
        return polish_between(search, round);
    }
    /* Elsewhere compiling goes on beside the device, and polishing fills the wait. */
    TRY(polish_between(search, round));
    TRY(try_each(search, &proposals));
    TRY(sweep_each_briefly(search, &proposals, search_slack(search, WORTH_WIDTHS)));

    CandidateList mixtures = {0};
    propose_mixtures(candidates, search_leader(search), &mixtures);
    return try_each(search, &mixtures);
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
    TRY(prepare_seeds(search, &seeds));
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
    bool moved = true;

    *search = (Search){.meter = meter};
    TRY(candidates_init(&search->candidates, request));
    search->timing = search_timing(search);
    TRY(search_start(search));
    TRY(search_measure_ceiling(search));

    for (unsigned round = 0;
         moved && round < search_effort(search)->refinements && search_has_time(search); round++) {
        search_report(search, "tuning widths and work-groups", 400 + 80 * round);
        TRY(refine(search, round, &moved));
    }
    search_report(search, "refining the leaders", 750);
    TRY(polish_contenders(search));

    if (request->effort == EFFORT_EXHAUSTIVE) {
        search_report(search, "timing every combination", 780);
        TRY(search_exhaust(search));
        if (search_has_time(search))
            TRY(refine(search, 1, &moved));
        TRY(polish_contenders(search));
    }
    if (request->every_layout) {
        search_report(search, "timing every layout", 800);
        TRY(search_cross(search, BIT(SETTING_STORAGE) | BIT(SETTING_ORDER) | BIT(SETTING_PITCH),
                         visit_layout));
    }
    return timing_watch(&search->timing);
}

void search_clear(Search *search) {
    candidates_clear(&search->candidates);
}
