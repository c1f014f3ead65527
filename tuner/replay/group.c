#include "tuner/replay/group.h"

#include "tuner/replay/agreement.h"

#include <string.h>

int case_leave_alone(TunedCase *tuned, int result) {
    if (result >= 0 || stops_tuning(result))
        return result;
    if (!tuned->reason)
        tuned->reason = strdup(failure());
    tuned->finalists.count = 0;
    return 0;
}

static bool has_layouts(const Finalist *finalist) {
    return ordinary_recipe_has_layouts(&finalist->candidate->recipe);
}

/* Between what it would run in the application's layouts, and its winner if that has others. */
static Party party_from_finals(const TunedCase *tuned) {
    const Finalists *finalists = &tuned->finalists;
    Party party = {tuned->subject, {{NULL, (double)finalists->plain_ns}}, 1, 0, 0};

    for (unsigned i = finalists->count; i-- > 0;)
        if (!has_layouts(&finalists->at[i]) && finalist_pays(&finalists->at[i], 0))
            party.choices[0].ns = (double)finalists->at[i].timing.time_ns;
    if (finalists->count > 0 && has_layouts(&finalists->at[0])) {
        const Finalist *winner = &finalists->at[0];
        /* Against plain it must be sure; against another option the likelier is the better. */
        bool sure = finalist_worst_ns(winner) < (double)finalists->plain_ns &&
                    party.choices[0].ns < (double)finalists->plain_ns;

        party.choices[party.count++] = (Choice){
            winner->candidate, sure ? (double)winner->timing.time_ns : finalist_worst_ns(winner)};
    }
    return party;
}

static void finalists_keep_paying(TunedCase *tuned, const Party *party) {
    Finalists *finalists = &tuned->finalists;
    unsigned kept = 0;

    tuned->conversion_ns = party->conversion_ns;
    for (unsigned i = 0; i < finalists->count; i++) {
        const Finalist *each = &finalists->at[i];
        bool pays = has_layouts(each)
                        ? party->chosen > 0 && (i == 0 || finalist_pays(each, party->conversion_ns))
                        : finalist_pays(each, 0);

        if (pays)
            finalists->at[kept++] = *each;
    }
    finalists->count = kept;
    if (kept == 0)
        case_leave_alone(tuned, fail(ENOTSUP, "nothing that was tried is surely faster"));
}

int group_finish(const CaseGroup *group) {
    CLEANUP(free) Party *parties = calloc(group->count + 1, sizeof *parties);

    if (!parties)
        return fail_memory();
    for (size_t i = 0; i < group->count; i++)
        parties[i] = party_from_search(&group->cases[i]->search);
    TRY(parties_agree(group->recording, group->uses, parties, group->count));
    /* The latest first, since its data are still loaded. */
    for (size_t i = group->count; i-- > 0;) {
        TunedCase *tuned = group->cases[i];
        const OrdinaryRecipe *like = &parties[i].choices[parties[i].chosen].candidate->recipe;
        uint64_t began_ns = timing_now(&tuned->search.timing);

        TRY(case_leave_alone(tuned, kernel_finals_run(&tuned->search, like, &tuned->finalists)));
        tuned->spent_ns += timing_now(&tuned->search.timing) - began_ns;
        if (group->after_finals)
            group->after_finals(tuned);
        parties[i] = party_from_finals(tuned);
    }
    TRY(parties_agree(group->recording, group->uses, parties, group->count));
    for (size_t i = 0; i < group->count; i++) {
        finalists_keep_paying(group->cases[i], &parties[i]);
        group->uses[group->cases[i]->subject].candidate = NULL;
    }
    return 0;
}
