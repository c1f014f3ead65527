/* What happens next to anything that a parser accepts. */
#pragma once

#include "schema/plan/options.h"
#include "tests/fuzz/target.h"

static inline void plan_exercise(const Plan *plan) {
    json_auto_t *answer = plan_to_json(plan);

    REQUIRE(answer);
    for (unsigned i = 0; i < plan->workload->n_arrays; i++)
        REQUIRE(plan->layouts[i].size_bytes >= format_packed_bytes(&plan->layouts[i].format));
    for (unsigned i = 0; i < plan->workload->n_kernels; i++)
        plan_local_bytes(plan, i);
}
