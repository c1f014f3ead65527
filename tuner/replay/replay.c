#include "tuner/replay/replay.h"

#include "tuner/replay/group.h"
#include "tuner/replay/layouts.h"
#include "tuner/replay/replayer.h"
#include "tuner/worker/channel.h"

#include <math.h>
#include <string.h>

/* The smallest kernels are left alone, as long as together they took no more of the time. */
#define NEGLIGIBLE_SHARE 0.01
#define FULL_SHARE 0.05 /* a kernel with less gets less time */

/* A layout that gains less is not worth asking other kernels to take. */
#define WORTH_A_WISH 1.05

typedef struct {
    ReplayTools tools;
    Recording *recording;
    Effort effort;
    bool accept_noisy;
    double tolerance;
    uint64_t budget_ns;
    const json_t *only, *finished;

    TunedCase *cases; /* of this device, the largest share first */
    size_t count, n_wanted, n_begun;
    TunedCase **searched; /* those that wait for others */
    size_t n_searched;
    CaseUse *uses;
    MemoryLayout *wishes; /* for each memory, what a searched case would like */
} Replay;

static void case_release(TunedCase *tuned) {
    kernel_search_clear(&tuned->search);
    replayer_free(TAKE(tuned->replayer));
    free(TAKE(tuned->reason));
    tuned->state = CASE_PASSED_OVER;
}

static void replay_clear(Replay *replay) {
    for (size_t i = 0; i < replay->count; i++)
        case_release(&replay->cases[i]);
    free(replay->cases);
    free(replay->searched);
    free(replay->uses);
    free(replay->wishes);
    batcher_free(replay->tools.batcher);
    comparer_free(replay->tools.comparer);
    variant_target_free(replay->tools.target);
    recording_free(replay->recording);
}

static int request_read(const json_t *request, Replay *replay) {
    json_t *avoid = NULL, *only = NULL, *finished = NULL;
    unsigned effort = EFFORT_NORMAL;
    uint64_t budget_ms = 0;
    const char *folder;

    TRY(field_string(request, "recording", REQUIRED, &folder));
    TRY(field_enum(request, "effort", OPTIONAL, &effort_names, &effort));
    TRY(field_u64(request, "budgetMs", OPTIONAL, 0, INT64_MAX / MILLISECOND, &budget_ms));
    TRY(field_u64(request, "memoryBudgetBytes", OPTIONAL, 0, INT64_MAX,
                  &replay->tools.memory_budget_bytes));
    TRY(field_bool(request, "acceptNoisy", OPTIONAL, &replay->accept_noisy));
    TRY(field_array(request, "avoid", OPTIONAL, &avoid));
    TRY(field_array(request, "only", OPTIONAL, &only));
    TRY(field_array(request, "finished", OPTIONAL, &finished));
    replay->effort = effort;
    replay->budget_ns = budget_ms * MILLISECOND;
    replay->tolerance = fmax(json_number_value(json_object_get(request, "tolerance")), 0);
    replay->tools.avoid = avoid;
    replay->only = only;
    replay->finished = finished;

    int r = recording_open(folder, &replay->recording);
    if (r == 0)
        r = recording_check_blobs(replay->recording);
    replay->tools.recording = replay->recording;
    return r == -EBADMSG ? -EINVAL : r;
}

static bool list_holds(const json_t *list, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *each = json_string_value(json_array_get(list, i));

        if (each && strcmp(each, text) == 0)
            return true;
    }
    return false;
}

/* Without the driver's times, the number of work-items has to do. */
static double case_weight(const RecordedCase *recorded) {
    const uint64_t *global = recorded->launch.global;

    if (recorded->device_ns > 0)
        return (double)recorded->device_ns;
    return (double)recorded->launches * (double)global[0] * (double)global[1] * (double)global[2];
}

static int share_compare(const void *a, const void *b) {
    const TunedCase *left = a, *right = b;

    if (left->share != right->share)
        return left->share > right->share ? -1 : 1;
    return left->subject < right->subject ? -1 : 1;
}

static int cases_list(Replay *replay) {
    const Recording *recording = replay->recording;
    double total = 0;

    replay->cases = calloc(recording->n_cases + 1, sizeof *replay->cases);
    replay->searched = calloc(recording->n_cases + 1, sizeof(TunedCase *));
    replay->uses = calloc(recording->n_cases + 1, sizeof *replay->uses);
    replay->wishes = calloc(recording->n_memories + 1, sizeof *replay->wishes);
    if (!replay->cases || !replay->searched || !replay->uses || !replay->wishes)
        return fail_memory();
    for (size_t i = 0; i < recording->n_skipped; i++)
        total += (double)recording->skipped[i].device_ns;
    for (size_t i = 0; i < recording->n_cases; i++) {
        const RecordedCase *recorded = &recording->cases[i];
        TunedCase *tuned = &replay->cases[replay->count];

        if (recording->n_devices > 1 && strcmp(recording->devices[recorded->device].model,
                                               replay->tools.session->device.model) != 0)
            continue;
        replay->count++;
        tuned->subject = i;
        tuned->search.effort = replay->effort;
        total += tuned->share = case_weight(recorded);
        hash_format(kernel_case_key(recording->programs[recorded->program].key, recorded->name,
                                    &recorded->launch),
                    tuned->key);
        bool wanted = (!replay->only || list_holds(replay->only, recorded->name)) &&
                      !list_holds(replay->finished, tuned->key);
        tuned->state = wanted ? CASE_WAITING : CASE_PASSED_OVER;
        replay->n_wanted += wanted;
    }
    for (size_t i = 0; i < replay->count; i++)
        replay->cases[i].share /= fmax(total, 1);
    qsort(replay->cases, replay->count, sizeof *replay->cases, share_compare);
    return 0;
}

static uint64_t case_allowance_ns(const Replay *replay, const TunedCase *tuned) {
    static const double efforts[] = {
        [EFFORT_QUICK] = 0.3, [EFFORT_NORMAL] = 1, [EFFORT_EXHAUSTIVE] = 5};
    double ns = (replay->tools.session->runs_on_host ? 8e9 : 1.6e9) * efforts[replay->effort] *
                fmin(0.4 + 0.6 * tuned->share / FULL_SHARE, 1);

    /* Checks and finals take the rest. */
    return (uint64_t)(replay->budget_ns ? fmin(ns, 0.6 * tuned->share * (double)replay->budget_ns)
                                        : ns);
}

typedef struct {
    MemoryLayout *of_memories;
    MemoryLayout *of_arguments;
    bool any;
} Wishes;

static void wish_learn(void *state, unsigned argument, unsigned memory) {
    Wishes *wishes = state;

    if (wishes->of_memories[memory].kind == LAYOUT_PLAIN)
        return;
    wishes->of_arguments[argument] = wishes->of_memories[memory];
    wishes->any = true;
}

static void wish_make(void *state, unsigned argument, unsigned memory) {
    const Wishes *wishes = state;

    if (wishes->of_memories[memory].kind == LAYOUT_PLAIN)
        wishes->of_memories[memory] = wishes->of_arguments[argument];
}

/* Whether a searched case would like any of this one's memory in another layout. */
static bool case_learn_wishes(const Replay *replay, TunedCase *tuned) {
    Wishes wishes = {replay->wishes, tuned->search.wished, false};

    if (replay->n_searched > 0)
        sequence_each_memory(replay->recording, tuned->subject, wish_learn, &wishes);
    return wishes.any;
}

static bool case_make_wishes(const Replay *replay, const TunedCase *tuned) {
    const KernelSearch *search = &tuned->search;
    KernelCandidate *best = kernel_search_best(search, NULL);

    if (candidate_cost_ns(best) * WORTH_A_WISH >
        candidate_cost_ns(kernel_search_best(search, &search->plain->recipe)))
        return false;
    sequence_each_memory(replay->recording, tuned->subject, wish_make,
                         &(Wishes){replay->wishes, best->recipe.layouts, false});
    return true;
}

static int case_send(const Replay *replay, TunedCase *tuned) {
    json_t *result = tuned_case_to_json(tuned, replay->recording, &replay->tools.session->device,
                                        replay->tolerance);

    if (!result)
        return fail_memory();
    channel_send("kernel", result);
    case_release(tuned);
    return 0;
}

static void case_rest(TunedCase *tuned) {
    replayer_rest(tuned->replayer);
}

static int cases_finish(const Replay *replay, TunedCase **cases, size_t count) {
    TRY(group_finish(&(CaseGroup){replay->recording, replay->uses, cases, count, case_rest}));
    for (size_t i = 0; i < count; i++)
        TRY(case_send(replay, cases[i]));
    return 0;
}

static bool case_is_negligible(const Replay *replay, const TunedCase *tuned) {
    double rest = 0;

    for (const TunedCase *each = tuned; each < replay->cases + replay->count; each++)
        rest += each->share;
    return rest < NEGLIGIBLE_SHARE && tuned > replay->cases && !replay->only &&
           replay->effort != EFFORT_EXHAUSTIVE;
}

static int case_search(Replay *replay, TunedCase *tuned, bool wished) {
    const RecordedCase *recorded = &replay->recording->cases[tuned->subject];
    KernelSearch *search = &tuned->search;

    if (recorded->n_snapshots == 0)
        return fail(ENOTSUP, "%s", recorded->reason ? recorded->reason : "it was not recorded");
    if (!wished && case_is_negligible(replay, tuned))
        return fail(ENOTSUP, "it took only %.2g%% of the time that the program spent in kernels",
                    tuned->share * 100);
    int r =
        replayer_new(&replay->tools, tuned->subject, tuned->key, &tuned->replayer, &search->facts);
    if (search->facts.analysis)
        replay->uses[tuned->subject].unwritten = facts_unwritten(&search->facts);
    TRY(r);
    search->meter = replayer_meter(tuned->replayer);
    search->recording = replay->recording;
    search->subject = tuned->subject;
    search->accept_noisy = replay->accept_noisy;
    search->allowance_ns = case_allowance_ns(replay, tuned);
    return kernel_search_run(search);
}

/* Finishes the searched cases, once no other is left that shares the memory they have wishes for.
 */
static int searched_finish_if_complete(Replay *replay) {
    for (size_t i = 0; i < replay->count && replay->n_searched > 0; i++)
        if (replay->cases[i].state == CASE_WAITING && case_learn_wishes(replay, &replay->cases[i]))
            return 0;
    TRY(cases_finish(replay, replay->searched, replay->n_searched));
    replay->n_searched = 0;
    memset(replay->wishes, 0, replay->recording->n_memories * sizeof *replay->wishes);
    return 0;
}

static int case_tune(Replay *replay, TunedCase *tuned) {
    uint64_t began_ns = now_ns();
    bool wished = case_learn_wishes(replay, tuned);

    channel_progress(replay->recording->cases[tuned->subject].name,
                     (unsigned)(1000 * replay->n_begun++ / replay->n_wanted));
    for (size_t i = 0; i < replay->n_searched; i++)
        case_rest(replay->searched[i]);
    int r = case_search(replay, tuned, wished);
    tuned->spent_ns = now_ns() - began_ns;
    TRY(case_leave_alone(tuned, r));
    if (r < 0)
        return case_send(replay, tuned);
    if (!case_make_wishes(replay, tuned) && !wished)
        return cases_finish(replay, &tuned, 1);
    tuned->state = CASE_SEARCHED;
    replay->searched[replay->n_searched++] = tuned;
    return 0;
}

int replay_run(const Session *session, const json_t *request) {
    __attribute__((cleanup(replay_clear))) Replay replay = {.tools.session = session};
    ReplayTools *tools = &replay.tools;
    cl_context context;
    cl_device_id device;

    TRY(request_read(request, &replay));
    TRY(cases_list(&replay));
    TRY(queue_owners(session->queue, &context, &device));
    TRY(variant_target_new(context, device, session->device.model, session->device.driver,
                           &tools->target));
    TRY(batcher_new(session, replay.n_wanted, tools->memory_budget_bytes, &tools->batcher));
    TRY(comparer_new(session, replay.tolerance, &tools->comparer));
    for (size_t i = 0; i < replay.count; i++)
        if (replay.cases[i].state == CASE_WAITING) {
            TRY(case_tune(&replay, &replay.cases[i]));
            if (replay.n_searched > 0)
                TRY(searched_finish_if_complete(&replay));
        }
    return 0;
}
