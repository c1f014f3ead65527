#include "tuner/search/exhaustive.h"

#include "tuner/search/effort.h"
#include "tuner/search/sampler.h"

#define WORTH_POLISHING 2.5 /* times the leader's time */

#define BASIC_CODE \
    (BIT(SETTING_STORAGE) | BIT(SETTING_HANDOFF) | BIT(SETTING_ORDER) | BIT(SETTING_WIDTH) | \
     BIT(SETTING_LANES) | BIT(SETTING_TILE))
#define COARSE_SETTINGS \
    (FREE_SETTINGS & ~(BIT(SETTING_DIRECTION) | BIT(SETTING_STEPS) | BIT(SETTING_TILE_PADDING)))

/* Visits every combination of the settings from `setting` on that are in the set. */
static int cross(Search *search, unsigned settings, Setting setting, const Recipe *recipe,
                 RecipeVisitor *visit) {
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

int search_cross(Search *search, unsigned settings, RecipeVisitor *visit) {
    return cross(search, settings, 0, &search->candidates.space.plain.recipe, visit);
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

static int polish_each_code(Search *search) {
    for (size_t i = 0, n = search->candidates.count; i < n; i++) {
        Candidate *candidate = search->candidates.all[i];

        if (candidate->outcome == OUTCOME_TIMED &&
            candidate->ns < search->rival->ns * WORTH_POLISHING &&
            leads_its_code(&search->candidates, candidate))
            TRY(polish(search, candidate, LAUNCH_SETTINGS, THOROUGH));
    }
    return 0;
}

static int visit_with_likely_launch(Search *search, const Recipe *recipe) {
    const Space *space = &search->candidates.space;
    Recipe likely = *recipe;

    setting_apply(space, SETTING_PITCH, PITCH_FOR_VECTORS, ALL_PARTS, &likely);
    setting_apply(space, SETTING_GROUP, 0, ALL_PARTS, &likely);
    return visit_candidate(search, &likely);
}

/* Crossing every setting with every other would take days. So the basic ones are crossed in full,
 * each further one with buffers of any order and width, and launches are swept from there. */
int search_exhaust(Search *search) {
    const unsigned buffers = BIT(SETTING_ORDER) | BIT(SETTING_WIDTH);

    search->rival = search_leader(search);
    TRY(search_cross(search, BASIC_CODE, visit_to_compile));
    TRY(search_cross(search, BASIC_CODE | COARSE_SETTINGS, visit_candidate));
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (BIT(setting) & (BASIC_CODE | FREE_SETTINGS))
            continue;
        TRY(search_cross(search, buffers | BIT(setting), visit_to_compile));
        TRY(search_cross(search, buffers | BIT(setting), visit_with_likely_launch));
    }
    return polish_each_code(search);
}
