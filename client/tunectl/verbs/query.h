/* An answer for people: the parts that query, tune and explain share. */
#pragma once

#include "client/tunectl/connect/daemons.h"

void answer_print_heading(const json_t *problem, const json_t *answer);

/* Each takes an Answer or a StageAnswer. */
void answer_print_timing(const json_t *answer);
void answer_print_layouts(const json_t *answer);

/* Calls Query or GetResult on each daemon until one has measured the problem, and keeps the most
 * trustworthy reply. */
int answer_fetch(const Daemons *daemons, const char *method, json_t *request, json_t **ret);

/* GetResult's reply for the problem on the command line. */
int answer_fetch_result(const Arguments *arguments, Reach reach, json_t **ret);
