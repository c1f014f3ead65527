/* An answer for people: the parts that query, tune and explain share. */
#pragma once

#include "client/tunectl/print/phrase.h"

typedef Phrase TimeWords(double ns);

/* The whole answer to a Query or Tune call with these parameters. */
void answer_print(const json_t *request, const json_t *answer);

void answer_print_heading(const json_t *problem, const json_t *answer);

/* Each takes an Answer or a StageAnswer. */
void answer_print_timing(const json_t *answer, TimeWords *time);
void answer_print_layouts(const json_t *answer);

/* A row of times for each of a result's kernelTimes, or for each stage of a pipeline's answer. */
void answer_print_parts(const json_t *parts, const char *title);
void answer_print_stages(const json_t *request, const json_t *answer);
