/* The candidates of a Result or a KernelResult. */
#pragma once

#include "client/tunectl/print/phrase.h"

/* The winner, then the other timed candidates from the fastest. */
json_t *candidates_rank(const json_t *result);

typedef Phrase RecipeWords(const json_t *recipe, const json_t *problem);

/* Those that were not timed, grouped by the reason. */
void candidates_print_left_out(const json_t *result, RecipeWords *describe, bool all);
