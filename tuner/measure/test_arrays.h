/* The arrays that candidates run on. Their memory serves one layout and problem after another. */
#pragma once

#include "client/library/array/array.h"
#include "tuner/measure/verify.h"

typedef struct {
    cl_mem buffer;
    uint64_t size_bytes;
} Block;

/* Start from zeroes and the session. */
typedef struct {
    const Session *session;
    Verifier *verifier;
    ltune_array *anchor; /* keeps the library's copy kernels compiled */
    ltune_array *arrays[MAX_ARRAYS];
    bool filled[MAX_ARRAYS];
    Block backing[MAX_ARRAYS]; /* each array's bytes; for a plain image, a copy */
    Block right[MAX_ARRAYS];   /* the right answers, packed */
    Block spare;
    DataSet set;                /* of the inputs */
    Sample samples[MAX_ARRAYS]; /* of the right answers */
    Tolerance tolerances[MAX_ARRAYS];
} TestArrays;

/* Makes what the plan's problem needs in any layout, unless it is there already. */
int test_arrays_open(TestArrays *self, const Plan *plan);

/* Forgets the arrays of the last problem, and their memory too if it is over `keep_bytes`. */
void test_arrays_reset(TestArrays *self, uint64_t keep_bytes);
void test_arrays_clear(TestArrays *self);

/* Gives the arrays the plan's layouts and the inputs their values. Call it before every pass. */
int test_arrays_set(TestArrays *self, const Plan *plan);

/* From the next pass on, the inputs are that set's. */
void test_arrays_use(TestArrays *self, DataSet set);

/* Poisons what a pass must write: against the right answers, or else with garbage. */
int test_arrays_poison(TestArrays *self, const Plan *plan, bool have_answers);

/* After a pass: keeps what it wrote as right, which needs the plain layout, or compares it. */
int test_arrays_adopt(TestArrays *self, const Plan *plan);
int test_arrays_compare(TestArrays *self, const Plan *plan);

/* Times converting the inputs from packed buffers and the outputs back. */
int test_arrays_convert(TestArrays *self, const Plan *plan, uint64_t *ret_ns);

/* Two buffers of that size. The first holds an array, and the second nothing of value. */
int test_arrays_lend(TestArrays *self, const Workload *workload, uint64_t size_bytes,
                     cl_mem *ret_from, cl_mem *ret_to);

/* Whether the device still answers at all. */
bool test_arrays_responds(const TestArrays *self);
