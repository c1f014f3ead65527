#include "tuner/replay/agreement.h"

#include "tuner/replay/layouts.h"

#include <math.h>

/* A layout takes memory, and another run may convert more often than the recorded one. */
#define LAYOUT_HANDICAP 1.04

static void party_add(Party *party, const KernelCandidate *candidate) {
    for (unsigned i = 0; i < party->count; i++)
        if (party->choices[i].candidate == candidate)
            return;
    if (party->count < MAX_CHOICES)
        party->choices[party->count++] = (Choice){candidate, candidate->candidate.ns};
}

static bool grants_wishes(const KernelSearch *search, const OrdinaryRecipe *recipe) {
    bool any = false;

    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        any |= search->wished[i].kind != LAYOUT_PLAIN &&
               memory_layout_equal(&search->wished[i], &recipe->layouts[i]);
    return any;
}

Party party_from_search(const KernelSearch *search) {
    Party party = {.subject = search->subject};

    party_add(&party, kernel_search_best(search, &search->plain->recipe));
    party_add(&party, kernel_search_best(search, NULL));
    for (int others = 0; others < 2; others++)
        for (size_t i = search->count; i-- > 0;) {
            const KernelCandidate *each = search->candidates[i];

            if (each->candidate.outcome == OUTCOME_TIMED &&
                (others || grants_wishes(search, &each->recipe)))
                party_add(&party, kernel_search_best(search, &each->recipe));
        }
    return party;
}

typedef struct {
    const Recording *recording;
    CaseUse *uses;
    Party *parties;
    size_t count;
    double *conversions_ns;
} Agreement;

/* The time of all the parties' launches and conversions, as they have chosen now. */
static int total_count(const Agreement *agreement, double *ret_ns) {
    for (size_t i = 0; i < agreement->count; i++) {
        const Party *party = &agreement->parties[i];

        agreement->uses[party->subject].candidate = party->choices[party->chosen].candidate;
    }
    TRY(sequence_conversions(agreement->recording, agreement->uses, agreement->conversions_ns));
    *ret_ns = 0;
    for (size_t i = 0; i < agreement->count; i++) {
        Party *party = &agreement->parties[i];

        party->conversion_ns = agreement->conversions_ns[party->subject];
        *ret_ns += (double)agreement->recording->cases[party->subject].launches *
                   (party->choices[party->chosen].ns + party->conversion_ns) *
                   (party->chosen > 0 ? LAYOUT_HANDICAP : 1);
    }
    return 0;
}

/* Lets one party after another change its mind, until none gains by it. */
static int descend(const Agreement *agreement, double *ret_ns) {
    TRY(total_count(agreement, ret_ns));
    for (bool changed = true; changed;) {
        changed = false;
        /* The last has the least time at stake, so it is the first to give way. */
        for (size_t i = agreement->count; i-- > 0;)
            for (unsigned choice = 0; choice < agreement->parties[i].count; choice++) {
                Party *party = &agreement->parties[i];
                unsigned before = party->chosen;
                double ns;

                party->chosen = choice;
                TRY(total_count(agreement, &ns));
                changed |= ns < *ret_ns;
                party->chosen = ns < *ret_ns ? choice : before;
                *ret_ns = fmin(ns, *ret_ns);
            }
    }
    return 0;
}

/* A layout may pay only if several take it at once, so the descent starts from everybody's first
 * choice, then from everybody's second, and so on. */
int parties_agree(const Recording *recording, CaseUse *uses, Party *parties, size_t count) {
    CLEANUP(free) double *conversions_ns = calloc(recording->n_cases + 1, sizeof *conversions_ns);
    CLEANUP(free) unsigned *best = calloc(count + 1, sizeof *best);
    const Agreement agreement = {recording, uses, parties, count, conversions_ns};
    double best_ns = INFINITY, ns;

    if (!conversions_ns || !best)
        return fail_memory();
    for (unsigned start = 0; start < 3; start++) {
        for (size_t i = 0; i < count; i++)
            parties[i].chosen = MIN(i == 0 ? MIN(start, 1) : start, parties[i].count - 1);
        TRY(descend(&agreement, &ns));
        for (size_t i = 0; ns < best_ns && i < count; i++)
            best[i] = parties[i].chosen;
        best_ns = fmin(ns, best_ns);
    }
    for (size_t i = 0; i < count; i++)
        parties[i].chosen = best[i];
    return total_count(&agreement, &ns);
}
