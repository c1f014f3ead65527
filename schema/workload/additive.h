/* Whether a row or column kernel only adds to its state, so that parts of a walk can run apart. */
#pragma once

#include "schema/workload/tokens.h"
#include "schema/workload/workload.h"

/* Sets the kernel's `additive` from its preprocessed body. What is not plainly so is not. */
void additive_find(const Workload *workload, Kernel *kernel, TokenRange body);
