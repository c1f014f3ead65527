#include "tuner/search/sampler.h"

#include <math.h>
#include <string.h>

#define CEILING_SAMPLES 7

static int sampler_check(void *state, const Candidate *candidate, uint64_t *ret_ns) {
    const Search *search = state;
    Plan plan = candidate_plan(&search->candidates, candidate);

    return search->meter->check(search->meter->state, &plan, ret_ns);
}

static int sampler_sample(void *state, const Candidate *candidate, size_t n, uint64_t *ret_ns) {
    const Search *search = state;
    Plan plan = candidate_plan(&search->candidates, candidate);

    return search->meter->sample(search->meter->state, &plan, n, ret_ns);
}

static uint64_t sampler_clock(void *state, uint64_t wait_ns) {
    const Search *search = state;

    return search->meter->clock(search->meter->state, wait_ns);
}

Timing search_timing(Search *search) {
    const Request *request = search->candidates.space.request;

    return (Timing){
        .sampler = {sampler_check, sampler_sample, sampler_clock, search},
        .quick = request->effort == EFFORT_QUICK,
        .shares_host = request->device->kind == DEVICE_CPU || request->workload->n_kernels == 0,
        .accept_noisy = request->accept_noisy,
        .deadline_ns = request->budget_ns ? request->started_ns + request->budget_ns : 0};
}

int search_prepare(const Search *search, const CandidateList *list, bool guess) {
    CLEANUP(free) Plan *plans = calloc(list->n + 1, sizeof *plans);
    size_t n = 0;

    if (!plans)
        return fail_memory();
    for (size_t i = 0; i < list->n; i++)
        if (list->at[i]->outcome == OUTCOME_UNTRIED)
            plans[n++] = candidate_plan(&search->candidates, list->at[i]);
    return n > 0 ? search->meter->prepare(search->meter->state, plans, n, guess) : 0;
}

int search_await_compiled(const Search *search, CandidateList *list, size_t from,
                          uint64_t wait_ns) {
    size_t n = list->n - from;
    CLEANUP(free) Plan *plans = calloc(n, sizeof *plans);

    if (list->at[from]->outcome != OUTCOME_UNTRIED)
        return 1;
    if (!plans)
        return fail_memory();
    for (size_t i = 0; i < n; i++)
        plans[i] = candidate_plan(&search->candidates, list->at[from + i]);
    size_t ready = search->meter->next_compiled(search->meter->state, plans, n, wait_ns);
    if (ready == n)
        return 0;
    Candidate *candidate = list->at[from + ready];
    memmove(&list->at[from + 1], &list->at[from], ready * sizeof(Candidate *));
    list->at[from] = candidate;
    return 1;
}

int search_set_reference(Search *search, Candidate *first, Candidate *second) {
    Plan plan = candidate_plan(&search->candidates, first);
    uint64_t ns;

    TRY(search->meter->adopt(search->meter->state, &plan));
    uint64_t began_ns = timing_now(&search->timing);
    int r = sampler_check(search, second, &ns);
    search->new_group_ns = timing_now(&search->timing) - began_ns;
    if (r < 0 && r != -DEVICE_LOST && r != -EBADMSG && second != first) {
        /* The fault may be that work-group's alone. */
        candidate_dismiss(second, outcome_of(r));
        second = first;
        r = sampler_check(search, first, &ns);
    }
    if (r == -EBADMSG)
        return fail(
            ENOEXEC,
            "two runs in the plain layout differ: %s. Write every element of the outputs, "
            "and let no result depend on the work-group or on what another work-item writes",
            failure());
    TRY(r);
    TRY(timing_add_checked(&search->timing, first, ns));
    return second == first ? 0 : timing_add_checked(&search->timing, second, ns);
}

static bool awaits_confirming(const Candidate *candidate) {
    return candidate->outcome == OUTCOME_TIMED && !candidate->confirmed;
}

int search_confirm(Search *search, Candidate *const *candidates, size_t n) {
    Plan plain = candidate_plan(&search->candidates, search->timing.reference);
    int dismissed = 0, more;
    uint64_t ns;

    search->timing.reference->confirmed = true;
    for (unsigned set = 0; (more = search->meter->use_further(search->meter->state, &plain, set));
         set++) {
        TRY(more);
        for (size_t i = 0; i < n; i++) {
            int r =
                awaits_confirming(candidates[i]) ? sampler_check(search, candidates[i], &ns) : 0;

            if (r == -DEVICE_LOST)
                return r;
            if (r < 0)
                candidate_dismiss(candidates[i], outcome_of(r));
            dismissed += r < 0;
        }
    }
    for (size_t i = 0; i < n; i++)
        candidates[i]->confirmed = true;
    return dismissed;
}

/* Of `total_bytes`, outputs are written once each. */
static Traffic traffic_split(const Workload *workload, const Format *formats,
                             uint64_t total_bytes) {
    Traffic traffic = {0};

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        if (workload->arrays[i].written)
            traffic.written_bytes += format_packed_bytes(&formats[i]);
        traffic.in_place |= workload->arrays[i].written && workload->arrays[i].input;
    }
    traffic.written_bytes = MIN(traffic.written_bytes, total_bytes);
    traffic.read_bytes = total_bytes - traffic.written_bytes;
    return traffic;
}

static int ceiling_sample(Search *search, size_t n, uint64_t *ret_ns) {
    const Meter *meter = search->meter;
    const Request *request = request_of(search);
    Format formats[MAX_ARRAYS];

    TRY(workload_formats(request->workload, &request->measured, formats));
    search->traffic_bytes = workload_traffic_bytes(request->workload, formats);
    return meter->copy(meter->state,
                       traffic_split(request->workload, formats, search->traffic_bytes), n, ret_ns);
}

bool search_ceiling_is_raced(const Search *search) {
    const Request *request = request_of(search);

    return request->device->kind == DEVICE_CPU && request->workload->n_kernels > 0;
}

int search_lower_ceiling(void *state) {
    Search *search = state;
    uint64_t ns;

    TRY(ceiling_sample(search, 1, &ns));
    search->ceiling_ns = MIN(search->ceiling_ns, ns);
    return 0;
}

int search_measure_ceiling(Search *search) {
    uint64_t ns[1 + CEILING_SAMPLES];

    if (search_ceiling_is_raced(search))
        return ceiling_sample(search, 1, &search->ceiling_ns);
    TRY(ceiling_sample(search, COUNT_OF(ns), ns));
    search->ceiling_ns = llround(estimate_time(ns + 1, CEILING_SAMPLES).value);
    return 0;
}
