/* Says in plain words what each step of the rewriter changed in a kernel, or why it did not. */
#pragma once

#include "tuner/replay/kernel_search.h"

/* An array of the Varlink type KernelStep. `winner` is NULL for a kernel that is left alone. */
json_t *steps_to_json(const KernelSearch *search, const KernelCandidate *winner);
