/* The best answer that the daemons have for one problem. */
#pragma once

#include "client/tunectl/connect/daemons.h"

/* Calls Query or GetResult on each daemon until one has measured the problem, and keeps the most
 * trustworthy reply. */
int answer_fetch(const Daemons *daemons, const char *method, json_t *request, json_t **ret);

/* GetResult's reply for a Result from a listing. */
int answer_fetch_listed(const Daemons *daemons, const json_t *inventory, const json_t *result,
                        json_t **ret);

/* GetResult's reply for the problem on the command line. For a workload's bare name it is that of
 * the latest result, and the call returns how many there are. */
int answer_fetch_result(const Arguments *arguments, Reach reach, json_t **ret);

/* Query's answer. `workload` is --kernel's WorkloadText, or NULL. */
int answer_query(const Arguments *arguments, const Daemons *daemons, json_t *request,
                 const json_t *workload, json_t **ret);
