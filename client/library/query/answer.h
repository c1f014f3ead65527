/* What the array and kernel calls need of an answer. */
#pragma once

#include "client/layouttune.h"
#include "schema/plan/plan.h"

/* Lives as long as the answer. */
const Plan *answer_plan(const ltune_answer *answer);

/* False if the workload is known here only by its name, so that the plan's has no real kernel. */
bool answer_has_source(const ltune_answer *answer);
