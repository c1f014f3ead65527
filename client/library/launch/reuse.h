/* Lets an application's own kernel use an answer that was given for another workload. */
#pragma once

#include "schema/plan/plan.h"

/* Gives each array of `workload` the format and recipe of its counterpart in `lender`, and each
 * kernel as much of the lender's launch as its form allows. */
int plan_reuse(const Plan *lender, Workload *workload, const Device *device, Plan *ret);
