#include "tuner/measure/data_sets.h"

#include <math.h>

const DataSetKind data_set_kinds[DATA_KINDS] = {
    [DATA_PATCHES] = {.open = {-6, 2, 8, 1}, .bounded = {0, -2, 4, 2}},
    [DATA_EDGES] = {.open = {.exponent = 8}, .bounded = {0}, .edges_only = true},
    [DATA_FLAT] = {.open = {.exponent = -200}, .bounded = {.exponent = -200}, .edges_only = true},
    {.open = {.exponent = 2}, .bounded = {.exponent = -4}},
    {.open = {.exponent = 8}, .bounded = {.exponent = -4, .quarters_flipped = 4}},
    {.open = {.quarters_flipped = 2}, .bounded = {.exponent = -200, .quarters_flipped = 2}},
    {.open = {.exponent = -8}, .bounded = {0, -2, 16, 0}},
    {.open = {-20, 4, 16, 1}, .bounded = {.exponent = -8}, .extreme = true},
    {.open = {.exponent = 16}, .bounded = {.exponent = -24}, .extreme = true},
    {.open = {.exponent = 8, .quarters_flipped = 4}, .bounded = {.exponent = -16}, .extreme = true},
    {.open = {.exponent = 40}, .bounded = {0, -4, 16, 2}, .extreme = true},
    {.open = {.exponent = 40, .quarters_flipped = 4},
     .bounded = {.exponent = -56},
     .extreme = true},
    /* The last three are the usual set with other seeds, for outputs that seldom change. */
};

bool array_is_open(const WorkloadArray *array, ElementType type) {
    return array->input && type_is_float(type) && !array->has_range && array->n_samples == 0;
}

static void filling_set_range(Filling *filling, const WorkloadArray *array, ElementType type) {
    bool real = type_is_float(type), is_signed = element_types[type].is_signed;
    double beyond = real ? 1 : ldexp(1, 8 * (int)type_bytes(type) - is_signed);
    double least = !real && is_signed ? -beyond : 0;
    /* A double cannot hold the largest 64-bit integers. */
    double most = real ? 1 : floor(nextafter(beyond, 0));

    filling->low = array->has_range ? array->range[0] : least;
    filling->high = array->has_range ? array->range[1] : most;
    if (!real) {
        filling->low = fmin(fmax(ceil(filling->low), least), most);
        filling->high = fmin(fmax(floor(filling->high), filling->low), most);
    }
    if (filling->edges_only)
        filling->low = fmin(fmax(0, filling->low), filling->high);
    filling->span = filling->high - filling->low + !real;
}

Filling data_set_filling(DataSet set, const Workload *workload, unsigned array, ElementType type) {
    const DataSetKind *kind = &data_set_kinds[set.kind];
    Filling filling = {.spread = kind->bounded,
                       .seed = (array + 1 + set.kind * MAX_ARRAYS) * 0x3c6ef372U,
                       .edges_only = kind->edges_only,
                       .coarse = set.kind != DATA_USUAL && type_is_float(type),
                       .shuffled = set.kind != DATA_USUAL && !workload->values_may_steer};

    filling_set_range(&filling, &workload->arrays[array], type);
    if (set.widened && array_is_open(&workload->arrays[array], type)) {
        filling.spread = kind->open;
        filling.high = 0;
    }
    return filling;
}
