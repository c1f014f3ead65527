/* Options as the parameters of a Varlink call. */
#pragma once

#include "client/tunectl/options/arguments.h"
#include "schema/workload/workload.h"

/* --device, --effort, --budget and --accept-noisy. */
int request_new(const Arguments *arguments, json_t **ret);

/* The same, with --pattern and --stale as the filters of a listing. */
int request_new_listing(const Arguments *arguments, json_t **ret);

/* The same as request_new(), with the problem, --passes and any pipeline. If `ret_workload` is not
 * NULL it gets --kernel's WorkloadText, where that is given. */
int request_new_problem(const Arguments *arguments, json_t **ret, json_t **ret_workload);

/* Parses that WorkloadText. */
int request_parse_workload(const json_t *text, Workload **ret);

/* Whether --device, if given, is this id or part of this name. */
bool request_wants_device(const Arguments *arguments, const char *id, const char *name);
