/* Facts first, then shapes, then layouts, and then small changes to the best while time lasts.
 * Each round is compiled together. */
#include "tuner/replay/kernel_search.h"

#include "tuner/replay/layouts.h"
#include "tuner/search/race.h"

#include <string.h>

#define SHAPES_IN_ANY_CASE 4
#define SHAPES_FOR_A_LAYOUT 3
#define WORTH_ANOTHER_ROUND 1.02
#define CLOSE 1.2 /* times the best one's cost */

static const OrdinaryRecipe unchanged;

uint64_t facts_steady_integers(const KernelFacts *facts) {
    uint64_t mask = 0;

    for (unsigned i = 0; i < facts->launch->argument_count; i++)
        if (facts->analysis->arguments[i].integer && !facts->launch->arguments[i].varies)
            mask |= UINT64_C(1) << i;
    return mask;
}

uint64_t facts_unwritten(const KernelFacts *facts) {
    uint64_t mask = 0;

    for (unsigned i = 0; i < facts->launch->argument_count; i++)
        mask |= (uint64_t)!facts->analysis->arguments[i].written << i;
    return mask;
}

void kernel_search_clear(KernelSearch *search) {
    for (; search->count > 0; search->count--) {
        free(search->candidates[search->count - 1]->candidate.reason);
        free(search->candidates[search->count - 1]);
    }
    search->plain = NULL;
}

KernelCandidate *kernel_search_find(const KernelSearch *search, const OrdinaryRecipe *recipe) {
    OrdinaryRecipe fitted = *recipe;

    recipe_fit(&search->facts, &fitted);
    for (size_t i = 0; i < search->count; i++)
        if (ordinary_recipe_equal(&search->candidates[i]->recipe, &fitted))
            return search->candidates[i];
    return NULL;
}

KernelCandidate *kernel_search_best(const KernelSearch *search, const OrdinaryRecipe *like) {
    KernelCandidate *best = NULL;

    for (size_t i = 0; i < search->count; i++) {
        KernelCandidate *each = search->candidates[i];

        if (each->candidate.outcome == OUTCOME_TIMED &&
            (!like || layouts_equal(like, &each->recipe)) &&
            (!best || candidate_cost_ns(each) < candidate_cost_ns(best)))
            best = each;
    }
    return best;
}

static KernelCandidate *candidate_new(KernelSearch *search, const OrdinaryRecipe *recipe) {
    KernelCandidate *added =
        search->count < KERNEL_MAX_CANDIDATES ? calloc(1, sizeof *added) : NULL;

    if (!added)
        return NULL;
    added->recipe = *recipe;
    added->candidate.outcome = OUTCOME_UNTRIED;
    added->candidate.eligible = true;
    return search->candidates[search->count++] = added;
}

static int conversions_count(const KernelSearch *search, KernelCandidate *candidate) {
    size_t cases = search->recording->n_cases;
    CLEANUP(free) CaseUse *uses = calloc(cases, sizeof *uses);
    CLEANUP(free) double *ns = calloc(cases, sizeof *ns);

    if (!uses || !ns)
        return fail_memory();
    for (unsigned i = 0; i < search->facts.launch->argument_count; i++)
        if (candidate->recipe.layouts[i].kind != LAYOUT_PLAIN)
            TRY(search->meter.time_conversion(search->meter.sampler.state, i,
                                              &candidate->recipe.layouts[i],
                                              &candidate->conversions[i]));
    for (size_t i = 0; i < cases; i++)
        uses[i].ignored = true;
    uses[search->subject] = (CaseUse){candidate, facts_unwritten(&search->facts), false};
    TRY(sequence_conversions(search->recording, uses, ns));
    candidate->conversion_ns = ns[search->subject];
    return 0;
}

static OrdinaryRecipe with_wishes(const KernelSearch *search, OrdinaryRecipe recipe) {
    for (unsigned i = 0; i < search->facts.launch->argument_count; i++)
        if (search->wished[i].kind != LAYOUT_PLAIN &&
            layout_is_allowed(&search->facts, i, &search->wished[i]))
            layout_set(&search->facts, i, &search->wished[i], &recipe);
    return recipe;
}

/* Dismisses one whose conversions alone cost as much as the best so far. */
static int candidate_price(KernelSearch *search, KernelCandidate *candidate) {
    OrdinaryRecipe wished = with_wishes(search, unchanged);

    if (!ordinary_recipe_has_layouts(&candidate->recipe))
        return 0;
    int r = conversions_count(search, candidate);
    if (r == 0 && !layouts_equal(&wished, &candidate->recipe) &&
        candidate->conversion_ns > candidate_cost_ns(kernel_search_best(search, NULL)))
        r = fail(E2BIG, "converting its layouts would take longer than the kernel");
    if (r < 0 && !stops_tuning(r))
        candidate_dismiss(&candidate->candidate, outcome_of(r));
    return stops_tuning(r) ? r : 0;
}

static bool time_is_up(const KernelSearch *search) {
    return timing_now(&search->timing) > search->deadline_ns + search->timing.waited_ns;
}

/* Compiles the untried ones of the list, and gives them back. */
static int round_prepare(KernelSearch *search, const RecipeList *list, CandidateList *ret) {
    KernelCandidate *batch[MAX_LISTED];

    ret->n = 0;
    for (size_t i = 0; i < list->count; i++) {
        KernelCandidate *each = kernel_search_find(search, &list->at[i]);

        if (!each && (each = candidate_new(search, &list->at[i])))
            TRY(candidate_price(search, each));
        if (each && each->candidate.outcome == OUTCOME_UNTRIED) {
            batch[ret->n] = each;
            ret->at[ret->n++] = &each->candidate;
        }
    }
    return ret->n > 0 ? search->meter.prepare(search->meter.sampler.state, batch, ret->n) : 0;
}

static int candidate_try(KernelSearch *search, Candidate *candidate) {
    const KernelCandidate *best = kernel_search_best(search, NULL);

    return timing_try(&search->timing, candidate, &best->candidate);
}

/* Tries the first `least` of the list, and the rest while time lasts. */
static int round_run(KernelSearch *search, const RecipeList *list, size_t least) {
    CandidateList round;

    if (least == 0 && time_is_up(search))
        return 0;
    TRY(round_prepare(search, list, &round));
    for (size_t i = 0; i < round.n && (i < least || !time_is_up(search)); i++)
        TRY(candidate_try(search, round.at[i]));
    return 0;
}

int kernel_search_try_all(KernelSearch *search, const RecipeList *list) {
    return round_run(search, list, MAX_LISTED);
}

static RecipeList *emptied(RecipeList *list) {
    list->count = 0;
    return list;
}

/* Tries one recipe, which may be prepared already. Returns whether it ran and was right. */
static int recipe_try(KernelSearch *search, const OrdinaryRecipe *recipe, RecipeList *scratch) {
    recipes_add(emptied(scratch), &search->facts, recipe);
    TRY(round_run(search, scratch, 1));
    const KernelCandidate *tried = kernel_search_find(search, recipe);
    return tried && tried->candidate.outcome == OUTCOME_TIMED;
}

static bool was_rejected(const KernelSearch *search, const OrdinaryRecipe *recipe) {
    const KernelCandidate *tried = kernel_search_find(search, recipe);

    return tried && tried->candidate.outcome == OUTCOME_REJECTED;
}

int kernel_search_time_plain(KernelSearch *search) {
    Candidate *plain = &search->plain->candidate;
    const Sampler *sampler = &search->meter.sampler;
    uint64_t ns;

    search->timing = (Timing){.sampler = *sampler,
                              .quick = search->effort == EFFORT_QUICK,
                              .shares_host = search->facts.device->kind == DEVICE_CPU,
                              .accept_noisy = search->accept_noisy};
    int r = sampler->check(sampler->state, plain, &ns);
    /* Atomics may come in the same order by chance. */
    for (unsigned i = 0; r == 0 && search->facts.analysis->atomics && i < 4; i++)
        r = sampler->check(sampler->state, plain, &ns);
    if (r == -EBADMSG)
        return fail(ENOTSUP, "it disagrees with itself: in two runs on the same data, %s",
                    failure());
    TRY(r);
    plain->n_samples = 0;
    return timing_add_checked(&search->timing, plain, ns);
}

static int data_choose(KernelSearch *search) {
    for (; search->data_set < search->meter.data_sets; search->data_set++) {
        int r = search->meter.load(search->meter.sampler.state, search->data_set);

        if (r != 0)
            return r;
    }
    return fail(ENOTSUP, "its recorded data are too dull to prove a change right, and other data "
                         "cannot safely be made up; record the program on livelier input");
}

/* A compiler that knows more may round differently, so it is told less until the bits agree. */
static int facts_choose(KernelSearch *search, RecipeList *scratch, OrdinaryRecipe *base) {
    const OrdinaryRecipe full = *base;

    for (unsigned dropped = 0; dropped < 4; dropped++) {
        base->constants = dropped & 1 ? 0 : full.constants;
        base->restricted = dropped & 2 ? false : full.restricted;
        int r = recipe_try(search, base, scratch);
        if (r != 0)
            return r;
    }
    base->fixed_grid = false;
    return 0;
}

static bool has_image_in_buffer(const OrdinaryRecipe *recipe) {
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (recipe->layouts[i].kind == LAYOUT_BUFFER)
            return true;
    return false;
}

static OrdinaryRecipe with_formulas(const KernelSearch *search, OrdinaryRecipe recipe) {
    TexelFormulas fit = {~search->read_formulas_wrong, ~0U};

    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (recipe.layouts[i].kind == LAYOUT_BUFFER) {
            TexelFormulas own = search->facts.formulas[i];

            /* One recipe has one formula for all its images. */
            if (fit.read & own.read && fit.write & own.write)
                fit = (TexelFormulas){fit.read & own.read, fit.write & own.write};
            else
                recipe.layouts[i].kind = LAYOUT_PLAIN;
        }
    bool needed = has_image_in_buffer(&recipe);
    recipe.read_formula = needed ? __builtin_ctz(fit.read) : 0;
    recipe.write_formula = needed ? __builtin_ctz(fit.write) : 0;
    return recipe;
}

/* Only the kernel itself can show what the driver gives for reads outside an image. */
static int formulas_choose(KernelSearch *search, RecipeList *scratch, OrdinaryRecipe *recipe) {
    for (;;) {
        TRY(recipe_try(search, recipe, scratch));
        if (!has_image_in_buffer(recipe) || !was_rejected(search, recipe))
            return 0;
        search->read_formulas_wrong |= 1U << recipe->read_formula;
        *recipe = with_formulas(search, *recipe);
    }
}

/* Each array in its likeliest layout but `rank`, or else its likeliest. */
static OrdinaryRecipe with_ideas(const KernelSearch *search, OrdinaryRecipe recipe, unsigned rank) {
    for (unsigned i = 0; i < search->facts.launch->argument_count; i++) {
        LayoutIdeas ideas = layouts_propose(&search->facts, i);

        if (ideas.count > 0)
            layout_set(&search->facts, i, &ideas.at[rank < ideas.count ? rank : 0], &recipe);
    }
    return with_formulas(search, recipe);
}

/* Images are so slow on a CPU that no shape is worth trying with them. */
static bool layouts_come_first(const KernelSearch *search, const OrdinaryRecipe *laid_out) {
    return search->facts.device->kind == DEVICE_CPU && has_image_in_buffer(laid_out);
}

/* With the same code and other work-groups, other bytes mean that no check can be trusted. */
static int races_rule_out(KernelSearch *search, RecipeList *scratch) {
    OrdinaryRecipe group = shape_usual_group(&search->facts);

    TRY(recipe_try(search, &group, scratch));
    if (was_rejected(search, &group))
        return fail(ENOTSUP,
                    "with another work-group and no other change, %s: its work-items race, or the "
                    "compiler rounds differently each time",
                    kernel_search_find(search, &group)->candidate.reason);
    return 0;
}

static int first_round_prepare(KernelSearch *search, const OrdinaryRecipe *base, RecipeList *list) {
    const KernelFacts *facts = &search->facts;
    OrdinaryRecipe group = shape_usual_group(facts), laid_out = with_ideas(search, *base, 0);
    CandidateList round;

    recipes_add(emptied(list), facts, &group);
    recipes_add(list, facts, base);
    recipes_add(list, facts, &laid_out);
    if (layouts_come_first(search, &laid_out))
        shapes_propose(facts, &laid_out, MAX_LISTED, list);
    else {
        shapes_propose(facts, base, MAX_LISTED, list);
        shapes_propose(facts, &laid_out, SHAPES_FOR_A_LAYOUT, list);
    }
    return round_prepare(search, list, &round);
}

static int first_round_run(KernelSearch *search, RecipeList *list) {
    const KernelFacts *facts = &search->facts;
    bool told = facts->analysis->steps[REWRITE_FACTS].allowed;
    OrdinaryRecipe base = {.constants = told ? facts_steady_integers(facts) : 0,
                           .restricted = told && facts->analysis->restricted.allowed,
                           .fixed_grid = told};

    TRY(first_round_prepare(search, &base, list));
    TRY(races_rule_out(search, list));
    TRY(facts_choose(search, list, &base));
    OrdinaryRecipe laid_out = with_ideas(search, base, 0);
    TRY(formulas_choose(search, list, &laid_out));
    const KernelCandidate *tried = kernel_search_find(search, &laid_out);
    bool works = tried && tried->candidate.outcome == OUTCOME_TIMED;
    if (works && layouts_come_first(search, &laid_out)) {
        shapes_propose(facts, &laid_out, MAX_LISTED, emptied(list));
        return round_run(search, list, SHAPES_IN_ANY_CASE);
    }
    if (works) {
        shapes_propose(facts, &laid_out, SHAPES_FOR_A_LAYOUT, emptied(list));
        TRY(round_run(search, list, 2));
    }
    shapes_propose(facts, &base, MAX_LISTED, emptied(list));
    return round_run(search, list, SHAPES_IN_ANY_CASE);
}

/* The recipe with one array, or all of them, in another layout. */
static void layouts_near(const KernelSearch *search, const OrdinaryRecipe *recipe,
                         RecipeList *list) {
    const KernelFacts *facts = &search->facts;

    for (unsigned rank = 0; rank < MAX_LAYOUT_IDEAS; rank++) {
        OrdinaryRecipe near = with_ideas(search, *recipe, rank);

        if (!has_image_in_buffer(&near) || has_image_in_buffer(recipe))
            recipes_add(list, facts, &near);
    }
    for (unsigned i = 0; i < facts->launch->argument_count; i++) {
        LayoutIdeas ideas = layouts_propose(facts, i);
        OrdinaryRecipe near = *recipe;
        bool plain = recipe->layouts[i].kind == LAYOUT_PLAIN;

        if (ideas.count == 0 || (!plain && layouts_come_first(search, recipe)))
            continue;
        layout_set(facts, i, plain ? &ideas.at[0] : &unchanged.layouts[0], &near);
        near = with_formulas(search, near);
        recipes_add(list, facts, &near);
    }
}

/* The layouts that other kernels want, in the shapes that have done best here. */
static int wishes_try(KernelSearch *search, RecipeList *list) {
    const KernelCandidate *best = kernel_search_best(search, NULL);
    OrdinaryRecipe own = best->recipe, only_wished = best->recipe;

    memset(only_wished.layouts, 0, sizeof only_wished.layouts);
    only_wished = with_formulas(search, with_wishes(search, only_wished));
    if (!ordinary_recipe_has_layouts(&only_wished))
        return 0;
    own = with_formulas(search, with_wishes(search, own));
    recipes_add(emptied(list), &search->facts, &own);
    recipes_add(list, &search->facts, &only_wished);
    shapes_propose(&search->facts, &own, 2, list);
    return round_run(search, list, MAX_LISTED);
}

static int improve(KernelSearch *search, RecipeList *list) {
    for (double before_ns = 0; !time_is_up(search);) {
        const KernelCandidate *best = kernel_search_best(search, NULL);

        if (before_ns > 0 && candidate_cost_ns(best) * WORTH_ANOTHER_ROUND > before_ns)
            break;
        before_ns = candidate_cost_ns(best);
        layouts_near(search, &best->recipe, emptied(list));
        /* A CPU's driver compiles at the first launch, so nothing is gained by a larger round. */
        if (search->facts.device->kind == DEVICE_CPU) {
            TRY(round_run(search, list, 0));
            best = kernel_search_best(search, NULL);
            emptied(list);
        }
        shapes_near(&search->facts, &best->recipe, list);
        TRY(round_run(search, list, 0));
    }
    return 0;
}

/* The best of many timings is partly luck, so those near it are timed again in turn. */
static int close_ones_race(KernelSearch *search) {
    CLEANUP(free) Race *race = calloc(1, sizeof *race);
    double bar_ns =
        candidate_cost_ns(kernel_search_best(search, NULL)) * (CLOSE + 2 * search->timing.noise);

    if (!race)
        return fail_memory();
    for (size_t i = 0; i < search->count; i++) {
        KernelCandidate *each = search->candidates[i];

        if (each->candidate.outcome == OUTCOME_TIMED && candidate_cost_ns(each) < bar_ns)
            list_add(&race->racers, &each->candidate);
    }
    list_sort(&race->racers);
    race->racers.n = MIN(race->racers.n, 6);
    race->allowance_ns = search->allowance_ns / 16;
    race->most_rounds = 9;
    return race->racers.n > 1 ? timing_race(&search->timing, race) : 0;
}

int kernel_search_run(KernelSearch *search) {
    CLEANUP(free) RecipeList *list = malloc(sizeof *list);

    search->plain = candidate_new(search, &unchanged);
    if (!list || !search->plain)
        return fail_memory();
    search->plain->candidate.plain = true;
    TRY(data_choose(search));
    TRY(kernel_search_time_plain(search));
    search->deadline_ns = timing_now(&search->timing) + search->allowance_ns;
    TRY(first_round_run(search, list));
    TRY(improve(search, list));
    TRY(wishes_try(search, list));
    return close_ones_race(search);
}
