#include "tuner/measure/further_data.h"

#include <math.h>

/* Shares of an output that have varied: no need to look further, and too few to rely on. */
#define ENOUGH 0.9
#define TOO_LITTLE 0.25

/* Plain is this much slower where a loop's length follows the values, and larger ones could make it
 * endless. */
#define MUCH_SLOWER 8

/* In an array this small, one edge is a share of a total that no tolerance hides. */
#define SMALL_EXTENT 100

int further_data_start(FurtherData *data, const Plan *plain) {
    TRY(data->adopt(data->state, plain, (DataSet){DATA_USUAL, false}, &data->usual_ns));
    data->next_kind = DATA_PATCHES;
    for (unsigned i = 0; i < plain->workload->n_arrays; i++) {
        coverage_clear(&data->coverage[i]);
        if (plain->workload->arrays[i].written)
            TRY(coverage_add(&data->coverage[i], &data->arrays->samples[i],
                             &data->arrays->tolerances[i]));
    }
    return 0;
}

static bool has_input(const Workload *workload) {
    return workload->n_kernels > 0 && workload->arrays[workload->first_input].input;
}

/* The written array and channel that have varied the least. Returns that share. */
static double find_weakest(const FurtherData *data, const Workload *workload, unsigned *ret_array,
                           unsigned *ret_channel) {
    double least = INFINITY;

    for (unsigned i = 0; i < workload->n_arrays; i++) {
        unsigned channel = coverage_weakest_channel(&data->coverage[i]);

        if (workload->arrays[i].written && coverage_share(&data->coverage[i], channel) < least) {
            least = coverage_share(&data->coverage[i], channel);
            *ret_array = i;
            *ret_channel = channel;
        }
    }
    return least;
}

static bool is_float_sum(const Plan *plan, unsigned array) {
    const WorkloadArray *declared = &plan->workload->arrays[array];

    return declared->total && declared->reduction == REDUCTION_SUM &&
           type_is_float(plan->layouts[array].format.type);
}

/* One pixel decides a minimum or maximum, so a set shows a fault only at that pixel. */
static bool has_extreme(const Workload *workload) {
    for (const WorkloadArray *array = workload->arrays;
         array < workload->arrays + workload->n_arrays; array++)
        if (array->total &&
            (array->reduction == REDUCTION_MINIMUM || array->reduction == REDUCTION_MAXIMUM))
            return true;
    return false;
}

static bool tolerance_may_hide_an_edge(const Plan *plan) {
    const Shape *shape = &plan->layouts[plan->workload->first_input].format.shape;
    bool large = false, sums = false;

    for (unsigned axis = 0; axis < shape->rank; axis++)
        large |= shape->extent[axis] > SMALL_EXTENT;
    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        sums |= is_float_sum(plan, i);
    return large && sums;
}

/* Floats outside 0..1 may index past a table, or convert to an integer in no defined way. Signs
 * that differ make a sum cancel. */
static bool widening_is_harmless(const Plan *plan) {
    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        if (plan->workload->arrays[i].written &&
            (!type_is_float(plan->layouts[i].format.type) || plan->workload->arrays[i].total))
            return false;
    return !plan->workload->values_may_steer;
}

/* Whether to try the next kind of set, and how. */
static bool choose_set(const FurtherData *data, const Plan *plain, DataSet *ret) {
    unsigned kind = data->next_kind, array, channel;
    double share = find_weakest(data, plain->workload, &array, &channel);
    bool steers = plain->workload->values_may_steer, widened;

    if (kind == DATA_PATCHES)
        widened = widening_is_harmless(plain);
    else if (kind == DATA_EDGES)
        widened = !steers;
    else
        widened = !steers || (share < TOO_LITTLE && !data_set_kinds[kind].extreme);
    *ret = (DataSet){kind, widened && !data->keep_to_range};
    if (has_extreme(plain->workload))
        return kind != DATA_FLAT;
    if (kind < DATA_FIRST_OTHER)
        return kind == DATA_PATCHES || (kind == DATA_EDGES && tolerance_may_hide_an_edge(plain));
    return share < ENOUGH;
}

/* Follows the set of edges, and sees whether the totals are any different without them. */
static int check_edges_count(FurtherData *data, const Plan *plain, DataSet edges) {
    const TestArrays *arrays = data->arrays;
    double flat[MAX_ARRAYS][MAX_CHANNELS] = {0};
    uint64_t ns;

    TRY(data->adopt(data->state, plain, (DataSet){DATA_FLAT, edges.widened}, &ns));
    for (unsigned i = 0; i < plain->workload->n_arrays; i++)
        for (unsigned c = 0; is_float_sum(plain, i) && c < arrays->samples[i].format.channels; c++)
            flat[i][c] = arrays->samples[i].values[c];
    TRY(data->adopt(data->state, plain, edges, &ns));
    for (unsigned i = 0; i < plain->workload->n_arrays; i++)
        for (unsigned c = 0; is_float_sum(plain, i) && c < arrays->samples[i].format.channels;
             c++) {
            double total = arrays->samples[i].values[c];

            if (!(fabs(total - flat[i][c]) > 16 * arrays->tolerances[i].relative * fabs(total)))
                data->blind_to_edges = plain->workload->arrays[i].name;
        }
    return 0;
}

/* Returns 1 if the set is worth checking candidates on. */
static int try_set(FurtherData *data, const Plan *plain, DataSet set) {
    bool worthwhile = set.kind < DATA_FIRST_OTHER || has_extreme(plain->workload);
    uint64_t ns = 0;

    TRY(set.kind == DATA_EDGES ? check_edges_count(data, plain, set)
                               : data->adopt(data->state, plain, set, &ns));
    data->keep_to_range |= plain->workload->values_may_steer && ns / MUCH_SLOWER > data->usual_ns;
    for (unsigned i = 0; i < plain->workload->n_arrays; i++) {
        if (!plain->workload->arrays[i].written)
            continue;
        int news = coverage_add(&data->coverage[i], &data->arrays->samples[i],
                                &data->arrays->tolerances[i]);
        TRY(news);
        worthwhile |= news;
    }
    return worthwhile;
}

int further_data_use(FurtherData *data, const Plan *plain, unsigned index) {
    uint64_t ns;
    DataSet set;

    if (index < data->n_kept) {
        TRY(data->adopt(data->state, plain, data->kept[index], &ns));
        return 1;
    }
    while (has_input(plain->workload) && data->next_kind < DATA_KINDS) {
        int kept = choose_set(data, plain, &set) ? try_set(data, plain, set) : 0;

        TRY(kept);
        data->next_kind++;
        if (kept) {
            data->kept[data->n_kept++] = set;
            return 1;
        }
    }
    return 0;
}

void further_data_doubt(const FurtherData *data, const Workload *workload, char ret[DOUBT_SIZE]) {
    static const char remedy[] =
        "give the inputs realistic values with \"range\" or \"samples\" in "
        "the manifest, and check its scalars and tolerance";
    unsigned array = 0, channel = 0;
    char part[2 * NAME_SIZE];

    ret[0] = '\0';
    if (!has_input(workload))
        return;
    double share = find_weakest(data, workload, &array, &channel);
    const Coverage *weakest = &data->coverage[array];
    if (weakest->first.format.channels > 1)
        snprintf(part, sizeof part, "channel %u of %s", channel, workload->arrays[array].name);
    else
        snprintf(part, sizeof part, "%s", workload->arrays[array].name);

    if (share < TOO_LITTLE && weakest->n_varied[channel] == 0)
        snprintf(ret, DOUBT_SIZE,
                 "the check proves nothing about %s, which was the same on all data tried (%g at "
                 "its first pixel); unless that is meant, %s",
                 part, weakest->first.values[channel], remedy);
    else if (share < TOO_LITTLE)
        snprintf(ret, DOUBT_SIZE,
                 "the check proves little about %s, which hardly varied on the data tried; %s",
                 part, remedy);
    else if (data->blind_to_edges)
        snprintf(ret, DOUBT_SIZE,
                 "the check cannot tell whether %s includes the edge pixels, whose share is within "
                 "the tolerance; %s",
                 data->blind_to_edges, remedy);
}

void further_data_clear(FurtherData *data) {
    for (unsigned i = 0; i < MAX_ARRAYS; i++)
        coverage_clear(&data->coverage[i]);
    *data = (FurtherData){0};
}
