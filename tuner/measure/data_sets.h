/* The inputs that candidates are checked on. All are timed and checked on the first set. The
 * finalists are checked on further ones, since no single set tells every kernel's faults. */
#pragma once

#include "schema/workload/workload.h"

/* A value lies a random share of the range's span, times 2^exponent, above the range's low end.
 * Each patch of 8 by 4 pixels draws one of `levels` exponents, and whether it counts down from the
 * high end instead. Floats with no range have a span of 1 and both ends at 0. */
typedef struct {
    int exponent, exponent_step;
    unsigned levels;           /* a power of two, or 0 for one */
    unsigned quarters_flipped; /* the share of patches that count down */
} Spread;

typedef struct {
    Spread open;     /* for floats with no range, where the set is widened */
    Spread bounded;  /* for all other arrays, which stay within their range */
    bool edges_only; /* the other pixels are as near to 0 as the range allows */
    bool extreme;    /* too far from 0..1 to try where values may steer a loop or an index */
} DataSetKind;

typedef struct {
    unsigned kind; /* into data_set_kinds */
    bool widened;
} DataSet;

/* The rest follow in the order in which they are tried. */
enum { DATA_USUAL, DATA_PATCHES, DATA_EDGES, DATA_FLAT, DATA_FIRST_OTHER, DATA_KINDS = 16 };
extern const DataSetKind data_set_kinds[DATA_KINDS];

/* One array's values in a set. */
typedef struct {
    Spread spread;
    double low, high, span;
    uint32_t seed;
    bool edges_only;
    bool coarse;   /* 256 steps, so that floats hit whole numbers and sums of them are exact */
    bool shuffled; /* each pixel draws from the manifest's samples, instead of repeating them */
} Filling;

Filling data_set_filling(DataSet set, const Workload *workload, unsigned array, ElementType type);

/* Whether widening a set changes that array's values. */
bool array_is_open(const WorkloadArray *array, ElementType type);
