/* Makes a kernel's inputs and checks its outputs, where they lie. */
#pragma once

#include "schema/plan/plan.h"
#include "tuner/measure/coverage.h"
#include "tuner/measure/data_sets.h"
#include "tuner/worker/session.h"

typedef struct Verifier Verifier;

int verifier_new(const Session *session, Verifier **ret);
void verifier_free(Verifier *verifier);
DEFINE_CLEANUP(Verifier *, verifier_free)

/* Compiles for that layout now, which otherwise happens at its first use. */
int verifier_prepare(Verifier *verifier, const Layout *layout);

/* In each call `data` holds that array of the plan as its index map says, and `right` holds the
 * right answer, packed. */

/* Enqueues writing the array's input values, which are the same in every layout, and garbage into
 * its padding. */
int verifier_fill(Verifier *verifier, const Plan *plan, unsigned array, DataSet set, cl_mem data);

/* Enqueues giving every element a value that cannot pass as right. With no `right`, garbage. */
int verifier_poison(Verifier *verifier, const Plan *plan, unsigned array, cl_mem data,
                    cl_mem right);

/* Waits. -EBADMSG, naming the first wrong element and both values, unless all are right. */
int verifier_compare(Verifier *verifier, const Plan *plan, unsigned array,
                     const Tolerance *tolerance, cl_mem data, cl_mem right);

/* Waits. The caller frees the sample's values. */
int verifier_sample(const Verifier *verifier, const Format *format, cl_mem right, Sample *ret);
